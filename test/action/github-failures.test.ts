import { expect, test } from 'vitest';
import { GitHubClient } from '../../src/action/github/client.ts';
import { classifyFailure } from '../../src/action/github/failures.ts';
import { setCommitStatus } from '../../src/action/github/statuses.ts';
import type { WorkflowRun } from '../../src/action/workflow/event.ts';
import { GitHub } from '../support/github/server.ts';

const failure = (status: number, message: string, headers = {}) =>
  Object.assign(new Error(message), { status, response: { headers } });

test.each([
  [failure(403, 'Resource not accessible', { 'x-ratelimit-remaining': '9' }), { kind: 'forbidden' }],
  [
    failure(403, 'x', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '70' }),
    { kind: 'rate-limit', waitMs: 61_000 },
  ],
  [failure(403, 'x', { 'retry-after': '3' }), { kind: 'rate-limit', waitMs: 3000 }],
  [failure(403, 'You have exceeded a secondary rate limit'), { kind: 'rate-limit', waitMs: 60_000 }],
  [failure(429, 'x'), { kind: 'rate-limit', waitMs: 60_000 }],
  [failure(503, 'x'), { kind: 'transient' }],
  [new DOMException('timed out', 'TimeoutError'), { kind: 'transient' }],
  [failure(401, 'Bad credentials'), { kind: 'unauthorized' }],
  [failure(422, 'Validation Failed'), { kind: 'other' }],
  ['not even an error', { kind: 'other' }],
])('classifies failure %#', (thrown, expected) => {
  expect(classifyFailure(thrown, 10_000)).toEqual(expected);
});

test('a long wait for a rate limit ends the call and says when to come back', async ({ onTestFinished }) => {
  const github = await GitHub.start();
  onTestFinished(() => github.stop());
  const { apiUrl, graphqlUrl, repository } = github;
  const run = { owner: repository.owner, repo: repository.name, apiUrl, graphqlUrl } as WorkflowRun;
  const client = new GitHubClient(run, github.issueToken(), new AbortController().signal);
  const where = { sha: repository.tip().sha, context: 'tazuna', target_url: 'https://github.example' };
  const set = () => setCommitStatus(client, where, { state: 'failure', description: `😀\n${'long '.repeat(50)}` });
  github.faults.push({
    match: /statuses/,
    response: () => ({ status: 429, headers: { 'retry-after': '3000' }, body: {} }),
  });

  await expect(set()).rejects.toMatchObject({ remedy: 'Run the job again in 50m.' });
  await set();

  expect(repository.statuses).toMatchObject([{ description: expect.stringMatching(/^\? long .*\.\.\.$/) }]);
});
