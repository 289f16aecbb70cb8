import { expect } from 'vitest';
import type { Cluster } from '../../../src/kube/cluster.ts';
import { refOf } from '../../../src/objects/object.ts';
import { freePort } from '../../support/daemon.ts';
import { eventually } from '../../support/eventually.ts';
import type { Fault } from '../../support/fault-proxy.ts';
import { configMap } from '../../support/objects.ts';
import { AS_TEST, failureOf, never, test } from './client-fixture.ts';

const IMPATIENT = { env: { TAZUNA_REQUEST_TIMEOUT: '1s' } };

/** A server that has just started may need longer for discovery than the timeouts here allow. That is not under test. */
async function discovered(opening: Promise<Cluster>): Promise<Cluster> {
  const cluster = await opening;
  await eventually('discovery', () => cluster.discovery().catch(() => undefined));
  return cluster;
}

test.for([true, false])('outlasts each passing fault (HTTP/2: %s)', async (http2, { sandbox, client }) => {
  const map = await sandbox.api.create(sandbox.placed(configMap('a')));
  const faults: Fault[] = [
    { status: 429, retryAfter: 1 },
    { status: 500 },
    { status: 502, body: '<h1>Bad gateway</h1>' },
    { status: 200, body: '<h1>Log in</h1>' },
    { status: 404, body: 'no such page' },
    'reset',
    'truncate',
    'hang',
    'stall',
    ...(http2 ? (['refuse-stream', 'goaway'] as const) : []),
  ];
  const survive = async (fault: Fault) => {
    const proxy = await sandbox.faultProxy({ http2 });
    const rule = proxy.add({ match: /configmaps/, times: 1, fault });
    const cluster = await (fault === 'hang' || fault === 'stall'
      ? discovered(client.open(proxy.kubeconfig, IMPATIENT))
      : client.open(proxy.kubeconfig));
    expect([await cluster.get(refOf(map)), rule.hits]).toEqual([map, 1]);
    expect(await cluster.version()).toMatch(/^v1/);
    expect(new Set(proxy.requests.map(({ httpVersion }) => httpVersion))).toEqual(new Set([http2 ? '2.0' : '1.1']));
    return proxy.requests.filter(({ path }) => path.includes('configmaps'));
  };
  const [[refused, retried]] = await Promise.all(faults.map(survive));
  expect(retried.at - refused.at).toBeGreaterThanOrEqual(1000);
});

test.for([true, false])(
  'retries a denial only after a sign of a restart (HTTP/2: %s)',
  async (http2, { sandbox, client }) => {
    const map = await sandbox.api.create(sandbox.placed(configMap('a')));
    const answerAfter = async (sign: Fault | 'idle connection closed' | 'none', status: number) => {
      const proxy = await sandbox.faultProxy({ http2 });
      const cluster = await client.open(proxy.kubeconfig);
      await cluster.get(refOf(map));
      if (sign === 'idle connection closed') await proxy.closeConnections();
      else if (sign !== 'none') proxy.add({ match: /configmaps/, times: 1, fault: sign });
      proxy.add({ match: /configmaps/, times: 2, fault: { status } });
      return cluster.get(refOf(map)).catch(({ failure }) => failure);
    };
    const signs = ['reset', { status: 502, body: 'Bad gateway' }, 'idle connection closed', 'none'] as const;
    const answers = [403, 401].map((status) => Promise.all(signs.map((sign) => answerAfter(sign, status))));
    expect(await Promise.all(answers)).toEqual([
      [map, map, map, 'forbidden'],
      [map, map, map, 'unauthorized'],
    ]);
  },
);

test('shares one connection, and opens another when it is full or has gone silent', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy({ maxStreams: 4 });
  const cluster = await client.open(proxy.kubeconfig);
  await Promise.all([cluster.discovery(), cluster.version()]);
  expect(proxy.connections()).toBe(1);

  const scope = { apiVersion: 'v1', kind: 'ConfigMap', namespace: sandbox.namespace };
  const stop = new AbortController();
  const watches = Array.from({ length: 4 }, async () => {
    for await (const _ of cluster.watch(scope, stop.signal));
  });
  await eventually('the watches', () => proxy.openWatches() === 4);
  expect([await cluster.version(), proxy.connections()]).toEqual([expect.stringMatching(/^v1/), 2]);
  stop.abort();
  await Promise.all(watches);

  // The lock is renewed like this: each request starts without waiting for the last, which has 60 s.
  const silent = await sandbox.faultProxy();
  const other = await client.open(silent.kubeconfig);
  silent.add({ times: 1, fault: 'stall' });
  const started = Date.now();
  let answered = false;
  await eventually('an answer', () => {
    other
      .withSignal(never(), { urgent: true })
      .version()
      .then(
        () => (answered = true),
        () => {},
      );
    return answered;
  });
  expect(Date.now() - started).toBeLessThan(13_000);

  const plain = await client.open(proxy.kubeconfig, { env: { DISABLE_HTTP2: '1' } });
  await plain.version();
  expect(proxy.requests.at(-1)?.httpVersion).toBe('1.1');
});

test('never reads a lasting fault as absent or empty', async ({ sandbox, client }) => {
  const ref = refOf(sandbox.placed(configMap('a')));
  const faults: Fault[] = [{ status: 404 }, { status: 404, body: 'no such page' }, { status: 200, body: '{}' }, 'hang'];
  const refuse = async (fault: Fault) => {
    const proxy = await sandbox.faultProxy();
    proxy.add({ match: /configmaps/, fault });
    const cluster = await discovered(client.open(proxy.kubeconfig, IMPATIENT));
    const errors = await Promise.all([cluster.get(ref), cluster.list(ref)].map(failureOf));
    expect(errors.map(({ failure }) => failure)).toEqual(['unreachable', 'unreachable']);
  };
  await Promise.all(faults.map(refuse));
});

test('fails a long queue together when the server stops answering', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await discovered(
    client.open(proxy.kubeconfig, { env: { TAZUNA_REQUEST_TIMEOUT: '500ms' }, concurrency: 2 }),
  );
  const rule = proxy.add({ fault: 'hang' });
  const reads = Array.from({ length: 100 }, (_, i) =>
    failureOf(cluster.get(refOf(sandbox.placed(configMap(`a${i}`))))),
  );
  for (const error of await Promise.all(reads)) expect(error.message).toMatch(/no (answer|connection) within/);
  expect(rule.hits).toBeLessThanOrEqual(6);
});

test('gives up soon on a cluster that it never reached', async ({ sandbox, client }) => {
  const server = `https://127.0.0.1:${await freePort()}`;
  const cluster = await client.open(sandbox.writeKubeconfig({ server }));
  const started = Date.now();
  await expect(cluster.discovery()).rejects.toThrow(`Cannot reach the cluster of context "testbed" at ${server}`);
  expect(Date.now() - started).toBeLessThan(15_000);
});

test('tells its own lost write from another’s', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await client.open(proxy.kubeconfig);
  proxy.add({ match: /^POST/, times: 1, fault: 'lose-answer' });
  proxy.add({ match: /^PUT/, times: 1, fault: 'lose-answer' });
  const created = await cluster.create(sandbox.placed(configMap('ours', { a: '1', b: '2' })), AS_TEST);
  expect(await cluster.replace({ ...created, data: { a: '1' } }, AS_TEST)).toEqual(await sandbox.live(created));

  const theirs = await sandbox.api.create(sandbox.placed(configMap('theirs', { a: '1' })));
  await sandbox.api.patch(theirs, { data: { b: '2' } });
  proxy.add({ match: /^POST/, times: 1, fault: 'reset' });
  proxy.add({ match: /^PUT/, times: 1, fault: 'reset' });
  const late = [cluster.create(sandbox.placed(configMap('theirs')), AS_TEST), cluster.replace(theirs, AS_TEST)];
  expect(await Promise.all(late.map(failureOf))).toMatchObject([{ failure: 'conflict' }, { failure: 'conflict' }]);
});

test('bounds requests, lets urgent ones pass, and cancels the rest', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cancel = new AbortController();
  const cluster = await client.open(proxy.kubeconfig, { concurrency: 3, signal: cancel.signal });
  const rule = proxy.add({ match: /configmaps/, fault: 'hang' });
  const reads = Array.from({ length: 30 }, () => failureOf(cluster.get(refOf(sandbox.placed(configMap('a'))))));
  await eventually('the queue to fill', () => rule.hits >= 3);
  expect(await cluster.withSignal(never(), { urgent: true }).version()).toMatch(/^v1/);
  expect(rule.hits).toBe(3);

  cancel.abort();
  for (const error of await Promise.all(reads)) expect(error.code).toBe('cancelled');
  expect(await cluster.withSignal(never()).version()).toMatch(/^v1/);
});

test('sends less at once after the server pushed back', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await client.open(proxy.kubeconfig, { concurrency: 16 });
  proxy.add({ times: 4, fault: { status: 429 } });
  await cluster.version();
  const rule = proxy.add({ fault: 'hang' });
  for (let i = 0; i < 16; i++) cluster.version().catch(() => {});
  await eventually('a request', () => rule.hits > 0);
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(rule.hits).toBe(2);
});

test('misses nothing across a dropped, an expired and a silent watch', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cluster = await discovered(client.open(proxy.kubeconfig, IMPATIENT));
  const add = (name: string) => sandbox.api.create(sandbox.placed(configMap(name, {}, { labels: { a: 'b' } })));
  const first = await add('first');
  const stop = new AbortController();
  const seen: string[] = [];
  const watching = (async () => {
    for await (const event of cluster.watch({ ...refOf(first), labelSelector: 'a=b' }, stop.signal)) {
      const objects = event.type === 'snapshot' ? event.objects : [event.object];
      seen.push(`${event.type} ${objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`)}`);
    }
  })();
  const sees = (event: string) => eventually(event, () => seen.includes(event));

  await eventually('the watch', () => proxy.openWatches() > 0);
  proxy.cutWatches('reset');
  await add('second');
  await sees('changed ConfigMap/second');
  proxy.add({ match: ({ watch }) => watch, times: 1, fault: 'expire' });
  await sees('snapshot ConfigMap/first,ConfigMap/second');
  const silent = proxy.add({ match: ({ watch }) => watch, times: 1, fault: 'hang' });
  await eventually('the silent watch', () => silent.hits);
  await sandbox.api.delete(first);
  await sees('deleted ConfigMap/first');
  stop.abort();
  await watching;
  expect(seen).toHaveLength(4);
});
