// A repository that feeds a recognisable secret through every source, and a search for it in all that a run shows.
import { readFileSync } from 'node:fs';
import { SECRET_FORMATS } from '../../../src/secrets/files/secret-formats.ts';
import { pushArtifact, startRegistryFront, tgzOf } from '../../support/artifacts.ts';
import type { Files, WorkflowEvent } from '../../support/github/repository.ts';
import type { StepOptions, StepResult } from '../../support/github/runner.ts';
import { configMap, deployment, object, secret } from '../../support/objects.ts';
import { standInForOp } from '../../support/op/stand-in.ts';
import { startRegistry } from '../../support/registry.ts';
import { projectFile, type Scenario, test as scenarioTest } from '../action/scenario.ts';

/** In every canary. No source's value contains another's, so each must be hidden by its own means. */
const MARK = 'Kx7Canary9Qz';
const KEY = 'c0ffee'.repeat(8);

export const canary = (source: string, generation: string) => `${source}.${MARK}.${generation}!`;

function inBase64(text: string): string[] {
  return [0, 1, 2].map((shift) => btoa(' '.repeat(shift) + text).slice(shift ? 4 : 0, -4));
}
const TELLTALES = [MARK, KEY].flatMap((text) => [text, ...inBase64(text)]);

export const documents = (...objects: unknown[]) => objects.map((one) => JSON.stringify(one)).join('\n---\n');

export function withEnv(name: string, value: string) {
  const containers = [{ name: 'main', image: 'app:1', env: [{ name: 'DSN', value }] }];
  return deployment(name, { podSpec: { containers } });
}

export const withFile = (name: string, value: string) =>
  configMap(name, { 'app.ini': `[db]\nlogin = ${value}\nport = 1\n` });

export function plainObjects(generation: string) {
  const annotations = { 'werf.io/sensitive-paths': '$.data.licence' };
  return [
    secret('data', { password: canary('data', generation) }),
    object('v1', 'Secret', 'string-data', {}, { stringData: { password: canary('stringData', generation) } }),
    configMap('marked', { licence: canary('sensitive-paths', generation) }, { annotations }),
  ];
}

/** A chart whose templates use `.Values.password`. */
function chart(folder: string, template: string): Files {
  return {
    [`${folder}/Chart.yaml`]: 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
    [`${folder}/templates/all.yaml`]: template,
  };
}

function encrypted(folder: string, generation: string): Files {
  const seal = (kind: 'file' | 'values', text: string) => SECRET_FORMATS[kind].seal(Buffer.from(text), KEY, kind);
  return {
    [`${folder}/secret-values.yaml`]: seal('values', `password: ${canary('secret-values', generation)}`),
    [`${folder}/secret/login`]: seal('file', canary('secret-file', generation)),
  };
}

export class CanaryRepository {
  constructor(
    readonly scenario: Scenario,
    private readonly reference: string,
  ) {}

  kustomize(name: string, objects: string) {
    const kustomization = JSON.stringify({ namespace: this.scenario.sandbox.namespace, resources: ['objects.yaml'] });
    const files = { [`${name}/kustomization.yaml`]: kustomization, [`${name}/objects.yaml`]: objects };
    return { entry: { name, type: 'kustomize', path: name }, files };
  }

  helm(name: string, template: string, generation: string) {
    const entry = { name, type: 'helm', path: name, helm: { namespace: this.scenario.sandbox.namespace } };
    return { entry, files: { ...chart(name, template), ...encrypted(name, generation) } };
  }

  helmfile(name: string, template: string, generation: string, password = '{{ .StateValues.password | quote }}') {
    const vars = { password: { from: 'op', op: { key: 'id', vault: 'ops', item: generation, field: 'var' } } };
    const release = `name: ${name}, namespace: ${this.scenario.sandbox.namespace}, chart: ./chart`;
    const helmfile = `releases:\n  - { ${release}, values: [{ password: ${password} }] }\n`;
    const files = { ...chart(`${name}/chart`, template), [`${name}/helmfile.yaml.gotmpl`]: helmfile };
    return { entry: { name, type: 'helmfile', path: name, helmfile: { vars } }, files };
  }

  genesis(name: 'envfile' | 'onepassword', generation: string, type = 'Opaque') {
    const spec = {
      provider: name === 'envfile' ? 'ci' : 'default-op',
      secrets: [{ uri: `op://example.com/ops/${generation}`, items: { genesis: { mapTo: 'password' } } }],
      outputs: [{ kubernetesSecret: { name, type, namespace: this.scenario.sandbox.namespace } }, { stdout: {} }],
    };
    const files = {
      [`${name}.yaml`]: JSON.stringify({ spec }),
      'ci.env': `genesis=${canary('envfile', generation)}\n`,
    };
    return { entry: { name, type: 'genesissecret', path: `${name}.yaml` }, files };
  }

  oras(name: string, password = canary('oras', 'valid')) {
    const delegate = { type: 'kustomize', kustomize: { defaultNamespace: this.scenario.sandbox.namespace } };
    const oras = { reference: this.reference, plainHTTP: true, auth: { username: 'robot', password }, delegate };
    return { entry: { name, type: 'oras', oras }, files: {} };
  }

  project(...manifests: { entry: object; files: Files }[]): Files {
    const providers = [{ name: 'ci', type: 'envfile', envfile: { path: 'ci.env' } }];
    const spec = { providers, manifests: manifests.map(({ entry }) => entry) };
    return Object.assign({}, ...manifests.map(({ files }) => files), projectFile(this.scenario.sandbox, spec));
  }

  /** Runs the action with debug logging, and fails if anything that it has shown so far holds a canary. */
  async run(event: WorkflowEvent, code: number, options: StepOptions = {}): Promise<StepResult> {
    const { sandbox, repository } = this.scenario;
    const item = (generation: string) =>
      ['var', 'genesis'].map((id) => ({ id, label: id, value: canary(`op-${id}`, generation) }));
    const { env } = standInForOp(sandbox.home, { ops: { one: item('one'), two: item('two') } });
    const inputs = { 'secret-key': KEY, deployment: 'true', ...options.inputs };
    const result = await this.scenario.run(event, { ...options, inputs, env: { ...env, RUNNER_DEBUG: '1' } });
    const { log, summary, outputs } = result;
    if (result.code !== code) throw new Error(`The step exited with ${result.code}:\n${log}`);

    const planFile = outputs['plan-file'] && readFileSync(outputs['plan-file'], 'utf8');
    const { pullRequests, issues, statuses, deployments } = repository;
    const comments = pullRequests.map((pull) => pull.comments);
    const leaks = Object.entries({ log, summary, outputs, planFile, comments, issues, statuses, deployments }).flatMap(
      ([place, content]) =>
        JSON.stringify(content ?? '')
          .split('\\n')
          .filter((line) => TELLTALES.some((telltale) => line.includes(telltale)))
          .map((line) => `${place}: ${line}`),
    );
    if (leaks.length > 0) throw new Error(`A secret was shown:\n${leaks.join('\n')}`);
    return result;
  }
}

export const test = scenarioTest.extend<{ canaries: CanaryRepository }>({
  canaries: async ({ scenario }, use) => {
    const registry = await startRegistry();
    const front = await startRegistryFront(registry, `robot:${canary('oras', 'valid')}`);
    const files = { 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': documents(configMap('pulled')) };
    await pushArtifact(`${registry.host}/bundle:1`, [tgzOf(files)]);
    await use(new CanaryRepository(scenario, `${front.host}/bundle:1`));
    await Promise.all([front.stop(), registry.stop()]);
  },
});
