import { cpSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { encryptValuesText } from '../../../src/secrets/files/secret-values.ts';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { claim, configMap, job, object, service, statefulSet } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { env, heldIn, mainOf, marks, offered, podOf, workload } from '../../upgrade/site.ts';
import { actionsIn, apply, notesIn, plan, SYNC, source } from '../engine/plans.ts';

const EXAMPLE = new URL('../../../examples/vendor-upgrade', import.meta.url);
const ON = { upgradePolicy: {} };

const web = (main = {}) => workload('web', main, { replicas: 0 });
const variablesOf = (live: Loose) => Object.fromEntries(mainOf(live).env.map(({ name, value }) => [name, value]));
const driftOf = async (sandbox: Sandbox) =>
  (await sandbox.succeed(['state', 'drift', '--output', 'json'])).json.manifests[0].objects.map(
    ({ drift, name }) => `${drift} ${name}`,
  );

test.concurrent('the example is installed, customised, upgraded twice, rolled back and destroyed', async ({
  sandbox,
}) => {
  cpSync(EXAMPLE, sandbox.dir, { recursive: true });
  sandbox.project(parse(readFileSync(sandbox.path('tazuna.yaml'), 'utf8')).spec);
  const release = (version) =>
    sandbox.write({ 'shop/kustomization.yaml': { namespace: sandbox.namespace, resources: [`../vendor/${version}`] } });
  const deployed = (name) => sandbox.live(workload(name));
  const files = async () => await sandbox.live(configMap(podOf(await deployed('web')).volumes[0].configMap.name));
  const customised = { LOG_LEVEL: 'debug', REGION: 'tokyo', THEME: 'classic', MYSQL_HOST: 'db', MYSQL_PORT: '3306' };
  const expectCustomised = async (image) => {
    const live = await deployed('web');
    expect(mainOf(live).image).toBe(`registry.example.com/shop/web:${image}`);
    expect(variablesOf(live)).toEqual({ ...customised, QUEUE: 'orders' });
    expect(live.spec.replicas).toBe(3);
    expect(live.metadata.labels).toEqual({ 'app.kubernetes.io/version': image, tier: 'edge', team: 'payments' });
    expect(mainOf(live).resources.limits).toEqual({ cpu: '1', memory: '1Gi' });
    expect((await sandbox.live(service('web'))).spec).toMatchObject({
      type: 'NodePort',
      ports: [{ port: 80 }, { port: 9090 }],
    });
    expect((await files()).data).toEqual({ 'shop.conf': `cache_seconds ${image * 60}`, 'local.conf': 'mine' });
    expect(await deployed('mailer')).toBeDefined();
    return live;
  };

  release('1.0');
  expect(notesIn((await apply(sandbox)).plan)).toContain('no storage class "vendor-ssd", so "standard" is used');
  const tuning = { name: 'web', livenessProbe: { timeoutSeconds: 9 }, resources: { limits: { memory: '1Gi' } } };
  const patch = (name, body) => sandbox.kubectl(['patch', name, '--patch', JSON.stringify(body)]);
  await sandbox.kubectl(['set', 'env', 'deployment/web', 'LOG_LEVEL=debug', 'REGION=tokyo', 'TELEMETRY-']);
  await sandbox.kubectl(['scale', 'deployment/web', '--replicas=3']);
  await sandbox.kubectl(['label', 'deployment/web', 'team=payments', 'tier=edge', '--overwrite']);
  await patch('deployment/web', { spec: { template: { spec: { containers: [tuning] } } } });
  await patch('service/web', { spec: { type: 'NodePort' } });
  await patch(`configmap/${(await files()).metadata.name}`, { data: { 'local.conf': 'mine' } });
  expect(await driftOf(sandbox)).toEqual([]);

  release('2.0');
  const second = await plan(sandbox, '--out', 'plan.json');
  expect(heldIn(second.manifests[0])).toEqual([
    'components delete Deployment/mailer',
    'env update Deployment/web THEME',
  ]);
  expect(notesIn(second)).not.toContain('customised');
  await apply(sandbox, '--plan', 'plan.json');
  expect(mainOf(await expectCustomised('2.0')).livenessProbe.timeoutSeconds).toBe(9);
  expect(await sandbox.kubectl(['get', 'configmaps', '--output=name'])).toMatch(
    /^(?!(?:.*web-config){2}).*web-config/s,
  );

  release('3.0');
  const { stdout } = await sandbox.succeed(['plan', '--sync', '--prune', '--output', 'markdown']);
  expect(stdout).toContain('accept: [{ row: env, object: Deployment/web, item: LOG_LEVEL }]');
  expect(stdout).toMatch(/deletes livenessProbe .* customised in the cluster/);
  await apply(sandbox);
  const third = mainOf(await expectCustomised('3.0'));
  expect([third.livenessProbe, third.readinessProbe.httpGet]).toEqual([undefined, undefined]);
  const settled = await plan(sandbox);
  expect([settled.hasChanges, actionsIn(settled), settled.manifests[0].upgradeNews]).toEqual([false, [], undefined]);
  expect(heldIn(settled.manifests[0])).toEqual([
    'components delete Deployment/mailer',
    'env delete Deployment/web THEME',
    'env update Deployment/web LOG_LEVEL',
    'k8sAttributes update Deployment/web spec.replicas',
  ]);

  await sandbox.succeed(['rollback', 'shop']);
  expect(mainOf(await expectCustomised('2.0')).livenessProbe).toBeDefined();
  await sandbox.api.delete(sandbox.placed(workload('worker')));
  expect(await driftOf(sandbox)).toEqual(['missing worker']);

  await sandbox.succeed(['destroy', '--force', '--allow-destructive'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect([await deployed('mailer'), await sandbox.live(statefulSet('db'))]).toEqual([undefined, undefined]);
});

test.concurrent('turning the policy on and off says what that does, and does it', async ({ sandbox }) => {
  source(sandbox, [web({ env: env({ A: '1', B: '1' }) }), configMap('old')]);
  await apply(sandbox);
  await sandbox.kubectl(['set', 'image', 'deployment/web', 'web=web:hotfix']);
  const next = [web({ env: env({ A: '2' }) })];

  source(sandbox, next, ON);
  const on = (await apply(sandbox)).plan;
  expect([actionsIn(on), notesIn(on)]).toEqual([[], expect.stringContaining('The upgrade policy is now on')]);
  expect([on.hasChanges, on.manifests[0].upgradeNews]).toEqual([false, true]);

  source(sandbox, next);
  expect(await driftOf(sandbox)).toEqual([]);
  const off = (await apply(sandbox)).plan;
  expect(notesIn(off)).toMatch(/upgradePolicy is turned off.*Retained objects can now be pruned: ConfigMap \w+\/old/);
  expect(actionsIn(off)).toEqual(['delete ConfigMap old', 'update Deployment web']);
  expect(mainOf(await sandbox.live(web()))).toMatchObject({ image: 'web:1', env: env({ A: '2' }) });
});

test.concurrent('turning it off right after an install removes what it generated, under review', async ({
  sandbox,
}) => {
  const objects = [web(), workload('db', {}, { replicas: 0 }), service('db')];
  source(sandbox, objects, { upgradePolicy: { components: { web: { connectsTo: ['db'] } } } });
  await apply(sandbox);
  await plan(sandbox, '--out', 'plan.json');

  source(sandbox, objects);
  const { json } = await sandbox.tazuna(['apply', ...SYNC, '--plan', 'plan.json']);

  expect(json.unreviewed).toMatchObject([
    { name: 'web', reasons: expect.arrayContaining([expect.stringContaining('DB_HOST')]) },
  ]);
});

test.concurrent('a reviewed plan allows later customisations, unless the upgrade overwrites one', async ({
  sandbox,
}) => {
  source(sandbox, [web()], ON);
  await apply(sandbox);
  source(sandbox, [web({ image: 'web:2' })], ON);
  await plan(sandbox, '--out', 'plan.json');
  await sandbox.kubectl(['set', 'env', 'deployment/web', 'MINE=1']);
  await sandbox.kubectl(['set', 'image', 'deployment/web', 'web=web:hotfix']);

  const { json } = await sandbox.tazuna(['apply', ...SYNC, '--plan', 'plan.json']);
  expect(json.unreviewed).toMatchObject([{ name: 'web', reasons: ['reverts an edit of image'] }]);

  await sandbox.kubectl(['set', 'image', 'deployment/web', 'web=web:1']);
  await apply(sandbox, '--plan', 'plan.json');
  expect(mainOf(await sandbox.live(web()))).toMatchObject({ image: 'web:2', env: env({ MINE: '1' }) });
});

test.concurrent('a write that meets a concurrent edit is merged again', async ({ sandbox }) => {
  const tolerating = (...keys) => ({ tolerations: keys.map((key) => ({ key, operator: 'Exists' })) });
  const release = (...keys) => workload('web', {}, { replicas: 0, podSpec: tolerating(...keys) });
  source(sandbox, [release('a')], ON);
  await apply(sandbox);
  source(sandbox, [release('a', 'b')], ON);
  const proxy = await sandbox.faultProxy();
  const edit = proxy.add({
    match: ({ write, path }) => write && path.endsWith('/deployments/web'),
    times: 1,
    run: () => sandbox.api.patch(sandbox.placed(web()), { spec: { template: { spec: tolerating('a', 'mine') } } }),
  });

  await sandbox.succeed(['apply', ...SYNC], { env: { KUBECONFIG: proxy.kubeconfig } });

  expect(edit.hits).toBe(1);
  expect(podOf(await sandbox.live(web()))).toMatchObject(tolerating('a', 'mine', 'b'));
});

test.concurrent('selection, missing claims, hooks and accepted changes reach the cluster', async ({ sandbox }) => {
  const claims = ['unpublished', 'existing'];
  const mounting = (names, main = {}) =>
    workload(
      'web',
      { ...main, volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) },
      {
        replicas: 0,
        podSpec: { volumes: names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })) },
      },
    );
  const hook = configMap(
    'migrate',
    {},
    { annotations: { 'helm.sh/hook': 'pre-upgrade', ...marks({ component: 'db' }).annotations } },
  );
  const next = [mounting(claims, { env: env({ A: '2' }) }), workload('db'), hook];
  await sandbox.api.create(sandbox.placed(claim('existing')));
  source(sandbox, [web({ env: env({ A: '1' }) }), configMap('old')], ON);
  await apply(sandbox);

  source(sandbox, next, { upgradePolicy: { select: ['wep'] } });
  expect((await sandbox.tazuna(['plan'])).stderr).toContain('unknown component "wep". The components are: db, web.');
  source(sandbox, next, { upgradePolicy: { select: ['web'] } });
  const accept = offered((await plan(sandbox)).manifests[0]);
  source(sandbox, next, { upgradePolicy: { select: ['web'], accept } });
  const applied = (await apply(sandbox)).plan;

  expect(actionsIn(applied)).toEqual(['delete ConfigMap old', 'update Deployment web']);
  expect(heldIn(applied.manifests[0])).toEqual(['storageDependencies add Deployment/web unpublished']);
  expect(mainOf(await sandbox.live(web()))).toMatchObject({
    env: env({ A: '2' }),
    volumeMounts: [{ name: 'existing' }],
  });
  await apply(sandbox);
  expect((await sandbox.succeed(['history', 'app'])).stdout).not.toContain('recorded without changes');
});

test.concurrent('an unselected Job that failed is left alone, and a held change outlives a rename', async ({
  sandbox,
}) => {
  const release = (name: string, value: string, select?: string[]) => {
    const objects = [web({ env: env({ A: value }) }), job('broken', { image: 'testbed/crash' })];
    sandbox.project({ manifests: [sandbox.kustomization(name, objects, { upgradePolicy: { select } })] });
  };
  release('old', '1');
  expect((await sandbox.tazuna(['apply'])).code).toBe(1);
  release('old', '2', ['web']);
  expect((await apply(sandbox)).steps.map(({ object }) => object.name)).not.toContain('broken');

  release('new', '2', ['web']);

  expect(heldIn((await plan(sandbox)).manifests[0])).toEqual(['env update Deployment/web A']);
});

test.concurrent('a Job is recreated as merged, and a failed upgrade is rolled back around customisations', async ({
  sandbox,
}) => {
  const annotations = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
  const release = (image, value) => [
    workload('web', { image }),
    job('seed', {
      annotations,
      podSpec: { containers: [{ name: 'seed', image: `seed:${value}`, env: env({ A: value }) }] },
    }),
  ];
  source(sandbox, release('web:1', '1'), ON);
  await apply(sandbox);
  await sandbox.kubectl(['set', 'env', 'deployment/web', 'MINE=1']);
  source(sandbox, release('testbed/crash', '2'), ON);

  const { json } = await sandbox.tazuna(['apply', ...SYNC, '--auto-rollback']);

  expect(actionsIn(json.plan)).toEqual(['recreate Job seed', 'update Deployment web']);
  expect([json.outcome, json.rollbacks]).toEqual(['failed', [{ manifest: 'app', toRevision: 1 }]]);
  expect(mainOf(await sandbox.live(web()))).toMatchObject({ image: 'web:1', env: env({ MINE: '1' }) });
  expect(mainOf(await sandbox.live(job('seed')))).toMatchObject({ image: 'seed:1', env: env({ A: '1' }) });
});

test.concurrent("a chart's random values cause no deploys, and a secret that it dropped stays hidden", async ({
  sandbox,
}) => {
  const options = { env: { NELM_SECRET_KEY: '00112233445566778899aabbccddeeff' } };
  const random = object('v1', 'Secret', 'password', {}, { stringData: { password: '{{ randAlphaNum 16 }}' } });
  const release = (version, variables) => {
    const templates = [
      workload(
        'web',
        { image: `web:${version}`, env: env(variables) },
        { replicas: 0, annotations: { roll: 'x{{ randAlphaNum 8 }}' } },
      ),
      random,
    ];
    sandbox.project({ manifests: [sandbox.chart('app', templates, ON)] });
    return sandbox.succeed(['apply', ...SYNC], options);
  };
  const encrypted = encryptValuesText('token: hunter2-hunter2\n', options.env.NELM_SECRET_KEY, 'secret-values.yaml');
  sandbox.write({ 'app/secret-values.yaml': encrypted });
  await release(1, { TOKEN: '{{ .Values.token }}' });
  const { data } = await sandbox.live(random);

  sandbox.write({ 'app/secret-values.yaml': '' });
  await release(2, {});
  const { output } = await release(3, { ADDED: '1' });
  await release(3, { ADDED: '1' });

  expect(output).toContain('name: TOKEN');
  expect(output).not.toContain('hunter2');
  expect((await sandbox.live(random)).data).toEqual(data);
  expect((await sandbox.succeed(['history', 'app'])).stdout).not.toContain('recorded without changes');
});
