import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, crd, deployment, job, object } from '../../support/objects.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';

test.concurrent.for(['the cluster', 'its namespaces'])(
  'the identity of rbac --deployer applies, rolls back and destroys in %s',
  async (scope, { sandbox }) => {
    const confined = scope === 'its namespaces';
    const group = `${sandbox.id}.example.com`;
    const role = object(RBAC, 'Role', 'any', {}, { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['*'] }] });
    const custom = confined ? [] : [crd(group, 'Widget'), object(`${group}/v1`, 'Widget', 'widget')];
    const hook = job('migrate', { annotations: { 'helm.sh/hook': 'pre-install' } });
    const source = (mode) => {
      sandbox.write({ 'k8s/all.yaml': [configMap('settings', { mode }), deployment('api'), role, ...custom] });
      const plain = { name: 'app', type: 'yaml', path: 'k8s', yaml: { defaultNamespace: sandbox.namespace } };
      sandbox.project({ manifests: [plain, sandbox.chart('db', [configMap('db'), hook])] });
    };
    source('old');
    const flags = confined ? ['--group', sandbox.unique('deployers'), '--namespaces', sandbox.namespace] : [];
    const { stdout } = await sandbox.succeed(['rbac', '--deployer', ...flags]);
    await sandbox.kubectl(['apply', '--namespace=', '-f', '-'], stdout);
    const user = confined
      ? { token: sandbox.token, as: sandbox.unique('ci'), 'as-groups': [sandbox.unique('deployers')] }
      : { token: (await sandbox.kubectl(['-n', sandbox.stateNamespace, 'create', 'token', 'tazuna-deployer'])).trim() };
    const env = { KUBECONFIG: sandbox.writeKubeconfig({ user }), TAZUNA_DESTROY_EXECUTABLE: 'true' };
    const can = async (...args) =>
      (await sandbox.start('kubectl', ['auth', 'can-i', ...args], { env }).done).code === 0;
    await eventually('the last binding to take effect', () => can('get', 'namespaces/kube-system'));
    expect([await can('get', 'secrets', '-n', 'kube-system'), await can('create', 'clusterroles')]).toEqual([
      !confined,
      !confined,
    ]);
    const run = async (...args) => {
      const { output } = await sandbox.succeed(args, { env });
      expect(output).not.toMatch(/forbidden|may not|approximate/i);
    };
    const stored = (kinds) => sandbox.kubectl(['-n', sandbox.stateNamespace, 'get', kinds, '-o', 'name']);

    await run('apply');
    source('new');
    await run('apply');
    expect((await sandbox.live(configMap('settings'))).data).toEqual({ mode: 'new' });
    await run('rollback', 'app');
    expect((await sandbox.live(configMap('settings'))).data).toEqual({ mode: 'old' });
    expect(await stored('secrets')).not.toBe('');
    await run('destroy', '--force', '--allow-destructive');

    for (const each of [configMap('settings'), configMap('db'), role]) expect(await sandbox.live(each)).toBeUndefined();
    expect(await stored('secrets')).toBe('');
    const lock = object('coordination.k8s.io/v1', 'Lease', 'tazuna-lock', { namespace: sandbox.stateNamespace });
    expect((await sandbox.api.get(lock)).spec.holderIdentity).toBeFalsy();
  },
);
