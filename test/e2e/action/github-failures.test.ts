import { expect } from 'vitest';
import { READ_ONLY } from '../../support/github/access.ts';
import { RESPONSES } from '../../support/github/server.ts';
import { app, outcomeOf, planComment, Scenario, settings, test } from './scenario.ts';

test.concurrent('paging, rate limits and server errors are survived on Enterprise Server', async ({
  sandbox,
  onTestFinished,
}) => {
  const scenario = await Scenario.start(sandbox, { enterprise: true });
  const { repository, github } = scenario;
  onTestFinished(() => github.stop());
  scenario.inputs = { 'required-approvals': '1', deployment: 'true' };
  const pull = repository.open(app(settings('two')));
  for (let count = 0; count < 130; count++) {
    repository.comment(pull, 'bob', `Remark ${count}`);
    repository.review(pull, 'bob', 'COMMENTED');
  }
  github.faults.push(
    { match: /query Comments/, response: RESPONSES.graphqlLimit },
    { match: /POST .*comments/, response: RESPONSES.secondaryLimit },
    { match: /POST .*comments/, response: RESPONSES.badGateway, afterEffect: true },
    { match: /POST .*statuses/, response: RESPONSES.primaryLimit },
    { match: /POST .*deployments$/, response: RESPONSES.connectionReset, afterEffect: true },
    { match: /query Merges/, response: RESPONSES.badGateway },
    { match: /query PullRequest/, response: RESPONSES.emptyAnswer },
  );

  const { outputs } = await scenario.plan(pull);
  repository.review(pull, 'bob');
  github.indexLag.set(pull, 2);
  await scenario.passes(repository.merge(pull));

  expect(github.faults.map(({ times }) => times)).toEqual([0, 0, 0, 0, 0, 0, 0]);
  expect(github.indexLag.get(pull)).toBe(0);
  expect(outputs['comment-url']).toContain(`#issuecomment-${planComment(pull).id}`);
  expect(repository.deployments).toHaveLength(1);
  expect(outcomeOf(pull)).toContain('2 created');
});

test.concurrent('a missing permission is named, and an outage closes the gate', async ({ scenario }) => {
  const { repository, github } = scenario;
  await scenario.deployed();
  const pull = repository.open(app(settings('two')));

  const readOnly = await scenario.refuses(repository.pullRequestEvent(pull), { permissions: READ_ONLY });
  const noStatus = await scenario.plan(pull, { permissions: { 'pull-requests': 'write' } });

  expect(readOnly.errors).toContain('`pull-requests: write`');
  expect(readOnly.summary).toContain('mode: two');
  expect(noStatus.log).toContain('`statuses: write`');
  expect(noStatus.annotations).toEqual([]);

  const push = repository.merge(pull);
  const refusals = await Promise.all([
    scenario.refuses(push, { permissions: { 'pull-requests': 'write' } }),
    scenario.refuses(push, { permissions: { contents: 'read' } }),
    scenario.refuses(push, { permissions: READ_ONLY, inputs: { deployment: 'true' } }),
  ]);

  expect(refusals.map(({ errors }) => /`(.+)`/.exec(errors)?.[1])).toEqual([
    'contents: read',
    'pull-requests: read',
    'deployments: write',
  ]);

  github.faults.push({ match: /compare/, response: RESPONSES.badGateway, times: 4 });
  expect((await scenario.refuses(push)).errors).toContain('Cannot compare');

  // The report is not a gate.
  const applied = await scenario.passes(push, { permissions: READ_ONLY });
  expect(applied.annotations).toMatchObject([
    { level: 'warning', message: expect.stringMatching(/pull-requests: write/) },
  ]);
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
});
