import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { deployment } from '../../support/objects.ts';
import { app, infra, limits, outcomeOf, planComment, projectFile, settings, test } from './scenario.ts';

test.concurrent('a policy denies a pull request, its place in the queue and its merge', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  const policies = [{ name: 'kept', match: { actions: ['delete'] }, expression: 'false', message: 'Keep it.' }];
  await scenario.deployed({
    ...projectFile(sandbox, { policies }),
    'central.yaml': readFileSync('examples/policies.yaml', 'utf8'),
  });
  scenario.inputs = { 'policy-file': 'central.yaml' };

  const pull = await scenario.propose(app(settings('two'), deployment('api', { image: 'api:latest' })));
  expect(planComment(pull).body).toMatch(
    /\[!CAUTION\]\n.*Deployment .*api.*"pinned-images".*Give every image a digest/,
  );
  expect(planComment(pull).body).not.toContain('Merging applies');
  expect(scenario.statusOf(pull)).toMatchObject({ state: 'failure', description: expect.stringContaining('policy') });

  const queued = repository.enqueue(pull);
  await scenario.passes(queued);
  expect(scenario.statusOf({ head: queued.sha })).toMatchObject({ state: 'failure' });

  await scenario.refuses(repository.mergeQueued());
  expect(outcomeOf(pull)).toContain('Give every image a digest');

  const manual = repository.branchEvent('workflow_dispatch');
  await scenario.passes(manual, { inputs: { 'override-reason': 'Incident 7' } });
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
  expect((await sandbox.succeed(['history', 'app'])).stdout).toContain('Incident 7');

  // The rollback deletes the Deployment, which the policy "kept" would deny to an apply.
  await scenario.passes(manual, { inputs: { command: 'rollback', only: 'app' } });
  expect(await sandbox.live(deployment('api'))).toBeUndefined();

  const destroy = { inputs: { command: 'destroy' }, env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } };
  expect((await scenario.refuses(manual, destroy)).errors).toContain('Keep it.');
  await scenario.passes(manual, { ...destroy, inputs: { command: 'destroy', 'override-reason': 'Retired' } });
  expect(await scenario.data('settings')).toBeUndefined();
});

test.concurrent('pull requests merged during a freeze deploy with the first run after it', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  // The freeze has just ended. The runs that happen during it have their clock set back by an hour.
  const [from, until] = [7_200_000, 60_000].map((ago) => new Date(Date.now() - ago).toISOString());
  const hourAgo = 'const{now}=Date;Date.now=()=>now()-36e5';
  const during = { env: { NODE_OPTIONS: `--import=data:text/javascript,${hourAgo}` } };
  const start = await scenario.deployed(projectFile(sandbox, { freezes: [{ name: 'sale', from, until }] }));
  await scenario.passes(start, during);

  const first = await scenario.propose(app(settings('two')), during);
  const end = `${until.slice(0, 10)} ${until.slice(11, 16)}`;
  expect(scenario.statusOf(first)).toMatchObject({ state: 'pending', description: expect.stringContaining(end) });
  await scenario.refuses(repository.merge(first), during);
  const second = await scenario.propose(infra(limits('2')), during);
  await scenario.refuses(repository.merge(second), during);
  for (const pull of [first, second]) expect(outcomeOf(pull)).toMatch(/"sale" stops deploys until .* rerun the newest/);

  await scenario.passes(repository.branchEvent('schedule'), { inputs: { command: 'apply' } });
  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '2' }]);
  for (const pull of [first, second]) expect(outcomeOf(pull)).toMatch(/^(?!.*frozen).*apply succeeded/s);
});

test.concurrent('a pull request that only switches checks off gets a warning, until it is deployed', async ({
  scenario,
  sandbox,
}) => {
  const checks = { policies: [{ name: 'kept', expression: 'true' }], freezes: [{ name: 'sale', until: '2020-01-01' }] };
  await scenario.deployed(projectFile(sandbox, checks));

  const pull = await scenario.propose(projectFile(sandbox, { preflight: 'off' }));
  expect(planComment(pull).body).toMatch(/"kept" was removed.*"sale" was removed.*from warn to off/s);
  expect(scenario.statusOf(pull)).toMatchObject({ state: 'success', description: 'No changes, with 3 warnings' });

  await scenario.passes(scenario.repository.merge(pull));
  const next = await scenario.propose({ 'README.md': 'Hello' });
  expect([next.comments, scenario.statusOf(next)?.description]).toEqual([[], 'No changes']);
});
