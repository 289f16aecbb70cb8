import { expect, test } from 'vitest';
import type { ManifestDocument } from '../../src/contract/documents.ts';
import { projectAfterSuccess, projectAtStart } from '../../src/engine/project-record.ts';
import { change, planOf } from './plans.ts';

const planWith = (status: string) => planOf([], { manifests: [{ name: 'app', status } as ManifestDocument] });
const stored = { deployedCommits: { app: 'c1', db: 'c1' }, unfinishedCommits: { app: 'c2' } };

test.each([
  ['deploy', 'c3', 'c3'],
  ['removed', 'c3', 'c3'],
  ['unchanged', 'c3', 'c2'],
  ['held', 'c3', 'c2'],
  ['deploy', undefined, 'c2'],
])('at the start, status %s at commit %s leaves %s unfinished', (status, commit, app) => {
  expect(projectAtStart(stored, planWith(status), { commit })).toEqual({ ...stored, unfinishedCommits: { app } });
});

test.each([
  [true, 'digest', { digest: 'digest', fingerprints: ['a'] }],
  [true, 'of an earlier plan', undefined],
  [false, 'digest', undefined],
])('with changes: %s, and the digest "%s", the accepted plan is %j', (hasChanges, digest, accepted) => {
  const plan = planOf([change('one', 'update', ['a'])], { hasChanges });
  expect(projectAtStart(stored, plan, { digest }).accepted).toEqual(accepted);
});

test.each([
  ['deploy', 'c3', { deployedCommits: { app: 'c3', db: 'c1' } }],
  ['unchanged', 'c3', { deployedCommits: { app: 'c3', db: 'c1' } }],
  ['removed', 'c3', { deployedCommits: { db: 'c1' } }],
  ['removed', undefined, { deployedCommits: { db: 'c1' } }],
  ['deploy', undefined, stored],
])('after a success, status %s at commit %s', (status, commit, expected) => {
  const accepted = { digest: 'digest', fingerprints: [] };
  const options = { commit, exists: () => true };
  expect(projectAfterSuccess({ ...stored, accepted }, planWith(status), options)).toStrictEqual(expected);
});

test('a success forgets a manifest that a stopped run left with neither an entry nor a record', () => {
  const left = {
    deployedCommits: { pruned: 'c1', db: 'c1' },
    unfinishedCommits: { pruned: 'c2', added: 'c2', db: 'c2' },
  };
  expect(projectAfterSuccess(left, planWith('deploy'), { commit: 'c3', exists: (name) => name === 'db' })).toEqual({
    deployedCommits: { app: 'c3', db: 'c1' },
    unfinishedCommits: { db: 'c2' },
  });
});
