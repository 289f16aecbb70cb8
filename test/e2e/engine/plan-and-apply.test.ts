import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, crd, deployment, namespace, object, secret, service, statefulSet } from '../../support/objects.ts';
import { actionsIn, apply, changedLines, changesIn, notesIn, plan, SYNC, source, writesOutsideState } from './plans.ts';

test.concurrent('a first install with a new namespace and CRD plans, applies, and then plans empty', async ({
  sandbox,
}) => {
  const [shop, group] = [sandbox.unique('shop'), `${sandbox.id}.example.com`];
  const placed = { namespace: shop };
  const widget = object(`${group}/v1`, 'Widget', 'one', placed, { spec: { size: 1 } });
  sandbox.write({
    'base/kustomization.yaml': { resources: ['objects.yaml'] },
    'base/objects.yaml': [namespace(shop), crd(group, 'Widget')],
    'app/kustomization.yaml': { resources: ['objects.yaml'] },
    'app/objects.yaml': [
      widget,
      configMap('settings', { a: '1' }, placed),
      deployment('api', placed),
      service('api', placed),
    ],
  });
  sandbox.project({ manifests: ['base', 'app'].map((name) => ({ name, type: 'kustomize', path: name })) });

  const first = await sandbox.tazuna(['plan', ...SYNC, '--detailed-exitcode']);
  expect(first.code).toBe(2);
  expect(first.json.summary).toEqual({ create: 6, update: 0, recreate: 0, delete: 0, unchanged: 0 });
  expect(notesIn(first.json)).toContain(`Not checked by the server: this run creates namespace ${shop}`);
  expect(await sandbox.writes()).toEqual([]);

  const applied = await sandbox.succeed(['apply']);
  expect(applied.stderr).toContain('[kustomize] app ... done');
  expect(applied.output).not.toContain('\u001b');
  expect((await sandbox.live(deployment('api', placed))).status.availableReplicas).toBe(1);
  expect((await sandbox.live(widget)).spec).toEqual({ size: 1 });

  const second = await sandbox.succeed(['plan', '--detailed-exitcode']);
  expect(second.stdout).toContain('No changes detected.');
  expect((await sandbox.succeed(['status'])).stdout).toMatch(/Ready +Deployment +\S+\/api/);
});

test.concurrent('an update shows only what changes, whatever the server defaults or normalises', async ({
  sandbox,
}) => {
  const database = (image: string) =>
    statefulSet('db', {
      replicas: 0,
      podSpec: {
        containers: [
          { name: 'main', image, env: [{ name: 'EMPTY', value: '' }], resources: { requests: { cpu: '1000m' } } },
        ],
      },
      spec: {
        volumeClaimTemplates: [
          {
            metadata: { name: 'data' },
            spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } },
          },
        ],
      },
    });
  source(sandbox, [database('db:1'), configMap('settings')]);
  await apply(sandbox);
  expect((await sandbox.succeed(['plan', '-o', 'json'])).json.hasChanges).toBe(false);

  source(sandbox, [database('db:2'), configMap('settings')]);
  const before = (await sandbox.requests()).length;
  const { plan: done } = await apply(sandbox);

  const [change, ...others] = changesIn(done);
  expect([changedLines(change), change.notes, others]).toEqual([['-image: db:1', '+image: db:2'], [], []]);
  const patches = (await sandbox.requests()).slice(before).filter(({ verb }) => verb === 'patch');
  expect(patches.map(({ name }) => name)).not.toContain('settings');
});

test.concurrent('no shortcut of --sync hides an edit made in the cluster', async ({ sandbox }) => {
  const objects = [
    ...['changed', 'removed', 'impostor', 'deleted', 'extended'].map((name) => configMap(name, { a: '1', b: '2' })),
    service('api'),
  ];
  source(sandbox, objects);
  await apply(sandbox);
  const at = (name: string) => sandbox.placed(configMap(name));
  await sandbox.api.patch(at('changed'), { data: { a: 'edited' } }, 'kubectl-edit');
  await sandbox.api.patch(at('removed'), { data: { b: null } });
  await sandbox.api.apply(
    {
      ...at('impostor'),
      metadata: { ...at('impostor').metadata, annotations: { 'tazuna.pepabo.com/owner': sandbox.stateNamespace } },
      data: { a: '9', b: '2' },
    },
    'tazuna',
  );
  await sandbox.api.delete(at('deleted'));
  await sandbox.api.patch(at('extended'), { data: { theirs: 'kept' } });
  await sandbox.api.patch(sandbox.placed(service('api')), { spec: { selector: { track: 'canary' } } });

  const planned = await plan(sandbox);

  const updated = ['ConfigMap changed', 'ConfigMap impostor', 'ConfigMap removed', 'Service api'];
  expect(actionsIn(planned)).toEqual(['create ConfigMap deleted', ...updated.map((name) => `update ${name}`)]);
  expect(changesIn(planned).map(({ facts }) => facts.length)).toEqual([1, 1, 1, 1, 1]);
  expect(notesIn(planned)).toContain('Reverts an edit made in the cluster: data.a (set by kubectl-edit)');

  const drift = await sandbox.tazuna(['state', 'drift', '-o', 'json', '--detailed-exitcode']);
  const drifted = Object.fromEntries(drift.json.manifests[0].objects.map((found) => [found.name, found]));
  expect([drift.code, Object.keys(drifted).sort()]).toEqual([2, ['api', 'changed', 'deleted', 'impostor', 'removed']]);
  expect(changedLines(drifted.changed)).toEqual([expect.stringMatching(/^-a: .1.$/), '+a: edited']);
  expect(drifted.changed.managers).toEqual(['kubectl-edit']);

  await apply(sandbox);
  expect((await sandbox.live(at('extended'))).data.theirs).toBe('kept');
  expect((await sandbox.succeed(['state', 'drift'])).stdout).toContain('No drift detected.');
});

test.concurrent('a Secret changes by key name, and a dropped stringData key leaves the cluster', async ({
  sandbox,
}) => {
  const credentials = (stringData: object) => object('v1', 'Secret', 'db', {}, { stringData });
  source(sandbox, [credentials({ password: 'first-password', token: 'dropped-token' })]);
  await apply(sandbox);
  source(sandbox, [credentials({ password: 'other-password' })]);

  const { json, output } = await sandbox.succeed(['apply', ...SYNC, '-l', 'debug']);

  expect(
    changedLines(changesIn(json.plan)[0])
      .map((line) => line.split(':')[0])
      .sort(),
  ).toEqual(['+password', '-password', '-token']);
  for (const value of ['first-password', 'other-password', 'dropped-token']) {
    expect(output).not.toMatch(new RegExp(`${value}|${btoa(value).slice(0, 16)}`));
  }
  expect((await sandbox.live(secret('db', {}))).data).toEqual({ password: btoa('other-password') });
});

test.concurrent('a generated ConfigMap is one renamed diff', async ({ sandbox }) => {
  const generate = (last: string) => {
    const literals = [...Array.from({ length: 199 }, (_, index) => `key${index}=value`), `last=${last}`];
    sandbox.write({
      'app/kustomization.yaml': { namespace: sandbox.namespace, configMapGenerator: [{ name: 'settings', literals }] },
    });
  };
  source(sandbox, []);
  generate('old');
  await apply(sandbox);
  generate('new');

  const [created, deleted] = changesIn(await plan(sandbox));

  expect([created.renamedFrom, deleted.renamedTo]).toEqual([deleted.name, created.name]);
  expect(changedLines(created).filter((line) => !line.includes('name:'))).toEqual(['-last: old', '+last: new']);
});

test.concurrent('every rejection is listed, and nothing is written', async ({ sandbox }) => {
  sandbox.write({
    'app/kustomization.yaml': { resources: ['objects.yaml'] },
    'app/objects.yaml': [
      sandbox.placed(configMap('fine')),
      sandbox.placed(service('port', {}, { ports: [{ port: 99999 }] })),
      sandbox.placed(deployment('field', { spec: { replica: 2 } })),
      configMap('lost', {}, { namespace: sandbox.unique('nowhere') }),
    ],
  });
  sandbox.project({ manifests: [{ name: 'app', type: 'kustomize', path: 'app' }] });

  const { code, json } = await sandbox.tazuna(['apply', ...SYNC]);

  expect([code, json.error.code]).toEqual([1, 'plan']);
  expect(json.error.problems.map(({ message }) => message).sort()).toEqual([
    expect.stringMatching(/ConfigMap \S+\/lost.*not found/),
    expect.stringMatching(/Deployment \S+\/field.*replica/),
    expect.stringMatching(/Service \S+\/port.*99999/),
  ]);
  expect(await sandbox.writes()).toEqual([]);
});

test.concurrent('a rejection that an earlier write cures does not fail the plan', async ({ sandbox }) => {
  const pod = object(
    'v1',
    'Pod',
    'worker',
    {},
    { spec: { serviceAccountName: 'worker', containers: [{ name: 'main', image: 'app:1' }] } },
  );
  source(sandbox, [pod, object('v1', 'ServiceAccount', 'worker')]);

  expect(notesIn((await apply(sandbox)).plan)).toMatch(/refused until this run has applied ServiceAccount \S+\/worker/);
  expect((await sandbox.live(pod)).status.phase).toBe('Running');
});

test.concurrent('a wrong cluster, a misspelt kind or a failed render stops the run before any write', async ({
  sandbox,
}) => {
  const failure = async (spec: object, objects: unknown[] = [configMap('settings')], env = {}) => {
    sandbox.project({ manifests: [sandbox.kustomization('app', objects)], ...spec });
    const { code, stderr } = await sandbox.tazuna(['apply'], { env });
    expect(code).toBe(1);
    return stderr;
  };

  expect(await failure({ context_matches: ['production'] })).toMatch(/testbed.*production/s);
  expect(await sandbox.requests()).toEqual([]);
  expect(await failure({ cluster_uid: '00000000-0000-0000-0000-000000000000' })).toContain('cluster_uid');
  expect(await failure({}, [object('v1', 'ConfigMpa', 'typo')])).toContain('Did you mean "ConfigMap"?');
  expect(await failure({}, [configMap('twice'), configMap('twice')])).toContain('Cannot render manifest app');
  expect(await sandbox.writes()).toEqual([]);
});

test.concurrent('the context that the guard checked serves every request, also those of a chart', async ({
  sandbox,
}) => {
  const other = await sandbox.faultProxy();
  const env = { KUBECONFIG: `${other.kubeconfig}:${sandbox.writeKubeconfig({ context: 'prod' })}` };
  const found = configMap('found', { name: '{{ (lookup "v1" "Namespace" "" "default").metadata.name }}' });
  sandbox.project({
    context_matches: ['prod'],
    manifests: [sandbox.chart('app', [JSON.stringify(found).replaceAll('\\', '')])],
  });

  await sandbox.succeed(['apply', '--context', 'prod'], { env });

  expect([(await sandbox.live(found)).data, other.requests]).toEqual([{ name: 'default' }, []]);
});

test.concurrent('a failed run says what was applied, failed and not attempted, and prunes nothing', async ({
  sandbox,
}) => {
  source(sandbox, [configMap('old')]);
  await apply(sandbox);
  const weighted = (weight: string) => ({ annotations: { 'werf.io/weight': weight } });
  const objects = (image: string) => [
    configMap('first'),
    deployment('api', { image, ...weighted('1') }),
    configMap('last', {}, weighted('2')),
  ];
  source(sandbox, objects('testbed/missing'));

  const { code, json } = await sandbox.tazuna(['apply', ...SYNC]);

  expect([code, json.outcome]).toEqual([1, 'failed']);
  expect(json.steps.map(({ outcome, action, object }) => `${outcome} ${action} ${object.name}`)).toEqual([
    'done create first',
    'done create api',
    'failed wait api',
    'not-attempted create last',
    'not-attempted delete old',
  ]);
  expect(await sandbox.live(configMap('old'))).toBeDefined();

  source(sandbox, objects('app:1'));
  expect(actionsIn((await apply(sandbox)).plan)).toEqual([
    'create ConfigMap last',
    'delete ConfigMap old',
    'update Deployment api',
  ]);
});

test.concurrent('a write that is refused after its dry run fails the run, and the rerun cleans up after it', async ({
  sandbox,
}) => {
  const weighted = (name: string, weight: string, more = {}) =>
    configMap(name, {}, { annotations: { 'werf.io/weight': weight, ...more } });
  const temporary = weighted('first', '1', { 'werf.io/delete-policy': 'succeeded' });
  source(sandbox, [temporary, weighted('second', '2'), weighted('third', '3')]);
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^PATCH \S+\/second(?!.*dryRun)/, fault: { status: 422, message: 'refused' } });

  const { code, json } = await sandbox.tazuna(['apply', ...SYNC], { env: { KUBECONFIG: proxy.kubeconfig } });

  const creates = json.steps.filter(({ action }) => action === 'create');
  expect([code, creates.map(({ outcome }) => outcome)]).toEqual([1, ['done', 'failed', 'not-attempted']]);
  await apply(sandbox);
  expect(await sandbox.live(temporary)).toBeUndefined();
});

test.concurrent('manifests apply in declared order, or as soon as their own dependencies finish', async ({
  sandbox,
}) => {
  const gated = sandbox.kustomization('gated', [deployment('slow', { image: 'testbed/gated:gate' })], { wait: true });
  const follower = sandbox.kustomization('follower', [configMap('follower')], { dependsOn: ['gated'] });
  const free = sandbox.kustomization('free', [configMap('free')]);
  const opener = sandbox.kustomization('opener', [configMap('gate')], { dependsOn: ['free'] });
  sandbox.project({ manifests: [follower, gated, opener, free] });
  await apply(sandbox);
  // Without `wait`, a workload that needs a later manifest is awaited at the end, and so cannot deadlock.
  const early = sandbox.kustomization('early', [deployment('early', { image: 'testbed/gated:late' })]);
  sandbox.project({ manifests: [early, sandbox.kustomization('late', [configMap('late')])] });
  await sandbox.succeed(['apply']);

  const order = (await writesOutsideState(sandbox)).map(({ name }) => name);
  expect(order.filter((name) => name !== 'slow')).toEqual(['free', 'gate', 'follower', 'early', 'late']);
});
