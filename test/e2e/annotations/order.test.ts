import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, crd, deployment, job, object, secret } from '../../support/objects.ts';
import { DESTROY, DESTROY_ENV, openGate, writeLog } from './observe.ts';

const marked = (name: string, annotations: Record<string, string>) => configMap(name, {}, { annotations });

describe.concurrent('order', () => {
  test('stages, weights and dependencies each wait for what they should', async ({ sandbox }) => {
    const group = `${sandbox.id}.example.com`;
    const envFrom = [{ secretRef: { name: 'z-env' } }];
    const objects = [
      marked('post', { 'werf.io/deploy-on': 'post-install' }),
      marked('heavy', { 'werf.io/weight': '5' }),
      marked('needs-present', { 'werf.io/deploy-dependency-db': 'state=present,kind=Deployment,name=db' }),
      marked('needs-ready', {
        'werf.io/deploy-dependency-db': 'state=ready,kind=Deployment,name=db',
        'werf.io/weight': '-99',
      }),
      deployment('db', { podSpec: { containers: [{ name: 'main', image: 'testbed/gated:db-up', envFrom }] } }),
      secret('z-env', { PASSWORD: 'correct-horse' }),
      object(`${group}/v1`, 'Widget', 'pre', { annotations: { 'werf.io/deploy-on': 'pre-install' } }),
      crd(group, 'Widget'),
    ];
    sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
    const writes = writeLog(sandbox);

    const apply = sandbox.spawn(['apply']);
    await apply.printed('0 of 1 replicas are available');
    await eventually('what needs only presence', () => sandbox.live(objects[2]));
    expect(await writes()).toEqual([
      `patch customresourcedefinitions/widgets.${group}`,
      'patch widgets/pre',
      'patch secrets/z-env',
      'patch deployments/db',
      'patch configmaps/needs-present',
    ]);
    await openGate(sandbox, 'db-up');
    expect(await apply.done).toMatchObject({ code: 0 });
    const rest = await writes();
    expect(rest.pop()).toBe('patch configmaps/post');
    expect(rest.sort()).toEqual(['patch configmaps/heavy', 'patch configmaps/needs-ready']);
  });

  test('Helm hooks run around install, upgrade and destroy, and tests never', async ({ sandbox }) => {
    const hook = (name: string, events: string, more = {}) => marked(name, { 'helm.sh/hook': events, ...more });
    const check = job('check', {
      annotations: {
        'helm.sh/hook': 'pre-install',
        'helm.sh/hook-weight': '-1',
        'helm.sh/hook-delete-policy': 'hook-succeeded',
      },
    });
    const hooks = [
      hook('before', 'pre-install,pre-upgrade'),
      check,
      hook('after', 'post-upgrade'),
      hook('farewell', 'pre-delete'),
      hook('gone', 'post-delete'),
      hook('smoke', 'test'),
    ];
    const release = (version: string) =>
      sandbox.project({ manifests: [sandbox.chart('app', [configMap('app', { version }), ...hooks])] });
    const writes = writeLog(sandbox);

    release('1');
    await sandbox.succeed(['apply']);
    expect(await writes()).toEqual([
      'patch jobs/check',
      'patch configmaps/before',
      'delete jobs/check',
      'patch configmaps/app',
    ]);
    await sandbox.succeed(['apply', '--sync']);
    expect(await writes()).toEqual([]);
    release('2');
    await sandbox.succeed(['apply', '--sync']);
    expect(await writes()).toEqual([
      'delete configmaps/before',
      'patch configmaps/before',
      'patch configmaps/app',
      'patch configmaps/after',
    ]);
    await sandbox.succeed(DESTROY, DESTROY_ENV);
    expect(await writes()).toEqual(['patch configmaps/farewell', 'delete configmaps/app', 'patch configmaps/gone']);
  });

  test('a delete dependency holds a deletion until the other object is really gone', async ({ sandbox }) => {
    const last = deployment('last', {
      replicas: 0,
      annotations: { 'werf.io/delete-dependency-first': 'state=absent,kind=ConfigMap,name=first' },
    });
    const first = configMap('first');
    sandbox.project({ manifests: [sandbox.kustomization('app', [last, first])] });
    await sandbox.succeed(['apply']);
    await sandbox.api.patch(sandbox.placed(first), { metadata: { finalizers: ['example.com/hold'] } });

    const destroy = sandbox.spawn(DESTROY, DESTROY_ENV);
    await destroy.printed('example.com/hold');
    expect((await sandbox.live(last)).metadata.deletionTimestamp).toBeUndefined();
    await sandbox.api.patch(sandbox.placed(first), { metadata: { finalizers: null } });
    expect(await destroy.done).toMatchObject({ code: 0 });
    expect(await sandbox.live(last)).toBeUndefined();
  });

  test('a cycle is reported as its path, and a bad annotation with what is allowed', async ({ sandbox }) => {
    const needs = (name: string, other: string) =>
      marked(name, { 'werf.io/deploy-dependency-x': `state=present,name=${other}` });
    sandbox.project({
      manifests: [sandbox.kustomization('app', [needs('a', 'b'), needs('b', 'c'), needs('c', 'a'), needs('d', 'a')])],
    });
    const cycle = await sandbox.tazuna(['apply']);
    expect(cycle.code).toBe(1);
    expect(cycle.stderr.match(/(?<=ConfigMap \w+\/)\w/g)?.join('')).toMatch(/^(abca|bcab|cabc)$/);

    sandbox.kustomization('app', [marked('a', { 'werf.io/ownership': 'mine' })]);
    const invalid = await sandbox.tazuna(['apply']);
    expect(invalid.code).toBe(1);
    expect(invalid.stderr).toMatch(/ConfigMap \w+\/a.*werf.io\/ownership.*release, anyone/);
    expect((await sandbox.writes()).filter((write) => write.namespace === sandbox.namespace)).toEqual([]);
  });

  test('graph draws the order, and a misspelt annotation or dependency is a warning', async ({ sandbox }) => {
    const objects = [
      marked('late', {
        'werf.io/weight': '1',
        'werf.io/wieght': '2',
        'werf.io/deploy-dependency-x': 'state=ready,name=earlu',
      }),
      marked('early', {}),
    ];
    sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
    const [graph, plan] = await Promise.all([sandbox.succeed(['graph']), sandbox.succeed(['plan'])]);
    const idOf = (name: string) => new RegExp(`(\\w+)\\[.*/${name}`).exec(graph.stdout)?.[1];
    expect(graph.stdout).toMatch(/^flowchart /);
    expect(graph.stdout).toContain(`${idOf('early')} --> ${idOf('late')}`);
    expect(plan.stdout).toMatch(/werf.io\/wieght.*werf.io\/weight/);
    expect(plan.stdout).toMatch(/deploy-dependency-x matches no object.*early/);
  });
});
