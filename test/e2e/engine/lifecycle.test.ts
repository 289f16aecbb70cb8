import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment, job } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, plan, SYNC, source } from './plans.ts';

const DESTROY = ['destroy', '--force', '--output', 'json'];
const ALLOWED = { TAZUNA_DESTROY_EXECUTABLE: 'true' };

/** The variables of a run whose deletions of matching paths are refused. */
async function refusing(sandbox, pattern: RegExp) {
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: ({ method, path }) => method === 'DELETE' && pattern.test(path), fault: { status: 403 } });
  return { env: { ...ALLOWED, KUBECONFIG: proxy.kubeconfig } };
}

test.concurrent('a rollback ends on the good revision however often it is run, and its hold is told', async ({
  sandbox,
}) => {
  const version = (mode: string, ...more: unknown[]) =>
    source(sandbox, [configMap('settings', { mode }), deployment('api', { replicas: 0 }), ...more]);
  version('good');
  await apply(sandbox, '--commit', 'aaaaaaa');
  version('bad', configMap('added'));
  await apply(sandbox, '--commit', 'bbbbbbb');

  expect((await sandbox.tazuna(['rollback', 'app'], await refusing(sandbox, /added$/))).code).toBe(1);
  await Promise.all([1, 2].map(() => sandbox.succeed(['rollback', 'app', '--run-id', 'job'])));

  expect((await sandbox.live(configMap('settings'))).data).toEqual({ mode: 'good' });
  expect(await sandbox.live(configMap('added'))).toBeUndefined();
  expect((await sandbox.succeed(['history', 'app'])).stdout).toMatch(
    /^3 .* failed .*\n4 .* succeeded +rollback +aaaaaaa .*\nHeld/m,
  );

  await sandbox.api.delete(sandbox.placed(deployment('api')));
  expect(await apply(sandbox)).toMatchObject({ held: ['app'], unhealthy: [{ object: { name: 'api' } }] });

  const { stdout } = await sandbox.succeed(['apply', '--sync', '--image', 'app=app:2']);
  expect(stdout).toMatch(
    /^warning: This brings back what was rolled back in app: ConfigMap \S+added, .*settings \(data\.mode\)/,
  );
  expect((await sandbox.tazuna(['rollback', 'app', '--run-id', 'job'])).stderr).toContain('has replaced it');
});

test.concurrent('a rename warns that it ends a hold, and a half-failed destroy leaves no hold and no chunk', async ({
  sandbox,
}) => {
  const objects = (v: string) => [
    configMap('first', { v }, { annotations: { 'werf.io/weight': '1' } }),
    configMap('last'),
  ];
  for (const v of ['1', '2']) {
    source(sandbox, objects(v));
    await apply(sandbox);
  }
  await sandbox.succeed(['rollback', 'app']);
  sandbox.project({ manifests: [sandbox.kustomization('renamed', objects('2'))] });
  expect(notesIn(await plan(sandbox))).toMatch(/brings back .* in app: ConfigMap \S+first \(data\.v\)/);
  source(sandbox, objects('2'));

  expect((await sandbox.tazuna(DESTROY, await refusing(sandbox, /last$/))).code).toBe(1);
  expect(actionsIn(await plan(sandbox))).toEqual(['create ConfigMap first']);
  expect((await sandbox.tazuna(DESTROY, await refusing(sandbox, /tazuna\.chunk/))).code).toBe(1);
  await sandbox.succeed(DESTROY, { env: ALLOWED });

  expect(await sandbox.api.list({ apiVersion: 'v1', kind: 'Secret', namespace: sandbox.stateNamespace })).toEqual([]);
});

test.concurrent('a filtered run and a rollback leave alone the release and objects that another manifest took', async ({
  sandbox,
}) => {
  const chart = (name: string, releaseName: string, v: string) =>
    sandbox.chart(name, [configMap('{{ .Release.Name }}', { v })], { helm: { releaseName } });
  sandbox.project({ manifests: [chart('giver', 'shop', 'old')] });
  await apply(sandbox);
  sandbox.project({ manifests: [chart('giver', 'successor', 'old'), chart('taker', 'shop', 'new')] });
  for (const name of ['taker', 'giver']) await apply(sandbox, '--only', name);

  const { json } = await sandbox.succeed(['rollback', 'giver', '--allow-destructive', '--output', 'json']);

  expect(notesIn(json.plan)).toMatch(/taker owns it now: ConfigMap \S+shop.*taker owns it now: Helm release/s);
  expect((await sandbox.live(configMap('shop'))).data).toEqual({ v: 'new' });
  expect((await sandbox.kubectl(['get', 'secrets'])).match(/release\.v1\.shop\.v\d/g)).toHaveLength(2);
});

test.concurrent('a rollback takes a moved object back only if the move is undone on both sides', async ({
  sandbox,
}) => {
  const layout = (given: unknown[], taken: unknown[], spec = {}) => {
    const taker = sandbox.kustomization('taker', [configMap('second'), ...taken]);
    sandbox.project({ manifests: [taker, sandbox.kustomization('giver', [configMap('first'), ...given])], ...spec });
  };
  const moved = (v: string) => configMap('moved', { v });
  const value = async () => (await sandbox.live(moved(''))).data.v;
  const rollBack = async (...args: string[]) =>
    notesIn((await sandbox.succeed(['rollback', ...args, '--output', 'json'])).json.plan);
  layout([moved('old')], []);
  await apply(sandbox);

  // Both manifests deploy, and then the project's test fails. The giver is rolled back first.
  const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
  const existNonExist = { resource, namespace: sandbox.namespace, name: 'absent', shouldExist: true };
  layout([configMap('third')], [moved('tested')], {
    tests: [{ type: 'ExistNonExist', timeoutSeconds: 1, existNonExist }],
  });
  const { json } = await sandbox.tazuna(['apply', ...SYNC, '--auto-rollback']);
  expect(json.rollbacks.map(({ manifest, error }) => error ?? manifest)).toEqual(['giver', 'taker']);
  expect(await value()).toBe('old');

  // Only the giver's deploy succeeds.
  layout([configMap('fourth')], [moved('new'), job('broken', { image: 'testbed/crash' })]);
  expect((await sandbox.tazuna(['apply', ...SYNC])).code).toBe(1);
  expect(await rollBack('giver')).toMatch(/taker owns it now: ConfigMap \S+moved/);
  await rollBack('taker');
  expect(await rollBack('giver')).toMatch(/Already rolled back/);
  expect(await rollBack('giver', '1')).toMatch(/taker owns it now: ConfigMap \S+moved/);
  expect(await value()).toBe('new');
});

test.concurrent('what was rolled back is named after a rename, and in the retry of a move', async ({ sandbox }) => {
  const [first, moved] = [configMap('first'), configMap('moved', { v: 'bad' })];
  source(sandbox, [first, configMap('moved', { v: 'good' }), configMap('dropped')]);
  await apply(sandbox);
  source(sandbox, [first, moved]);
  await apply(sandbox);
  await sandbox.succeed(['rollback', 'app']);
  const returns = /brings back .* in app: ConfigMap \S+moved \(data\.v\), the removal of ConfigMap \S+dropped\./;

  sandbox.project({ manifests: [sandbox.kustomization('renamed', [first, moved])] });
  expect(notesIn(await plan(sandbox))).toMatch(returns);

  const taker = sandbox.kustomization('taker', [moved], { dependsOn: ['app'] });
  sandbox.project({ manifests: [sandbox.kustomization('app', [first]), taker] });
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: ({ write, path }) => write && path.endsWith('/moved'), fault: { status: 403 } });
  expect((await sandbox.tazuna(['apply', ...SYNC, '--kubeconfig', proxy.kubeconfig])).code).toBe(1);
  expect((await sandbox.succeed(['history', 'app'])).stdout).toMatch(/^4 .* succeeded/m);
  expect(notesIn((await apply(sandbox)).plan)).toMatch(returns);

  sandbox.project({ manifests: [sandbox.kustomization('app', [first]), sandbox.kustomization('third', [moved])] });
  expect(notesIn(await plan(sandbox))).not.toContain('rolled back');
});

test.concurrent.for([
  ['without a project name', { metadata: undefined }, []],
  ['under a filter', {}, ['--only', 'after']],
] as const)('a manifest renamed %s still prunes and destroys', async ([, file, filter], { sandbox }) => {
  const named = (name: string, ...names: string[]) =>
    sandbox.project(
      {
        manifests: [
          sandbox.kustomization(
            name,
            names.map((each) => configMap(each)),
          ),
        ],
      },
      file,
    );
  named('before', 'kept', 'dropped', 'forgotten');
  await apply(sandbox);
  named('after', 'kept', 'dropped');
  await apply(sandbox, ...filter);
  named('after', 'kept');

  const pruned = await apply(sandbox, ...filter);
  const destroyed = (await sandbox.succeed([...DESTROY, ...filter], { env: ALLOWED })).json;

  expect([actionsIn(pruned.plan), actionsIn(destroyed.plan)]).toEqual([
    ['delete ConfigMap dropped'],
    ['delete ConfigMap kept'],
  ]);
  expect(notesIn(destroyed.plan)).toMatch(
    /manifest before, which tazuna.yaml does not list: ConfigMap \S+forgotten\.$/m,
  );
});
