import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment, object } from '../../support/objects.ts';

test.concurrent('init writes a file that plans, for a repository with several ways to deploy', async ({ sandbox }) => {
  const web = deployment('web', { replicas: 0 });
  sandbox.chart('chart', [web]);
  sandbox.chart('broken', ['{{ required "set a host" .Values.host }}']);
  sandbox.write({
    'app/kustomization.yaml': { resources: ['web.yaml'] },
    'app/web.yaml': web,
    'k8s/settings.yaml': configMap('settings'),
    'mesh {{ x }}/gateway.yaml': object(`${sandbox.unique('mesh')}.example.com/v1`, 'Gateway', 'web'),
  });
  const env = { KUBECONFIG: sandbox.writeKubeconfig({ namespace: sandbox.namespace }) };

  const { stderr } = await sandbox.succeed(['init'], { env });

  expect(stderr).toContain(
    `Commented out chart: an alternative to app: both render Deployment ${sandbox.namespace}/web`,
  );
  expect(stderr).toMatch(/Commented out broken: the render failed/);
  expect(stderr).toMatch(/: the cluster lacks the CRD or API for Gateway/);
  expect(await sandbox.writes()).toEqual([]);
  expect(readFileSync(sandbox.path('tazuna.yaml'), 'utf8')).toContain('#   path: ./chart');
  expect((await sandbox.succeed(['check'])).stdout).toBe('ok\n');
  await sandbox.succeed(['apply'], { env });
  expect(await sandbox.live(web)).toBeDefined();
  expect(await sandbox.live(configMap('settings'))).toMatchObject({ data: { key: 'value' } });
});
