import { expect, test } from 'vitest';
import { objectId, refOf } from '../../../src/objects/object.ts';
import { guardDeletions } from '../../../src/plan/prune/destructive.ts';
import type { Loose } from '../../support/api.ts';
import { change, manifestPlan, resource, UNINSTALL, WIDGET_CRD } from '../plans.ts';

const as = (action) => (text, annotations?, body?) => change(action, resource(text, annotations, body));
const [create, update, recreate, unchanged, remove] = ['create', 'update', 'recreate', 'unchanged', 'delete'].map(as);
const terminating = (planned) => ({
  ...planned,
  live: { ...planned.live, metadata: { ...planned.live.metadata, deletionTimestamp: 'now' } },
});
const withLive = (planned, annotations) => ({ ...planned, live: resource('ConfigMap a', annotations) });
const [SUCCEEDED, FAILED] = [{ 'delete-policy': 'succeeded' }, { 'delete-policy': 'failed' }];
const KEEP = { 'werf.io/resource-policy': 'keep' };
const [NAMESPACE, CLAIM, CRD] = ['Namespace shop', 'PersistentVolumeClaim a', 'CustomResourceDefinition c'];
const other = refOf(resource('ConfigMap b'));

/** The action that remains of the first change, then all that the plan says. */
function guarded(changes: Loose[], { inside = [], owned = [], listed = [], known, empty, ...options }: Loose): string {
  const [{ id, ref, live }] = changes;
  const plan = manifestPlan(empty ? changes : [...changes, unchanged('ClusterRole r')], options);
  const contents = new Map([[id, inside]]);
  const claims = new Map([[ref.namespace, new Map(owned.length > 0 ? [[live.metadata.uid, owned]] : [])]]);
  const [result] = guardDeletions([plan], listed, { owner: 'state', protectedKinds: [], contents, claims, ...known });
  const first = [...result.objects, ...result.deletions].find((each) => each.id === id);
  const notes = [...(first?.notes ?? []), ...result.notes].map(({ message }) => message);
  const skipsCleanup = first?.directives.resourcePolicies.includes('skip-delete');
  expect(skipsCleanup ?? false).toBe(notes.some((message) => message.includes('after its stage')));
  return [first?.action ?? 'cancelled', first?.destructive, ...notes].filter(Boolean).join(' | ');
}

const protect = (kind) => ({ known: { protectedKinds: [kind] } });
const retained = { history: { inventory: [{ ...refOf(resource('ConfigMap a')), retained: true }] } };
const BLOCKED = /^cancelled \| Namespace shop is not deleted, because it holds ConfigMap shop\/b\.$/;
const EMPTIED = /^delete \| Deletes Namespace shop and everything in it\.$/;

test.each([
  ['a ConfigMap', [remove('ConfigMap a')], {}, /^delete$/],
  ['a claim', [remove(CLAIM)], {}, /^delete \| Deletes PersistentVolumeClaim shop\/a and its data\.$/],
  ['a volume', [remove('PersistentVolume v')], {}, /and its data/],
  ['a claim that is already going', [terminating(remove(CLAIM))], {}, /^delete$/],
  ['a protected kind that is already going', [terminating(remove('Widget w'))], protect('Widget'), /^delete$/],
  ['an uninstall that retained another object', [remove('ConfigMap b')], { ...retained, ...UNINSTALL }, /^delete$/],
  ['an object that an uninstall deploys', [update('ConfigMap a')], UNINSTALL, /^update$/],
  ['an unchanged claim that it deploys', [unchanged(CLAIM)], UNINSTALL, /because it holds data/],
  ['an updated claim', [update(CLAIM)], {}, /^update$/],
  ['a recreated claim', [recreate(CLAIM)], {}, /^recreate \| Recreates, and so deletes, .* and its data/],
  ['a protected kind', [remove('Widget w')], protect('Widget'), /a protected kind/],
  ['a protected group and kind', [remove('Widget w')], protect('Widget.example.com'), /a protected kind/],
  ['the same kind in another group', [remove('Widget w')], protect('Widget.other.com'), /^delete$/],
  ['an owner of claims', [remove('Deployment d')], { owned: ['data'] }, /and its claims data, with their data/],
  ['one that orphans them', [remove('Widget w', { 'delete-propagation': 'Orphan' })], { owned: ['data'] }, /^delete$/],
  [
    'a cluster-wide custom owner',
    [change('delete', { ...resource('Widget w'), metadata: { name: 'w', uid: '1' } })],
    { owned: ['data'] },
    /its claims data/,
  ],
  ['a cluster-wide built-in one', [remove('ClusterRole x')], { owned: ['data'] }, /^delete$/],
  [
    'a StatefulSet that deletes its claims',
    [remove('StatefulSet s', {}, { spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } } })],
    {},
    /and its claims, with their data/,
  ],
  ['an empty render', [remove('ConfigMap a')], { empty: true }, /because manifest app now renders nothing/],
  ['an uninstall', [remove('ConfigMap a')], { empty: true, ...UNINSTALL }, /^delete$/],
  [
    'an uninstall of a retained object',
    [remove('ConfigMap a')],
    { ...retained, ...UNINSTALL },
    /upgrade policy retained/,
  ],
  ['a prune of a retained object', [remove('ConfigMap a')], retained, /^delete$/],

  ['an empty Namespace', [remove(NAMESPACE)], {}, EMPTIED],
  [
    'one whose objects are pruned',
    [remove(NAMESPACE), remove('ConfigMap b')],
    { inside: [resource('ConfigMap b', KEEP)] },
    EMPTIED,
  ],
  [
    'one with an unknown object',
    [remove(NAMESPACE)],
    { inside: [resource('ConfigMap b')] },
    /^delete .* including ConfigMap shop\/b/,
  ],
  [
    'one with a leftover hook',
    [remove(NAMESPACE)],
    { inside: [resource('ConfigMap b', { 'helm.sh/hook': 'pre-install' })] },
    /^delete /,
  ],
  ['one with a kept object', [remove(NAMESPACE)], { inside: [resource('ConfigMap b', KEEP)] }, BLOCKED],
  [
    'one with a shared object',
    [remove(NAMESPACE)],
    { inside: [resource('ConfigMap b', { ownership: 'anyone' })] },
    BLOCKED,
  ],
  [
    "one with another project's object",
    [remove(NAMESPACE)],
    { inside: [resource('ConfigMap b', { 'tazuna.pepabo.com/owner': 'them' })] },
    BLOCKED,
  ],
  ['one with a rendered object', [remove(NAMESPACE), unchanged('ConfigMap b')], {}, BLOCKED],
  ["one with an uninstall's hook", [remove(NAMESPACE), create('ConfigMap b')], UNINSTALL, EMPTIED],
  ['one whose object is cleaned up', [remove(NAMESPACE), create('ConfigMap b', SUCCEEDED)], {}, EMPTIED],
  ['one with an object outside the run', [remove(NAMESPACE)], { listed: [other] }, BLOCKED],
  ['one with a carried object', [remove(NAMESPACE)], { carried: [other] }, BLOCKED],
  [
    'one with a released object',
    [remove(NAMESPACE)],
    { carried: [other], released: [objectId(resource('ConfigMap b'))] },
    EMPTIED,
  ],
  ['the state namespace', [remove('Namespace state')], {}, /^cancelled .* tazuna's state/],
  ['a CRD', [remove(CRD, {}, WIDGET_CRD)], { listed: [other] }, /^delete .* every object of its kind\.$/],
  ['a CRD in use', [remove(CRD, {}, WIDGET_CRD), unchanged('Widget w')], {}, /^cancelled .* holds Widget shop\/w/],

  [
    'recreating a Namespace in use',
    [recreate(NAMESPACE)],
    { listed: [other] },
    /^update \| It is updated and not recreated/,
  ],
  ['recreating an empty one', [recreate(NAMESPACE)], {}, /^recreate \| Recreates/],
  ['recreating a CRD in use', [recreate(CRD, {}, WIDGET_CRD), unchanged('Widget w')], {}, /^update \|/],
  [
    'changing its scope',
    [
      { ...recreate(CRD, {}, WIDGET_CRD), source: { spec: { ...WIDGET_CRD.spec, scope: 'Cluster' } } },
      unchanged('Widget w'),
    ],
    {},
    /^recreate \| Recreates/,
  ],
  [
    'changing its kind',
    [{ ...recreate(CRD, {}, WIDGET_CRD), source: { spec: { ...WIDGET_CRD.spec, names: {} } } }, unchanged('Widget w')],
    {},
    /^recreate \| Recreates/,
  ],

  ['cleanup of a new claim', [create(CLAIM, SUCCEEDED)], {}, /^create$/],
  ...[{ volumeName: 'v' }, { selector: {} }, { storageClassName: '' }].map((spec) => [
    `of one with ${Object.keys(spec)}`,
    [create(CLAIM, SUCCEEDED, { spec })],
    {},
    /the storage that it names/,
  ]),
  ['of a new volume that is retained', [create('PersistentVolume v', SUCCEEDED)], {}, /^create$/],
  [
    'of one that is not',
    [create('PersistentVolume v', SUCCEEDED, { spec: { persistentVolumeReclaimPolicy: 'Delete' } })],
    {},
    /the storage that it names/,
  ],
  ['of a new protected kind', [create('Widget w', SUCCEEDED)], protect('Widget'), /a protected kind/],
  ['of an updated claim', [update(CLAIM, SUCCEEDED)], {}, /^update \| Deletes .* its data\.$/],
  ['of an unchanged claim', [unchanged(CLAIM, SUCCEEDED)], {}, /^unchanged \| .* because it holds data/],
  [
    'of a claim, on failure',
    [update(CLAIM, FAILED)],
    {},
    /^update \| It is not deleted after its stage, because it holds data/,
  ],
  ['of a recreated claim, on failure', [recreate(CLAIM, FAILED)], {}, /^recreate \| Recreates[^|]*$/],
  ['of a ConfigMap, on failure', [update('ConfigMap a', FAILED)], {}, /^update$/],
  ['of an object kept in the cluster', [withLive(update('ConfigMap a', SUCCEEDED), KEEP)], {}, /because it is kept/],
  ['of its replacement', [withLive(recreate('ConfigMap a', SUCCEEDED), KEEP)], {}, /^recreate$/],
  [
    'of a new Namespace in use',
    [create(NAMESPACE, SUCCEEDED)],
    { listed: [other] },
    /^create \| .* because it holds ConfigMap/,
  ],
  [
    'of what an uninstall both deploys and prunes',
    [unchanged(CLAIM), remove(CLAIM)],
    UNINSTALL,
    /^unchanged \| Deletes/,
  ],
])('%s', (_title, changes, situation, expected) => {
  expect(guarded(changes, situation)).toMatch(expected);
});
