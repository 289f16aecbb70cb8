// Marks the deletions that lose data, and cancels those that would also delete objects that must stay.

import { enumerate } from '../../base/enumerate.ts';
import { dig } from '../../base/json.ts';
import type { DeletionCause, Note } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import { isDeletedOnSuccess, isKeptByPolicy, liveDirectives } from '../../objects/annotations/policies.ts';
import { describeRef, isCrd, isNamespace, type KubeObject, type ObjectRef, refId } from '../../objects/object.ts';
import type { Change, Recreate } from '../change.ts';
import { changesOf, type ManifestPlan, type PlanContext } from '../plan.ts';
import { readDependents } from './contents.ts';
import { type Assessment, assessLive, assessNew, type Dependents, type PruneScope } from './data-loss.ts';
import { deletionCausesOf } from './deletion-causes.ts';

interface Scope extends PruneScope {
  manifest: ManifestPlan;
}

function assess(object: Change, scope: Scope): Assessment {
  const { live } = object;
  if (live && !live.metadata.deletionTimestamp) return assessLive(object, live, scope);
  const causes = deletionCausesOf(object, scope.manifest);
  return causes.some((cause) => cause !== 'recreate' && cause !== 'prune') ? assessNew(object, scope) : {};
}

function isKeptInCluster(live: KubeObject, causes: DeletionCause[]): boolean {
  const directives = liveDirectives(live);
  return isKeptByPolicy(directives) || (causes.includes('uninstall') && directives.keptOn.includes('uninstall'));
}

/** Why the object must not be deleted after its stage, if there is a reason. */
function reasonToSkipCleanup(object: Change, scope: Scope): string | undefined {
  const { action, live } = object;
  const causes = deletionCausesOf(object, scope.manifest);
  const isCertain = causes.includes('succeeded') || causes.includes('uninstall');
  if (!isCertain && !causes.includes('failed')) return undefined;
  // If the inventory lists the object, the uninstall prunes it, and that deletion is checked instead.
  if (causes.includes('uninstall') && scope.deleted.has(object.id)) return undefined;
  const isNew = action === 'create' || action === 'recreate';
  if (live && !isNew && isKeptInCluster(live, causes)) return 'it is kept';
  const { loss, blockers = [] } = isNew ? assessNew(object, scope) : assess(object, scope);
  if (blockers.length > 0) return `it holds ${enumerate(blockers)}`;
  // Nobody could approve this loss: the destructive check sees only changes, and only deletions that are certain.
  return loss && (action === 'unchanged' || !isCertain) ? 'it holds data' : undefined;
}

function withSafeCleanup(object: Change, scope: Scope): Change {
  const reason = reasonToSkipCleanup(object, scope);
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

/** Recreating a Namespace or CRD would delete its objects, and the run would not restore the unchanged ones. */
function updatedInPlace(container: Recreate, blockers: string[]): Change {
  const note = warning('lifecycle', `It is updated and not recreated, because it holds ${enumerate(blockers)}.`);
  return { ...container, action: 'update', notes: [...container.notes, note] };
}

/** Why pruning an object needs approval although it holds no data, if it does. */
function pruneRisk({ id, action }: Change, { desired, status }: ManifestPlan): string | undefined {
  if (action !== 'delete') return undefined;
  if (status === 'removed') {
    const isRetained = desired.history.inventory.some((entry) => entry.retained && refId(entry) === id);
    return isRetained ? ', which its upgrade policy retained' : undefined;
  }
  const isEmpty = desired.content.objects.length === 0;
  return isEmpty ? `, because manifest ${desired.manifest.name} now renders nothing` : undefined;
}

/** The change as it may be made, or a note that says why a deletion is cancelled. */
function guardChange(planned: Change, scope: Scope): { change?: Change; note?: Note } {
  const change = withSafeCleanup(planned, scope);
  if (deletionCausesOf(change, scope.manifest).every((cause) => cause === 'failed')) return { change };
  const { loss = pruneRisk(change, scope.manifest), blockers = [] } = assess(change, scope);
  if (change.action === 'recreate' && blockers.length > 0 && canBeUpdatedInPlace(change)) {
    return guardChange(updatedInPlace(change, blockers), scope);
  }
  const name = describeRef(change.ref);
  if (change.action === 'delete' && blockers.length > 0) {
    return { note: warning('not-pruned', `${name} is not deleted, because it holds ${enumerate(blockers)}.`) };
  }
  const verb = change.action === 'recreate' ? 'Recreates, and so deletes,' : 'Deletes';
  return { change: loss ? { ...change, destructive: `${verb} ${name}${loss}.` } : change };
}

function guardManifest(manifest: ManifestPlan, run: PruneScope): ManifestPlan {
  // A manifest cleans up its Namespaces and CRDs last, so its other cleaned-up objects are gone by then.
  const cleanedUp = new Set(
    manifest.objects.filter(({ directives }) => isDeletedOnSuccess(directives)).map(({ id }) => id),
  );
  const scope = { ...run, manifest, remaining: run.remaining.filter((ref) => !cleanedUp.has(refId(ref))) };
  const deletions = manifest.deletions.map((deletion) => guardChange(deletion, scope));
  return {
    ...manifest,
    objects: manifest.objects.flatMap((object) => guardChange(object, scope).change ?? []),
    deletions: deletions.flatMap(({ change }) => change ?? []),
    notes: [...manifest.notes, ...deletions.flatMap(({ note }) => note ?? [])],
  };
}

/** `listedElsewhere` are the objects of manifests that the run leaves alone. */
export function guardDeletions(
  manifests: ManifestPlan[],
  listedElsewhere: ObjectRef[],
  known: Dependents & Pick<PlanContext, 'owner' | 'protectedKinds'>,
): ManifestPlan[] {
  const deleted = new Set(manifests.flatMap(changesOf).flatMap(({ id, action }) => (action === 'delete' ? id : [])));
  const remainingOf = ({ status, objects, carried, released }: ManifestPlan): ObjectRef[] => {
    const gone = new Set(released);
    const stay = carried.filter((entry) => !deleted.has(refId(entry)) && !gone.has(refId(entry)));
    return status === 'removed' ? stay : [...objects.map(({ ref }) => ref), ...stay];
  };
  const remaining = [...listedElsewhere, ...manifests.flatMap(remainingOf)];
  return manifests.map((manifest) => guardManifest(manifest, { ...known, deleted, remaining }));
}

/** Reads what `guardDeletions` needs from the cluster, and calls it. */
export async function guardDestructiveChanges(
  context: PlanContext,
  manifests: ManifestPlan[],
  listedElsewhere: ObjectRef[],
): Promise<ManifestPlan[]> {
  const deletable = manifests.flatMap((manifest) =>
    [...manifest.objects, ...manifest.deletions].filter((change) => deletionCausesOf(change, manifest).length > 0),
  );
  return guardDeletions(manifests, listedElsewhere, { ...context, ...(await readDependents(context, deletable)) });
}
