import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { claim, configMap, crd, deployment, job, pod, secret, statefulSet } from '../../support/objects.ts';
import { openGate } from '../annotations/observe.ts';
import { actionsIn, apply, notesIn, plan, SYNC, source, writesOutsideState } from './plans.ts';

const ALLOWED = { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } };

test.concurrent('a rollback restores a revision, and --sync holds it until the source changes', async ({ sandbox }) => {
  const early = configMap('early', {}, { annotations: { 'werf.io/deploy-on': 'pre-install,pre-upgrade' } });
  const version = (value: string, more: unknown[] = []) =>
    source(sandbox, [early, configMap('settings', { value }), secret('key', { value: `secret-${value}` }), ...more]);
  version('1');
  await apply(sandbox);
  version('2', [configMap('added')]);
  await apply(sandbox, '--commit', 'abc1234def', '--actor', 'ci', '--override-reason', 'outage');

  const { plan: undone } = (await sandbox.succeed(['rollback', 'app', '-o', 'json'])).json;

  expect(actionsIn(undone)).toEqual(['delete ConfigMap added', 'update ConfigMap settings', 'update Secret key']);
  expect(notesIn(undone)).toMatch(/Reverts Secret \S+\/key/);
  expect((await apply(sandbox)).plan.manifests[0].status).toBe('held');
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ value: '1' });
  expect((await sandbox.succeed(['history', 'app'])).stdout.split('\n').slice(1)).toEqual([
    expect.stringMatching(/^1 .* succeeded +install/),
    expect.stringMatching(/^2 .* succeeded +upgrade +abc1234 +ci +gates overridden: outage/),
    expect.stringMatching(/^3 .* succeeded +rollback .* rollback to 1/),
    expect.stringContaining('Held after a rollback'),
    '',
  ]);
  expect((await sandbox.tazuna(['rollback', 'app', '9'])).stderr).toMatch(/no successful revision 9.*1, 2, 3/s);

  await sandbox.succeed(['rollback', 'app', '2']);
  expect((await plan(sandbox)).manifests[0].status).toBe('unchanged');

  version('3', [configMap('added')]);
  expect(actionsIn(await plan(sandbox))).toEqual(['update ConfigMap settings', 'update Secret key']);
});

test.concurrent('--auto-rollback returns to the last success, deletes no data, and still fails the run', async ({
  sandbox,
}) => {
  source(sandbox, [deployment('api')]);
  await apply(sandbox);
  const adopted = await sandbox.api.create(sandbox.placed(configMap('adopted')));
  const added = [configMap('added'), configMap('adopted'), claim('data')];
  source(sandbox, [deployment('api', { image: 'testbed/missing' }), ...added]);

  const { code, json } = await sandbox.tazuna(['apply', ...SYNC, '--auto-rollback', '--commit', 'failed']);

  expect([code, json.outcome, json.rollbacks]).toEqual([1, 'failed', [{ manifest: 'app', toRevision: 1 }]]);
  expect((await sandbox.live(deployment('api'))).spec.template.spec.containers[0].image).toBe('app:1');
  expect([await sandbox.live(configMap('added')), (await sandbox.live(claim('data')))?.kind]).toEqual([
    undefined,
    'PersistentVolumeClaim',
  ]);
  expect(await sandbox.live(adopted)).toBeDefined();
  // A rerun of the failed job tries again, and any other leaves the rescue alone.
  const reruns = await Promise.all(['failed', 'later'].map((commit) => plan(sandbox, '--commit', commit)));
  expect(reruns.map(({ manifests }) => manifests[0].status)).toEqual(['deploy', 'held']);
});

test.concurrent("a failed rollback is finished by running it again, and leaves a chart's crds/ as they are", async ({
  sandbox,
}) => {
  const definition = crd(`${sandbox.id}.example.com`, 'Widget');
  const hook = job('prepare', { image: 'testbed/gated:prepared', annotations: { 'helm.sh/hook': 'pre-rollback' } });
  for (const version of ['1', '2']) {
    sandbox.project({ manifests: [sandbox.chart('app', [configMap('settings', { version }), hook])] });
    definition.metadata.labels = { version };
    sandbox.write({ 'app/crds/widget.yaml': definition });
    await apply(sandbox);
  }
  expect((await sandbox.tazuna(['rollback', 'app', '--timeout', '1s'])).code).toBe(1);
  await openGate(sandbox, 'prepared');

  await sandbox.succeed(['rollback', 'app']);

  expect((await sandbox.live(configMap('settings'))).data).toEqual({ version: '1' });
  expect((await sandbox.api.get(definition)).metadata.labels).toEqual({ version: '2' });
});

test.concurrent('a failed update deletes no data, and its rollback names the pod that blocks a StatefulSet', async ({
  sandbox,
}) => {
  const release = (image: string) => {
    const database = statefulSet('db', { image, annotations: { 'werf.io/delete-policy': 'failed' } });
    sandbox.project({ protectedKinds: ['StatefulSet'], manifests: [sandbox.kustomization('app', [database])] });
  };
  release('db:1');
  await apply(sandbox);
  release('testbed/missing');

  const run = sandbox.spawn(['apply', ...SYNC, '--auto-rollback']);
  await run.printed('blocks the StatefulSet until you delete it');
  await sandbox.api.delete(sandbox.placed(pod('db-0')));

  expect((await run.done).json.rollbacks).toEqual([{ manifest: 'app', toRevision: 1 }]);
  expect((await writesOutsideState(sandbox)).filter(({ verb }) => verb === 'delete')).toEqual([]);
});

test.concurrent('--atomic records no success until every manifest has rolled out', async ({ sandbox }) => {
  sandbox.project({
    manifests: [
      sandbox.kustomization('fine', [configMap('fine')]),
      sandbox.kustomization('broken', [job('broken', { image: 'testbed/crash' })]),
    ],
  });

  expect((await sandbox.tazuna(['apply', '--sync', '--atomic'])).code).toBe(1);

  expect((await sandbox.succeed(['history', 'fine'])).stdout).toMatch(/^1 .* failed/m);
  expect((await sandbox.succeed(['state', 'list', '--only', 'fine'])).stdout).toContain('No state found');
});

test.concurrent('destroy works from state, in reverse order, behind both guards', async ({ sandbox }) => {
  const kept = configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } });
  const farewell = job('farewell', { annotations: { 'werf.io/deploy-on': 'pre-uninstall' } });
  sandbox.project({
    protectedKinds: ['Deployment'],
    manifests: [
      sandbox.kustomization('base', [configMap('base'), kept]),
      sandbox.kustomization('app', [configMap('settings'), deployment('api', { replicas: 0 }), farewell]),
    ],
  });
  await apply(sandbox);
  const before = (await writesOutsideState(sandbox)).length;
  for (const folder of ['base', 'app']) rmSync(sandbox.path(folder), { recursive: true });

  expect((await sandbox.tazuna(['destroy', '--force'])).code).toBe(1);
  expect((await sandbox.tazuna(['destroy'], { ...ALLOWED, input: 'no\n' })).code).toBe(0);
  expect((await sandbox.tazuna(['destroy'], { ...ALLOWED, input: '' })).code).toBe(1);
  const { stdout } = await sandbox.succeed(['destroy'], { ...ALLOWED, input: 'YES\n' });

  expect(stdout).toContain('Destructive changes:\n  ! Deletes Deployment');

  const writes = (await writesOutsideState(sandbox)).slice(before);
  expect(writes.map(({ verb, name }) => `${verb} ${name}`)).toEqual([
    'patch farewell',
    'delete farewell',
    'delete api',
    'delete settings',
    'delete base',
  ]);
  expect(await sandbox.live(kept)).toBeDefined();
  expect(await sandbox.api.list({ apiVersion: 'v1', kind: 'Secret', namespace: sandbox.stateNamespace })).toEqual([]);
});

test.concurrent('destroy skips a hook whose namespace is gone, names the pod that holds a claim, and can be resumed', async ({
  sandbox,
}) => {
  const homeless = configMap(
    'farewell',
    {},
    { namespace: sandbox.unique('gone'), annotations: { 'helm.sh/hook': 'pre-delete' } },
  );
  const backup = configMap('backup', {}, { annotations: { 'helm.sh/hook': 'pre-delete' } });
  const podSpec = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
  const seed = job('seed', { podSpec, annotations: { 'helm.sh/hook': 'post-install' } });
  sandbox.project({ manifests: [sandbox.chart('app', [homeless, backup, claim('data'), seed])] });
  await apply(sandbox);

  const run = sandbox.spawn(['destroy', '--force'], ALLOWED);
  await run.printed('until these pods are deleted: seed-');
  run.child.kill('SIGINT');
  expect((await run.done).stdout).toContain('Left out of the uninstall');
  const { uid } = (await sandbox.live(backup)).metadata;
  await sandbox.kubectl(['delete', 'job', 'seed']);
  await sandbox.succeed(['destroy', '--force'], ALLOWED);

  expect([await sandbox.live(claim('data')), (await sandbox.live(backup)).metadata.uid]).toEqual([undefined, uid]);
});

test.concurrent('a Job that a half-failed destroy deleted runs again at the next deploy', async ({ sandbox }) => {
  source(sandbox, [configMap('settings'), job('migrate')]);
  await apply(sandbox);
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^DELETE .*configmaps\/settings/, fault: { status: 403 } });
  await sandbox.tazuna(['destroy', '--force'], { env: { ...ALLOWED.env, KUBECONFIG: proxy.kubeconfig } });

  expect(actionsIn(await plan(sandbox))).toEqual(['create Job migrate']);
});
