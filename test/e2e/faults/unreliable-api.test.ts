import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import type { Fault, ProxiedRequest } from '../../support/fault-proxy.ts';
import { configMap, deployment } from '../../support/objects.ts';
import { source } from '../engine/plans.ts';
import { APPLY, liveLease, PLAN, stateSecrets, storedRecords } from './stored-state.ts';

test.concurrent('an upgrade succeeds although every request fails the first time', async ({ sandbox }) => {
  const write = (version: string) => {
    const app = sandbox.kustomization('app', [configMap(version), deployment('api', { image: `app:${version}` })]);
    sandbox.project({ manifests: [app, sandbox.chart('chart', [configMap('values', { version })])] });
  };
  write('old');
  await sandbox.succeed(APPLY);
  write('new');

  const proxy = await sandbox.faultProxy();
  const faults: Fault[] = ['lose-answer', { status: 429 }, 'reset', { status: 500 }, { status: 502, body: 'down' }];
  const seen = new Set<string>();
  const isFirstTry = (turn: number) => (request: ProxiedRequest) => {
    const key = `${request.method} ${request.path} ${request.query} ${request.body}`;
    const isOurs = request.headers['user-agent']?.startsWith('tazuna/');
    return Boolean(isOurs && !seen.has(key) && seen.size % faults.length === turn && seen.add(key));
  };
  const once = [
    proxy.add({ match: /^PATCH .*deployments/, times: 1, fault: { status: 429, retryAfter: 1 } }),
    proxy.add({ match: /^DELETE .*configmaps/, times: 1, fault: 'hang' }),
  ];
  const rules = [...once, ...faults.map((fault, turn) => proxy.add({ match: isFirstTry(turn), fault }))];
  await sandbox.succeed([...APPLY, '--kubeconfig', proxy.kubeconfig], { env: { TAZUNA_REQUEST_TIMEOUT: '2s' } });

  expect(rules.filter(({ hits }) => hits === 0)).toEqual([]);
  expect(await sandbox.live(configMap('old'))).toBeUndefined();
  expect((await sandbox.succeed(PLAN)).json.hasChanges).toBe(false);
  const twoRevisions = { revisions: [{ status: 'succeeded' }, { status: 'succeeded' }] };
  expect(await storedRecords(sandbox)).toMatchObject([twoRevisions, twoRevisions]);
  expect((await liveLease(sandbox)).spec.holderIdentity).toBeUndefined();
});

test.concurrent('the process ends although a connection that it gave up on never closes', async ({ sandbox }) => {
  source(sandbox, [configMap('settings')]);
  const proxy = await sandbox.faultProxy();
  const rule = proxy.add({ match: /^PATCH .*configmaps/, times: 1, fault: 'stall' });

  const { child } = sandbox.spawn(['apply'], { env: { KUBECONFIG: proxy.kubeconfig, TAZUNA_REQUEST_TIMEOUT: '2s' } });

  await eventually('the process to end', () => child.exitCode !== null);
  expect([child.exitCode, rule.hits]).toEqual([0, 1]);
});

test.concurrent('a Helm record is still ours if the one before it cannot be superseded', async ({ sandbox }) => {
  const write = (version: string) =>
    sandbox.project({ manifests: [sandbox.chart('chart', [configMap('values', { version })])] });
  write('old');
  await sandbox.succeed(APPLY);
  write('new');
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^PUT .*sh\.helm/, fault: { status: 403, message: 'admission webhook "x" denied the request' } });

  const { stderr } = await sandbox.succeed([...APPLY, '--kubeconfig', proxy.kubeconfig]);

  expect(stderr).toContain("Helm's older records of release chart were not updated.");
  expect(await storedRecords(sandbox)).toMatchObject([{ helmRevision: 2 }]);
});

test.concurrent('a fault that lasts is an error, never a plan', async ({ sandbox }) => {
  source(sandbox, [deployment('api', { replicas: 0 })]);
  await sandbox.succeed(APPLY);
  source(sandbox, [deployment('api', { replicas: 1 })]);
  const cases: [RegExp, Fault, string][] = [
    [/^GET .*deployments/, { status: 404, body: 'no such page' }, 'Cannot get Deployment'],
    [/^GET .*deployments/, 'hang', 'no answer within'],
    [/^PATCH .*deployments/, { status: 503 }, 'HTTP 503'],
    [/^GET .*secrets\?/, { status: 403 }, 'Cannot list Secret'],
    [/^GET .*secrets\/tazuna.chunk/, { status: 404 }, 'Cannot get Secret'],
    [/^GET \/apis$/, { status: 200, body: '{}' }, 'not from a Kubernetes API'],
  ];
  const plans = cases.map(async ([match, fault, words]) => {
    const proxy = await sandbox.faultProxy();
    proxy.add({ match, fault });
    const env = { TAZUNA_REQUEST_TIMEOUT: fault === 'hang' ? '2s' : undefined };
    const { code, json } = await sandbox.tazuna([...PLAN, '--kubeconfig', proxy.kubeconfig], { env });
    expect([code, json.kind, JSON.stringify(json.error)]).toEqual([1, 'error', expect.stringContaining(words)]);
  });
  await Promise.all(plans);
});

test.concurrent('a rollout is followed across dropped watches and a token that is revoked', async ({ sandbox }) => {
  const proxy = await sandbox.faultProxy();
  const apiVersion = 'client.authentication.k8s.io/v1';
  const issue = (token: string) => sandbox.write({ credential: JSON.stringify({ apiVersion, status: { token } }) });
  const args = ['-c', 'echo run >> runs; cat credential'];
  const user = { exec: { apiVersion, command: 'sh', args, interactiveMode: 'Never' } };
  issue(sandbox.token);
  source(sandbox, [deployment('api', { image: 'testbed/gated:gate' })]);
  const run = sandbox.spawn([...APPLY, '--kubeconfig', sandbox.writeKubeconfig({ server: proxy.url, user })]);

  const watches = () => proxy.requests.filter(({ watch }) => watch).length;
  await eventually('a watch', proxy.openWatches);
  issue(sandbox.testbed.tokens.admin);
  proxy.add({ match: ({ headers }) => headers.authorization === `Bearer ${sandbox.token}`, fault: { status: 401 } });
  for (const how of ['reset', 'expire'] as const) {
    const before = watches();
    proxy.cutWatches(how);
    await eventually('the next watch', () => watches() > before && proxy.openWatches());
  }
  await sandbox.api.create(sandbox.placed(configMap('gate')));
  const { code, output } = await run.done;
  expect(code, output).toBe(0);
  expect((await sandbox.live(deployment('api'))).status.availableReplicas).toBe(1);
  expect(readFileSync(sandbox.path('runs'), 'utf8')).toBe('run\nrun\n');
});

test.concurrent('an object stuck on a finalizer is named, and stays in state until it is gone', async ({ sandbox }) => {
  const stuck = configMap('stuck');
  source(sandbox, [configMap('kept'), stuck]);
  await sandbox.succeed(APPLY);
  await sandbox.api.patch(sandbox.placed(stuck), { metadata: { finalizers: ['example.com/hold'] } });
  source(sandbox, [configMap('kept')]);
  const { code, json } = await sandbox.tazuna([...APPLY, '--timeout', '1s']);
  expect([code, json.error.message]).toEqual([1, expect.stringMatching(/stuck.*example\.com\/hold/s)]);
  expect(await storedRecords(sandbox)).toMatchObject([{ inventory: [{ name: 'kept' }, { name: 'stuck' }] }]);

  // Wanted again, it must not pass for deployed while it is about to vanish.
  source(sandbox, [configMap('kept'), stuck]);
  const again = await sandbox.tazuna([...APPLY, '--timeout', '1s']);
  expect([again.code, again.output]).toEqual([1, expect.stringContaining('example.com/hold')]);

  await sandbox.api.patch(sandbox.placed(stuck), { metadata: { finalizers: null } });
  await sandbox.succeed(APPLY);
  expect(await sandbox.live(stuck)).toBeDefined();
});

test.concurrent('damaged and newer state is refused by name, and the documented recovery works', async ({
  sandbox,
}) => {
  source(sandbox, [configMap('a')]);
  await sandbox.succeed(APPLY);
  const { metadata } = await sandbox.live(configMap('a'));
  const [[head], [chunk]] = await Promise.all([stateSecrets(sandbox, 'manifest'), stateSecrets(sandbox, 'chunk')]);
  const harms: [() => Promise<unknown>, string][] = [
    [() => sandbox.api.delete(chunk), 'is missing'],
    [() => sandbox.api.patch(head, { data: { record: btoa('rubbish') } }), 'is damaged'],
    [() => sandbox.api.patch(head, { metadata: { annotations: { 'tazuna.pepabo.com/format': '2' } } }), 'newer'],
  ];
  const written = await sandbox.writes();
  for (const [harm, words] of harms) {
    await harm();
    const { error } = (await sandbox.tazuna(APPLY)).json;
    expect(error).toMatchObject({ code: 'state', message: expect.stringContaining(words) });
    expect(error.message).toContain(head.metadata.name);
  }
  expect(await sandbox.writes()).toEqual(written);

  await sandbox.api.delete(head);
  await sandbox.succeed(APPLY);
  expect((await sandbox.live(configMap('a'))).metadata).toEqual(metadata);
  expect(await storedRecords(sandbox)).toMatchObject([{ inventory: [{ name: 'a', uid: metadata.uid }] }]);
});
