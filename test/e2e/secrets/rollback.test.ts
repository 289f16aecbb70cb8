import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, secret } from '../../support/objects.ts';
import { standInForOp } from '../../support/op/stand-in.ts';

test('a rollback keeps a rotated value, but no field that merely has a secret word in it', async ({ sandbox }) => {
  const fromOp = (field: string) => ({ from: 'op', op: { key: 'id', vault: 'team', item: 'db', field } });
  const deploy = (image: string, password: string) => {
    const data = { image, dsn: 'db://{{ .Values.user }}:{{ .Values.password }}@db' };
    const login = { ...secret('login', {}), stringData: { password: '{{ .Values.password }}' } };
    sandbox.chart('chart', [configMap('release', data), login]);
    const release = `{name: web, namespace: ${sandbox.namespace}, chart: ./chart, values: [{{ toJson .Values }}]}`;
    sandbox.write({ 'helmfile.yaml': `releases: [${release}]` });
    const helmfile = { vars: { user: fromOp('user'), password: fromOp('password') } };
    const plain = sandbox.kustomization('plain', [configMap('plain', { image })]);
    sandbox.project({ manifests: [plain, { name: 'web', type: 'helmfile', path: '.', helmfile }] });
    const db = Object.entries({ user: 'shop', password }).map(([id, value]) => ({ id, label: id, value }));
    return sandbox.succeed(['apply'], { env: standInForOp(sandbox.home, { team: { db } }).env });
  };
  await deploy('acme/shop:1', 'swordfish');
  await deploy('acme/shop:2', 'swordfish2');

  await sandbox.succeed(['rollback', 'plain']);
  const { output } = await sandbox.succeed(['rollback', 'web']);

  expect((await sandbox.live(configMap('plain'))).data).toEqual({ image: 'acme/shop:1' });
  const restored = { image: 'acme/shop:1', dsn: 'db://shop:swordfish2@db' };
  expect((await sandbox.live(configMap('release'))).data).toEqual(restored);
  expect((await sandbox.live(secret('login', {}))).data).toEqual({ password: btoa('swordfish2') });
  expect(output).toContain('data.dsn is not rolled back');
  expect(output).not.toContain('swordfish');
  await sandbox.succeed(['state', 'drift', '--detailed-exitcode']);

  await sandbox.api.patch(sandbox.placed(configMap('plain')), { data: { image: 'edited' } });
  expect((await sandbox.tazuna(['state', 'drift', '--detailed-exitcode'])).code).toBe(2);
});
