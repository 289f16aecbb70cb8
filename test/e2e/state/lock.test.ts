import { once } from 'node:events';
import { expect } from 'vitest';
import { acquireLock } from '../../../src/state/lock.ts';
import { eventually } from '../../support/eventually.ts';
import { object } from '../../support/objects.ts';
import { failureOf, limitedKubeconfig, never, test } from '../kube/client-fixture.ts';

const lease = (namespace: string, spec?: object) =>
  object('coordination.k8s.io/v1', 'Lease', 'tazuna-lock', { namespace }, { spec });

test('admits one holder at a time, and names it to those who wait', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const take = (holder: string, timeoutMs = 60_000, signal = never()) =>
    acquireLock(cluster, sandbox.stateNamespace, { holder, timeoutMs, log: client.log, signal });
  let holders = 0;
  const turns = ['a', 'b', 'c'].map(async (name) => {
    const lock = await take(name);
    const together = ++holders;
    await cluster.version();
    holders--;
    await lock.release();
    return together;
  });
  expect(await Promise.all(turns)).toEqual([1, 1, 1]);

  const cancel = new AbortController();
  const lock = await take('run 7', 0, cancel.signal);
  expect(await failureOf(take('run 8', 300))).toMatchObject({
    code: 'locked',
    message: expect.stringMatching(/held by run 7 since 20/),
  });
  expect(client.infos.at(-1)).toContain('held by run 7');
  expect(await failureOf(take('run 9', 60_000, AbortSignal.abort()))).toMatchObject({ code: 'cancelled' });
  await expect(take('run 10', 0)).rejects.toThrow('held by run 7');
  cancel.abort();
  await lock.release();
  await (await take('run 11', 0)).release();
  expect(client.warnings).toEqual([]);
});

test('judges expiry by what it observes, not by the holder’s clock', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const take = (timeoutMs: number) =>
    acquireLock(cluster, sandbox.namespace, { holder: 'us', timeoutMs, log: client.log, signal: never() });
  const heldIn = (year: number, leaseDurationSeconds: number) =>
    lease(sandbox.namespace, {
      holderIdentity: 'them',
      leaseDurationSeconds,
      renewTime: `${year}-01-01T00:00:00.000000Z`,
    });
  await sandbox.api.apply(heldIn(2001, 20));
  await expect(take(600)).rejects.toThrow('held by them');
  await sandbox.api.apply(heldIn(2999, 1));
  await (await take(60_000)).release();
  expect(client.warnings).toEqual(['Took over the lock from them, which has stopped.']);
});

test('renews past a full queue, and reports a lock that was taken away', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await client.open(proxy.kubeconfig, { concurrency: 1 });
  const lock = await acquireLock(cluster, sandbox.namespace, {
    holder: 'us',
    timeoutMs: 0,
    log: client.log,
    signal: never(),
  });
  proxy.add({ match: /version/, fault: 'hang' });
  cluster.version().catch(() => {});
  const ours = lease(sandbox.namespace);
  const { spec } = await sandbox.live(ours);
  await eventually('a renewal', async () => (await sandbox.live(ours)).spec.renewTime !== spec.renewTime);

  await Promise.all([once(lock.lost, 'abort'), sandbox.api.patch(ours, { spec: { holderIdentity: 'them' } })]);
  expect(lock.lost.reason.message).toContain('taken or deleted by someone else');
  await lock.release();
  expect((await sandbox.live(ours)).spec.holderIdentity).toBe('them');
});

test('needs no right over namespaces where its own exists', async ({ sandbox, client }) => {
  const verbs = ['get', 'create', 'update', 'patch'];
  const cluster = await client.open(await limitedKubeconfig(sandbox, 'coordination.k8s.io', 'leases', verbs));
  const lock = await acquireLock(cluster, sandbox.namespace, {
    holder: 'us',
    timeoutMs: 0,
    log: client.log,
    signal: never(),
  });
  await lock.release();
  expect((await sandbox.live(lease(sandbox.namespace))).spec.holderIdentity).toBeUndefined();
});
