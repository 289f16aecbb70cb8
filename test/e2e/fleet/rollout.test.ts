import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { READ_ONLY } from '../../support/github/access.ts';
import { runAction } from '../../support/github/runner.ts';
import { configMap, deployment } from '../../support/objects.ts';
import { outcomeOf, planComments } from '../action/scenario.ts';
import { outcomes, test } from './fleet.ts';

const WAVES = { staging: {}, eu: { after: ['staging'] }, us: { after: ['eu'] }, lab: {} };

test.concurrent('a merge rolls out in waves, stops only the followers of a failure, and resumes', async ({ fleet }) => {
  const { repository } = fleet;
  const api = { staging: [deployment('api')] };
  const pull = repository.open({ ...fleet.project(WAVES), ...fleet.release('1', api) });
  fleet.inputs.images = 'app=app:2';

  const planned = await fleet.passes(repository.pullRequestEvent(pull));

  expect(outcomes(planned)).toBe('staging planned, lab planned, eu planned, us planned');
  expect(planned.outputs).toMatchObject({ 'has-changes': 'true', held: '[]', applied: 'false' });
  expect(JSON.parse(planned.outputs.summary)).toMatchObject({ create: 5, update: 0 });
  expect(JSON.parse(readFileSync(planned.outputs['plan-file'], 'utf8')).targets).toHaveLength(4);
  expect(planComments(pull)).toHaveLength(1);
  expect(repository.statuses.map(({ context, state }) => `${context} ${state}`)).toEqual(['tazuna (*) success']);

  repository.review(pull, 'bob');
  const push = repository.merge(pull);
  const mistyped = await fleet.fails(push, { images: 'ap=app:2' });

  expect(mistyped.errors).toContain('match no image of any target: ap.');
  expect(outcomeOf(pull)).toContain('match no image');
  expect(await fleet.versions()).toBe('- - - -');

  fleet.unreachable = ['eu'];
  const stopped = await fleet.fails(push, { deployment: 'true' });

  expect(outcomes(stopped)).toBe('staging succeeded, lab succeeded, eu failed, us skipped');
  expect(await fleet.versions()).toBe('1 - - 1');
  expect(outcomeOf(pull)).toMatch(
    /rollout stopped[\s\S]*\| eu \| \*\*failed[\s\S]*\| us \| skipped \| 1 to create; eu is not green/,
  );
  expect(stopped.errors).toMatch(/^eu: /);
  expect(stopped.outputs['plan-digest']).toBeUndefined();

  fleet.unreachable = [];
  const resumed = await fleet.passes(push, { deployment: 'true' });

  expect(await fleet.versions()).toBe('1 1 1 1');
  expect(resumed.outputs.applied).toBe('true');
  expect(resumed.log).toMatch(
    /::group::staging: succeeded[\s\S]*\neu starts[\s\S]*::group::eu: succeeded, 1 created[\s\S]*\nus starts/,
  );
  expect(outcomeOf(pull).match(/tazuna:outcome/g)).toHaveLength(1);
  expect(outcomeOf(pull)).toContain('4 targets: **2 succeeded, 2 without changes**');
  expect(resumed.summary).toMatch(
    new RegExp(`\\| staging \\|.*${push.sha.slice(0, 7)}.*#${pull.number} \\| bob \\|.*app:2`),
  );
  const deployments = repository.deployments.map(
    ({ environment, statuses }) => `${environment} ${statuses.at(-1).state}`,
  );
  expect(new Set(deployments)).toEqual(new Set(fleet.names.map((name) => `${name} success`)));
});

test.concurrent("an unreviewed target is refused, and the fleet's digest finishes a half-done rollout", async ({
  fleet,
  sandbox,
}) => {
  const { repository } = fleet;
  const { push } = await fleet.merged({ ...fleet.project(WAVES), ...fleet.release('1') });
  repository.push(fleet.release('2', { eu: [deployment('api', { image: 'testbed/gated:go' })] }, ['eu']));
  const tip = repository.branchEvent('workflow_dispatch');

  const refused = await fleet.fails(tip, { command: 'apply' });

  expect(outcomes(refused)).toBe('staging succeeded, lab succeeded, eu refused, us skipped');
  expect(refused.log).toMatch(/::warning::eu: would be refused now[\s\S]*staging starts/);
  expect(refused.errors).toMatch(/gh workflow run recovery.yml .* -f plan-digest=\w+ -f environment=eu\n/);
  expect(outcomes(await fleet.fails(push))).toBe('staging refused, lab refused, eu skipped, us skipped');

  const { outputs } = await fleet.passes(tip);
  const digest = outputs['plan-digest'];
  const partial = await fleet.fails(tip, { 'plan-digest': digest.replace(/,[^,]*$/, '') });

  expect(partial.errors).toContain('has no plan for us');
  expect(outcomes(await fleet.fails(tip, { 'plan-digest': digest, timeout: '2s' }))).toContain('eu failed, us skipped');

  await sandbox.api.apply(sandbox.placed(configMap('go')));
  const rest = await fleet.passes(tip, { 'plan-digest': digest, environments: 'staging,eu' });
  const last = await fleet.passes(tip, { 'plan-digest': digest, environments: '', environment: 'us' });

  expect(outcomes(rest)).toBe('staging succeeded, eu succeeded');
  expect(last.log).toContain('us follows eu, which this step does not select');
  expect(await fleet.versions()).toBe('1 2 1 1');
});

test.concurrent('a soak frees its place, and cancelling stops every engine and frees every lock', async ({
  fleet,
  sandbox,
}) => {
  const gated = (name) => [deployment(name, { image: 'testbed/gated:never' })];
  const environments = { staging: { soak: '1h' }, a: {}, b: {}, c: {}, production: { after: ['staging'] } };
  const { pull, push } = await fleet.merged({
    ...fleet.project(environments),
    ...fleet.release('1', { a: gated('a'), b: gated('b') }),
  });

  const { main, done } = fleet.start(push, { 'max-parallel': '2', deployment: 'true' });
  const hasBegun = async () => (await sandbox.live(deployment('a'))) && sandbox.live(deployment('b'));
  await eventually('both rollouts to begin', hasBegun, 240_000);
  await eventually('the comment to say so', () => /staging \| soaking[\s\S]*b \| running/.test(outcomeOf(pull)));

  expect(await Promise.all(['a', 'b'].map((name) => fleet.isLocked(name)))).toEqual([true, true]);

  main.child.kill('SIGINT');
  const cancelled = await done;

  expect(cancelled.code).toBe(1);
  expect(outcomes(cancelled)).toBe('staging failed, a failed, b failed, c skipped, production skipped');
  expect(await Promise.all(fleet.names.map((name) => fleet.isLocked(name)))).not.toContain(true);
  expect(await fleet.versions()).toBe('1 1 1 - -');
  expect(fleet.repository.deployments.map(({ statuses }) => statuses.at(-1).state)).toEqual([
    'error',
    'error',
    'error',
  ]);
  expect(outcomeOf(pull)).toContain('| production | skipped | 1 to create; the run was cancelled |');
});

test.concurrent("a fork's run renders every target without a cluster", async ({ fleet }) => {
  const fork = fleet.repository.open({ ...fleet.project({ a: {}, b: {} }), ...fleet.release('1') }, { fork: true });
  const options = { inputs: fleet.inputs, env: { KUBECONFIG: undefined }, permissions: READ_ONLY };

  const result = await runAction(fleet.sandbox, fleet.github, fleet.repository.pullRequestEvent(fork), options);

  expect([result.code, outcomes(result)], result.log).toEqual([0, 'a skipped, b skipped']);
  expect(result.summary).toContain('Nothing was compared');
});

test.concurrent('the post step ends every deployment of a killed rollout', async ({ fleet }) => {
  const push = fleet.repository.push({
    ...fleet.project({ a: { soak: '1h' }, b: { soak: '1h' } }),
    ...fleet.release('1'),
  });
  const runner = new AbortController();

  const running = fleet.run(push, { deployment: 'Shop', 'require-reviewed-plan': 'false' }, runner.signal);
  await Promise.all(fleet.names.map((name) => fleet.soaks(name, '1')));
  runner.abort();
  await running;

  const ends = fleet.repository.deployments.map(
    ({ environment, statuses }) => `${environment} ${statuses.at(-1).state}`,
  );
  expect(ends.sort()).toEqual(['Shop (a) error', 'Shop (b) error']);
});

test.concurrent('a glob deploys the projects of a monorepo, each with the filters that it has', async ({
  fleet,
  sandbox,
}) => {
  const { repository } = fleet;
  const projectOf = (name, version, spec) => ({
    ...fleet.project({ production: {} }, { folder: `apps/${name}`, spec }),
    [`apps/${name}/production.yaml`]: JSON.stringify(sandbox.placed(configMap(name, { version }))),
  });
  const billing = { manifests: [{ name: 'billing', type: 'yaml', path: 'production.yaml', tags: ['money'] }] };
  fleet.inputs.file = 'apps/*/tazuna.yaml';
  await fleet.passes((await fleet.merged({ ...projectOf('shop', '1'), ...projectOf('billing', '1', billing) })).push);

  const { pull, push } = await fleet.merged(projectOf('shop', '2'));
  const filtered = await fleet.passes(push, { only: 'billing' });

  expect(JSON.parse(filtered.outputs.targets)).toMatchObject([{ file: 'apps/billing/tazuna.yaml', hasChanges: false }]);
  expect(filtered.log).toContain('The inputs select nothing in apps/shop/tazuna.yaml.');
  expect(await fleet.versions(['shop', 'billing'])).toBe('1 1');

  await fleet.passes(push, { environments: '', environment: 'production' });

  expect(await fleet.versions(['shop', 'billing'])).toBe('2 1');
  expect(outcomeOf(pull)).toContain('| `apps/shop` production | succeeded | 1 updated |');
  expect(planComments(pull)[0].body.replace(/^.*/, '') + outcomeOf(pull)).not.toContain('billing');
  expect(outcomes(await fleet.passes(push, { command: 'check', tags: 'money' }))).toBe('production succeeded');

  const twins = repository.open({
    ...fleet.project(
      { production: {}, twin: {} },
      { folder: 'apps/new', spec: { stateNamespace: sandbox.stateNamespace } },
    ),
    'apps/new/production.yaml': JSON.stringify(configMap('twin')),
    'apps/new/twin.yaml': JSON.stringify(configMap('twin')),
  });
  const sharing = 'one cluster: apps/new production, apps/new twin';

  expect((await fleet.fails(repository.pullRequestEvent(twins))).errors).toContain(sharing);
  expect(repository.statuses.at(-1).state).toBe('failure');
  expect((await fleet.fails(repository.merge(twins), { 'require-reviewed-plan': 'false' })).errors).toContain(sharing);
  expect(await sandbox.live(configMap('twin'))).toBeUndefined();
});

test.concurrent('one issue reports the drift of a fleet, and an unreachable target does not close it', async ({
  fleet,
  sandbox,
}) => {
  const { repository } = fleet;
  await fleet.passes((await fleet.merged({ ...fleet.project({ a: {}, b: {}, c: {} }), ...fleet.release('1') })).push);
  const edit = (name, version) => sandbox.api.patch(sandbox.placed(configMap(name)), { data: { version } });
  await Promise.all([edit('a', 'edited'), edit('b', 'edited')]);

  const drifted = await fleet.passes(repository.branchEvent('schedule'));

  expect(JSON.parse(drifted.outputs.targets).map(({ hasChanges }) => hasChanges)).toEqual([true, true, false]);
  expect(repository.issues).toMatchObject([
    { state: 'open', body: expect.stringContaining('2 drifted, 1 without drift') },
  ]);

  await edit('a', '1');
  fleet.unreachable = ['b'];

  expect(outcomes(await fleet.fails(repository.branchEvent('schedule')))).toBe('a succeeded, b failed, c succeeded');
  expect(repository.issues).toMatchObject([{ state: 'open' }]);

  await edit('b', '1');
  fleet.unreachable = [];
  await fleet.passes(repository.branchEvent('schedule'));

  expect(repository.issues).toMatchObject([{ state: 'closed' }]);
});
