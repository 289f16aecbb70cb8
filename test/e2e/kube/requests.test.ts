import { expect } from 'vitest';
import { refId, refOf } from '../../../src/objects/object.ts';
import type { Loose } from '../../support/api.ts';
import { eventually } from '../../support/eventually.ts';
import * as make from '../../support/objects.ts';
import { AS_TEST, failureOf, limitedKubeconfig, never, test } from './client-fixture.ts';

const DRY = { ...AS_TEST, dryRun: true };
const RBAC = 'rbac.authorization.k8s.io/v1';

test('writes, reads and deletes, keeping every character and digit', async ({ sandbox, client }) => {
  const cluster = await client.open();
  expect(await cluster.version()).toMatch(/^v1\.\d+/);
  const data = { text: 'é 😀 \u007f \u0085 \u2028 \ufeff \u001b <&>', large: 'x'.repeat(300_000) };
  const map = sandbox.placed(make.configMap('odd', data));
  await cluster.apply(map, DRY);
  expect(await cluster.get(refOf(map))).toBeUndefined();
  const created = await cluster.apply(map, AS_TEST);
  expect((await cluster.get(refOf(map)))?.data).toEqual(data);

  await cluster.patch(refOf(map), 'merge', { data: { text: 'new' } }, AS_TEST);
  expect(await failureOf(cluster.replace(created, AS_TEST))).toMatchObject({ failure: 'conflict' });
  expect(await failureOf(cluster.create(map, AS_TEST))).toMatchObject({ failure: 'conflict' });
  expect(await cluster.delete(refOf(map), { uid: 'another' })).toBe(false);
  expect(await cluster.delete(refOf(map), { uid: created.metadata.uid })).toBe(true);
  expect(await cluster.delete(refOf(map))).toBe(false);

  const spec = { activeDeadlineSeconds: 9007199254740993n, suspend: true };
  expect((await cluster.apply(sandbox.placed(make.job('long', { spec })), DRY)).spec).toMatchObject(spec);
  const role = sandbox.placed(make.object(RBAC, 'Role', 'a:b c?d#é'));
  await cluster.apply(role, AS_TEST);
  expect((await sandbox.live(role)).metadata.name).toBe('a:b c?d#é');
  const status = { apiVersion: 'v1', kind: 'Namespace', name: `${sandbox.namespace}/status` };
  await expect(cluster.get(status)).rejects.toThrow('is not a valid name');
});

test('tells each kind of refusal apart, at the first try', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await client.open(proxy.kubeconfig);
  const twice = make.deployment('twice');
  twice.spec.template.spec.containers[0].env = [{ name: 'A' }, { name: 'A' }];
  const webhook = make.object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', sandbox.id);
  webhook.webhooks = [
    {
      name: 'down.example.com',
      clientConfig: { url: 'https://127.0.0.1:1' },
      objectSelector: { matchLabels: { hooked: sandbox.id } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    },
  ];
  await sandbox.api.apply(webhook);
  const hooked = make.configMap('hooked', {}, { labels: { hooked: sandbox.id } });
  await eventually('the webhook', () => cluster.apply(sandbox.placed(hooked), DRY).then(() => false, Boolean));

  const cases: [Loose, string, string][] = [
    [{ ...make.configMap('unknown'), dta: {} }, 'rejected', '.dta'],
    [{ ...make.configMap('typed'), data: { a: 1 } }, 'rejected', 'expected string'],
    [twice, 'rejected', 'duplicate entries'],
    [make.configMap('key', { 'field is immutable': '' }), 'rejected', 'a valid config key'],
    [make.configMap('huge', { a: 'x'.repeat(4_000_000) }), 'rejected', 'limit is'],
    [make.pod('orphan', { podSpec: { serviceAccountName: 'nobody' } }), 'rejected', '"nobody" not found'],
    [make.configMap('lost', {}, { namespace: sandbox.unique('none') }), 'not-found', 'namespaces'],
    [hooked, 'webhook-down', 'down.example.com'],
  ];
  await cluster.discovery();
  for (const [object, failure, words] of cases) {
    proxy.requests.length = 0;
    const error = await failureOf(cluster.apply(sandbox.placed(object), DRY));
    expect([error.failure, error.message]).toEqual([failure, expect.stringContaining(words)]);
    expect(proxy.requests).toHaveLength(1);
  }
  await sandbox.api.delete(webhook);

  const limited = await client.open(await limitedKubeconfig(sandbox, '', 'configmaps', ['get']));
  expect(await failureOf(limited.get(refOf(sandbox.placed(make.secret('any', {})))))).toMatchObject({
    failure: 'forbidden',
    message: expect.stringContaining('cannot get resource "secrets"'),
  });
});

test('recognises every wording of an immutable field, without dumping its value', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const binding = (name: string) => make.object(RBAC, 'RoleBinding', 'b', {}, { roleRef: { kind: 'Role', name } });
  const storage = (type: string) =>
    make.object('storage.k8s.io/v1', 'StorageClass', sandbox.id, {}, { provisioner: 'a.test/b', parameters: { type } });
  const priority = (value: number) => make.object('scheduling.k8s.io/v1', 'PriorityClass', sandbox.id, {}, { value });
  const relabelled = JSON.parse(JSON.stringify(make.deployment('d')).replaceAll('"app":"d"', '"app":"e"'));
  const job = (image: string) => make.job('j', { image, spec: { suspend: true } });
  const frozen = (object: Loose) => ({ ...object, immutable: true });
  const cases: [Loose, Loose, string][] = [
    [job('app:1'), job('hidden:2'), 'spec.template'],
    [make.deployment('d', { replicas: 0 }), relabelled, 'spec.selector'],
    [make.statefulSet('s', { replicas: 0 }), make.statefulSet('s', { spec: { serviceName: 'hidden' } }), 'spec'],
    [binding('a'), binding('hidden'), 'roleRef'],
    [make.service('v'), make.service('v', {}, { clusterIP: 'None' }), 'spec.clusterIPs[0]'],
    [make.claim('c', {}, 'none'), make.claim('c', {}, 'hidden'), 'spec'],
    [make.pod('p'), make.pod('p', { logs: ['hidden'] }), 'spec'],
    [frozen(make.configMap('m')), frozen(make.configMap('m', { key: 'hidden' })), 'data'],
    [frozen(make.secret('f', { a: '1' })), frozen(make.secret('f', { a: '2' })), 'data'],
    [make.secret('t', {}), { ...make.secret('t', {}), type: 'hidden' }, 'type'],
    [storage('a'), storage('hidden'), 'parameters'],
    [priority(1), priority(2), 'value'],
  ];
  for (const [before, after, field] of cases) {
    await cluster.apply(sandbox.placed(before), AS_TEST);
    const { failure, fields, message } = await failureOf(cluster.apply(sandbox.placed(after), DRY));
    expect([failure, fields], message).toEqual(['immutable', [field]]);
    expect(message).not.toContain('hidden');
  }
  relabelled.spec.replicas = -1;
  expect(await failureOf(cluster.apply(sandbox.placed(relabelled), DRY))).toMatchObject({ failure: 'rejected' });
});

test('passes on each warning of the server once', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const annotations = { 'kubernetes.io/enforce-mountable-secrets': 'true' };
  for (const name of ['a', 'b']) {
    await cluster.apply(sandbox.placed(make.object('v1', 'ServiceAccount', name, { annotations })), DRY);
  }
  expect(client.warnings).toEqual([expect.stringMatching(/^ServiceAccount .*\/a: .*deprecated/)]);
});

test('follows types as they come and go', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const crd = make.crd(`${sandbox.id}.test`, 'Widget');
  const ref = { apiVersion: `${sandbox.id}.test/v1`, kind: 'Widget', namespace: sandbox.namespace, name: 'w' };
  expect(await failureOf(cluster.get(ref))).toMatchObject({ failure: 'unknown-type' });
  expect(await cluster.getMany([ref])).toEqual(new Map());

  await sandbox.api.define(crd);
  await eventually('the new type', () =>
    cluster.get(ref).then(
      () => true,
      () => false,
    ),
  );
  const misversioned = [{ ...ref, apiVersion: `${sandbox.id}.test/v9` }];
  expect(await failureOf(cluster.getMany(misversioned))).toMatchObject({ remedy: `Use ${ref.apiVersion}.` });

  await sandbox.api.delete(crd);
  await eventually('the type to go', async () => !(await sandbox.api.get(crd)));
  await eventually('the client to notice', () => cluster.get(ref).catch(({ failure }) => failure === 'unknown-type'));
});

test.for(['aggregated', 'legacy'])(
  'resolves names as kubectl does from %s discovery',
  async (form, { sandbox, client }) => {
    const proxy = await sandbox.faultProxy();
    if (form === 'legacy') proxy.add({ run: ({ headers }) => delete headers.accept });
    const discovery = await (await client.open(proxy.kubeconfig)).discovery();
    expect(proxy.requests.length === 2).toBe(form === 'aggregated');
    const names = [
      'secret',
      'deploy',
      'Deployments.apps',
      'hpa',
      'hpa.v1.autoscaling',
      'events',
      'ing.networking',
      'no.such',
    ];
    expect(names.map((name) => discovery.resolve(name)?.apiVersion)).toEqual([
      ...['v1', 'apps/v1', 'apps/v1', 'autoscaling/v2', 'autoscaling/v1', 'v1', 'networking.k8s.io/v1', undefined],
    ]);
    expect(discovery.findAnyVersion({ apiVersion: 'batch/v1beta1', kind: 'CronJob' })).toMatchObject({
      apiVersion: 'batch/v1',
      plural: 'cronjobs',
      namespaced: true,
    });
    expect(discovery.resources.filter(({ kind }) => kind === 'Scale')).toEqual([]);
  },
);

test('reads many objects by a list, unless strangers crowd it or lists are forbidden', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await client.open(proxy.kubeconfig);
  const wanted = ['x', 'y', 'z', 'absent'].map((name) => sandbox.placed(make.configMap(name)));
  const refs = wanted.map(refOf);
  await Promise.all(wanted.slice(0, 3).map((object) => sandbox.api.create(object)));
  await cluster.discovery();
  const read = async (reader = cluster) => {
    proxy.requests.length = 0;
    const found = await reader.getMany(refs);
    expect([...found].map(([id, object]) => [id, refOf(object)])).toEqual(
      refs.slice(0, 3).map((ref) => [refId(ref), ref]),
    );
    return proxy.requests.map(({ query }) => query.get('limit') ?? 'get');
  };
  expect(await read()).toEqual(['16']);

  const strangers = Array.from({ length: 510 }, (_, i) =>
    sandbox.placed(make.configMap(`a${i}`, {}, { labels: { a: 'b' } })),
  );
  const direct = await client.open();
  await Promise.all(strangers.map((object) => direct.create(object, AS_TEST)));
  expect(await read()).toEqual(['16', 'get', 'get', 'get', 'get']);
  expect(await cluster.list({ ...refs[0], labelSelector: 'a in (b)' })).toHaveLength(510);
  await read(await client.open(await limitedKubeconfig(sandbox, '', 'configmaps', ['get'])));
});

test('reads a log', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const pod = await sandbox.api.create(sandbox.placed(make.pod('talker', { logs: ['one', '', 'twö'] })));
  await eventually('the pod', async () => (await sandbox.live(pod)).status.phase === 'Running');
  const lines: string[] = [];
  const request = { namespace: sandbox.namespace, pod: 'talker', container: 'main' };
  for await (const line of cluster.logs(request, never())) lines.push(line);
  expect(lines).toEqual(['one', '', 'twö']);

  const enough = new AbortController();
  for await (const line of cluster.logs({ ...request, follow: true, tailLines: 1 }, enough.signal)) enough.abort(line);
  expect(enough.signal.reason).toBe('twö');
});
