import { expect } from 'vitest';
import { deleteHelmRelease, readHelmRelease, writeHelmRevision } from '../../../src/state/helm-release.ts';
import { deleteTazunaState, readTazunaStates, writeTazunaState } from '../../../src/state/tazuna-config-map.ts';
import { tazunaEntries } from '../../../src/state/tazuna-entries.ts';
import { configMap, namespace } from '../../support/objects.ts';
import { run, toolPath } from '../../support/tools.ts';
import { test } from '../kube/client-fixture.ts';

test('exports Go Tazuna’s ConfigMap, and notices when Go Tazuna has saved since', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const entries = tazunaEntries('web', [configMap('a'), namespace('shop')], 'shop');
  const read = () => readTazunaStates(cluster, sandbox.namespace);
  const exported = sandbox.placed(configMap('tazuna-state-web', {}, { labels: { kept: 'yes' } }));
  await sandbox.api.create(exported);
  await writeTazunaState(cluster, sandbox.namespace, 'web', entries, 'abc', client.log);
  const { data, metadata } = await sandbox.live(exported);
  expect(metadata.labels).toEqual({ kept: 'yes' });
  expect(data).toEqual({
    _metadata: expect.stringMatching(/^{"gitCommitHash":"abc","lastSyncedAt":"[\d-]+T[\d:]+Z"}$/),
    web____v1__ConfigMap__shop__a: `{"contentHash":"${entries[0].hash}"}`,
    web____v1__Namespace__shop__shop: `{"contentHash":"${entries[1].hash}"}`,
  });
  const unplaced = { ...entries[1], ref: { apiVersion: 'v1', kind: 'Namespace', name: 'shop' } };
  expect([...(await read())]).toEqual([
    [
      'web',
      { entries: [entries[0], unplaced], commit: 'abc', lastSyncedAt: expect.any(String), writtenByUs: true, metadata },
    ],
  ]);
  const outdated = (await read()).get('web');
  await sandbox.api.patch(exported, { metadata: { labels: { later: 'yes' } } });
  await writeTazunaState(cluster, sandbox.namespace, 'web', entries, 'def', client.log, outdated);
  expect((await read()).get('web')).toMatchObject({ commit: 'def', metadata: { labels: { later: 'yes' } } });

  await sandbox.api.patch(exported, {
    data: { _metadata: '{"gitCommitHash":"","lastSyncedAt":"2030-01-01T00:00:00Z"}' },
  });
  expect((await read()).get('web')).toMatchObject({ writtenByUs: false, lastSyncedAt: '2030-01-01T00:00:00Z' });
  await sandbox.api.patch(exported, { data: { stray: 'x' } });
  await expect(read()).rejects.toThrow(`ConfigMap ${sandbox.namespace}/tazuna-state-web is damaged`);
  await deleteTazunaState(cluster, sandbox.namespace, 'web');
  expect(await read()).toEqual(new Map());
});

test('only warns about state that a ConfigMap cannot hold', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const many = Array.from({ length: 14_000 }, (_, i) => configMap(`a${i}`));
  const cases = { long: [configMap('a'.repeat(250))], many, Upper_Case: [configMap('a')] };
  for (const [name, objects] of Object.entries(cases)) {
    await writeTazunaState(cluster, sandbox.namespace, name, tazunaEntries(name, objects), undefined, client.log);
    expect(client.warnings.at(-1)).toContain(`"${name}" was not exported`);
  }
});

function revisionOf(releaseNamespace: string, value: string, status: 'deployed' | 'failed' = 'deployed') {
  const metadata = { apiVersion: 'v2', name: 'shop', version: '1.2.3', appVersion: 7, annotations: { beta: true } };
  const annotations = { 'helm.sh/hook': 'post-delete, pre-delete', 'helm.sh/hook-weight': '-5' };
  return {
    chart: { name: 'web', namespace: releaseNamespace, metadata, values: { value } },
    objects: [configMap('settings', { value, text: 'a\n---\nb\n\n' }), configMap('other', { flag: 'yes' })],
    hooks: [configMap('farewell', {}, { annotations })],
    status,
    description: `Deployed ${value}`,
  };
}

test.for(['main', 'helm3'] as const)(
  'the Helm in %s works on our record, and we on its',
  async (tools, { sandbox, client }) => {
    const cluster = await client.open();
    const helm = (...args: string[]) =>
      run(toolPath('helm', tools), [...args, '-n', sandbox.namespace], { cwd: sandbox.dir, env: sandbox.env });
    const [first, second] = ['one', 'two'].map((value) => revisionOf(sandbox.namespace, value));
    expect(await readHelmRelease(cluster, first.chart)).toBeUndefined();
    expect([await writeHelmRevision(cluster, first), await writeHelmRevision(cluster, second)]).toEqual([1, 2]);
    expect((await readHelmRelease(cluster, first.chart))?.deployed).toEqual({
      revision: 2,
      chart: expect.anything(),
      objects: second.objects,
    });
    for (const object of second.objects) await cluster.apply(sandbox.placed(object), { manager: 'helm' });

    const [list, history, all] = await Promise.all([
      helm('list', '-o', 'json'),
      helm('history', 'web', '-o', 'json'),
      helm('get', 'all', 'web'),
    ]);
    expect(JSON.parse(list)).toMatchObject([{ name: 'web', revision: '2', chart: 'shop-1.2.3', app_version: '7' }]);
    expect(JSON.parse(history)).toMatchObject([
      { status: 'superseded' },
      { status: 'deployed', description: 'Deployed two' },
    ]);
    expect(all).toMatch(/value: two.*name: farewell.*name: settings/s);

    await helm('rollback', 'web', '1');
    expect((await sandbox.live(configMap('settings'))).data.value).toBe('one');
    sandbox.chart('web', [configMap('settings', { value: 'three' })]);
    await helm('upgrade', 'web', './web');
    expect(await sandbox.live(configMap('other'))).toBeUndefined();
    expect(await readHelmRelease(cluster, first.chart)).toEqual({
      ...{ revision: 4, status: 'deployed', pending: false },
      deployed: { revision: 4, chart: expect.anything(), objects: [configMap('settings', { value: 'three' })] },
    });
    expect(await writeHelmRevision(cluster, second)).toBe(5);
    expect(JSON.parse(await helm('history', 'web', '-o', 'json')).slice(3)).toMatchObject([
      { status: 'superseded' },
      { status: 'deployed' },
    ]);
  },
);

test('keeps ten Helm revisions, sparing the deployed one', async ({ sandbox, client }) => {
  const cluster = await client.open();
  const good = revisionOf(sandbox.namespace, 'good');
  await writeHelmRevision(cluster, good);
  for (let i = 0; i < 11; i++) await writeHelmRevision(cluster, revisionOf(sandbox.namespace, 'bad', 'failed'));
  const secrets = await sandbox.api.list({ apiVersion: 'v1', kind: 'Secret', namespace: sandbox.namespace });
  const versions = secrets.map(({ metadata }) => Number(metadata.labels.version));
  expect(versions.toSorted((a, b) => a - b)).toEqual([1, 4, 5, 6, 7, 8, 9, 10, 11, 12]);

  await sandbox.api.patch(secrets[versions.indexOf(12)], { metadata: { labels: { status: 'pending-upgrade' } } });
  expect(await readHelmRelease(cluster, good.chart)).toMatchObject({
    revision: 12,
    pending: true,
    deployed: { revision: 1 },
  });
  await deleteHelmRelease(cluster, good.chart);
  expect(await readHelmRelease(cluster, good.chart)).toBeUndefined();
});
