import { expect, it } from 'vitest';
import { UPGRADE_ROWS } from '../../src/contract/upgrade-policy.ts';
import { objectId, refOf } from '../../src/objects/object.ts';
import { skipIfUnchanged } from '../../src/plan/skipped-manifest.ts';
import type { Loose } from '../support/api.ts';
import { configMap } from '../support/objects.ts';

const source = configMap('a');
const [id, ref] = [objectId(source), refOf(source)];
const STORED = { ...ref, sentHash: 'stored' };
const PLANNED = { ...ref, sentHash: 'planned' };
const CONTENT = { sourceHash: 'same', objects: [], unstablePaths: {} };
const SYNC = { sync: true };

function change(action, passive = false, more = {}): Loose {
  const [facts, notes] = [[{ kind: 'sets', path: ['data'] }], [{ topic: 'lifecycle' }]];
  return { id, ref, source, action, passive, entry: PLANNED, facts, notes, ...more };
}

function plan({ history, record, ...more }: Loose = {}): Loose {
  const succeeded = { revisions: [{ status: 'succeeded' }], ...record };
  const past = { record: succeeded, inventory: [STORED], previous: CONTENT, previousIsImported: false, ...history };
  const desired = {
    kind: 'deploy',
    inherited: new Map(),
    manifest: { ignoreFields: [] },
    content: CONTENT,
    history: past,
  };
  return { desired, status: 'deploy', objects: [change('unchanged')], deletions: [], released: [], ...more };
}

it.each([
  ['no change', {}, 'unchanged'],
  ['a passive change', { objects: [change('recreate', true)] }, 'unchanged'],
  ['a passive deletion', { deletions: [change('delete', true)] }, 'unchanged'],
  ['a create', { objects: [change('create')] }, 'deploy'],
  ['an update beside a passive change', { objects: [change('recreate', true), change('update')] }, 'deploy'],
  ['a deletion', { deletions: [change('delete')] }, 'deploy'],
  ['a failed last run', { record: { revisions: [{ status: 'succeeded' }, { status: 'failed' }] } }, 'deploy'],
  [
    'a failure before the last run',
    { record: { revisions: [{ status: 'failed' }, { status: 'succeeded' }] } },
    'unchanged',
  ],
  ['an interrupted uninstall', { record: { uninstalling: true } }, 'deploy'],
  ['an uninstall with nothing to delete', { status: 'removed' }, 'removed'],
  ['a suspended manifest', { status: 'held' }, 'held'],
])('--sync with %s', (_, input, status) => {
  expect(skipIfUnchanged(plan(input), SYNC).status).toBe(status);
});

it('deploys an unchanged manifest without --sync', () => {
  expect(skipIfUnchanged(plan(), { sync: false })).toEqual(plan());
});

it.each([
  ['nothing new', {}, false],
  ['no earlier revision', { history: { previous: undefined } }, true],
  ["a revision that only Helm's record has", { history: { previousIsImported: true } }, true],
  ['a suspension that has ended', { record: { heldSource: 'hash' } }, true],
  ['an object that leaves the inventory', { released: [id] }, true],
  ['another source with the same result', { history: { previous: { ...CONTENT, sourceHash: 'old' } } }, true],
  ['an upgrade policy that was turned off', { record: { upgradeBaseline: {} } }, true],
  ['an object that the inventory lacks', { history: { inventory: [] } }, true],
  ['a skipped hook that the inventory lacks', { history: { inventory: [] }, objects: [change('create', true)] }, false],
])('whether a skipped manifest is recorded, with %s', (_, input, expected) => {
  expect(skipIfUnchanged(plan(input), SYNC)).toMatchObject({ status: 'unchanged', needsRecording: expected });
});

it('withdraws passive changes, and leaves its input alone', () => {
  const input = plan({ objects: [change('recreate', true), change('unchanged')], deletions: [change('delete', true)] });
  const copy = structuredClone(input);
  expect(skipIfUnchanged(input, SYNC)).toMatchObject({
    objects: [
      { action: 'unchanged', entry: STORED, facts: [], notes: [] },
      { action: 'unchanged', entry: PLANNED, facts: [], notes: [{ topic: 'lifecycle' }] },
    ],
    deletions: [],
  });
  expect(input).toEqual(copy);
});

it.each([
  ['a skipped write', change('update', true), 'before', false],
  ['an unchanged object', change('unchanged'), 'after', true],
])('the upgrade baseline of %s', (_, object, expected, needsRecording) => {
  const baseline = (main) => ({
    formatVersion: 1,
    objects: [{ stableId: id, id, row: UPGRADE_ROWS[0], main, units: [] }],
  });
  const input = plan({
    objects: [object],
    record: { upgradeBaseline: baseline('before') },
    upgradeBaseline: baseline('after'),
  });
  expect(skipIfUnchanged(input, SYNC)).toMatchObject({ upgradeBaseline: baseline(expected), needsRecording });
});
