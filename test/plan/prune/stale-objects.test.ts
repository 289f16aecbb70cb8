import { expect, test } from 'vitest';
import { objectId, refOf } from '../../../src/objects/object.ts';
import { planStaleObjects } from '../../../src/plan/prune/stale-objects.ts';
import type { Loose } from '../../support/api.ts';
import { resource } from '../plans.ts';

const id = objectId(resource('ConfigMap a'));
const OWNER = 'tazuna.pepabo.com/owner';
const KEEP = { 'helm.sh/resource-policy': 'keep' };
const UNINSTALL = { kind: 'uninstall', deployType: 'delete' };
const rollback = (...undone) => ({ kind: 'rollback', deployType: 'rollback', undone: new Set(undone) });

/** What happens to one inventory entry, then the start of its note. `sets` names the sets that have its id. */
async function outcome({
  entry,
  live = {},
  gone,
  desired,
  record,
  source,
  prune = true,
  sets = [],
  error,
  also,
}: Loose) {
  const object = resource('ConfigMap a', live);
  const set = (name) => new Set(sets.includes(name) ? [id] : []);
  const inventory = [{ ...refOf(object), uid: object.metadata.uid, ...entry }];
  const objects = new Map(gone ? [] : [[id, object]]);
  if (also) {
    inventory.push(refOf(also));
    objects.set(objectId(also), also);
  }
  const context: Loose = {
    owner: 'us',
    prune,
    previous: new Map(),
    live: { objects },
    desired: {
      kind: 'deploy',
      deployType: 'upgrade',
      manifest: { type: 'kustomize' },
      history: { inventory, record },
      ...desired,
    },
  };
  let renders = 0;
  const others: Loose = {
    rendered: set('in run'),
    listedElsewhere: set('listed'),
    suspended: set('suspended'),
    renderedElsewhere: async () => {
      renders++;
      return error ? { error } : set('filtered');
    },
  };
  const desiredObjects: Loose = source ? [{ id, entry: { annotations: source } }] : [];
  const upgrade = { retained: set('retained'), skipped: set('skipped') };
  const plan = await planStaleObjects(context, others, { desiredObjects, handled: set('handled'), upgrade });
  const results = { deleted: plan.deletions, released: plan.released, carried: plan.carried };
  const [result] = Object.entries(results).find(([, list]) => list.length > 0) ?? ['not stale'];
  return {
    ...plan,
    renders,
    text: [result, ...plan.notes.map((note) => `${note.severity}: ${note.message}`)].join(' '),
  };
}

test.each([
  [{}, /^deleted$/],
  [{ sets: ['handled'] }, /^not stale$/],
  [{ sets: ['handled'], desired: UNINSTALL, source: KEEP }, /^deleted$/],
  [{ prune: false }, /^carried warning: No longer rendered/],
  [{ prune: false, desired: UNINSTALL }, /^deleted$/],
  [{ sets: ['retained'] }, /^carried$/],
  [{ sets: ['skipped'] }, /^carried$/],
  [{ sets: ['in run'] }, /^released$/],
  [{ sets: ['listed'] }, /^released$/],
  [{ sets: ['suspended'] }, /^carried info: Not pruned, because a manifest outside/],
  [{ sets: ['filtered'] }, /^carried info: Not pruned, because a manifest outside/],
  [{ error: 'No helm.' }, /^carried warning: .* could not be rendered: .* No helm\.$/],
  [{ gone: true }, /^released$/],
  [{ gone: true, sets: ['filtered'] }, /^released$/],
  [{ gone: true, source: {} }, /^carried$/],
  [{ gone: true, entry: { completed: true } }, /^released$/],
  [{ gone: true, entry: { completed: true }, sets: ['filtered'] }, /^carried$/],
  [{ gone: true, entry: { completed: true }, sets: ['suspended'] }, /^carried$/],
  [{ gone: true, entry: { completed: true }, error: 'No helm.' }, /^carried$/],
  [{ entry: { annotations: KEEP } }, /^released info: Left in the cluster and no longer managed/],
  [{ live: KEEP }, /^released info: Left in the cluster and no longer managed/],
  [{ entry: { annotations: { 'helm.sh/hook': 'pre-install' } } }, /^released$/],
  [{ source: {}, sets: ['in run'] }, /^deleted$/],
  [{ source: KEEP }, /^carried$/],
  [{ source: {}, prune: false }, /^carried$/],
  [{ entry: { imported: true } }, /^carried warning: Deployed by another tool/],
  [{ entry: { imported: true }, source: {} }, /^carried$/],
  [{ entry: { imported: true }, desired: UNINSTALL, record: {} }, /^carried warning: Deployed by another tool/],
  [{ entry: { imported: true, uid: undefined }, desired: UNINSTALL }, /^deleted$/],
  [{ entry: { uid: 'other' } }, /^released info: .* someone else/],
  [{ entry: { uid: 'other' }, source: {} }, /^released info: .* someone else/],
  [{ entry: { uid: 'other' }, live: { [OWNER]: 'us' } }, /^deleted$/],
  [{ live: { [OWNER]: 'them' } }, /^released info: .* someone else/],
  [{ desired: rollback(id), prune: false }, /^deleted$/],
  [{ desired: rollback() }, /^carried warning: No longer rendered/],
  [{ desired: rollback(id), entry: { adopted: true } }, /^carried info: Not deleted by the rollback/],
  [{ desired: rollback(id), entry: { adopted: true }, source: {} }, /^carried info: Not deleted by the rollback/],
  [{ entry: { adopted: true } }, /^deleted$/],
])('%j: %s', async (situation, expected) => {
  expect((await outcome(situation)).text).toMatch(expected);
});

test('filtered-out manifests are rendered only when the outcome depends on them', async () => {
  const results = await Promise.all([{}, { prune: false }, { gone: true }, { sets: ['suspended'] }].map(outcome));
  expect(results.map(({ renders }) => renders)).toEqual([1, 0, 0, 0]);
});

test('deleting an object that deploy-on leaves out is no reason to deploy', async () => {
  expect((await outcome({})).deletions).toMatchObject([{ passive: false, notes: [], facts: [{ kind: 'deletes' }] }]);
  expect((await outcome({ source: {} })).deletions).toMatchObject([{ passive: true, notes: [{ topic: 'lifecycle' }] }]);
});

test('a failed render is reported only for what it keeps from being pruned', async () => {
  const kept = resource('ConfigMap kept', KEEP);
  const { text } = await outcome({ error: 'No helm.', also: kept });
  expect(text).toMatch(/rendered: ConfigMap shop\/a\. No helm\. info: Left in .*: ConfigMap shop\/kept\.$/);
});

test('an entry says whether the upgrade policy retains it now', async () => {
  expect((await outcome({ sets: ['retained'] })).carried[0].retained).toBe(true);
  expect((await outcome({ entry: { retained: true } })).carried[0].retained).toBeUndefined();
});
