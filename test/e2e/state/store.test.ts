import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { parseJson } from '../../../src/base/json.ts';
import type { ManifestRecord, Revision, RevisionContent } from '../../../src/state/records.ts';
import { openState } from '../../../src/state/store.ts';
import { readTazunaStates } from '../../../src/state/tazuna-config-map.ts';
import type { Loose } from '../../support/api.ts';
import { configMap, object } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { failureOf, never, test } from '../kube/client-fixture.ts';

function contentOf(...objects: Loose[]): RevisionContent {
  const empty = { createNamespaces: [], images: [], unstablePaths: {}, secretPaths: {}, secretValues: [] };
  return { ...empty, sourceHash: 'abc', objects: objects.map((each) => ({ object: each })) };
}

function revision(number: number, content: string, status: Revision['status'] = 'succeeded'): Revision {
  return { number, content, status, type: 'upgrade', startedAt: '2026-01-01T00:00:00Z' };
}

function record(name: string, more: Partial<ManifestRecord> = {}): ManifestRecord {
  return { name, type: 'kustomize', dependsOn: [], revisions: [], inventory: [], ...more };
}

function stored({ api, namespace }: Sandbox, role?: string): Promise<Loose[]> {
  const labelSelector = `tazuna.pepabo.com/state${role ? `=${role}` : ''}`;
  return api.list({ apiVersion: 'v1', kind: 'Secret', namespace }, { labelSelector });
}

test('a missing namespace is empty state, read by one request', async ({ sandbox, client }) => {
  const store = await openState(await client.open(), sandbox.stateNamespace);
  expect([store.records.size, store.project]).toEqual([0, { deployedCommits: {} }]);
  expect((await sandbox.requests()).filter(({ resource }) => resource)).toMatchObject([{ verb: 'list' }]);
});

test('keeps records of any size and name, and removes them whole', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const store = await openState(cluster, sandbox.namespace);
  const noise = randomBytes(1_200_000).toString('base64');
  const content = contentOf(object('a.test/v1', 'Big', 'big', {}, { noise, count: 9007199254740993n }));
  const first = revision(1, await store.storeContent('Web_App', content));
  const records = [
    record('Web_App', { revisions: [first], upgradeBaseline: { noise } }),
    ...['web_app', '_', 'n'.repeat(240), `${'n'.repeat(239)}m`].map((name) => record(name)),
  ];
  const empty = store.stamp;
  await Promise.all([...records, ...records].map((each) => store.save(each)));
  await store.saveProject({ deployedCommits: { Web_App: 'abc' } });
  expect(await stored(sandbox, 'chunk')).toHaveLength(4);

  const reopened = await openState(cluster, sandbox.namespace);
  expect(reopened.records).toEqual(new Map(records.map((each) => [each.name, each])));
  expect(await reopened.content(first)).toEqual(content);
  expect([reopened.project, reopened.stamp]).toEqual([{ deployedCommits: { Web_App: 'abc' } }, store.stamp]);
  expect(store.stamp).not.toBe(empty);
  await Promise.all(records.map(({ name }) => reopened.remove(name)));
  expect((await stored(sandbox)).map(({ metadata }) => metadata.name)).toEqual(['tazuna.project']);
});

test('keeps ten revisions and the last success, with the contents that they share', async ({ sandbox, client }) => {
  const store = await openState(await client.open(), sandbox.namespace);
  const [dropped, good, shared] = await Promise.all(
    ['dropped', 'good', 'shared'].map((name) => store.storeContent('web', contentOf(configMap(name)))),
  );
  const revisions = [revision(1, dropped), revision(2, good), revision(3, shared, 'failed')];
  await store.save(record('web', { revisions }));
  for (let number = 4; number <= 13; number++) revisions.push(revision(number, shared, 'failed'));
  await store.save(record('web', { revisions }));
  expect(store.records.get('web')?.revisions.map(({ number }) => number)).toEqual([
    2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
  ]);
  const chunks = (await stored(sandbox, 'chunk')).map(({ metadata }) => metadata.name.split('.')[2]);
  expect(chunks.sort()).toEqual([good, shared].sort());
});

test('sweeps what a killed run left, and nothing else', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const [killed, sweeper] = await Promise.all([1, 2].map(() => openState(cluster, sandbox.namespace)));
  await killed.storeContent('web', contentOf());
  const committed = await killed.storeContent('web', contentOf());
  await killed.save(record('web', { revisions: [revision(1, committed)] }));
  const upcoming = await sweeper.storeContent('db', contentOf());
  await sweeper.sweep();
  const chunks = (await stored(sandbox, 'chunk')).map(({ metadata }) => metadata.name.split('.')[2]);
  expect(chunks.sort()).toEqual([committed, upcoming].sort());
});

test('never overwrites another writer, but does its own cancelled write', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  const cancel = new AbortController();
  const cluster = await client.open(proxy.kubeconfig, { signal: cancel.signal });
  const store = await openState(cluster, sandbox.namespace);
  const late = await openState(await client.open(), sandbox.namespace);
  proxy.add({ match: /^POST/, times: 1, fault: 'lose-answer' });
  proxy.add({ match: /^POST/, skip: 1, times: 1, run: () => cancel.abort() });
  expect(await failureOf(store.save(record('web')))).toMatchObject({ code: 'cancelled' });
  await store.withCluster(cluster.withSignal(never())).save(record('web', { heldSource: 'ours' }));

  await expect(late.save(record('web'))).rejects.toThrow('changed by someone else');
  expect((await openState(await client.open(), sandbox.namespace)).records.get('web')?.heldSource).toBe('ours');
});

test('refuses damaged and newer state by name', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const store = await openState(cluster, sandbox.namespace);
  const first = revision(1, await store.storeContent('web', contentOf()));
  await store.save(record('web', { revisions: [first] }));
  const [[head], [chunk]] = await Promise.all([stored(sandbox, 'manifest'), stored(sandbox, 'chunk')]);
  await sandbox.api.delete(chunk);
  await expect(store.content(first)).rejects.toThrow(`${chunk.metadata.name} is missing`);

  const holding = (text: string) => ({ data: { record: gzipSync(text).toString('base64') } });
  const format = (value: string | null) => ({ metadata: { annotations: { 'tazuna.pepabo.com/format': value } } });
  const harms: [object, string][] = [
    [{ data: { record: head.data.record.slice(0, 40) } }, 'cannot be decompressed'],
    [{ data: null }, 'cannot be decompressed'],
    [holding('{"name": hunter2'), 'it is not JSON'],
    [holding(JSON.stringify({ ...record('web'), inventory: [{ kind: 'Pod' }] })), 'inventory.0.apiVersion'],
    [holding(JSON.stringify(record('db'))), 'the record of "db"'],
    [holding(JSON.stringify({ ...record('web'), type: 'later' })), 'from a newer tazuna'],
    [{ data: { spill: btoa('../x') } }, 'names its parts wrongly'],
    [format(null), 'which format'],
    [format('2'), 'format 2, from a newer tazuna'],
    [{ metadata: { labels: { 'tazuna.pepabo.com/state': 'later' } } }, 'the kind of record "later"'],
  ];
  for (const [harm, words] of harms) {
    await sandbox.api.patch(head, harm);
    const { code, message } = await failureOf(openState(cluster, sandbox.namespace));
    expect([code, message]).toEqual(['state', expect.stringContaining(words)]);
    expect(message).toContain(`Secret ${sandbox.namespace}/${head.metadata.name}`);
  }
});

test('tells someone who may not read the state namespace how to choose another', async ({ sandbox, client }) => {
  const cluster = await client.open(sandbox.writeKubeconfig({ user: { token: sandbox.testbed.tokens.alice } }));
  for (const read of [openState, readTazunaStates]) {
    expect(await failureOf(read(cluster, sandbox.stateNamespace))).toMatchObject({
      failure: 'forbidden',
      remedy: expect.stringContaining('spec.stateNamespace'),
    });
  }
});

// The sample was written by release 1.0.0. Never regenerate it: every later release must open it.
test('opens state of format 1', async ({ sandbox, client }) => {
  const sample = (name: string): Loose =>
    parseJson(readFileSync(new URL(`fixtures/format-1/${name}`, import.meta.url), 'utf8'));
  await Promise.all(sample('secrets.json').map((secret: Loose) => sandbox.api.create(sandbox.placed(secret))));
  const store = await openState(await client.open(), sandbox.namespace);
  const records = [...store.records.values()];
  const content = await store.content(records[0].revisions[0]);
  expect({ project: store.project, records, content }).toEqual(sample('expected.json'));
});
