import { expect } from 'vitest';
import { READ_ONLY } from '../../support/github/access.ts';
import { deployment, service } from '../../support/objects.ts';
import { app, limits, settings, test } from './scenario.ts';

test.concurrent('one issue stays open while drift lasts', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  await scenario.deployed(app(settings('one'), deployment('api'), service('api')));
  const edit = (mode: string) => sandbox.api.patch(sandbox.placed(settings('')), { data: { mode } }, 'kubectl-edit');
  const schedule = repository.branchEvent('schedule');

  await edit('edited');
  const [unheard, drifted] = await Promise.all([
    scenario.refuses(schedule, { permissions: READ_ONLY }),
    scenario.passes(schedule),
  ]);

  expect(unheard.errors).toContain('`issues: write`');
  expect(drifted.outputs).toMatchObject({ 'has-changes': 'true', 'comment-url': expect.stringMatching(/issues\/1$/) });
  expect(repository.issues).toMatchObject([{ state: 'open', body: expect.stringContaining('mode: edited') }]);

  await sandbox.api.delete(sandbox.placed(limits('')));
  await scenario.passes(schedule);

  expect(repository.issues).toMatchObject([{ state: 'open', body: expect.stringContaining('1 modified, 1 missing') }]);

  await scenario.deployed();
  const calm = await scenario.passes(schedule);

  expect(calm.outputs['has-changes']).toBe('false');
  expect(repository.issues).toMatchObject([{ state: 'closed' }]);
});
