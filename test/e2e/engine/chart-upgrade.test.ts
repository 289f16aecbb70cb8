import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, secret } from '../../support/objects.ts';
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
  expect(notesIn(plan)).toBe('A hook, made anew for this run. The diff shows how its source changed.');

  const undone = (await sandbox.succeed(['rollback', 'shop', '-o', 'json'])).json.plan;

  expect([undone.summary.update, notesIn(undone)]).toEqual([1, 'Rolls back to revision 1.']);
});
