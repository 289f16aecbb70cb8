import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment, job, namespace, object, service } from '../../support/objects.ts';
import { actionsIn, apply, changedLines, changesIn, notesIn, plan, source, writesOutsideState } from './plans.ts';

test.concurrent('objects of a client-side apply are adopted without a restart, and lose what the source lacks', async ({
  sandbox,
}) => {
  const password = object(
    'v1',
    'Secret',
    'db',
    {},
    { stringData: { kept: 'canary-kept-value', gone: 'canary-gone-value' } },
  );
  const before = [configMap('settings', { a: '1', b: '2' }), deployment('api'), service('api'), password];
  await sandbox.kubectl(['apply', '-f', '-'], before.map((each) => JSON.stringify(each)).join('\n'));
  await sandbox.api.patch(sandbox.placed(configMap('settings')), { data: { operator: 'theirs' } }, 'controller');
  const { spec } = await sandbox.live(deployment('api'));
  const installOnly = job('seed', { annotations: { 'helm.sh/hook': 'pre-install' } });
  source(sandbox, [
    configMap('settings', { a: '1' }),
    deployment('api'),
    service('api'),
    { ...password, stringData: { kept: 'canary-kept-value' } },
    installOnly,
  ]);

  const { plan: done } = await apply(sandbox);

  expect(actionsIn(done)).toEqual([
    'update ConfigMap settings',
    'update Deployment api',
    'update Secret db',
    'update Service api',
  ]);
  const removed = changesIn(done)
    .flatMap(changedLines)
    .filter((line) => /^-\w+:/.test(line));
  expect(removed.map((line) => line.split(':')[0]).sort()).toEqual(['-b', '-gone']);
  expect(notesIn(done)).toContain('Takes over the existing object from kubectl-client-side-apply');
  expect(JSON.stringify(done)).not.toMatch(/canary-|Y2FuYXJ5/);
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ a: '1', operator: 'theirs' });
  expect((await sandbox.live(deployment('api'))).spec).toEqual(spec);
  expect((await sandbox.succeed(['plan', '-o', 'json'])).json.hasChanges).toBe(false);
});

test.concurrent("Go Tazuna's state is adopted, and what it lists beyond the source is reported, not pruned", async ({
  sandbox,
}) => {
  const key = (name: string) => `app____v1__ConfigMap__${sandbox.namespace}__${name}`;
  const entry = JSON.stringify({ contentHash: '0'.repeat(64) });
  const _metadata = JSON.stringify({ gitCommitHash: 'abc123', lastSyncedAt: '2026-03-01T08:30:00Z' });
  await sandbox.api.create(namespace(sandbox.stateNamespace));
  await sandbox.api.create(
    configMap(
      'tazuna-state-app',
      { _metadata, [key('settings')]: entry, [key('forgotten')]: entry },
      { namespace: sandbox.stateNamespace },
    ),
  );
  for (const name of ['settings', 'forgotten'])
    await sandbox.api.apply(sandbox.placed(configMap(name, { a: '1', b: '2' })), 'tazuna');
  source(sandbox, [configMap('settings', { a: '1' }), configMap('new')]);

  expect((await sandbox.succeed(['state', 'list'])).stdout).toMatch(
    /Git commit: abc123\n.*\n +\/v1\/ConfigMap\/\S+\/forgotten +0{64}/,
  );
  expect((await sandbox.succeed(['state', 'diff'])).stdout).toMatch(
    /added .*\/new .*\n +modified .*\/settings .*\n +removed .*\/forgotten +\(was: 0+\)/,
  );
  const { plan: done } = await apply(sandbox);

  expect([done.manifests[0].deployType, actionsIn(done)]).toEqual([
    'upgrade',
    ['create ConfigMap new', 'update ConfigMap settings'],
  ]);
  expect(notesIn(done)).toContain('Takes over the existing object from tazuna.');
  expect((await sandbox.live(configMap('settings'))).data).toEqual({ a: '1' });
  expect(notesIn(await plan(sandbox))).toMatch(/never pruned.*forgotten/);
  expect((await writesOutsideState(sandbox)).map(({ verb }) => verb)).not.toContain('delete');
  expect((await sandbox.succeed(['state', 'diff'])).stdout).toBe('No changes detected.\n');
});

test.concurrent('state diff compares Secrets with the hashes that Go Tazuna recorded', async ({ sandbox }) => {
  const login = (name: string, pin: string) => {
    const metadata = { name, namespace: sandbox.namespace };
    return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { pin } };
  };
  const entries = ['same', 'rotated'].map((name) => {
    const contentHash = createHash('sha256')
      .update(JSON.stringify(login(name, 'old')))
      .digest('hex');
    return [`app____v1__Secret__${sandbox.namespace}__${name}`, JSON.stringify({ contentHash })];
  });
  await sandbox.api.create(namespace(sandbox.stateNamespace));
  await sandbox.api.create(
    configMap('tazuna-state-app', Object.fromEntries(entries), { namespace: sandbox.stateNamespace }),
  );
  source(sandbox, [login('same', 'old'), login('rotated', 'new')]);

  expect((await sandbox.succeed(['state', 'diff'])).stdout.match(/\w+ +\/v1\/Secret\S+/g)).toEqual([
    expect.stringMatching(/^modified .*\/rotated$/),
  ]);
});

test.concurrent('a forced adoption warns whom it takes an object from', async ({ sandbox }) => {
  const annotations = { 'meta.helm.sh/release-name': 'theirs', 'meta.helm.sh/release-namespace': 'elsewhere' };
  await sandbox.api.apply(sandbox.placed(configMap('settings', {}, { annotations })));
  source(sandbox, [configMap('settings')]);

  expect((await plan(sandbox, '--force-adoption')).manifests[0].notes).toEqual([
    {
      severity: 'warning',
      topic: 'takeover',
      message: `Takes ConfigMap ${sandbox.namespace}/settings away from Helm release elsewhere/theirs.`,
    },
  ]);
});
