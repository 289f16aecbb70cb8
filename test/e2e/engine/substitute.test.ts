// biome-ignore-all lint/suspicious/noTemplateCurlyInString: placeholders are the subject
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, plan } from './plans.ts';

test('vars reach the objects of a kustomization and a chart through substitute', async ({ sandbox }) => {
  const web = deployment('web', { spec: { replicas: '${REPLICAS}' } });
  Object.assign(web.spec.template.spec.containers[0], {
    env: [{ name: 'COUNT', value: '${REPLICAS}' }],
    envFrom: [{ secretRef: { name: 'login' } }],
  });
  const substitute = { REPLICAS: 0, TOKEN: '{{ .Vars.token }}' };
  const manifests = [
    sandbox.kustomization('app', [web], { substitute }),
    sandbox.chart('chart', [configMap('count-${REPLICAS}', { count: '${REPLICAS}' })], { substitute }),
  ];
  const secretGenerator = [{ name: 'login', literals: ['token=${TOKEN}'] }];
  sandbox.write({
    'app/kustomization.yaml': { namespace: sandbox.namespace, resources: ['objects.yaml'], secretGenerator },
  });
  const deploy = async (token) => {
    sandbox.project({ vars: { token }, manifests });
    const result = await apply(sandbox);
    expect(JSON.stringify(result)).not.toContain(token);
    const { spec } = await sandbox.live(web);
    const [{ env, envFrom }] = spec.template.spec.containers;
    expect([spec.replicas, env[0].value]).toEqual([0, '0']);
    const secret = await sandbox.live({ apiVersion: 'v1', kind: 'Secret', metadata: envFrom[0].secretRef });
    expect(atob(secret.data.token)).toBe(token);
    return result.plan;
  };

  expect(notesIn(await deploy('hunter2-first'))).toContain('"substitute" lists TOKEN');
  expect((await sandbox.live(configMap('count-0'))).data).toEqual({ count: '0' });
  expect(actionsIn(await plan(sandbox))).toEqual([]);
  expect(actionsIn(await deploy('hunter2-second'))).toContain('update Deployment web');
});
