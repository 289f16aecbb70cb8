// A repository on the GitHub stand-in that deploys two manifests, `app` and `infra`, into a sandbox.
import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test as sandboxTest } from '../../support/e2e.ts';
import type { FileChanges, Files, PullRequest, Repository, WorkflowEvent } from '../../support/github/repository.ts';
import { runAction, type StepOptions, type StepResult, writeFiles } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

const documents = (objects: unknown[]) => objects.map((object) => JSON.stringify(object)).join('\n---\n');

export const settings = (mode: string) => configMap('settings', { mode });
export const limits = (cpu: string) => configMap('limits', { cpu });
export const app = (...objects: unknown[]): Files => ({ 'app/objects.yaml': documents(objects) });
export const infra = (...objects: unknown[]): Files => ({ 'infra/objects.yaml': documents(objects) });

const commentsOf = (pull: PullRequest, kind: string) =>
  pull.comments.filter(({ body }) => body.startsWith(`<!-- tazuna:${kind} `));

export const planComments = (pull: PullRequest) => commentsOf(pull, 'plan');
export const outcomeOf = (pull: PullRequest) =>
  commentsOf(pull, 'outcome')
    .map(({ body }) => body)
    .join('\n');

/** The one plan comment. */
export function planComment(pull: PullRequest) {
  const [comment, ...others] = planComments(pull);
  if (!comment || others.length > 0) throw new Error(`#${pull.number} has ${planComments(pull).length} plan comments`);
  return comment;
}

export function projectFile(sandbox: Sandbox, spec: object = {}, appEntry: object = {}): Files {
  const manifests = [
    { name: 'infra', type: 'kustomize', path: 'infra' },
    { name: 'app', type: 'kustomize', path: 'app', ...appEntry },
  ];
  const head = { apiVersion: 'tazuna.pepabo.com/v1', kind: 'Tazuna', metadata: { name: sandbox.id } };
  const project = { ...head, spec: { stateNamespace: sandbox.stateNamespace, manifests, ...spec } };
  return { 'tazuna.yaml': JSON.stringify(project, null, 2) };
}

export class Scenario {
  /** Given to every run. */
  inputs: Record<string, string> = {};
  readonly repository: Repository;

  constructor(
    readonly sandbox: Sandbox,
    readonly github: GitHub,
  ) {
    this.repository = github.repository;
  }

  static async start(sandbox: Sandbox, options?: { enterprise: boolean }): Promise<Scenario> {
    const kustomization = JSON.stringify({ namespace: sandbox.namespace, resources: ['objects.yaml'] });
    const files = {
      ...{ 'app/kustomization.yaml': kustomization, 'infra/kustomization.yaml': kustomization },
      ...{ ...projectFile(sandbox), ...app(settings('one')), ...infra(limits('1')) },
    };
    return new Scenario(sandbox, await GitHub.start(files, options));
  }

  /** Commits to main and deploys it with the engine alone, which is quicker than a pull request. */
  async deployed(changes: FileChanges = {}, flags: string[] = []): Promise<WorkflowEvent> {
    const push = this.repository.push(changes);
    writeFiles(this.sandbox.dir, this.repository.tip().files);
    await this.sandbox.succeed(['apply', '--sync', '--prune', '--commit', push.sha, ...flags]);
    return push;
  }

  run(event: WorkflowEvent, options: StepOptions = {}): Promise<StepResult> {
    return runAction(this.sandbox, this.github, event, { ...options, inputs: { ...this.inputs, ...options.inputs } });
  }

  async passes(event: WorkflowEvent, options?: StepOptions): Promise<StepResult> {
    const result = await this.run(event, options);
    expect(result.code, result.log).toBe(0);
    return result;
  }

  /** The step fails, having written nothing to the cluster but its lock. */
  async refuses(event: WorkflowEvent, options?: StepOptions): Promise<StepResult> {
    const before = await this.writes();
    const result = await this.run(event, options);
    expect(result.code, result.log).toBe(1);
    expect(result.outputs.applied).toBe('false');
    expect(await this.writes()).toEqual(before);
    return result;
  }

  plan(pull: PullRequest, options?: StepOptions): Promise<StepResult> {
    return this.passes(this.repository.pullRequestEvent(pull), options);
  }

  /** Opens a pull request, and runs the action for it. */
  async propose(changes: FileChanges, options?: StepOptions): Promise<PullRequest> {
    const pull = this.repository.open(changes);
    await this.plan(pull, options);
    return pull;
  }

  async data(name: string): Promise<Loose> {
    return (await this.sandbox.live(configMap(name)))?.data;
  }

  statusOf({ head }: { head: string }) {
    return this.repository.statuses.findLast(({ sha }) => sha === head);
  }

  private async writes() {
    return (await this.sandbox.writes()).filter(({ resource }) => resource !== 'leases');
  }
}

export const test = sandboxTest.extend<{ scenario: Scenario }>({
  scenario: async ({ sandbox }, use) => {
    const scenario = await Scenario.start(sandbox);
    await use(scenario);
    await scenario.github.stop();
  },
});
