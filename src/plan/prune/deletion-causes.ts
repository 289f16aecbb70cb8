// Every reason for which a run may delete an object. The destructive gate, the plan and the order all read this list,
// and the executor refuses a deletion that is not on it.
import type { DeletionCause } from '../../contract/documents.ts';
import { isDeletedOnSuccess, isKeptByPolicy } from '../../objects/annotations/policies.ts';
import { isCrd, isNamespace, refId } from '../../objects/object.ts';
import { type Change, isChange } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';

type ManifestContext = Pick<ManifestPlan, 'status' | 'deployType' | 'objects' | 'carried' | 'deletions'>;

/** Namespaces and CRDs are written once, before the first stage. */
function isWrittenInStages({ ref }: Change): boolean {
  return !isCrd(ref) && !isNamespace(ref);
}

/** An unchanged object was left by a run that failed before its cleanup. If it stayed, it would never run again. */
function goesOnSuccess(object: Change): boolean {
  const { directives } = object;
  return isDeletedOnSuccess(directives) && (isChange(object) || !directives.resourcePolicies.includes('skip-update'));
}

/** An object that an uninstall deploys goes after its last stage. If the inventory lists it, pruning decides that. */
function goesWithUninstall(object: Change, { deployType, carried, deletions }: ManifestContext): boolean {
  const { id, live, directives } = object;
  if (deployType !== 'delete' || !isWrittenInStages(object)) return false;
  // A post-delete hook takes the place of a plain object of its name, and then stays like any hook.
  if (object.sharesName && directives.stages.delete.includes('post')) return false;
  if (live && carried.some((entry) => refId(entry) === id)) return deletions.some((deletion) => deletion.id === id);
  return directives.ownership === 'release' && !isKeptByPolicy(directives) && !directives.keptOn.includes('uninstall');
}

/** A hook first deletes what the run has written under its name, even if the cluster has no such object yet. */
function replacesNamesake(object: Change, { objects }: ManifestContext): boolean {
  if (!object.sharesName || !object.directives.hook || !isChange(object) || !isWrittenInStages(object)) return false;
  return objects.some((other) => other !== object && other.id === object.id && isChange(other));
}

function goesBeforeNextStage(object: Change, manifest: ManifestContext): boolean {
  const { stages, deletePolicies, resourcePolicies } = object.directives;
  const isCreated = object.action === 'create' || object.action === 'recreate';
  return (
    isCreated &&
    isWrittenInStages(object) &&
    stages[manifest.deployType].length > 1 &&
    deletePolicies.some((policy) => policy === 'before-creation' || policy === 'succeeded') &&
    !resourcePolicies.includes('skip-recreate') &&
    // Its own cleanup has freed the name, unless another definition is written in between.
    (!goesOnSuccess(object) || replacesNamesake(object, manifest))
  );
}

export function deletionCausesOf(object: Change, manifest: ManifestContext): DeletionCause[] {
  const { action, live, directives } = object;
  if (manifest.status === 'unchanged' || manifest.status === 'held' || !(live || isChange(object))) return [];
  if (action === 'delete') return ['prune'];
  const causes: [DeletionCause, boolean][] = [
    ['recreate', action === 'recreate' || replacesNamesake(object, manifest)],
    ['next-stage', goesBeforeNextStage(object, manifest)],
    ['succeeded', goesOnSuccess(object)],
    ['uninstall', goesWithUninstall(object, manifest)],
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

/** Says in words what a change's action does not show. */
export function describeLaterDeletions(causes: DeletionCause[]): string | undefined {
  const times = causes.flatMap((cause) => WHEN[cause] ?? []);
  return times.length > 0 ? `It is deleted ${times.join(', or ')}.` : undefined;
}
