// Every reason for which a run may delete an object. The destructive gate, the plan and the order all read this list,
// and the executor refuses a deletion that is not on it.
import type { DeletionCause } from '../../contract/documents.ts';
import { isDeletedOnSuccess, isKeptByPolicy } from '../../objects/annotations/policies.ts';
import { isCrd, isNamespace, refId, type TypeRef } from '../../objects/object.ts';
import { type Change, isChange } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { releaseOf } from '../release-plan.ts';

type Manifest = Pick<ManifestPlan, 'status' | 'deployType' | 'objects' | 'carried' | 'deletions' | 'releases'>;

/** These contain other objects. They are written once, before the first stage, and deleted last. */
export function isNamespaceOrCrd(type: TypeRef): boolean {
  return isNamespace(type) || isCrd(type);
}

/** Includes an unchanged object, which a failed run did not clean up. If it stayed, it would never run again. */
function deletesOnSuccess(object: Change): boolean {
  const { directives } = object;
  return isDeletedOnSuccess(directives) && (isChange(object) || !directives.resourcePolicies.includes('skip-update'));
}

/** An uninstall deletes what it deploys after its last stage. If the inventory lists the object, pruning decides. */
function deletesOnUninstall(object: Change, { deployType, carried, deletions }: Manifest): boolean {
  const { id, live, directives } = object;
  if (deployType !== 'delete' || isNamespaceOrCrd(object.ref)) return false;
  // A post-delete hook replaces the plain object of the same name, and then stays like any hook.
  if (object.sharesName && directives.stages.delete.includes('post')) return false;
  if (live && carried.some((entry) => refId(entry) === id)) return deletions.some((deletion) => deletion.id === id);
  return directives.ownership === 'release' && !isKeptByPolicy(directives) && !directives.keptOn.includes('uninstall');
}

/** A hook deletes an object of its name that this run wrote earlier, even if the cluster has none yet. */
function replacesSameName(object: Change, { objects }: Manifest): boolean {
  if (!object.sharesName || !object.directives.hook || !isChange(object) || isNamespaceOrCrd(object.ref)) return false;
  return objects.some((other) => other !== object && other.id === object.id && isChange(other));
}

function deletesBetweenStages(object: Change, manifest: Manifest): boolean {
  const { stages, deletePolicies, resourcePolicies } = object.directives;
  const isCreated = object.action === 'create' || object.action === 'recreate';
  return (
    isCreated &&
    !isNamespaceOrCrd(object.ref) &&
    stages[manifest.deployType].length > 1 &&
    deletePolicies.some((policy) => policy === 'before-creation' || policy === 'succeeded') &&
    !resourcePolicies.includes('skip-recreate') &&
    // Cleanup on success has already deleted it, unless another definition of it is written in between.
    (!deletesOnSuccess(object) || replacesSameName(object, manifest))
  );
}

export function deletionCausesOf(object: Change, whole: Manifest): DeletionCause[] {
  const { action, live, directives } = object;
  const { status, deployType } = releaseOf(object, whole) ?? whole;
  const manifest = { ...whole, deployType };
  if (status === 'unchanged' || status === 'held' || !(live || isChange(object))) return [];
  if (action === 'delete') return ['prune'];
  const causes: [DeletionCause, boolean][] = [
    ['recreate', action === 'recreate' || replacesSameName(object, manifest)],
    ['next-stage', deletesBetweenStages(object, manifest)],
    ['succeeded', deletesOnSuccess(object)],
    ['uninstall', deletesOnUninstall(object, manifest)],
    ['failed', directives.deletePolicies.includes('failed') && !isKeptByPolicy(directives)],
  ];
  return causes.flatMap(([cause, applies]) => (applies ? cause : []));
}

const WHEN: Partial<Record<DeletionCause, string>> = {
  'next-stage': 'before it runs in another stage',
  succeeded: 'after it has succeeded',
  uninstall: 'when the uninstall is done with it',
  failed: 'if it fails',
};

/** Describes the deletions that a change's action does not show. */
export function describeLaterDeletions(causes: DeletionCause[]): string | undefined {
  const times = causes.flatMap((cause) => WHEN[cause] ?? []);
  return times.length > 0 ? `It is deleted ${times.join(', or ')}.` : undefined;
}
