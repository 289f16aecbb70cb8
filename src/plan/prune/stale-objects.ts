// What becomes of inventory entries that a manifest no longer deploys.

import { groupBy } from '../../base/group-by.ts';
import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, info, warning } from '../../contract/notes.ts';
import { type DesiredRelease, prunes } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import type { Directives } from '../../objects/annotations/directives.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { liveDirectives, outlivesManifest } from '../../objects/annotations/policies.ts';
import { type KubeObject, type ObjectId, refId, refOf } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { InventoryEntry } from '../../state/records.ts';
import type { Change, Fact } from '../change.ts';
import type { UpgradeTargets } from '../changes/upgrade/targets.ts';
import type { ManifestContext, OtherOwners } from '../manifest-context.ts';
import type { ManifestPlan } from '../plan.ts';

/** The outcomes that get a note, and how it starts. */
const EXPLANATIONS = {
  keep: "Left in the cluster and no longer managed, because of an annotation or as part of a chart's crds/",
  disown: 'Left in the cluster, because someone else has replaced or adopted it',
  moved: 'Not pruned, because a manifest outside this run now renders it',
  adopted: 'Not deleted by the rollback, because it existed before this manifest took it over',
  imported: 'Deployed by another tool and no longer rendered; never pruned, so delete it by hand',
  unpruned: 'No longer rendered; --prune deletes it',
  unverified: 'Not pruned, because the manifests outside this run could not be rendered',
} as const;

/** `forget` drops the inventory entry, and `carry` keeps it. `expired` is a Job that completed and is gone. */
type Outcome = keyof typeof EXPLANATIONS | 'delete' | 'forget' | 'carry' | 'expired';
type RenderedElsewhere = Awaited<ReturnType<OtherOwners['renderedElsewhere']>>;

interface StaleObject {
  id: ObjectId;
  entry: InventoryEntry;
  directives: Directives;
  live?: KubeObject;
  /** The source still has it, but its `werf.io/deploy-on` leaves out this type of deploy. */
  rendered: boolean;
  /** Its manifest or its release is uninstalled. */
  removing: boolean;
}

interface Deployed {
  desiredObjects: DesiredObject[];
  handled: ReadonlySet<ObjectId>;
  upgrade: Pick<UpgradeTargets, 'retained' | 'skipped'>;
  /** The objects of the releases that a helmfile no longer deploys. */
  dropped?: ReadonlyMap<ObjectId, DesiredRelease>;
}

function staleObjectsOf(
  { desired, live }: ManifestContext,
  { desiredObjects, handled, dropped }: Deployed,
): StaleObject[] {
  const removing = desired.deployType === 'delete';
  const annotations = new Map(removing ? [] : desiredObjects.map(({ id, entry }) => [id, entry.annotations]));
  // An uninstall also deletes the objects that it deploys.
  const entries = desired.history.inventory.filter((entry) => removing || !handled.has(refId(entry)));
  return entries.map((listed) => {
    const id = refId(listed);
    const rendered = annotations.has(id);
    // Use the source's annotations: they may have just asked to keep an object that this deploy does not write.
    const entry = rendered ? { ...listed, annotations: annotations.get(id) } : listed;
    const { directives } = parseAnnotations(entry, entry.annotations);
    return {
      id,
      entry,
      directives,
      live: live.objects.get(id),
      rendered,
      removing: removing || (!rendered && !!dropped?.has(id)),
    };
  });
}

/** Why an object that exists must not be deleted, if there is a reason. */
function reasonToKeep(
  { id, entry, directives, removing }: StaleObject,
  live: KubeObject,
  context: ManifestContext,
): Outcome | undefined {
  const { desired } = context;
  if ([directives, liveDirectives(live)].some((each) => outlivesManifest(each, removing))) {
    return directives.hook ? 'forget' : 'keep';
  }
  if (entry.imported && (!removing || desired.history.record)) return 'imported';
  // An imported entry gets here only in a `destroy` that works from the other tool's list, which has no UIDs.
  const owner = ownerOf(live);
  const isOurs = owner ? owner === context.owner : entry.uid === live.metadata.uid || entry.imported;
  if (!isOurs) return 'disown';
  if (desired.kind !== 'rollback') return prunes(desired, context) ? undefined : 'unpruned';
  if (!desired.undone.has(id)) return 'unpruned';
  return entry.adopted ? 'adopted' : undefined;
}

function outcomeIfGone({ id, entry, rendered }: StaleObject, others: OtherOwners): Outcome {
  if (rendered) return 'carry';
  if (!entry.completed) return 'forget';
  return others.suspended.has(id) ? 'carry' : 'expired';
}

/** The outcome if no filtered-out manifest renders the object. */
function outcomeOf(
  stale: StaleObject,
  context: ManifestContext,
  others: OtherOwners,
  { upgrade, dropped }: Deployed,
): Outcome {
  const { id, live, rendered } = stale;
  if (upgrade.retained.has(id) || upgrade.skipped.has(id)) return 'carry';
  if (!rendered && (others.rendered.has(id) || others.listedElsewhere.has(id))) return 'forget';
  if (dropped?.get(id)?.dropped?.isLeftOut) return 'carry';
  if (!live) return outcomeIfGone(stale, others);
  const reason = reasonToKeep(stale, live, context);
  if (!reason) return others.suspended.has(id) ? 'moved' : 'delete';
  return rendered && reason !== 'disown' && reason !== 'adopted' ? 'carry' : reason;
}

/** An expired Job keeps its entry if it moves, so that the other manifest does not run it again. */
function withMoves(outcome: Outcome, id: ObjectId, elsewhere: RenderedElsewhere): Outcome {
  if (outcome === 'expired') return 'error' in elsewhere || elsewhere.has(id) ? 'carry' : 'forget';
  if (outcome !== 'delete') return outcome;
  if ('error' in elsewhere) return 'unverified';
  return elsewhere.has(id) ? 'moved' : 'delete';
}

function deletionOf({ id, directives, live, rendered }: StaleObject, { desired, previous }: ManifestContext): Change[] {
  if (!live) return [];
  const notes = rendered ? [info('lifecycle', `Its werf.io/deploy-on leaves out this ${desired.deployType}.`)] : [];
  const facts: Fact[] = [{ kind: 'deletes', path: [] }];
  const ref = refOf(live);
  return [{ action: 'delete', id, ref, directives, live, previous: previous.get(id), passive: rendered, facts, notes }];
}

function noteOf(outcome: Outcome, objects: StaleObject[], elsewhere: RenderedElsewhere): Note[] {
  if (outcome === 'delete' || outcome === 'forget' || outcome === 'carry' || outcome === 'expired') return [];
  const message = `${EXPLANATIONS[outcome]}: ${enumerateObjects(objects.map(({ entry }) => entry))}.`;
  if (outcome === 'unverified' && 'error' in elsewhere) return [warning('not-pruned', `${message} ${elsewhere.error}`)];
  return [(outcome === 'unpruned' || outcome === 'imported' ? warning : info)('not-pruned', message)];
}

export async function planStaleObjects(
  context: ManifestContext,
  others: OtherOwners,
  deployed: Deployed,
): Promise<Pick<ManifestPlan, 'deletions' | 'carried' | 'released' | 'notes'>> {
  const stale = staleObjectsOf(context, deployed).map((object) => ({
    ...object,
    outcome: outcomeOf(object, context, others, deployed),
  }));
  // Rendering the filtered-out manifests is slow, so do it only when an outcome depends on them.
  const needsRender = stale.some(({ outcome }) => outcome === 'delete' || outcome === 'expired');
  const elsewhere = needsRender ? await others.renderedElsewhere() : new Set<ObjectId>();
  const decided = stale.map((object) => ({ ...object, outcome: withMoves(object.outcome, object.id, elsewhere) }));
  const byOutcome = groupBy(decided, ({ outcome }) => outcome);
  return {
    deletions: (byOutcome.get('delete') ?? []).flatMap((object) => deletionOf(object, context)),
    carried: stale.map(({ id, entry }) => ({ ...entry, retained: deployed.upgrade.retained.has(id) || undefined })),
    released: decided.filter(({ outcome }) => ['forget', 'keep', 'disown'].includes(outcome)).map(({ id }) => id),
    notes: [...byOutcome].flatMap(([outcome, objects]) => noteOf(outcome, objects, elsewhere)),
  };
}
