import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect } from 'vitest';
import { encrypt } from '../../../src/secrets/files/cipher.ts';
import type { StepResult } from '../../support/github/runner.ts';
import { base64 } from '../../support/kubeconfig.ts';
import { configMap, deployment, object, secret } from '../../support/objects.ts';
import { standInForOp } from '../../support/op/stand-in.ts';
import { pathWithTools, toolPath } from '../../support/tools.ts';
import { app, outcomeOf, planComment, projectFile, type Scenario, test } from './scenario.ts';

function everythingShown({ repository }: Scenario, results: StepResult[]): string {
  const planFiles = results
    .flatMap(({ outputs }) => outputs['plan-file'] ?? [])
    .map((file) => readFileSync(file, 'utf8'));
  const steps = results.map(({ log, summary, outputs }) => ({ log, summary, outputs }));
  const { pullRequests, issues, statuses, deployments } = repository;
  return JSON.stringify([
    steps,
    planFiles,
    pullRequests.map(({ comments }) => comments),
    issues,
    statuses,
    deployments,
  ]);
}

test.concurrent('a renderer sees no GitHub token, and the kubeconfig is private and removed', async ({
  scenario,
  sandbox,
}) => {
  const spy = `#!/bin/sh\nenv > "$HOME/seen"\nls -l "$RUNNER_TEMP"/*/kubeconfig > "$HOME/mode"\nexec ${toolPath('kustomize')} "$@"\n`;
  sandbox.write({ 'bin/kustomize': spy });
  chmodSync(sandbox.path('bin/kustomize'), 0o755);
  const token = scenario.github.issueToken();
  const env = {
    ...{ PATH: sandbox.path('bin') + delimiter + pathWithTools(), KUBECONFIG: undefined },
    ...{ GH_TOKEN: 'other-token', ACTIONS_RUNTIME_TOKEN: 'runtime-token', COPIED: `Bearer ${token}` },
    ...{ ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'oidc-request', STATE_BUCKET: 'ours' },
  };
  const inputs = { 'github-token': token, kubeconfig: base64(readFileSync(sandbox.kubeconfig, 'utf8')), only: 'app' };

  const result = await scenario.plan(scenario.repository.open({}), { env, inputs });

  const seen = readFileSync(`${sandbox.home}/seen`, 'utf8');
  expect(seen).not.toMatch(
    new RegExp(`${token}|other-token|runtime-token|^INPUT_|^GITHUB_(ENV|OUTPUT|PATH|STATE)=`, 'm'),
  );
  expect(seen).toContain('ACTIONS_ID_TOKEN_REQUEST_TOKEN=oidc-request');
  expect(seen).toContain('STATE_BUCKET=ours');
  expect(readFileSync(`${sandbox.home}/mode`, 'utf8')).toMatch(/^-rw-------/);
  expect(result.masks).toEqual([token, sandbox.token]);
  const left = readdirSync(result.runnerTemp, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(left.map(({ name }) => name)).toEqual(['plan.json']);
});

const KEY = '000102030405060708090a0b0c0d0e0f';
const SOURCES = ['kustomize', 'values', 'file', 'envfile', 'genesis-op', 'helmfile-op'];
const canary = (source: string) => `canary!${source}!7f3a`;
const sealed = (source: string) => encrypt(Buffer.from(canary(source)), KEY);
const json = JSON.stringify;

/** A project with a canary in every source, each also used outside a Secret where the source allows. */
function canaryProject({ sandbox }: Scenario): Record<string, string> {
  const { namespace } = sandbox;
  const genesis = (name: string, provider: string, uri?: string) => {
    const outputs = [{ kubernetesSecret: { namespace, name } }];
    const spec = { provider, secrets: [{ uri, items: { password: { mapTo: 'password' } } }], outputs };
    return json({ apiVersion: 'tazuna.pepabo.com/v1', kind: 'GenesisSecret', spec });
  };
  const vars = { token: { from: 'op', op: { key: 'id', vault: 'shop', item: 'api', field: 'token' } } };
  const manifests = [
    { name: 'app', type: 'kustomize', path: 'app' },
    { name: 'from-env', type: 'genesissecret', path: 'from-env.yaml' },
    { name: 'from-op', type: 'genesissecret', path: 'from-op.yaml' },
    { name: 'addon', type: 'helmfile', path: 'addon/helmfile.yaml', helmfile: { vars } },
    { name: 'chart', type: 'helm', path: 'chart', helm: { namespace } },
  ];
  const release = { name: 'addon', namespace, chart: './chart', values: [{ token: '{{ .StateValues.token }}' }] };
  const chart = (name: string) => json({ apiVersion: 'v2', name, version: '1.0.0' });
  const plain = { password: '{{ .Values.password }}', encoded: '{{ werf_secret_file `key` | b64enc }}' };
  return {
    ...projectFile(sandbox, { manifests, providers: [{ name: 'ci', type: 'envfile', envfile: { path: 'ci.env' } }] }),
    ...app(secret('plain', { password: canary('kustomize') })),
    'ci.env': `password=${canary('envfile')}\n`,
    'from-env.yaml': genesis('from-env', 'ci'),
    'from-op.yaml': genesis('from-op', 'default-op', 'op://host/shop/api'),
    'addon/helmfile.yaml': `releases:\n  - ${json(release)}\n`,
    'addon/chart/Chart.yaml': chart('addon'),
    'addon/chart/templates/token.yaml': json(configMap('addon', { token: '{{ .Values.token }}' })),
    'chart/Chart.yaml': chart('chart'),
    'chart/secret-values.yaml': `password: ${sealed('values')}\n`,
    'chart/secret/key': sealed('file'),
    'chart/templates/plain.yaml': json(configMap('careless', plain)),
  };
}

test.concurrent('no source of secrets and no failure shows a canary anywhere', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  const fields = [
    { id: 'password', label: 'password', value: canary('genesis-op') },
    { id: 'token', label: 'token', value: canary('helmfile-op') },
  ];
  const env = { ...standInForOp(sandbox.home, { shop: { api: fields } }).env, RUNNER_DEBUG: '1' };
  const kubeconfig = readFileSync(sandbox.kubeconfig, 'utf8');
  scenario.inputs = { 'secret-key': KEY, kubeconfig, deployment: 'true' };
  const crashing = deployment('api', { image: 'testbed/crash', logs: ['cannot log in with {{ .Values.password }}'] });
  const pull = repository.open({ ...canaryProject(scenario), 'chart/templates/api.yaml': json(crashing) });
  const failing = (template: string, inputs = {}) => {
    const other = repository.open({ ...canaryProject(scenario), 'chart/templates/bad.yaml': template });
    return scenario.run(repository.pullRequestEvent(other), { env, inputs: { only: 'chart', ...inputs } });
  };
  const badLabel = object('v1', 'ConfigMap', 'bad', { labels: { password: '{{ .Values.password }}' } });
  const fork = repository.open(canaryProject(scenario), { fork: true });

  const [planned, keyless, ...failedPlans] = await Promise.all([
    scenario.plan(pull, { env }),
    scenario.plan(fork, {
      env: { KUBECONFIG: undefined },
      inputs: { 'secret-key': '', kubeconfig: '', only: 'chart' },
    }),
    failing('{{ fail (printf "cannot use %s" .Values.password) }}'),
    failing(json(badLabel)),
    failing('', { 'secret-key': [...KEY].reverse().join('') }),
    failing('', { kubeconfig: kubeconfig.replace('"current-context": "testbed"', '"current-context": "gone"') }),
  ]);
  const push = repository.merge(pull);
  const crashed = await scenario.run(push, { env });
  const crashReport = outcomeOf(pull);
  await sandbox.api.patch(sandbox.placed(configMap('addon')), { data: { token: 'edited' } });
  await sandbox.api.patch(sandbox.placed(secret('plain', {})), { stringData: { password: 'canary!edited' } });
  const [refused, drifted] = await Promise.all([
    scenario.run(repository.branchEvent('workflow_dispatch'), { env, inputs: { command: 'apply', only: 'app,addon' } }),
    scenario.passes(repository.branchEvent('schedule')),
  ]);

  expect(planComment(pull).body).toMatch(/from-env.*from-op.*careless/s);
  expect(keyless.summary).toMatch(/cannot be rendered without its secrets.*Cannot render manifest chart/s);
  expect(failedPlans.map(({ errors }) => errors)).toEqual(
    ['cannot use', 'metadata.labels', 'Cannot decrypt', 'gone'].map((text) => expect.stringContaining(text)),
  );
  expect(crashReport).toContain('cannot log in with');
  expect(refused.errors).toContain('not reviewed');
  expect(repository.issues[0].body).toContain('2 modified');
  expect(await scenario.data('careless')).toEqual({ password: canary('values'), encoded: base64(canary('file')) });

  const shown = everythingShown(scenario, [planned, keyless, ...failedPlans, crashed, refused, drifted]) + crashReport;
  const secrets = ['canary!', ...SOURCES.map((source) => base64(canary(source))), base64('canary!edited')];
  expect([...secrets, KEY, sandbox.token, planned.token].filter((value) => shown.includes(value))).toEqual([]);
});
