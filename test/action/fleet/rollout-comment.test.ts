import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { GitHubClient } from '../../../src/action/github/client.ts';
import { RolloutComment } from '../../../src/action/publish/fleet/rollout-comment.ts';
import { eventually } from '../../support/eventually.ts';
import type { PullRequest } from '../../support/github/repository.ts';
import { GitHub } from '../../support/github/server.ts';

let github: GitHub;
let pull: PullRequest;
beforeEach(async () => {
  vi.stubEnv('GITHUB_OUTPUT', '');
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  github = await GitHub.start({ 'README.md': 'A fleet' });
  pull = github.repository.open({ 'a.yaml': '' });
});
afterEach(async () => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  await github.stop();
});

const headings = () => pull.comments.map(({ body }) => /### Tazuna rollout (.*)/.exec(body)[1]);

/** A run of its own commit, whose one target reports on the pull request. */
function rollout(id, state) {
  const [owner, repo] = github.repository.fullName.split('/');
  const { apiUrl, graphqlUrl } = github;
  const run = { id, owner, repo, apiUrl, graphqlUrl, commit: `commit${id}`, event: 'push', url: 'url' };
  const client = new GitHubClient(run, github.issueToken(), new AbortController().signal);
  const target = { name: 'eu', state, remark: 'news', merged: { own: { number: pull.number }, earlier: [] } };
  const step = { run, github: client, inputs: { comment: true }, identity: { slot: 'slot', step: 'step' } };
  return { client, target, comment: new RolloutComment(step, [target]) };
}

test.each([
  ['adds a comment', false],
  ['edits its comment', true],
])('an older run that %s just after a newer run has reported does not win', async (_, hasComment) => {
  if (hasComment) await rollout(1, 'failed').comment.finish();
  const older = rollout(1, 'refused');
  const call = older.client.call.bind(older.client);
  let newer: Promise<void>;
  older.client.call = async (purpose, ...rest) => {
    if (purpose.to.startsWith('comment on')) newer ??= rollout(2, 'succeeded').comment.finish();
    await newer;
    return call(purpose, ...rest);
  };

  await older.comment.finish();

  expect(headings()).toEqual(['succeeded']);
});

test('a rollout that turns out to be stale ends the comment that it began, and begins none', async () => {
  const idle = rollout(1, 'refused');
  idle.target.isStale = true;
  await idle.comment.finish();

  expect(headings()).toEqual([]);

  const { target, comment } = rollout(1, 'running');
  comment.update();
  await eventually('the comment', () => headings()[0] === 'is running');
  Object.assign(target, { state: 'refused', isStale: true });
  await comment.finish();

  expect(headings()).toEqual(['stopped']);
});
