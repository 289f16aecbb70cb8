import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, job } from '../../support/objects.ts';
import { run, toolPath } from '../../support/tools.ts';
import { actionsIn, apply, notesIn, plan } from './plans.ts';

const hook = (name, by, events, more = {}) =>
  configMap(name, { by }, { annotations: { 'helm.sh/hook': events, ...more } });
const plain = (name, by = 'plain') => configMap(name, { by });
const cleanedUp = { 'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded' };
const NAMES = ['events', 'weights', 'order', 'latch', 'early', 'gone', 'farewell', 'twin'];

function project(sandbox, version, without = []) {
  const templates = [
    plain('version', version),
    ...['install', 'upgrade', 'rollback', 'delete'].map((type) => hook('events', type, `pre-${type}`)),
    hook('weights', 'heavy', 'post-install,post-upgrade', { 'helm.sh/hook-weight': '2' }),
    hook('weights', 'light', 'post-install,post-upgrade', { 'helm.sh/hook-weight': '1' }),
    ...['first', 'second'].map((by) => hook('order', by, 'pre-install,pre-upgrade')),
    ...[plain('latch'), hook('latch', 'hook', 'post-install,post-upgrade')],
    ...[plain('early'), hook('early', 'hook', 'pre-install,pre-upgrade', cleanedUp)],
    ...[plain('gone'), hook('gone', 'hook', 'post-install,post-upgrade', cleanedUp)],
    ...[plain('farewell'), hook('farewell', 'hook', 'post-delete')],
    ...[plain('twin', 'first'), plain('twin', 'last')],
  ];
  const kept = templates.filter(({ metadata }) => !without.includes(metadata.name));
  sandbox.project({ manifests: [sandbox.chart('shop', kept)] });
}

async function writers(sandbox) {
  const found = await Promise.all(NAMES.map(async (name) => [name, (await sandbox.live(plain(name)))?.data.by]));
  return Object.fromEntries(found);
}

const HOOKS = { weights: 'heavy', order: 'second' };
const DEPLOYED = { ...HOOKS, latch: 'hook', early: 'plain', farewell: 'plain', twin: 'last' };

test.concurrent('definitions that share a name are written in turn, from install to uninstall', async ({ sandbox }) => {
  project(sandbox, '1');
  const installed = await apply(sandbox);
  expect(notesIn(installed.plan)).toMatch(/twin is rendered 2 times. The definitions differ/);
  expect(await writers(sandbox)).toEqual({ ...DEPLOYED, events: 'install' });
  expect(actionsIn(await plan(sandbox))).toEqual([]);

  project(sandbox, '2');
  const { plan: upgrade } = await apply(sandbox);
  expect(upgrade.manifests[0].changes.filter(({ facts }) => facts.length > 0)).toMatchObject([{ name: 'version' }]);
  expect(await writers(sandbox)).toEqual({ ...DEPLOYED, events: 'upgrade' });
  expect((await sandbox.tazuna(['state', 'drift', '--output', 'json'])).json.hasDrift).toBe(false);

  await sandbox.succeed(['rollback', 'shop']);
  expect(await writers(sandbox)).toEqual({ ...DEPLOYED, events: 'rollback', latch: 'plain', gone: 'plain' });
  await sandbox.api.delete(sandbox.placed(plain('gone')));
  const { manifests } = (await sandbox.tazuna(['state', 'drift', '--output', 'json'])).json;
  expect(manifests[0].objects).toMatchObject([{ name: 'gone', drift: 'missing' }]);

  project(sandbox, '3');
  await apply(sandbox);
  await sandbox.succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await writers(sandbox)).toEqual({ ...HOOKS, events: 'delete', farewell: 'hook' });
});

test.concurrent('a plain object that shares its name with a hook is repaired and pruned', async ({ sandbox }) => {
  project(sandbox, '1');
  await apply(sandbox);
  await sandbox.kubectl(['patch', 'configmap', 'early', '-n', sandbox.namespace, '-p', '{"data":{"by":"hand"}}']);
  const { manifests } = (await sandbox.tazuna(['state', 'drift', '--output', 'json'])).json;
  expect(manifests[0].objects).toMatchObject([{ name: 'early', drift: 'modified' }]);

  project(sandbox, '1', ['latch']);
  await apply(sandbox);
  expect(await writers(sandbox)).toEqual({ ...DEPLOYED, events: 'upgrade', latch: undefined });
});

test.concurrent('a release whose hooks share names is taken over from Helm', async ({ sandbox }) => {
  const after = { annotations: { 'helm.sh/hook': 'post-install,post-upgrade' } };
  const templates = [
    ...[plain('latch'), hook('latch', 'hook', 'post-install,post-upgrade')],
    ...[plain('early'), hook('early', 'hook', 'pre-install,pre-upgrade', cleanedUp)],
    ...[job('seed'), job('seed', { ...after, image: 'hook:1' })],
  ];
  sandbox.project({ manifests: [sandbox.chart('shop', templates)] });
  await run(toolPath('helm'), ['install', 'shop', './shop', '-n', sandbox.namespace], {
    cwd: sandbox.dir,
    env: sandbox.env,
  });

  await apply(sandbox);
  await sandbox.succeed(['apply']);

  expect(await writers(sandbox)).toEqual({ latch: 'hook', early: 'plain' });
  expect((await sandbox.live(job('seed'))).spec.template.spec.containers[0].image).toBe('hook:1');
  expect(actionsIn(await plan(sandbox))).toEqual([]);
});
