import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, deployment, job, object, pod, statefulSet } from '../../support/objects.ts';
import { changesOf, writeLog } from './observe.ts';

describe.concurrent('lifecycle', () => {
  test('an immutable change is an error that names the field, and a recreate where policy allows', async ({
    sandbox,
  }) => {
    const release = (version: string, annotations = {}) => {
      const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: `role-${version}` };
      const objects = [
        job('task', { image: `task:${version}` }),
        statefulSet('db', { annotations, replicas: 0, spec: { serviceName: `db-${version}` } }),
        object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'access', { annotations }, { roleRef }),
      ];
      sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
      return objects;
    };
    const objects = release('1');
    const uids = () => Promise.all(objects.map(async (each) => (await sandbox.live(each)).metadata.uid));
    await sandbox.succeed(['apply']);
    const before = await uids();

    release('2');
    const refused = await sandbox.tazuna(['apply']);
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/StatefulSet \w+\/db.*spec/);
    expect(refused.stderr).toMatch(/RoleBinding \w+\/access.*roleRef/);
    expect(refused.stderr).toContain('before-creation-if-immutable');
    expect(await uids()).toEqual(before);

    release('2', { 'werf.io/delete-policy': 'before-creation-if-immutable' });
    const { json } = await sandbox.succeed(['apply', '--output', 'json']);
    expect(changesOf(json.plan)).toEqual(['recreate access', 'recreate db', 'recreate task']);
    expect((await uids()).filter((uid) => before.includes(uid))).toEqual([]);
  });

  test('a Job that succeeded is not run again, even once it is removed; one that failed is', async ({ sandbox }) => {
    const ignored = { 'werf.io/fail-mode': 'IgnoreAndContinueDeployProcess' };
    const jobs = [
      job('stays'),
      job('expires', { spec: { ttlSecondsAfterFinished: 0 } }),
      job('cleaned', { annotations: { 'werf.io/delete-policy': 'succeeded' } }),
      job('fails', { annotations: ignored, image: 'testbed/crash' }),
      job('fails-cleaned', { annotations: { ...ignored, 'werf.io/delete-policy': 'failed' }, image: 'testbed/crash' }),
    ];
    sandbox.project({ manifests: [sandbox.kustomization('app', jobs)] });
    await sandbox.succeed(['apply']);
    const left = async () =>
      (await sandbox.api.list({ ...jobs[0], namespace: sandbox.namespace })).map(({ metadata }) => metadata.name);
    await eventually('the TTL', async () => !(await sandbox.live(jobs[1])));
    expect(await left()).toEqual(['fails', 'stays']);

    const { json } = await sandbox.succeed(['plan', '--output', 'json']);
    expect(changesOf(json)).toEqual(['create fails-cleaned', 'recreate fails']);
    // Their failures are excused, so they are no reason for a deploy of their own.
    await sandbox.succeed(['plan', '--sync', '--detailed-exitcode']);
  });

  test('hooks that a failed run left do not block its fix, and one made anew keeps its ignored fields', async ({
    sandbox,
  }) => {
    const always = { 'helm.sh/hook': 'pre-install,pre-upgrade' };
    const annotations = { ...always, 'helm.sh/hook-delete-policy': 'hook-succeeded' };
    const release = (version: string, image: string) => {
      const objects = [
        configMap('password', { password: version }, { annotations: always }),
        job('migrate', { annotations, image: `app:${version}` }),
        pod('check', {
          annotations: { ...annotations, 'helm.sh/hook-weight': '1' },
          image,
          podSpec: { restartPolicy: 'Never' },
        }),
      ];
      const ignoreFields = [{ kind: 'ConfigMap', paths: ['data.password'] }];
      sandbox.project({ manifests: [sandbox.kustomization('app', objects, { ignoreFields })] });
    };
    release('1', 'testbed/crash');
    expect((await sandbox.tazuna(['apply'])).code).toBe(1);

    release('2', 'app:2');
    const { json } = await sandbox.succeed(['apply', '--output', 'json']);

    expect(changesOf(json.plan)).toEqual(['create migrate', 'recreate check', 'recreate password']);
    expect((await sandbox.live(configMap('password'))).data).toEqual({ password: '1' });
  });

  test('replicas-on-creation, resource policies and propagation decide what is written', async ({ sandbox }) => {
    const policy = (name: string, version: string) =>
      configMap(name, { version }, { annotations: { 'werf.io/resource-policy': name } });
    const scaled = (version: string) =>
      deployment('scaled', { image: `app:${version}`, annotations: { 'werf.io/replicas-on-creation': '2' } });
    const release = (version: string, ...more: unknown[]) => {
      const objects = [scaled(version), policy('skip-create', version), policy('skip-update', version), ...more];
      sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
    };
    const orphaning = deployment('orphaning', { annotations: { 'werf.io/delete-propagation': 'Orphan' } });
    const replicas = async () => (await sandbox.live(scaled('1'))).spec.replicas;
    const writes = writeLog(sandbox);

    release('1', orphaning, deployment('cascading'), policy('skip-delete', '1'));
    await sandbox.succeed(['apply']);
    expect(await replicas()).toBe(2);
    expect(await writes()).not.toContain('patch configmaps/skip-create');
    expect((await sandbox.succeed(['status'])).stdout).not.toContain('Missing');

    release('2');
    await sandbox.succeed(['apply', '--prune']);
    expect((await writes()).sort()).toEqual([
      'delete deployments/cascading',
      'delete deployments/orphaning',
      'patch deployments/scaled',
    ]);
    expect(await replicas()).toBe(2);
    const sets = await sandbox.api.list({ apiVersion: 'apps/v1', kind: 'ReplicaSet', namespace: sandbox.namespace });
    expect(new Set(sets.map(({ metadata }) => metadata.labels.app))).toEqual(new Set(['orphaning', 'scaled']));
  });
});
