import { describe, expect } from 'vitest';
import { refOf } from '../../../src/objects/object.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, configMap, crd, deployment, job, namespace, object, service } from '../../support/objects.ts';
import { failureOf, limitedKubeconfig } from '../kube/client-fixture.ts';
import { test } from './tracker-fixture.ts';

describe.concurrent('waiting for readiness', () => {
  test('an object that is ready as written costs no request', async ({ sandbox, waiter }) => {
    await waiter.deploy(deployment('idle', { replicas: 0 }));
    await waiter.deploy(service('api'));
    expect(await sandbox.requests()).toEqual([]);
  });

  test('an outside object is awaited while its kind is unknown and while it is absent', async ({ sandbox, waiter }) => {
    const group = `${sandbox.id}.example.com`;
    const database = sandbox.placed(object(`${group}/v1`, 'Database', 'main', {}, { spec: { size: 1 } }));
    const wait = waiter.ready(database);
    await waiter.waitsFor(/its kind is not served yet/);
    const definition = await sandbox.api.apply(crd(group, 'Database'));
    await waiter.ready(definition, { written: definition });
    await waiter.waitsFor(/it does not exist yet/);
    await sandbox.api.apply(database);
    await waiter.waitsFor(/its controller has not reported yet/);
    await expect(wait).resolves.toBeUndefined();
  });

  test('a custom resource is judged by what its controller reports about this version', async ({ sandbox, waiter }) => {
    const group = `${sandbox.id}.example.com`;
    await sandbox.api.define(crd(group, 'Database'));
    const database = (name: string, size: number) =>
      sandbox.placed(object(`${group}/v1`, 'Database', name, {}, { spec: { size } }));
    const report = (observedGeneration: number, status: string) =>
      sandbox.api.patchStatus(database('main', 1), { observedGeneration, conditions: [{ type: 'Ready', status }] });
    const started = Date.now();
    const silentFor = waiter.deploy(database('silent', 1)).then(() => Date.now() - started);

    const written = await sandbox.api.apply(database('main', 1));
    await report(1, 'False');
    const created = waiter.ready(written, { written });
    await waiter.waitsFor(/main: Ready is False/);
    await report(1, 'True');
    await created;

    const updated = failureOf(waiter.deploy(database('main', 2)));
    await waiter.waitsFor(/main: its controller has not seen this version yet/);
    await sandbox.api.patchStatus(written, { observedGeneration: 2, conditions: null, phase: 'Failed' });
    expect((await updated).message).toContain('failed: status.phase is Failed');

    // A controller that never reports is given two seconds to do so.
    expect(await silentFor).toBeGreaterThan(1900);
  });

  test('waits share their watches, survive broken and expired ones, and close them', async ({ sandbox, waiterFor }) => {
    const proxy = await sandbox.faultProxy();
    const waiter = await waiterFor(proxy.kubeconfig);
    const apps = [...'abcdef'].map((name) => deployment(name, { image: 'testbed/gated:gate' }));
    // Of Deployments, ReplicaSets and Pods, three by selector and one of all; and one of Events.
    const shared = 3 * 4 + 1;
    const waits = Promise.all(apps.map((app) => waiter.deploy(app)));
    for (const how of ['reset', 'expire'] as const) {
      const before = proxy.requests.length;
      await eventually('the watches', () => proxy.openWatches() === shared && waiter.waits.size === apps.length);
      proxy.cutWatches(how);
      await eventually(
        'them to return',
        () => proxy.requests.slice(before).filter(({ watch }) => watch).length >= shared,
      );
    }
    await sandbox.api.apply(sandbox.placed(configMap('gate')));
    await waits;
    await eventually('the watches to close', () => proxy.openWatches() === 0);
  });

  test('a few waits do not download the rest of their namespace', async ({ sandbox, waiterFor }) => {
    const proxy = await sandbox.faultProxy();
    const waiter = await waiterFor(proxy.kubeconfig);
    const role = await sandbox.api.apply(sandbox.placed(object('rbac.authorization.k8s.io/v1', 'Role', 'a,b=c')));
    const gone = waiter.tracker.absent(refOf(role), { timeoutMs: 90_000, signal: waiter.signal });
    await waiter.waitsFor(/to go: nothing has deleted it/);
    await Promise.all([sandbox.api.delete(role), gone, waiter.deploy(deployment('web', { image: 'testbed/slow' }))]);

    const lists = proxy.requests.filter(({ path }) => /\/(deployments|replicasets|pods|roles)$/.test(path));
    expect(lists.length).toBeGreaterThanOrEqual(4);
    expect(lists.filter(({ query }) => !query.has('labelSelector') && !query.has('fieldSelector'))).toEqual([]);
  });

  test('a wait outlasts a restart of the API server', async ({ waiterFor, onTestFinished }) => {
    const plane = await startControlPlane({ controllers: false });
    onTestFinished(plane.stop);
    const waiter = await waiterFor(plane.info.kubeconfig);
    const late = service('late', { namespace: 'default' });
    const wait = waiter.ready(late, { timeoutMs: 170_000 });
    await waiter.waitsFor(/it does not exist yet/);
    await plane.restartApiServer();
    await plane.api.apply(late);
    await expect(wait).resolves.toBeUndefined();
  });

  test('a broken log stream is resumed, without repeating a line', async ({ sandbox, waiterFor }) => {
    const proxy = await sandbox.faultProxy();
    proxy.add({ match: /\/log\?/, times: 1, fault: { status: 200, body: 'one\n' } });
    const waiter = await waiterFor(proxy.kubeconfig);
    const wait = waiter.deploy(job('task', { image: 'testbed/gated:gate', logs: ['one', 'two'] }));
    await eventually('the second line', () => waiter.lines.length > 1);
    await sandbox.api.apply(sandbox.placed(configMap('gate')));
    await wait;
    expect(waiter.lines.map((line) => line.split(' | ')[1])).toEqual(['one', 'two']);
  });

  test('a watch that lags behind a write does not pass off the old state', async ({ sandbox, waiter }) => {
    await waiter.deploy(deployment('app'));
    const holder = waiter.deploy(deployment('holder', { image: 'testbed/gated:gate' }));
    await waiter.waitsFor(/holder/);
    // The shared watch holds the ready generation 1, as it would if generation 2 were still on its way.
    const live = await sandbox.live(deployment('app'));
    const resourceVersion = String(Number(live.metadata.resourceVersion) + 1);
    const written = { ...live, metadata: { ...live.metadata, generation: 2, resourceVersion } };
    expect((await failureOf(waiter.ready(live, { written, timeoutMs: 500 }))).message).toContain('not ready after');
    await sandbox.api.apply(sandbox.placed(configMap('gate')));
    await holder;
  });

  test('a user who may only get the object still waits for it', async ({ sandbox, waiterFor }) => {
    const waiter = await waiterFor(await limitedKubeconfig(sandbox, 'apps', 'deployments', ['get']));
    const annotations = { 'werf.io/no-activity-timeout': '1s' };
    const [, error] = await Promise.all([
      waiter.deploy(deployment('slow', { annotations, image: 'testbed/slow', logs: ['unseen'] })),
      failureOf(waiter.deploy(deployment('bad', { image: 'testbed/crash' }), { timeoutMs: 3000 })),
    ]);
    expect(error.message).toContain('is not ready after 3s');
    expect(error.diagnosis?.pod).toBeUndefined();
    // Without its pods, nothing shows how long the container has run.
    expect(waiter.lines).toEqual([expect.stringContaining('slow: container main has no readiness probe')]);
  });

  test('without its storage class, a claim is known to await a consumer by its event', async ({
    sandbox,
    waiterFor,
  }) => {
    const waiter = await waiterFor(await limitedKubeconfig(sandbox, '', '*', ['get', 'list', 'watch']));
    await waiter.deploy(claim('data', {}, 'on-demand'));
    expect((await sandbox.live(claim('data'))).status.phase).toBe('Pending');
  });

  test('a deleted object fails its wait, and an aborted one rejects with the reason', async ({ sandbox, waiter }) => {
    const stuck = (name: string) => deployment(name, { image: 'testbed/never-ready' });
    const cancel = new AbortController();
    const aborted = waiter.deploy(stuck('aborted'), { signal: cancel.signal }).catch((thrown) => thrown);
    const deleted = failureOf(waiter.deploy(stuck('deleted')));
    await eventually('both waits', () => waiter.waits.size === 2);
    cancel.abort(new Error('stop'));
    await sandbox.api.delete(sandbox.placed(stuck('deleted')));
    expect(await aborted).toBe(cancel.signal.reason);
    expect((await deleted).message).toContain('it was deleted before it became ready');
  });
});

describe.concurrent('waiting for absence', () => {
  test.for([
    ['watched', service('held', { finalizers: ['example.com/hold'] })],
    ['polled', configMap('held', {}, { finalizers: ['example.com/hold'] })],
  ])('a %s object is awaited, and a timeout names its finalizer', async ([, held], { sandbox, waiter }) => {
    const live = await sandbox.api.apply(sandbox.placed(held));
    const absent = (timeoutMs: number, uid = live.metadata.uid) =>
      waiter.tracker.absent(refOf(live), { uid, timeoutMs, signal: waiter.signal });
    await sandbox.api.delete(live);
    const wait = absent(90_000);
    await waiter.waitsFor(/example.com\/hold/);
    expect((await failureOf(absent(3000))).message).toMatch(
      /held still exists after 3s: .*finalizer example.com\/hold/,
    );
    await absent(90_000, 'the-uid-of-a-predecessor');

    await sandbox.api.patch(live, { metadata: { finalizers: null } });
    await wait;
    expect(await sandbox.live(live)).toBeUndefined();
  });

  test('a Namespace that is being emptied is not blamed on its finalizer', async ({ sandbox, waiter }) => {
    const live = await sandbox.api.create(namespace(sandbox.unique('going')));
    const held = configMap('held', {}, { namespace: live.metadata.name, finalizers: ['example.com/hold'] });
    await sandbox.api.create(held);
    await sandbox.api.delete(live);
    const cancel = new AbortController();
    const wait = waiter.tracker
      .absent(refOf(live), { timeoutMs: 90_000, signal: cancel.signal })
      .catch((thrown) => thrown);
    await waiter.waitsFor(/what it holds is being deleted first/);
    cancel.abort(new Error('stop'));
    expect(await wait).toBe(cancel.signal.reason);
  });

  test('an object of a kind that is not served is absent', async ({ waiter }) => {
    const ref = { apiVersion: 'gone.example.com/v1', kind: 'Gone', name: 'x' };
    await expect(waiter.tracker.absent(ref, { timeoutMs: 90_000, signal: waiter.signal })).resolves.toBeUndefined();
  });
});
