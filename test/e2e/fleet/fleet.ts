// A repository whose environments share the sandbox's namespace. Each has its own context, state and objects.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test as sandboxTest } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import type { Files, WorkflowEvent } from '../../support/github/repository.ts';
import { type StepOptions, type StepResult, startAction, writeFiles } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { configMap, object } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

/** Nothing listens on this port of loopback. */
const CLOSED = 'https://127.0.0.1:1';

/** One kubeconfig with a context for each entry, made from the first cluster and user of that entry's kubeconfig. */
export function joinedKubeconfig(contexts: Record<string, string>): string {
  const entries = Object.entries(contexts).map(([name, text]) => ({ name, config: JSON.parse(text) }));
  return JSON.stringify({
    ...{ apiVersion: 'v1', kind: 'Config' },
    clusters: entries.map(({ name, config }) => ({ ...config.clusters[0], name })),
    users: entries.map(({ name, config }) => ({ ...config.users[0], name })),
    contexts: entries.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
  });
}

export function outcomes({ outputs }: StepResult): string {
  return JSON.parse(outputs.targets ?? '[]')
    .map(({ environment, file, outcome }: Loose) => `${environment ?? file} ${outcome}`)
    .join(', ');
}

export class Fleet {
  inputs: Record<string, string> = { environments: '*' };
  /** The contexts that lead to no server. */
  unreachable: string[] = [];
  names: string[] = [];

  constructor(
    readonly sandbox: Sandbox,
    readonly github: GitHub,
  ) {}

  get repository() {
    return this.github.repository;
  }

  /** A tazuna.yaml whose manifest `app` is the file `ENVIRONMENT.yaml` beside it. */
  project(environments: Record<string, object>, { folder = '.', spec = {} } = {}): Files {
    const { id, namespace } = this.sandbox;
    const name = folder === '.' ? id : `${id}-${folder.split('/').at(-1)}`;
    this.names = [...new Set([...this.names, ...Object.keys(environments)])];
    const entries = Object.entries(environments).map(([context, entry]) => [context, { context, ...entry }]);
    const manifests = [
      { name: 'app', type: 'yaml', path: '{{ .Environment }}.yaml', yaml: { defaultNamespace: namespace } },
    ];
    const file = {
      ...{ apiVersion: 'tazuna.pepabo.com/v1', kind: 'Tazuna', metadata: { name } },
      spec: {
        stateNamespace: `${name}-{{ .Environment }}`,
        environments: Object.fromEntries(entries),
        manifests,
        ...spec,
      },
    };
    return { [`${folder}/tazuna.yaml`.replace(/^\.\//, '')]: JSON.stringify(file, null, 2) };
  }

  /** For each environment, a ConfigMap of its name that holds `version`, and the objects that `more` gives it. */
  release(version: string, more: Record<string, object[]> = {}, names = this.names): Files {
    const textOf = (name: string) =>
      [configMap(name, { version }), ...(more[name] ?? [])].map((each) => JSON.stringify(each));
    return Object.fromEntries(names.map((name) => [`${name}.yaml`, textOf(name).join('\n---\n')]));
  }

  /** What each environment runs, in their order. `-` is nothing. */
  async versions(names = this.names): Promise<string> {
    const live = await Promise.all(names.map((name) => this.sandbox.live(configMap(name))));
    return live.map((each) => each?.data.version ?? '-').join(' ');
  }

  async isLocked(name: string): Promise<boolean> {
    const lease = object('coordination.k8s.io/v1', 'Lease', 'tazuna-lock', { namespace: this.sandbox.unique(name) });
    return Boolean((await this.sandbox.api.get(lease))?.spec.holderIdentity);
  }

  /** Waits until the environment runs `version`, and its run has released the lock. */
  async soaks(name: string, version: string): Promise<void> {
    const hasBegun = async () => (await this.versions([name])) === version && !(await this.isLocked(name));
    await eventually(`${name} to soak`, hasBegun, 240_000);
  }

  get kubeconfig(): string {
    const text = readFileSync(this.sandbox.kubeconfig, 'utf8');
    const textFor = (name: string) =>
      this.unreachable.includes(name) ? text.replace(this.sandbox.testbed.url, CLOSED) : text;
    return joinedKubeconfig(Object.fromEntries(this.names.map((name) => [name, textFor(name)])));
  }

  /** Aborting `signal` kills the action and its engines, as the loss of a runner does. */
  run(event: WorkflowEvent, inputs = {}, signal = new AbortController().signal): Promise<StepResult> {
    return runWarmAction(this.sandbox, this.github, event, { ...this.options(inputs), signal });
  }

  /** In new processes, which take signals and pass on their output as it comes. */
  start(event: WorkflowEvent, inputs = {}) {
    return startAction(this.sandbox, this.github, event, this.options(inputs));
  }

  async passes(event: WorkflowEvent, inputs = {}): Promise<StepResult> {
    const result = await this.run(event, inputs);
    expect(result.code, result.log).toBe(0);
    return result;
  }

  async fails(event: WorkflowEvent, inputs = {}): Promise<StepResult> {
    const result = await this.run(event, inputs);
    expect([result.code, result.outputs.applied], result.log).toEqual([1, 'false']);
    return result;
  }

  /** Opens a pull request, plans it and merges it. */
  async merged(changes: Files, inputs = {}) {
    const pull = this.repository.open(changes);
    await this.passes(this.repository.pullRequestEvent(pull), inputs);
    return { pull, push: this.repository.merge(pull) };
  }

  /** Runs the engine on the branch's tip. */
  engine(args: string[]) {
    writeFiles(this.sandbox.dir, { ...this.repository.tip().files, kubeconfig: this.kubeconfig });
    return this.sandbox.succeed([...args, '--kubeconfig', 'kubeconfig']);
  }

  private options(inputs: Record<string, string>): StepOptions {
    return { inputs: { kubeconfig: this.kubeconfig, ...this.inputs, ...inputs } };
  }
}

export const test = sandboxTest.extend<{ fleet: Fleet }>({
  fleet: async ({ sandbox }, use) => {
    const fleet = new Fleet(sandbox, await GitHub.start({ 'README.md': 'A fleet' }));
    await use(fleet);
    await fleet.github.stop();
  },
});
