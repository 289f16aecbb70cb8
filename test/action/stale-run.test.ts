import { expect, test } from 'vitest';
import { StaleRunError, undeployedCommits, whyStale } from '../../src/action/gates/stale-run.ts';

test.each([
  ['ahead', false, undefined, undefined],
  ['identical', false, undefined, undefined],
  ['behind', false, undefined, ['is older than the deployed abc.', false]],
  ['behind', false, 7, ['is older than the deployed abc.', false]],
  ['diverged', false, undefined, ['neither follows the deployed abc nor ends main.', true]],
  ['diverged', false, 7, undefined],
  ['behind', true, undefined, ['is older than the partly deployed abc.', true]],
  ['diverged', true, undefined, undefined],
  [undefined, true, undefined, undefined],
])('a run that is %s (unfinished deploy: %s, queued: %s)', (relation, unfinished, queued, expected) => {
  expect(whyStale({ commit: 'ours', queued }, 'main', { sha: 'abc', unfinished, relation })).toEqual(
    expected && { message: `This run is for ours, which ${expected[0]}`, unlessTip: expected[1] },
  );
});

/** Each commit is named after how the run's commit relates to it. `ahead2` is two commits back. */
function undeployed(deployedCommits: string[], unfinishedCommits: string[], tip: string) {
  const compareCommitsWithBasehead = ({ basehead }) => {
    const [, status, count] = /^([a-z]+)(\d?)/.exec(basehead);
    const commits = ['older', 'ours'].slice(2 - Number(count)).map((sha) => ({ sha }));
    return { data: { status, commits, total_commits: commits.length } };
  };
  const github = {
    call: async (_, request) => request({ rest: { repos: { compareCommitsWithBasehead } } }),
    query: async () => ({ repository: { ref: { target: { oid: tip } } } }),
  };
  return undeployedCommits({ github, run: { commit: 'ours' } }, { deployedCommits, unfinishedCommits }, 'main').then(
    (commits) => commits?.map(({ sha }) => sha),
    (thrown) => (thrown instanceof StaleRunError ? thrown.code : thrown),
  );
}

test.each([
  [[], [], 'later', undefined],
  [['ours'], ['ours'], 'later', []],
  [['ahead1', 'ahead2'], [], 'later', ['ours', 'older']],
  [['ahead1', 'behind'], [], 'ours', 'superseded'],
  [['diverged1'], [], 'ours', ['ours']],
  [['diverged1'], [], 'later', 'superseded'],
  [[], ['behind'], 'later', 'superseded'],
  [[], ['behind'], 'ours', undefined],
  [[], ['diverged'], 'later', undefined],
])('with %j deployed, %j unfinished and the branch at %s', async (deployed, unfinished, tip, expected) => {
  expect(await undeployed(deployed, unfinished, tip)).toEqual(expected);
});
