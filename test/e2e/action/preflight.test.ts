import { expect } from 'vitest';
import { deployment, secret } from '../../support/objects.ts';
import { app, outcomeOf, planComment, projectFile, settings, test } from './scenario.ts';

test('under deny, a missing Secret fails the status and refuses the merge until it exists', async ({
  scenario,
  sandbox,
}) => {
  const containers = [{ name: 'main', image: 'app:1', envFrom: [{ secretRef: { name: 'db' } }] }];
  const web = deployment('web', { podSpec: { containers } });
  await scenario.deployed(projectFile(sandbox, { preflight: 'deny' }));

  const pull = await scenario.propose(app(settings('one'), web));

  expect(planComment(pull).body).toMatch(/web.*It needs Secret .*db.*, which does not exist\. Add the Secret/);
  expect(scenario.statusOf(pull)).toMatchObject({
    state: 'failure',
    description: expect.stringContaining('could not start'),
  });

  const merge = scenario.repository.merge(pull, 'squash');
  await scenario.refuses(merge);
  expect(outcomeOf(pull)).toContain('It needs Secret');

  await sandbox.api.apply(sandbox.placed(secret('db', { password: 'correct-horse' })));
  await scenario.passes(merge);
  expect(await sandbox.live(web)).toBeDefined();
});
