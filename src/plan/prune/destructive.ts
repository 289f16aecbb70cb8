// Marks the deletions that lose data, and withdraws those that would take along what must stay.

import { enumerate } from '../../base/enumerate.ts';
import { dig } from '../../base/json.ts';
import type { DeletionCause } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import type { Directives } from '../../objects/annotations/directives.ts';
import { isDeletedOnSuccess, isKeptByPolicy, liveDirectives } from '../../objects/annotations/policies.ts';
import { describeRef, isCrd, isNamespace, type ObjectRef, refId } from '../../objects/object.ts';
import type { Change, Recreate } from '../change.ts';
import { changesOf, type ManifestPlan, type PlanContext } from '../plan.ts';
import { assess, assessNew, type Run } from './data-loss.ts';
import { deletionCausesOf } from './deletion-causes.ts';

function isKeptFrom(causes: DeletionCause[], directives: Directives): boolean {
  return isKeptByPolicy(directives) || (causes.includes('uninstall') && directives.keptOn.includes('uninstall'));
}

/** Why the deletions that follow an object's write must not happen, if so. */
async function reasonToSpare(object: Change, run: Run): Promise<string | undefined> {
  const { action, live } = object;
  const causes = run.causesOf(object);
  const isCertain = causes.includes('succeeded') || causes.includes('uninstall');
  if (!isCertain && !causes.includes('failed')) return undefined;
  // An uninstall's deletion of an object in the inventory is a prune, and is judged as one.
  if (causes.includes('uninstall') && run.deleted.has(object.id)) return undefined;
  const isNew = action === 'create' || action === 'recreate';
  if (live && !isNew && isKeptFrom(causes, liveDirectives(live))) return 'it is kept';
  const { loss, blockers = [] } = isNew ? assessNew(object, run) : await assess(object, run);
  if (blockers.length > 0) return `it holds ${enumerate(blockers)}`;
  // The destructive gate judges only changes, and only deletions that are sure to happen.
  return loss && (action === 'unchanged' || !isCertain) ? 'it holds data' : undefined;
}

async function spare(object: Change, run: Run): Promise<Change> {
  const reason = await reasonToSpare(object, run);
  if (!reason) return object;
  const { directives, notes } = object;
  return {
    ...object,
    directives: { ...directives, resourcePolicies: [...directives.resourcePolicies, 'skip-delete'] },
    notes: [...notes, info('lifecycle', `It is not deleted after its stage, because ${reason}.`)],
  };
}

/** A CRD's scope and kind are immutable. If either changes, its objects get new identities and are created anew. */
function canBeUpdatedInPlace({ ref, live, source }: Change): boolean {
  if (live?.metadata.deletionTimestamp) return false;
  const isSame = (...path: string[]): boolean => dig(live, 'spec', ...path) === dig(source, 'spec', ...path);
  return isNamespace(ref) || (isCrd(ref) && isSame('scope') && isSame('names', 'kind'));
}

/** Recreating a Namespace or a CRD deletes its objects, and the run would not restore those that it takes as unchanged. */
function updatedInPlace(container: Recreate, blockers: string[]): Change {
  const note = warning('lifecycle', `It is updated and not recreated, because it holds ${enumerate(blockers)}.`);
  return { ...container, action: 'update', notes: [...container.notes, note] };
}

async function guardManifest(manifest: ManifestPlan, shared: Omit<Run, 'causesOf'>): Promise<ManifestPlan> {
  // A manifest cleans up its Namespaces and CRDs last, so what else it cleans up is gone by then.
  const cleanedUp = new Set(
    manifest.objects.flatMap(({ id, directives }) => (isDeletedOnSuccess(directives) ? id : [])),
  );
  const run: Run = {
    ...shared,
    survivors: shared.survivors.filter((ref) => !cleanedUp.has(refId(ref))),
    causesOf: (object) => deletionCausesOf(object, manifest),
  };
  const { desired, status } = manifest;
  const wentEmpty = status !== 'removed' && desired.content.objects.length === 0;
  const retained = new Set(desired.history.inventory.filter((entry) => entry.retained).map(refId));
  const lossOf = ({ id, action }: Change): string | undefined => {
    if (action !== 'delete') return undefined;
    if (status === 'removed' && retained.has(id)) return ', which its upgrade policy retained';
    return wentEmpty ? `, because manifest ${desired.manifest.name} now renders nothing` : undefined;
  };
  const notes = [...manifest.notes];
  const guard = async (object: Change): Promise<Change | undefined> => {
    if (run.causesOf(object).every((cause) => cause === 'failed')) return object;
    const { loss = lossOf(object), blockers = [] } = await assess(object, run);
    if (object.action === 'recreate' && blockers.length > 0 && canBeUpdatedInPlace(object)) {
      return spare(updatedInPlace(object, blockers), run).then(guard);
    }
    const name = describeRef(object.ref);
    if (object.action === 'delete' && blockers.length > 0) {
      notes.push(warning('not-pruned', `${name} is not deleted, because it holds ${enumerate(blockers)}.`));
      return undefined;
    }
    const verb = object.action === 'recreate' ? 'Recreates, and so deletes,' : 'Deletes';
    return loss ? { ...object, destructive: `${verb} ${name}${loss}.` } : object;
  };
  const guardAll = async (objects: Change[]): Promise<Change[]> =>
    (await Promise.all(objects.map((object) => spare(object, run).then(guard)))).filter(
      (object) => object !== undefined,
    );
  const [objects, deletions] = await Promise.all([guardAll(manifest.objects), guardAll(manifest.deletions)]);
  return { ...manifest, objects, deletions, notes };
}

/** `listedElsewhere` are the objects of manifests that the run leaves alone. */
export function guardDestructiveChanges(
  context: PlanContext,
  manifests: ManifestPlan[],
  listedElsewhere: ObjectRef[],
): Promise<ManifestPlan[]> {
  const deleted = new Set(manifests.flatMap(changesOf).flatMap(({ id, action }) => (action === 'delete' ? id : [])));
  const survivorsOf = ({ status, objects, carried, released }: ManifestPlan): ObjectRef[] => {
    const gone = new Set(released);
    const stay = carried.filter((entry) => !deleted.has(refId(entry)) && !gone.has(refId(entry)));
    return status === 'removed' ? stay : [...objects.map(({ ref }) => ref), ...stay];
  };
  const run = {
    context,
    deleted,
    survivors: [...listedElsewhere, ...manifests.flatMap(survivorsOf)],
    claims: new Map(),
  };
  return Promise.all(manifests.map((manifest) => guardManifest(manifest, run)));
}
