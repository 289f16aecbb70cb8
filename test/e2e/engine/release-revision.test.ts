import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, job } from '../../support/objects.ts';
import { run, toolPath } from '../../support/tools.ts';
import { actionsIn, apply, plan, SYNC } from './plans.ts';

const REVISION = '{{ .Release.Revision }}';

function project(sandbox, version, more = []) {
  const derived = { at: `r${REVISION}`, hash: 'h{{ .Release.Revision | toString | sha256sum }}' };
  const settings = configMap('settings', { version, run: 'upgrade-{{ .Release.IsUpgrade }}', ...derived });
  sandbox.project({ manifests: [sandbox.chart('shop', [settings, configMap(`step-${REVISION}`), ...more])] });
}

function helm(sandbox, ...args) {
  return run(toolPath('helm'), [...args, '-n', sandbox.namespace], { cwd: sandbox.dir, env: sandbox.env });
}

/** What the chart saw, and the latest number in Helm's record. */
async function revisions(sandbox) {
  const history = JSON.parse(await helm(sandbox, 'history', 'shop', '-o', 'json'));
  return [(await sandbox.live(configMap('settings'))).data.at, history.at(-1).revision];
}

test.concurrent('the revision alone is no change, and a review outlasts another deploy', async ({ sandbox }) => {
  project(sandbox, '1');
  await apply(sandbox);
  expect(actionsIn(await plan(sandbox))).toEqual([]);

  project(sandbox, '2');
  const reviewed = await plan(sandbox);
  expect(actionsIn(reviewed)).toEqual([
    'create ConfigMap step-2',
    'delete ConfigMap step-1',
    'update ConfigMap settings',
  ]);

  project(sandbox, '1');
  await sandbox.api.delete(sandbox.placed(configMap('settings')));
  await apply(sandbox);
  expect(await revisions(sandbox)).toEqual(['r2', 2]);
  expect(actionsIn(await plan(sandbox))).toEqual([]);

  sandbox.write({ 'reviewed.json': JSON.stringify(reviewed) });
  project(sandbox, 'unreviewed');
  const refused = await sandbox.tazuna(['apply', ...SYNC, '--plan', 'reviewed.json']);
  expect(refused.output).toContain('not in the reviewed plan');
  project(sandbox, '2');
  const merged = await apply(sandbox, '--plan', 'reviewed.json');
  expect(actionsIn(merged.plan)).toContain('create ConfigMap step-3');
  expect(await revisions(sandbox)).toEqual(['r3', 3]);
});

test.concurrent("the revision follows Helm's record through a takeover, a failure and a rollback", async ({
  sandbox,
}) => {
  project(sandbox, '1');
  await helm(sandbox, 'install', 'shop', `${sandbox.dir}/shop`);
  await apply(sandbox);
  expect(await revisions(sandbox)).toEqual(['r2', 2]);

  project(sandbox, '2', [job('migrate', { image: 'testbed/crash' })]);
  expect((await sandbox.tazuna(['apply', ...SYNC])).code).not.toBe(0);
  expect(await revisions(sandbox)).toEqual(['r3', 3]);

  await sandbox.succeed(['rollback', 'shop']);
  expect(await revisions(sandbox)).toEqual(['r2', 4]);
  expect((await plan(sandbox)).manifests[0].status).toBe('held');

  project(sandbox, '3');
  await apply(sandbox);
  expect(await revisions(sandbox)).toEqual(['r5', 5]);
});
