// No target starts on an earlier commit's health, a held manifest or a soak that was cut short.
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { RESPONSES } from '../../support/github/server.ts';
import { configMap, deployment } from '../../support/objects.ts';
import { outcomeOf } from '../action/scenario.ts';
import { outcomes, test } from './fleet.ts';

const production = { after: ['staging'] };
/** Time for the rollout's first plans, so that they do not foresee the freeze. */
const FREEZE_LEAD_MS = 10_000;
const NEW_DEPLOYMENT = /^POST .*deployments$/;

/** Calls `act` when the run has created production's GitHub deployment: after staging, and before its own plan. */
function betweenWaves({ github, repository }, act) {
  const match = { test: (route) => NEW_DEPLOYMENT.test(route) && repository.deployments.length === 1 };
  github.faults.push({ match, afterEffect: true, response: () => act().then(RESPONSES.badGateway) });
}

test.concurrent('a crash during the soak keeps the commit from production', async ({ fleet, sandbox }) => {
  const api = deployment('api');
  const files = {
    ...fleet.project({ staging: { soak: '1h' }, production }),
    ...fleet.release('1', { staging: [api] }),
  };
  const { pull, push } = await fleet.merged(files);

  const running = fleet.fails(push);
  await fleet.soaks('staging', '1');
  const containers = [{ name: 'api', image: 'testbed/crash' }];
  await sandbox.api.patch(sandbox.placed(api), { spec: { template: { spec: { containers } } } });

  expect(outcomes(await running)).toBe('staging failed, production skipped');
  expect(outcomeOf(pull)).toMatch(/staging \| \*\*failed.*not green/);
  expect(await fleet.versions()).toBe('1 -');
});

test.concurrent('a soak that a kill cut short is repeated, and one that passed is not', async ({ fleet }) => {
  const { push } = await fleet.merged({
    ...fleet.project({ staging: { soak: '10s' }, production }),
    ...fleet.release('1'),
  });
  const [duringSoak, afterSoak] = [new AbortController(), new AbortController()];

  const first = fleet.run(push, {}, duringSoak.signal);
  await fleet.soaks('staging', '1');
  duringSoak.abort();
  await first;
  betweenWaves(fleet, async () => afterSoak.abort());
  const second = await fleet.run(push, { deployment: 'true' }, afterSoak.signal);

  expect(second.log).toContain('soaked for 10s');
  expect(await fleet.versions()).toBe('1 -');

  const third = await fleet.passes(push);

  expect(third.log).not.toContain('soaking for');
  expect(await fleet.versions()).toBe('1 1');
});

test.concurrent('a rollout that a newer merge has overtaken overwrites neither its deploy nor its comment', async ({
  fleet,
}) => {
  const older = await fleet.merged({ ...fleet.project({ staging: {}, production }), ...fleet.release('1') });
  let isPaused = false;
  const { main, done } = fleet.start(older.push, { deployment: 'true' });
  betweenWaves(fleet, async () => {
    await eventually('the comment to be written', () => outcomeOf(older.pull).includes('| production | running'));
    isPaused = main.child.kill('SIGSTOP');
  });
  await eventually('the first wave', () => isPaused, 240_000);

  try {
    await fleet.passes((await fleet.merged(fleet.release('2'))).push);
  } finally {
    main.child.kill('SIGCONT');
  }
  const overtaken = await done;

  expect([overtaken.code, outcomes(overtaken)]).toEqual([1, 'staging succeeded, production refused']);
  expect(overtaken.errors).toMatch(/production: This run is for \w+, which is older than the deployed/);
  expect(await fleet.versions()).toBe('2 2');
  expect(outcomeOf(older.pull)).toContain('rollout succeeded');
});

test.concurrent('an override does not overwrite a commit that came during its rollout', async ({ fleet }) => {
  const { repository } = fleet;
  const pull = repository.open({ ...fleet.project({ staging: {}, production }), ...fleet.release('1') });
  repository.review(pull, 'bob');
  repository.merge(pull);
  const dispatch = repository.branchEvent('workflow_dispatch');
  let isPaused = false;
  const { main, done } = fleet.start(dispatch, { deployment: 'true', 'override-reason': 'An incident' });
  betweenWaves(fleet, async () => {
    isPaused = main.child.kill('SIGSTOP');
  });
  await eventually('the first wave', () => isPaused, 240_000);

  const { sha } = repository.push(fleet.release('2'));
  await fleet.engine(['apply', '-e', 'production', '--commit', sha]).finally(() => main.child.kill('SIGCONT'));
  const overtaken = await done;

  expect(outcomes(overtaken)).toBe('staging succeeded, production refused');
  expect(overtaken.errors).toContain('Running this job again would replace that commit');
  expect(overtaken.summary).toContain('Gates overridden by alice: An incident');
  expect(overtaken.summary).toMatch(new RegExp(`\\| staging \\|.* #${pull.number} \\|`));
  expect(overtaken.summary).not.toContain('bob');
  expect(await fleet.versions()).toBe('1 2');
});

test.concurrent('a target does not start once an earlier one is rolled back, or its own freeze has begun', async ({
  fleet,
  sandbox,
}) => {
  const { repository } = fleet;
  fleet.inputs['require-reviewed-plan'] = 'false';
  const environments = { staging: {}, slow: production, production: { after: ['slow'] } };
  const gated = (name) => ({ slow: [deployment(name, { image: `testbed/gated:${name}`, delayMs: 5000 })] });
  await fleet.passes(repository.push({ ...fleet.project(environments), ...fleet.release('1') }));

  const { main, done } = fleet.start(repository.push(fleet.release('2', gated('go'))));
  await main.printed('slow starts');
  await fleet.engine(['rollback', 'app', '-e', 'staging']);
  await sandbox.api.apply(sandbox.placed(configMap('go')));

  expect((await done).errors).toBe('production: skipped, since staging has been rolled back.');
  expect(await fleet.versions()).toBe('1 2 1');

  const from = new Date(Date.now() + FREEZE_LEAD_MS);
  const freezes = [{ name: 'sale', from: `${from.toISOString().slice(0, 19)}Z`, until: '2999-01-01' }];
  const files = fleet.project({ ...environments, production: { after: ['slow'], freezes } });
  const frozen = fleet.fails(repository.push({ ...files, ...fleet.release('3', gated('later')) }));
  await eventually('the freeze to begin', () => Date.now() > from.getTime(), 2 * FREEZE_LEAD_MS);
  await sandbox.api.apply(sandbox.placed(configMap('later')));

  expect(outcomes(await frozen)).toBe('staging succeeded, slow succeeded, production refused');
  expect((await frozen).errors).toContain('sale');
  expect(await fleet.versions()).toBe('3 3 1');
});

test.concurrent('a filter does not carry a release past an environment that holds it', async ({ fleet, sandbox }) => {
  const { repository } = fleet;
  fleet.inputs['require-reviewed-plan'] = 'false';
  const yaml = { defaultNamespace: sandbox.namespace };
  const manifests = [{ name: 'app-{{ .Environment }}', type: 'yaml', path: '{{ .Environment }}.yaml', yaml }];
  const files = fleet.project({ staging: {}, production }, { spec: { manifests } });
  const filter = { only: 'app-production' };
  await fleet.passes(repository.push({ ...files, ...fleet.release('1') }));
  const push = repository.push(fleet.release('2'));
  await fleet.engine(['apply', '-e', 'staging', '--commit', push.sha]);
  await fleet.engine(['rollback', 'app-staging', '-e', 'staging']);

  expect((await fleet.fails(push, filter)).errors).toBe('production: skipped, since staging has been rolled back.');
  expect(await fleet.versions()).toBe('1 1');

  await fleet.engine(['apply', '-e', 'staging', '--commit', push.sha]);

  expect(outcomes(await fleet.passes(push, filter))).toBe('production succeeded');
});

test.concurrent('a rollback undoes the newest commit in reverse order, and what it holds goes no further', async ({
  fleet,
}) => {
  const { repository } = fleet;
  fleet.inputs['require-reviewed-plan'] = 'false';
  await fleet.passes(
    repository.push({
      ...fleet.project({ staging: {}, eu: production, us: { after: ['eu'] } }),
      ...fleet.release('1'),
    }),
  );
  await fleet.passes(repository.push(fleet.release('2')));
  const early = repository.branchEvent('workflow_dispatch');
  await fleet.passes(repository.push(fleet.release('3')), { environments: '*,!us' });
  const dispatch = repository.branchEvent('workflow_dispatch');
  const inputs = { command: 'rollback', only: 'app' };

  const tooEarly = await fleet.fails(early, inputs);

  expect(tooEarly.errors).toContain('has been deployed since');
  expect(outcomes(tooEarly)).toBe('staging failed, eu failed, us failed');

  const rolledBack = await fleet.passes(dispatch, inputs);

  expect(rolledBack.log.match(/^\w+(?= starts)/gm)).toEqual(['eu', 'staging']);
  expect(outcomes(rolledBack)).toBe('us skipped, eu succeeded, staging succeeded');
  expect(await fleet.versions()).toBe('2 2 2');

  const again = await fleet.passes(dispatch, inputs);

  expect([rolledBack.outputs.held, again.outputs.held]).toEqual(['["app"]', '["app"]']);
  expect(await fleet.versions()).toBe('2 2 2');

  const unrelated = repository.push({ 'README.md': 'Nothing to deploy' });
  const held = await fleet.fails(unrelated);
  const alone = await fleet.fails(unrelated, { environments: '', environment: 'staging' });

  expect([outcomes(held), held.outputs.held]).toEqual(['staging failed, eu skipped, us skipped', '["app"]']);
  expect(alone.errors).toContain('held after a rollback: app');
  expect(await fleet.versions()).toBe('2 2 2');

  await fleet.passes(repository.push(fleet.release('4')));
  await fleet.fails(dispatch, inputs);

  expect(await fleet.versions()).toBe('4 4 4');
});
