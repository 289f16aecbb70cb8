// Puts a manifest's objects through its upgrade policy.

import { enumerate } from '../../../base/enumerate.ts';
import { dig, type Json } from '../../../base/json.ts';
import type { HeldChange, Note } from '../../../contract/documents.ts';
import { warning } from '../../../contract/notes.ts';
import type { UpgradePolicy } from '../../../contract/upgrade-policy.ts';
import { inheritedOf, policyOf, previousOf } from '../../../desired/manifest.ts';
import { type DesiredObject, readDesiredObjects } from '../../../desired/object.ts';
import { parseAnnotations } from '../../../objects/annotations/parse.ts';
import { isTransient } from '../../../objects/annotations/policies.ts';
import { type FieldPath, withValueAt } from '../../../objects/field-path.ts';
import {
  ANNOTATION_PREFIX,
  describeRef,
  isJob,
  type KubeObject,
  type ObjectId,
  objectId,
  refId,
  withoutServerFields,
} from '../../../objects/object.ts';
import { markAsOurs } from '../../../objects/ownership.ts';
import type { RevisionContent } from '../../../state/records.ts';
import { advanceBaseline } from '../../../upgrade/baseline.ts';
import type { MergedObject, Upgrade, UpgradeInput } from '../../../upgrade/merge.ts';
import type { Write } from '../../change.ts';
import type { ManifestContext, OtherOwners } from '../../manifest-context.ts';
import { withPinnedValues } from '../fields/kept-fields.ts';

export interface UpgradeTarget {
  /** The object after the upgrade. */
  result: KubeObject;
  /** `result` without the server's fields, for a recreate. */
  recreation: KubeObject;
  /** Undefined where the upgrade leaves the object alone. */
  write?: Write;
  rewrite(live: KubeObject): Write | undefined;
  /** The items whose customisation the write overwrites. */
  overwritten: string[];
  notes: Note[];
}

export interface UpgradeTargets {
  targets: Map<ObjectId, UpgradeTarget>;
  /** Rendered, but not to be created or adopted, as the objects of a component that is not selected. */
  skipped: ReadonlySet<ObjectId>;
  /** The objects of unselected components, as rendered now or last time. */
  unselected: ReadonlySet<ObjectId>;
  /** No longer rendered, and never pruned. */
  retained: ReadonlySet<ObjectId>;
  /** Retained objects that the upgrade must write. */
  additional: DesiredObject[];
  held: HeldChange[];
  notes: Note[];
  baseline?: Json;
}

/** What the server adds to tie a Job's pods to that one Job. */
const JOB_IDENTITY: FieldPath[] = [
  ['spec', 'selector'],
  ...['controller-uid', 'batch.kubernetes.io/controller-uid'].flatMap((label) => [
    ['metadata', 'labels', label],
    ['spec', 'template', 'metadata', 'labels', label],
  ]),
];

function recreationOf(target: KubeObject): KubeObject {
  const generated = isJob(target) && dig(target, 'spec', 'manualSelector') !== true ? JOB_IDENTITY : [];
  return generated.reduce((object, path) => withValueAt(object, path, undefined), withoutServerFields(target));
}

function writeOf(object: MergedObject | undefined): Write | undefined {
  if (!object || object.write === 'none') return undefined;
  return { body: object.body, replacement: object.write === 'replace-then-apply' ? object.target : undefined };
}

function isTransientObject(object: KubeObject): boolean {
  return isTransient(parseAnnotations(object, object.metadata.annotations).directives);
}

function governedOf(desiredObjects: DesiredObject[]): DesiredObject[] {
  return desiredObjects.filter(({ directives }) => !isTransient(directives));
}

/** The policy does not merge hooks, but one that names a component runs only when that is selected. */
function isUnselected({ source }: DesiredObject, { select }: UpgradePolicy): boolean {
  const component = source.metadata.annotations?.[`${ANNOTATION_PREFIX}component`];
  return component !== undefined && select !== undefined && !select.includes(component);
}

function withoutPolicy({ desired }: ManifestContext): UpgradeTargets {
  const { record, inventory } = desired.history;
  const notes: Note[] = [];
  if (record?.upgradeBaseline !== undefined && desired.deployType !== 'delete') {
    const retained = inventory.filter((entry) => entry.retained).map(describeRef);
    const pruned = retained.length > 0 ? ` Retained objects can now be pruned: ${enumerate(retained)}.` : '';
    const message =
      'upgradePolicy is turned off: the source now overwrites customisations, and held changes are applied.';
    notes.push(warning('upgrade-policy', message + pruned));
  }
  const none = new Set<ObjectId>();
  return { targets: new Map(), skipped: none, unselected: none, retained: none, additional: [], held: [], notes };
}

/** The manifest's live objects, without those that are being deleted or have moved to another manifest. */
function governedLive(
  governed: DesiredObject[],
  context: ManifestContext,
  otherOwners: OtherOwners,
): Map<ObjectId, KubeObject> {
  const isStale = (id: ObjectId, object: KubeObject): boolean =>
    context.recorded.has(id) &&
    !otherOwners.rendered.has(id) &&
    !otherOwners.listedElsewhere.has(id) &&
    !isTransientObject(object);
  const rendered = new Set(governed.map(({ id }) => id));
  const isGoverned = ([id, object]: [ObjectId, KubeObject]): boolean =>
    !object.metadata.deletionTimestamp && (rendered.has(id) || isStale(id, object));
  return new Map([...context.live.objects].filter(isGoverned));
}

/** The merge as a function of the live objects, so that a concurrent edit can be merged again. */
async function mergerOf(
  governed: DesiredObject[],
  planned: ReadonlyMap<ObjectId, KubeObject>,
  policy: UpgradePolicy,
  context: ManifestContext,
  { rendered }: OtherOwners,
): Promise<(live: ReadonlyMap<ObjectId, KubeObject>) => Upgrade> {
  const { desired, manager } = context;
  const { history, content } = desired;
  const fromState = desired.kind !== 'deploy';
  const [{ mergeUpgrade }, { absentClaimsOf, storageClassesOf }] = await Promise.all([
    import('../../../upgrade/merge.ts'),
    import('./cluster-facts.ts'),
  ]);
  const sources = governed.map(({ source }) => source);
  const [storageClasses, absentClaims] = await Promise.all([
    storageClassesOf(context, rendered),
    absentClaimsOf(context, sources, rendered),
  ]);
  const previous = [...previousOf(desired).values()]
    .filter((object) => !isTransientObject(object))
    .map((object) => markAsOurs(object, context.owner, content.chart));
  const inherited = [
    ...new Set([...inheritedOf(desired).values()].flatMap(({ baseline }) => (baseline ? [baseline] : []))),
  ];
  const inputOf = (objects: DesiredObject[], live: UpgradeInput['live']): Omit<UpgradeInput, 'policy' | 'baseline'> => {
    const source = objects.map((object) => withPinnedValues(object, live.get(object.id), desired));
    return { source, live, manager, previous, inherited, storageClasses, absentClaims, fromState };
  };
  // Replays a failed run to add its writes to the baseline. A killed run saves none, so they would look like edits.
  const catchUp = (baseline: Json | undefined, attempt: RevisionContent): Json | undefined => {
    const policy = policyOf(attempt);
    if (!policy) return baseline;
    const { desiredObjects } = readDesiredObjects({ ...desired, content: attempt }, context.owner);
    const input = { ...inputOf(governedOf(desiredObjects), planned), storageClasses: undefined, fromState: true };
    const again = mergeUpgrade({ ...input, policy, baseline });
    const unwritten = again.objects.filter(writeOf).map(({ target }) => objectId(target));
    return advanceBaseline(baseline, again.baseline, new Set(unwritten));
  };
  const baseline = history.attempts.reduce(catchUp, history.record?.upgradeBaseline);
  return (live) => mergeUpgrade({ ...inputOf(governed, live), policy, baseline });
}

export async function upgradeTargets(
  desiredObjects: DesiredObject[],
  context: ManifestContext,
  otherOwners: OtherOwners,
): Promise<UpgradeTargets> {
  const { manifest, history, deployType } = context.desired;
  const policy = manifest.upgradePolicy;
  if (!policy || deployType === 'delete') return withoutPolicy(context);

  const governed = governedOf(desiredObjects);
  const live = governedLive(governed, context, otherOwners);
  const merge = await mergerOf(governed, live, policy, context, otherOwners);
  const merged = merge(live);
  const targets = new Map(
    merged.objects.map((object): [ObjectId, UpgradeTarget] => {
      const { target, overwritten } = object;
      const id = objectId(target);
      const rewrite = (current: KubeObject): Write | undefined =>
        writeOf(merge(new Map(live).set(id, current)).objects.find((other) => objectId(other.target) === id));
      const write = writeOf(object);
      const notes = merged.notes.filter((note) => write && note.object === id).map(({ note }) => note);
      return [id, { result: target, recreation: recreationOf(target), write, rewrite, overwritten, notes }];
    }),
  );
  const retained = new Set(merged.retained);
  const additional = history.inventory.flatMap((entry): DesiredObject[] => {
    const id = refId(entry);
    const body = retained.has(id) ? targets.get(id)?.recreation : undefined;
    if (!body) return [];
    const { directives } = parseAnnotations(entry, entry.annotations);
    return [{ id, source: body, body, directives, entry: { ...entry, retained: true } }];
  });
  const isSkipped = (object: DesiredObject): boolean =>
    isTransient(object.directives) ? isUnselected(object, policy) : !targets.has(object.id);
  const skipped = new Set(desiredObjects.filter(isSkipped).map(({ id }) => id));
  // An object without a write is not shown, so its notes go to the manifest.
  const notes = merged.notes.filter(({ object }) => !object || !targets.get(object)?.write).map(({ note }) => note);
  const unselected = new Set(merged.unselected);
  return { targets, skipped, unselected, retained, additional, held: merged.held, notes, baseline: merged.baseline };
}
