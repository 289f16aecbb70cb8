import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, job } from '../../support/objects.ts';
import { actionsIn, apply, changedLines, changesIn, notesIn, plan, source, writesOutsideState } from './plans.ts';

const argo = (key: string, value: string) => ({ annotations: { [`argocd.argoproj.io/${key}`]: value } });

test.concurrent("Argo CD's annotations are followed once switched on, and afterwards from state", async ({
  sandbox,
}) => {
  const objects = [
    configMap('after', {}, argo('hook', 'PostSync')),
    configMap('late', {}, argo('sync-wave', '2')),
    configMap('early', {}, argo('sync-wave', '-1')),
    configMap('skipped', {}, argo('hook', 'Skip')),
  ];
  source(sandbox, objects);
  expect(notesIn((await apply(sandbox)).plan)).toContain('set "gitopsAnnotations: true"');
  let seen = (await writesOutsideState(sandbox)).length;
  const newWrites = async () => {
    const writes = (await writesOutsideState(sandbox)).slice(seen);
    seen += writes.length;
    return writes;
  };

  const hooks = [
    job('before', argo('hook', 'PreSync')),
    configMap('on-failure', {}, argo('hook', 'SyncFail')),
    configMap('farewell', {}, argo('hook', 'PreDelete')),
  ];
  source(sandbox, [...objects, ...hooks], { gitopsAnnotations: true });
  const { plan: switched } = await apply(sandbox);
  expect(actionsIn(switched)).toEqual([
    'create Job before',
    'recreate ConfigMap after',
    'update ConfigMap early',
    'update ConfigMap late',
  ]);
  expect(changesIn(switched).flatMap(changedLines)).toContain('+werf.io/weight: "2"');
  expect([...new Set((await newWrites()).map(({ name }) => name))]).toEqual(['before', 'early', 'late', 'after']);
  const settled = await plan(sandbox);
  expect(actionsIn(settled)).toEqual([]);
  expect(notesIn(settled)).toMatch(/Neither deployed nor deleted.*Skip: ConfigMap .*skipped/);

  source(sandbox, objects);
  const { plan: switchedOff } = await apply(sandbox);
  expect(actionsIn(switchedOff)).toEqual(['after', 'early', 'late'].map((name) => `update ConfigMap ${name}`));
  await newWrites();

  await sandbox.succeed(['rollback', 'app']);
  expect([...new Set((await newWrites()).map(({ name }) => name))]).toEqual(['before', 'early', 'late', 'after']);
  await sandbox.succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect([...new Set((await newWrites()).map(({ name }) => name))]).toEqual(['farewell', 'late', 'early']);
});

test.concurrent('the plan warns of Flux while it writes an object, and not after the takeover', async ({ sandbox }) => {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux-system' };
  const theirs = JSON.stringify(configMap('settings', { a: '1' }, { labels }));
  const reconcile = () =>
    sandbox.kubectl(['apply', '--server-side', '--field-manager=kustomize-controller', '-f', '-'], theirs);
  const warning = /Flux's Kustomization flux-system\/apps .*ConfigMap .*settings/;
  await reconcile();
  source(sandbox, [configMap('settings', { a: '1' })]);

  expect(notesIn((await apply(sandbox)).plan)).toMatch(warning);
  expect(notesIn(await plan(sandbox))).not.toContain('Flux');
  await reconcile();
  expect(notesIn(await plan(sandbox))).toMatch(warning);
});
