import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { claim, configMap, crd, namespace, object, statefulSet } from '../../support/objects.ts';
import { actionsIn, apply, changesIn, notesIn, plan, SYNC, source, writesOutsideState } from './plans.ts';

const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };

test.concurrent('only what is still ours, and not kept, is pruned', async ({ sandbox }) => {
  await sandbox.api.create(sandbox.placed(configMap('never-written')));
  source(sandbox, [
    ...['stays', 'dropped', 'replaced', 'kept-live', 'shared-live'].map((name) => configMap(name)),
    configMap('never-written', {}, { annotations: { 'werf.io/resource-policy': 'skip-update' } }),
    configMap('kept', {}, KEEP),
  ]);
  await apply(sandbox);
  await sandbox.api.delete(sandbox.placed(configMap('replaced')));
  await sandbox.api.create(sandbox.placed(configMap('replaced')));
  await sandbox.api.patch(sandbox.placed(configMap('kept-live')), { metadata: KEEP });
  await sandbox.kubectl(['annotate', 'configmap', 'shared-live', 'werf.io/ownership=anyone']);
  source(sandbox, [configMap('stays')]);

  const unpruned = (await sandbox.succeed(['apply', '--sync', '-o', 'json'])).json.plan;
  expect([actionsIn(unpruned), notesIn(unpruned)]).toEqual([
    [],
    expect.stringMatching(/--prune deletes it: ConfigMap \S+\/dropped/),
  ]);
  expect(actionsIn((await apply(sandbox)).plan)).toEqual(['delete ConfigMap dropped']);

  const left = await sandbox.api.list({ apiVersion: 'v1', kind: 'ConfigMap', namespace: sandbox.namespace });
  expect(left.map(({ metadata }) => metadata.name).filter((name) => !name.startsWith('kube-'))).toEqual([
    'kept',
    'kept-live',
    'never-written',
    'replaced',
    'shared-live',
    'stays',
  ]);
  expect(notesIn(await plan(sandbox))).toBe('');
});

test.concurrent('moving an object, also to a filtered-out or renamed manifest, deletes nothing', async ({
  sandbox,
}) => {
  const layout = (manifests: Record<string, unknown[]>) =>
    sandbox.project({
      manifests: Object.entries(manifests).map(([name, objects]) => sandbox.kustomization(name, objects)),
    });
  layout({ a: [configMap('a'), claim('data')], b: [configMap('b')] });
  await apply(sandbox);
  const { uid } = (await sandbox.live(claim('data'))).metadata;

  layout({ a: [configMap('a')], b: [configMap('b'), claim('data')] });
  expect(notesIn((await apply(sandbox, '--only', 'a')).plan)).toContain('a manifest outside this run now renders it');
  layout({ a: [configMap('a')], renamed: [claim('data')] });
  expect(actionsIn(await plan(sandbox, '--only', 'a,renamed'))).toEqual([]);
  expect(actionsIn((await apply(sandbox)).plan)).toEqual(['delete ConfigMap b']);

  expect((await sandbox.live(claim('data'))).metadata.uid).toBe(uid);
  layout({ a: [configMap('a')] });
  expect(actionsIn(await plan(sandbox))).toEqual(['delete PersistentVolumeClaim data']);
});

test.concurrent('changing the API version deletes nothing', async ({ sandbox }) => {
  const scaler = (version: string) =>
    object(
      `autoscaling/${version}`,
      'HorizontalPodAutoscaler',
      'api',
      {},
      { spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' } } },
    );
  source(sandbox, [scaler('v1')]);
  await apply(sandbox);
  source(sandbox, [scaler('v2')]);

  expect((await apply(sandbox)).plan.summary).toMatchObject({ create: 0, recreate: 0, delete: 0 });
  expect((await plan(sandbox)).hasChanges).toBe(false);
});

test.concurrent('destructive changes say what is lost, and need --allow-destructive', async ({ sandbox }) => {
  const [extra, group] = [sandbox.unique('extra'), `${sandbox.id}.example.com`];
  const layout = (objects: unknown[], others: unknown[]) => {
    const manifests = [sandbox.kustomization('app', objects), sandbox.kustomization('emptied', others)];
    sandbox.write({ 'app/kustomization.yaml': { resources: ['objects.yaml'] } });
    sandbox.project({ protectedKinds: ['Secret'], manifests });
  };
  const database = statefulSet('db', {
    replicas: 0,
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } },
  });
  const namespaced = [
    claim('data'),
    database,
    object('v1', 'Secret', 'key'),
    configMap('owner'),
    configMap('harmless'),
  ];
  layout(
    [
      namespace(extra),
      crd(group, 'Widget'),
      sandbox.placed(configMap('stays')),
      ...namespaced.map((each) => sandbox.placed(each)),
    ],
    [configMap('last')],
  );
  await apply(sandbox);
  await sandbox.api.create(configMap('stranger', {}, { namespace: extra }));
  const { apiVersion, kind, metadata } = await sandbox.live(configMap('owner'));
  const owned = sandbox.placed(claim('owned'));
  await sandbox.api.create({
    ...owned,
    metadata: { ...owned.metadata, ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
  });
  layout([sandbox.placed(configMap('stays'))], []);
  const before = (await writesOutsideState(sandbox)).length;

  const { code, json } = await sandbox.tazuna(['apply', ...SYNC]);

  expect([code, json.outcome, json.error.code]).toEqual([1, 'refused', 'destructive']);
  expect(Object.fromEntries(changesIn(json.plan).map(({ name, destructive }) => [name, destructive]))).toEqual({
    [extra]: `Deletes Namespace ${extra} and everything in it, including ConfigMap ${extra}/stranger.`,
    [`widgets.${group}`]: expect.stringContaining('every object of its kind'),
    data: expect.stringContaining('and its data'),
    db: expect.stringContaining('and its claims'),
    owner: expect.stringContaining('and its claims owned'),
    key: expect.stringContaining('a protected kind'),
    last: expect.stringContaining('manifest emptied now renders nothing'),
    harmless: undefined,
  });
  expect(await writesOutsideState(sandbox)).toHaveLength(before);
});

test.concurrent('a cleanup, or a cluster-wide owner, that takes data along is destructive', async ({ sandbox }) => {
  const group = `${sandbox.id}.example.com`;
  const database = object(`${group}/v1`, 'Database', 'db');
  await sandbox.api.define(crd(group, 'Database', 'Cluster'));
  source(sandbox, [database, claim('data')]);
  await apply(sandbox);
  const { apiVersion, kind, metadata } = await sandbox.api.get(database);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  await sandbox.api.create(sandbox.placed(claim('owned', { ownerReferences })));
  source(sandbox, [claim('data', { annotations: { 'werf.io/delete-policy': 'succeeded' } })]);

  expect(changesIn(await plan(sandbox)).map(({ destructive }) => destructive)).toEqual([
    expect.stringMatching(/^Deletes PersistentVolumeClaim \S+ and its data/),
    expect.stringContaining('and its claims owned'),
  ]);

  sandbox.write({ 'app/objects.yaml': 'kind: [' });
  expect((await sandbox.tazuna(['apply', ...SYNC, '--allow-destructive'])).json.error.code).toBe('render');
  expect((await writesOutsideState(sandbox)).map(({ verb }) => verb)).not.toContain('delete');
});

test.concurrent('a namespace that holds kept objects, other objects of ours or our state is never pruned', async ({
  sandbox,
}) => {
  const [keeping, using] = [sandbox.unique('keeping'), sandbox.unique('using')];
  const layout = (objects: unknown[]) => {
    const hook = sandbox.placed(configMap('hook', {}, { annotations: { 'helm.sh/hook': 'pre-upgrade' } }));
    source(sandbox, [configMap('used', {}, { namespace: using }), hook, ...objects]);
    sandbox.write({ 'app/kustomization.yaml': { resources: ['objects.yaml'] } });
  };
  layout([
    ...[keeping, using, sandbox.stateNamespace].map((name) => namespace(name)),
    configMap('kept', {}, { namespace: keeping, ...KEEP }),
  ]);
  await apply(sandbox);
  layout([]);
  await apply(sandbox, '--allow-destructive');

  const again = await plan(sandbox);

  expect(actionsIn(again)).toEqual([]);
  expect(notesIn(again).split('\n').sort()).toEqual([
    `Namespace ${keeping} is not deleted, because it holds ConfigMap ${keeping}/kept.`,
    `Namespace ${sandbox.stateNamespace} is not deleted, because it holds tazuna's state.`,
    `Namespace ${using} is not deleted, because it holds ConfigMap ${using}/used.`,
  ]);
});

test.concurrent("another project's or environment's state and objects are refused", async ({ sandbox }) => {
  const manifests = [sandbox.kustomization('app', [configMap('settings')])];
  const environments = { staging: {}, production: {} };
  sandbox.project({ manifests, environments });
  await apply(sandbox, '-e', 'production');
  const refusal = async (environment: string) => (await sandbox.tazuna(['apply', '-e', environment])).stderr;

  expect(await refusal('staging')).toMatch(/belongs to environment production.*spec\.stateNamespace/s);
  sandbox.project({ manifests, environments }, { metadata: { name: 'other' } });
  expect(await refusal('production')).toContain(`belongs to project ${sandbox.id}`);
  sandbox.project({ manifests, environments, stateNamespace: sandbox.unique('own') });
  expect(await refusal('staging')).toMatch(/belongs to the project whose state is in namespace.*--force-adoption/s);

  await apply(sandbox, '-e', 'staging', '--force-adoption');
  sandbox.project({ manifests: [], environments });
  expect(actionsIn((await apply(sandbox, '-e', 'production')).plan)).toEqual([]);
  expect(await sandbox.live(configMap('settings'))).toBeDefined();
});

test.concurrent('without a project name, unlisted manifests are reported and never pruned', async ({ sandbox }) => {
  sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('settings')])] }, { metadata: undefined });
  await apply(sandbox);
  sandbox.project({ manifests: [] }, { metadata: undefined });

  const planned = await plan(sandbox);

  expect([actionsIn(planned), notesIn(planned)]).toEqual([[], expect.stringContaining('does not list: app')]);
});

test.concurrent("a CRD's objects are looked for in its stored version, which needs no conversion", async ({
  sandbox,
}) => {
  const definition = crd(`${sandbox.id}.example.com`, 'Widget');
  const [stored] = definition.spec.versions;
  definition.spec.versions.unshift({ ...stored, name: 'v1beta1', storage: false, deprecated: true });
  source(sandbox, [configMap('stays'), definition]);
  await apply(sandbox);
  source(sandbox, [configMap('stays')]);

  const { output } = await sandbox.succeed(['plan', '--sync', '--prune']);

  expect(output).toContain('and every object of its kind');
  expect(output).not.toContain('deprecated');
});
