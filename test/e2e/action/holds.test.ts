import { expect } from 'vitest';
import { app, outcomeOf, planComment, settings, test } from './scenario.ts';

test.concurrent('a merge names a held manifest, and a plan warns before it undoes the rollback', async ({
  scenario,
}) => {
  const { repository } = scenario;
  await scenario.deployed();
  await scenario.deployed(app(settings('bad')));
  const inputs = { command: 'rollback', only: 'app' };
  expect((await scenario.passes(repository.branchEvent('workflow_dispatch'), { inputs })).outputs.held).toBe('["app"]');

  const docs = await scenario.propose({ 'README.md': 'Nothing to deploy' });
  const merged = await scenario.passes(repository.merge(docs));

  expect(merged.outputs.held).toBe('["app"]');
  expect(merged.log).toContain('::warning::Held after a rollback: app');
  expect(outcomeOf(docs)).toContain('Held after a rollback: app');

  const change = await scenario.propose(app({ ...settings('bad'), data: { mode: 'bad', size: 'large' } }));
  expect(planComment(change).body).toMatch(/WARNING\]\n>.*brings back what was rolled back in app.*data\.mode/);
});
