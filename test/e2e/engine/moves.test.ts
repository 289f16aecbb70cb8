import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { claim, configMap, deployment, job } from '../../support/objects.ts';
import { actionsIn, apply, changesIn, notesIn, plan, SYNC, source } from './plans.ts';

const hook = (name: string, when: string) => configMap(name, {}, { annotations: { 'helm.sh/hook': when } });
const ALSO_ON_DELETE = { annotations: { 'werf.io/deploy-on': 'install,upgrade,delete' } };

test.concurrent('a renamed manifest runs no install or uninstall, keeps its image, and adds nothing to review', async ({
  sandbox,
}) => {
  const named = (name: string, a: string) => {
    const objects = [hook('seed', 'pre-install'), hook('wipe', 'pre-delete'), configMap('data', {}, ALSO_ON_DELETE)];
    objects.push(deployment('api', { replicas: 0 }), configMap('settings', { a, b: '1' }));
    sandbox.project({ manifests: [sandbox.kustomization(name, objects)] });
  };
  named('old', '1');
  await apply(sandbox, '--image', 'app=app:ci');
  named('new', '2');

  const { plan: done, steps } = await apply(sandbox);

  expect([actionsIn(done), changesIn(done)[0].facts.length]).toEqual([['update ConfigMap settings'], 1]);
  expect(steps).toHaveLength(1);
});

test.concurrent('the image of a failed run stays when its workload moves', async ({ sandbox }) => {
  const api = deployment('api', { replicas: 0 });
  const named = (name: string, ...more: unknown[]) =>
    sandbox.project({ manifests: [sandbox.kustomization(name, [api, ...more])] });
  const liveImage = async () => (await sandbox.live(api)).spec.template.spec.containers[0].image;
  named('old');
  await apply(sandbox, '--image', 'app=app:first');
  named('old', job('migrate', { image: 'testbed/crash' }));
  const failed = await sandbox.tazuna(['apply', ...SYNC, '--image', 'app=app:second']);
  expect([failed.code, await liveImage()]).toEqual([1, 'app:second']);
  named('new');

  await apply(sandbox);

  expect(await liveImage()).toBe('app:second');
});

test.concurrent('a manifest that becomes a chart loses dropped fields, and its release outlives a rename', async ({
  sandbox,
}) => {
  const chart = (name: string) =>
    sandbox.project({
      manifests: [sandbox.chart(name, [configMap('settings', { a: '1' })], { helm: { releaseName: 'shop' } })],
    });
  source(sandbox, [configMap('settings', { a: '1', b: '1' })]);
  await apply(sandbox);
  chart('app');
  await apply(sandbox);
  chart('renamed');

  expect((await apply(sandbox)).plan.hasChanges).toBe(false);
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ a: '1' });
  expect(await sandbox.kubectl(['get', 'secrets'])).toContain('sh.helm.release.v1.shop');
});

test.concurrent('a dropped manifest goes after those that followed it, and all of its uninstall is gated', async ({
  sandbox,
}) => {
  const operator = [hook('wipe', 'pre-delete'), configMap('operator'), claim('data', ALSO_ON_DELETE)];
  const app = (...more: unknown[]) => sandbox.kustomization('app', [configMap('stays'), ...more]);
  sandbox.project({ manifests: [sandbox.kustomization('operator', operator), app(configMap('instance'))] });
  await apply(sandbox);
  sandbox.project({ manifests: [app()] });

  const { json } = await sandbox.tazuna(['apply', ...SYNC]);
  expect([json.error.code, changesIn(json.plan).map(({ facts }) => facts.length)]).toEqual([
    'destructive',
    [1, 1, 1, 1],
  ]);

  const { steps } = await apply(sandbox, '--allow-destructive');
  const deleted = steps.filter(({ action }) => action === 'delete').map(({ object }) => object.name);
  expect(deleted).toEqual(['instance', 'data', 'operator']);
  expect((await plan(sandbox)).manifests).toHaveLength(1);
});

test.concurrent('a rename does not quietly delete what an upgrade policy retained', async ({ sandbox }) => {
  const named = (name: string, ...objects: string[]) => {
    const rendered = objects.map((each) => configMap(each));
    sandbox.project({ manifests: [sandbox.kustomization(name, rendered, { upgradePolicy: {} })] });
  };
  named('old', 'stays', 'retained');
  await apply(sandbox);
  named('old', 'stays');
  await apply(sandbox);
  named('new', 'stays');

  const planned = await plan(sandbox);

  expect(changesIn(planned).map(({ destructive }) => destructive)).toEqual([
    expect.stringContaining('policy retained'),
  ]);
  expect(notesIn(planned)).not.toContain('No earlier source is known');
});

test.concurrent('what moved to a manifest that was then rolled back is neither pruned nor forgotten', async ({
  sandbox,
}) => {
  const layout = (from: unknown[], to: unknown[]) =>
    sandbox.project({
      manifests: [
        sandbox.kustomization('from', [configMap('from'), ...from]),
        sandbox.kustomization('to', [configMap('to'), ...to]),
      ],
    });
  const moved = [configMap('moved'), job('seed', { annotations: { 'werf.io/delete-policy': 'succeeded' } })];
  layout(moved, []);
  await apply(sandbox);
  layout([], [...moved, job('broken', { image: 'testbed/crash' })]);
  await sandbox.tazuna(['apply', ...SYNC, '--auto-rollback']);

  const { plan: next } = await apply(sandbox);

  expect([next.manifests[1].status, actionsIn(next)]).toEqual(['held', []]);
  layout([], moved);
  expect(actionsIn(await plan(sandbox))).toEqual([]);
});

test.concurrent('a move in a filtered run is no drift, and a release that only a failed run had is removed', async ({
  sandbox,
}) => {
  const settings = configMap('settings');
  const moveTo = (releaseName: string) => {
    const chart = sandbox.chart('web', [settings], { helm: { releaseName } });
    sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('other')]), chart] });
  };
  source(sandbox, [settings, configMap('other')]);
  await apply(sandbox);
  moveTo('web');
  await apply(sandbox, '--only', 'web');
  expect((await sandbox.succeed(['state', 'drift', '--output', 'json'])).json.hasDrift).toBe(false);

  const proxy = await sandbox.faultProxy();
  proxy.add({ match: ({ write, path }) => write && path.endsWith('/settings'), fault: { status: 403 } });
  moveTo('mistake');
  await sandbox.tazuna(['apply', ...SYNC, '--kubeconfig', proxy.kubeconfig]);
  expect(await sandbox.kubectl(['get', 'secrets'])).toContain('release.v1.mistake');
  moveTo('web');
  await apply(sandbox);
  expect(await sandbox.kubectl(['get', 'secrets'])).not.toContain('release.v1.mistake');
});

test.concurrent('a rename that could not be recorded strands nothing', async ({ sandbox }) => {
  const objects = [configMap('settings'), configMap('obsolete')];
  source(sandbox, objects);
  await apply(sandbox);
  const proxy = await sandbox.faultProxy();
  const isRecord = (body: string) => body.includes('"tazuna.pepabo.com/state":"manifest"');
  proxy.add({ match: ({ write, body }) => write && isRecord(body), fault: { status: 403 } });
  sandbox.project({ manifests: [sandbox.kustomization('renamed', objects)] });
  expect((await sandbox.tazuna(['apply', ...SYNC, '--kubeconfig', proxy.kubeconfig])).code).toBe(1);

  source(sandbox, [configMap('settings')]);

  expect(actionsIn(await plan(sandbox))).toEqual(['delete ConfigMap obsolete']);
});
