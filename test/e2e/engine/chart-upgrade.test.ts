import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, secret } from '../../support/objects.ts';
import { run, toolPath } from '../../support/tools.ts';
import { apply, changedLines, changesIn, notesIn } from './plans.ts';

test.concurrent('an upgrade and its rollback report only what changes', async ({ sandbox }) => {
  const labels = { chart: 'v{{ .Chart.Version }}' };
  const annotations = {
    'helm.sh/hook': 'pre-install,post-install,pre-upgrade',
    'helm.sh/hook-delete-policy': 'hook-succeeded',
  };
  const templates = [
    secret('login', { password: 'never-changes' }, { labels }),
    configMap('hook', undefined, { labels, annotations }),
  ];
  sandbox.project({ manifests: [sandbox.chart('shop', templates)] });

  expect((await sandbox.succeed(['apply'])).stdout).toMatch(/Plan: 2 to create.*succeeded after \S+: 2 created\.$/ms);

  sandbox.write({ 'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '2.0.0' } });
  const { plan } = await apply(sandbox);

  expect(plan.manifests[0].chart).toEqual({ name: 'shop', version: '2.0.0', previousVersion: '1.0.0' });
  expect(changesIn(plan).map(changedLines)).toEqual(Array(2).fill(['-chart: v1.0.0', '+chart: v2.0.0']));
  expect(notesIn(plan)).toBe(
    'A hook, made anew for this run. The diff shows how its source changed.\nIt is deleted after it has succeeded.',
  );

  const undone = (await sandbox.succeed(['rollback', 'shop', '-o', 'json'])).json.plan;

  expect([undone.summary.update, notesIn(undone)]).toEqual([1, 'Rolls back to revision 1.']);
});

test.concurrent('an upgrade that takes a release over from Helm can be rolled back to what Helm deployed', async ({
  sandbox,
}) => {
  const helm = (...args: string[]) =>
    run(toolPath('helm'), [...args, '-n', sandbox.namespace], { cwd: sandbox.dir, env: sandbox.env });
  // Charts leave such empty fields all the time, and Helm's record keeps them.
  const login = `apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations:
stringData:
  mode: {{ .Values.mode }}`;
  sandbox.project({ manifests: [sandbox.chart('shop', [login], { helm: { values: { mode: 'ours' } } })] });
  await helm('install', 'shop', './shop', '--set=mode=theirs');
  sandbox.write({ 'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '2.0.0' } });

  expect((await apply(sandbox)).plan.manifests[0].chart.previousVersion).toBe('1.0.0');

  await sandbox.succeed(['rollback', 'shop']);

  expect((await sandbox.live(secret('login', {}))).data).toEqual({ mode: btoa('theirs') });
  expect(JSON.parse(await helm('list', '-o', 'json'))).toMatchObject([{ chart: 'shop-1.0.0', status: 'deployed' }]);
  expect(JSON.parse(await helm('get', 'values', 'shop', '-o', 'json'))).toEqual({ mode: 'theirs' });
});

test.concurrent('a chart that tells an upgrade from an install is unchanged until its source changes', async ({
  sandbox,
}) => {
  const release = (version: string) => {
    const settings = configMap('settings', { version, run: 'upgrade-{{ .Release.IsUpgrade }}' });
    sandbox.project({ manifests: [sandbox.chart('shop', [settings])] });
  };
  release('1');
  await apply(sandbox);
  await sandbox.succeed(['plan', '--sync', '--detailed-exitcode']);

  release('2');
  await apply(sandbox);

  expect((await sandbox.live(configMap('settings'))).data).toEqual({ version: '2', run: 'upgrade-true' });
});
