import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, deployment, job, object } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, plan, SYNC, source, writesOutsideState } from './plans.ts';

test.concurrent('apply --plan takes a subset of the plan, and nothing beyond it', async ({ sandbox }) => {
  const settings = (data: object) => source(sandbox, [configMap('settings', { a: '1', b: '1', c: '1', ...data })]);
  const refusedFor = async () => {
    const { code, json } = await sandbox.tazuna(['apply', ...SYNC, '--plan', 'plan.json']);
    expect([code, json.outcome, json.error.code]).toEqual([1, 'refused', 'not-reviewed']);
    return json.unreviewed.flatMap(({ reasons }) => reasons);
  };
  settings({});
  await apply(sandbox);
  settings({ a: '2', b: '2' });
  await plan(sandbox, '--out', 'plan.json');

  settings({ a: '3', b: '2' });
  expect(await refusedFor()).toEqual(['sets data.a']);
  settings({ a: '2', b: '2' });
  await sandbox.api.patch(sandbox.placed(configMap('settings')), { data: { a: 'hotfix', c: 'hotfix' } });
  expect(await refusedFor()).toEqual(['reverts an edit of data.a', 'reverts an edit of data.c']);
  expect(await writesOutsideState(sandbox)).toHaveLength(1);

  await sandbox.api.patch(sandbox.placed(configMap('settings')), { data: { a: '1', c: '1' } });
  settings({ a: '2' });
  await apply(sandbox, '--plan', 'plan.json');
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ a: '2', b: '1', c: '1' });
});

test.concurrent('a plan file of another target or format is refused by name', async ({ sandbox }) => {
  source(sandbox, [configMap('settings')]);
  await plan(sandbox, '--out', 'plan.json');
  const saved = JSON.parse(readFileSync(sandbox.path('plan.json'), 'utf8'));
  sandbox.write({
    'newer.json': JSON.stringify({ ...saved, formatVersion: 2 }),
    'other.json': JSON.stringify({ ...saved, target: { id: 'other' } }),
  });

  expect((await sandbox.tazuna(['apply', '--plan', 'newer.json'])).stderr).toContain('has format 2');
  expect((await sandbox.tazuna(['apply', '--plan', 'other.json'])).stderr).toContain('for another cluster');
  expect(await sandbox.writes()).toEqual([]);
});

test.concurrent('clusters whose UID cannot be read are told apart by their address', async ({ sandbox }) => {
  source(sandbox, [configMap('settings')]);
  const targetBehindProxy = async () => {
    const proxy = await sandbox.faultProxy();
    proxy.add({ match: /namespaces\/kube-system/, fault: { status: 403 } });
    return (await sandbox.succeed(['plan', ...SYNC], { env: { KUBECONFIG: proxy.kubeconfig } })).json.target;
  };

  const [one, other] = await Promise.all([targetBehindProxy(), targetBehindProxy()]);

  expect([one.clusterUid, other.clusterUid]).toEqual([undefined, undefined]);
  expect(one.id).not.toBe(other.id);
  expect(one.serverHash).not.toBe(other.serverHash);
});

test.concurrent('a digest finishes the apply that it began, and allows nothing else', async ({ sandbox }) => {
  const layout = (value: string) =>
    sandbox.project({
      manifests: [
        sandbox.kustomization('first', [configMap('first')]),
        sandbox.kustomization('second', [deployment('api', { image: 'testbed/gated:gate' })], { wait: true }),
        sandbox.kustomization('third', [configMap('third', { value })]),
      ],
    });
  layout('reviewed');
  const { digest } = await plan(sandbox);
  const run = async (...flags: string[]) =>
    (await sandbox.tazuna(['apply', ...SYNC, '--plan-digest', digest, ...flags])).json.outcome;

  expect(await run('--timeout', '1s')).toBe('failed');
  await sandbox.api.create(sandbox.placed(configMap('gate')));
  layout('sneaked in');
  expect(await run()).toBe('refused');
  layout('reviewed');
  expect(await run()).toBe('succeeded');
});

test.concurrent('an image that CI sets passes the review, and stays until the source changes', async ({ sandbox }) => {
  const image = async () => (await sandbox.live(deployment('api'))).spec.template.spec.containers[0].image;
  source(sandbox, [deployment('api', { image: 'registry.test/api:base', replicas: 0 })]);
  await plan(sandbox, '--image', 'api=registry.test/api:pr', '--out', 'plan.json');

  await apply(sandbox, '--image', 'api=registry.test/api:merged', '--plan', 'plan.json');
  expect([await image(), actionsIn(await plan(sandbox))]).toEqual(['registry.test/api:merged', []]);
  expect((await sandbox.tazuna(['plan', '--image', 'typo=x'])).stderr).toMatch(
    /typo matches no image.*registry\.test\/api/s,
  );

  source(sandbox, [deployment('api', { image: 'registry.test/api:next', replicas: 0 })]);
  await apply(sandbox);
  expect(await image()).toBe('registry.test/api:next');
});

test.concurrent('autoscaled replicas and ignored fields keep their live values, and trip no gate', async ({
  sandbox,
}) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' };
  const scaler = object(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    'api',
    {},
    { spec: { maxReplicas: 9, scaleTargetRef } },
  );
  const version = (tag: string) =>
    source(
      sandbox,
      [
        scaler,
        deployment('api', { image: `app:${tag}`, replicas: 1 }),
        deployment('plain', { replicas: 0 }),
        configMap('flags', { tag, leader: 'none' }),
      ],
      {
        ignoreFields: [{ kind: 'ConfigMap', name: 'flags', paths: ['data.leader'] }],
      },
    );
  version('1');
  await apply(sandbox);
  version('2');
  await plan(sandbox, '--out', 'plan.json');
  await sandbox.kubectl(['scale', 'deployment/api', '--replicas=2']);
  await sandbox.api.patch(sandbox.placed(configMap('flags')), { data: { leader: 'pod-1' } });

  expect(notesIn((await apply(sandbox, '--plan', 'plan.json')).plan)).toMatch(
    /spec\.replicas stays at 2, because HorizontalPodAutoscaler/,
  );
  expect((await sandbox.live(deployment('api'))).spec.replicas).toBe(2);
  expect((await sandbox.live(configMap('flags'))).data).toEqual({ tag: '2', leader: 'pod-1' });
  expect((await sandbox.succeed(['state', 'drift', '-o', 'json'])).json.hasDrift).toBe(false);

  await sandbox.kubectl(['scale', 'deployment/plain', '--replicas=1']);
  expect(notesIn(await plan(sandbox))).toContain('Reverts an edit made in the cluster: spec.replicas (set by kubectl)');
});

test.concurrent('a Job that expires, or a last scaling by a pruned autoscaler, trips no gate', async ({ sandbox }) => {
  const spec = { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' } };
  const objects = (image: string) => [
    deployment('api', { replicas: 0 }),
    job('migrate', { image, spec: { ttlSecondsAfterFinished: 600 } }),
  ];
  source(sandbox, [...objects('app:1'), object('autoscaling/v2', 'HorizontalPodAutoscaler', 'api', {}, { spec })]);
  await apply(sandbox, '--no-wait');
  source(sandbox, objects('app:2'));
  await plan(sandbox, '--out', 'plan.json');
  await sandbox.api.delete(sandbox.placed(job('migrate')));
  await sandbox.kubectl(['scale', 'deployment/api', '--replicas=2']);

  expect(actionsIn((await apply(sandbox, '--no-wait', '--plan', 'plan.json')).plan)).toEqual([
    'create Job migrate',
    'delete HorizontalPodAutoscaler api',
    'update Deployment api',
  ]);
});

test.concurrent('the identity of `tazuna rbac` plans exactly, and cannot write', async ({ sandbox }) => {
  const role = object(
    'rbac.authorization.k8s.io/v1',
    'Role',
    'app',
    {},
    { rules: [{ apiGroups: [''], resources: ['pods/exec'], verbs: ['*'] }] },
  );
  source(sandbox, [configMap('settings')]);
  await apply(sandbox);
  source(sandbox, [configMap('settings', { key: 'new' }), role]);
  const { token } = await sandbox.api.serviceAccount(sandbox.namespace, 'planner');
  const first = await sandbox.succeed(['rbac', '--service-account', `${sandbox.namespace}/planner`]);
  const second = await sandbox.succeed(['rbac', '--user', sandbox.unique('other'), '--namespaces', sandbox.namespace]);
  await sandbox.kubectl(['apply', '-f', '-'], first.stdout);
  const env = { KUBECONFIG: sandbox.writeKubeconfig({ user: { token } }) };
  const attempt = async (...args: string[]) =>
    (await sandbox.start('kubectl', ['-n', sandbox.namespace, ...args], { env }).done).stderr;
  await eventually('the policy is in force', async () =>
    (await attempt('create', 'configmap', `probe-${Date.now()}`)).includes('may only make dry runs'),
  );

  const asPlanner = (await sandbox.succeed(['plan', ...SYNC], { env })).json;

  const asAdmin = await plan(sandbox);
  expect([asPlanner.digest, asPlanner.manifests]).toEqual([asAdmin.digest, asAdmin.manifests]);
  expect((await sandbox.tazuna(['apply'], { env })).code).toBe(1);
  const policy = /policyName: (\S+)/.exec(first.stdout)?.[1] ?? '';
  expect(await attempt('label', 'validatingadmissionpolicybinding', policy, 'a=b')).toContain('cannot patch');

  // A second, narrower identity leaves the first one's binding in place, and so must leave its policy too.
  sandbox.write({ 'second.yaml': second.stdout });
  expect((await sandbox.start('kubectl', ['apply', '-f', 'second.yaml']).done).code).toBe(0);
  const asSecond = ['--as', sandbox.unique('other'), '-n', sandbox.namespace, 'create', 'configmap'];
  await eventually('the second policy is in force', async () =>
    (await sandbox.start('kubectl', [...asSecond, `probe-${Date.now()}`]).done).stderr.includes(
      'may only make dry runs',
    ),
  );
  expect(await attempt('create', 'configmap', 'written')).toContain('may only make dry runs');
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ key: 'value' });
});

test.concurrent('an identity that may only read gets a diff that is labelled approximate', async ({ sandbox }) => {
  source(sandbox, [configMap('settings', { a: '1', b: '1' }), deployment('api', { replicas: 0 })]);
  await apply(sandbox);
  source(sandbox, [configMap('settings', { a: '2' }), deployment('api', { replicas: 0 })]);
  const { user, token } = await sandbox.api.serviceAccount(sandbox.namespace, 'reader');
  await sandbox.kubectl([
    'create',
    'clusterrole',
    sandbox.id,
    '--verb=get,list',
    '--resource=configmaps,secrets,namespaces,deployments.apps',
  ]);
  await sandbox.kubectl(['create', 'clusterrolebinding', sandbox.id, `--clusterrole=${sandbox.id}`, `--user=${user}`]);

  const { json } = await sandbox.succeed(['plan', '-o', 'json'], {
    env: { KUBECONFIG: sandbox.writeKubeconfig({ user: { token } }) },
  });

  const exact = await plan(sandbox);
  expect([actionsIn(json), json.manifests[0].changes[0].diff, json.digest]).toEqual([
    actionsIn(exact),
    exact.manifests[0].changes[0].diff,
    exact.digest,
  ]);
  expect(notesIn(json)).toMatch(/Approximate.*cannot patch/);
});

test.concurrent.for([
  ['ignoreFields', { ignoreFields: [{ kind: 'ConfigMap', paths: ['data.a'] }] }],
  ['upgradePolicy', { upgradePolicy: {} }],
])('dropping %s changes what it kept, and so needs a review', async ([, entry], { sandbox }) => {
  source(sandbox, [configMap('settings', { a: '1', b: '1' })], entry);
  await apply(sandbox);
  const next = [configMap('settings', { a: '2', c: '1' })];
  source(sandbox, next, entry);
  await apply(sandbox);
  await plan(sandbox, '--out', 'plan.json');
  source(sandbox, next);

  const { json } = await sandbox.tazuna(['apply', ...SYNC, '--plan', 'plan.json']);

  expect([json.outcome, json.unreviewed[0]?.reasons]).toEqual([
    'refused',
    expect.arrayContaining(['reverts an edit of data.a']),
  ]);
});
