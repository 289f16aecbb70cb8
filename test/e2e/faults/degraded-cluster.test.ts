// Faults that would disturb other tests, on a control plane of their own.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json as readJson } from 'node:stream/consumers';
import { afterAll, test as base, beforeAll, expect, inject, onTestFinished } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { freePort } from '../../support/daemon.ts';
import { eventually } from '../../support/eventually.ts';
import { base64 } from '../../support/kubeconfig.ts';
import { configMap, crd, namespace, object } from '../../support/objects.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { APPLY, PLAN, storedRecords } from './stored-state.ts';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
});
afterAll(() => plane.stop());

const test = base.extend<{ sandbox: Sandbox }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  sandbox: async ({}, use) => {
    const sandbox = await Sandbox.create({ ...inject('testbed'), ...plane.info });
    await use(sandbox);
    await sandbox.dispose();
  },
});

test('an apply outlasts a restart of the API server', async ({ sandbox }) => {
  const group = `${sandbox.id}.test`;
  const widget = object(`${group}/v1`, 'Widget', 'w');
  await sandbox.api.define(crd(group, 'Widget'));
  const awaiting = { 'gate.external-dependency.werf.io/resource': 'configmap/gate' };
  const first = sandbox.kustomization('first', [
    configMap('before'),
    configMap('gated', {}, { annotations: awaiting }),
  ]);
  sandbox.project({ manifests: [first, sandbox.kustomization('second', [widget])] });
  const run = sandbox.spawn(APPLY);
  await run.printed('/before');
  await plane.restartApiServer();
  await sandbox.api.create(sandbox.placed(configMap('gate')));

  const { code, json, output } = await run.done;
  // On a busy machine the server may be down for longer than a lock can go unrenewed. The run must then stop.
  if (json.error?.message.includes('could not be renewed')) await sandbox.succeed(APPLY);
  else expect(code, output).toBe(0);
  expect(await sandbox.live(widget)).toBeDefined();
  expect((await storedRecords(sandbox)).map(({ revisions }) => revisions.at(-1).status)).toEqual([
    'succeeded',
    'succeeded',
  ]);
});

test('a webhook that is not up yet is waited for, but not for ever', async ({ sandbox }) => {
  const port = await freePort();
  const labels = { hooked: sandbox.id };
  const configuration = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', sandbox.id);
  configuration.webhooks = [
    {
      name: 'late.example.com',
      clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: base64(plane.info.ca) },
      objectSelector: { matchLabels: labels },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    },
  ];
  await sandbox.api.apply(configuration);
  const hooked = configMap('hooked', {}, { labels });
  const probe = `${await sandbox.api.collectionPath({ ...hooked, namespace: sandbox.namespace })}?dryRun=All`;
  await eventually('the webhook to count', () => sandbox.api.request('POST', probe, hooked).then(() => false, Boolean));
  sandbox.project({ manifests: [sandbox.kustomization('app', [hooked])] });
  const { code, json } = await sandbox.tazuna(APPLY);
  expect([code, JSON.stringify(json.error)]).toEqual([1, expect.stringMatching(/late\.example\.com.*Check the pods/)]);

  const webhook = createServer(plane.info.serving, async (request, response) => {
    const review: Loose = await readJson(request);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, response: { uid: review.request.uid, allowed: true } }));
  });
  const stop = () => webhook.close().closeAllConnections();
  onTestFinished(stop);
  // It is down for the first dry run, and again for the first write.
  const proxy = await sandbox.faultProxy();
  const toggle = () => (webhook.listening ? stop() : once(webhook.listen(port, '127.0.0.1'), 'listening'));
  proxy.add({ match: /^PATCH .*hooked/, skip: 1, run: toggle });
  await sandbox.succeed([...APPLY, '--kubeconfig', proxy.kubeconfig]);
  const tries = (await sandbox.requests()).filter(({ verb, name }) => verb === 'patch' && name === 'hooked').slice(-4);
  expect(tries.map(({ dryRun, status }) => [dryRun, status])).toEqual([
    [true, 500],
    [true, 201],
    [false, 500],
    [false, 201],
  ]);
});

test('a broken aggregated API fails only what needs it, and its objects are not forgotten', async ({ sandbox }) => {
  const group = `${sandbox.id}.test`;
  const widget = object(`${group}/v1`, 'Widget', 'w');
  await sandbox.api.define(crd(group, 'Widget'));
  const plain = sandbox.kustomization('plain', [configMap('a'), namespace(sandbox.namespace)]);
  const chart = sandbox.chart('chart', [configMap('b')]);
  sandbox.project({ manifests: [plain, chart, sandbox.kustomization('custom', [widget, configMap('c')])] });
  await sandbox.succeed([...APPLY, '--only', 'custom']);

  const apiService = object('apiregistration.k8s.io/v1', 'APIService', `v1.${group}`);
  await sandbox.api.patch(apiService, {
    metadata: { labels: null },
    spec: { service: { namespace: sandbox.namespace, name: 'absent' }, insecureSkipTLSVerify: true },
  });
  await eventually('the API to break', () =>
    sandbox.api.request('GET', `/apis/${group}/v1`).then(() => false, Boolean),
  );
  await sandbox.succeed([...APPLY, '--only', 'plain,chart']);
  const needing = await sandbox.tazuna(PLAN);
  sandbox.kustomization('custom', [configMap('c')]);
  const pruning = await sandbox.tazuna(APPLY);
  for (const { code, json } of [needing, pruning]) {
    expect([code, JSON.stringify(json.error)]).toEqual([1, expect.stringMatching(/is not answering|HTTP 503/)]);
  }
  const { inventory } = (await storedRecords(sandbox)).find(({ name }) => name === 'custom');
  expect(inventory).toContainEqual(expect.objectContaining({ kind: 'Widget' }));
});
