// Decides what hooks, Jobs, delete policies and resource policies make of an object. Reads nothing from the cluster.

import { dig } from '../../base/json.ts';
import type { DesiredObject } from '../../desired/object.ts';
import type { Directives } from '../../objects/annotations/directives.ts';
import { isDeletedOnSuccess, isTransient } from '../../objects/annotations/policies.ts';
import { conditionOf, groupKindOf, isJob, type KubeObject } from '../../objects/object.ts';
import type { InventoryEntry } from '../../state/records.ts';

export interface LifecycleDecision {
  action: 'create' | 'recreate' | 'unchanged';
  /** It would happen at every deploy, even from the same source. */
  routine: boolean;
  reason?: string;
}

const UNCHANGED: LifecycleDecision = { action: 'unchanged', routine: false };

/** Whether a Job or Pod has ended in failure, so that only a new one can succeed. */
export function hasFailed(live: KubeObject): boolean {
  if (isJob(live)) return conditionOf(live, 'Failed')?.status === 'True';
  return groupKindOf(live) === 'Pod' && dig(live, 'status', 'phase') === 'Failed';
}

function hasTtl(source: KubeObject): boolean {
  return isJob(source) && dig(source, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

/** Whether a Job that runs once has already run from this source. */
function jobHasRun({ source, directives, entry }: DesiredObject, recorded: InventoryEntry | undefined): boolean {
  if (!isJob(source) || directives.hook || directives.deletePolicies.includes('before-creation')) return false;
  if (!recorded || recorded.sentHash !== entry.sentHash) return false;
  // If no run waited for the Job, its result is unknown. It has finished if its TTL removed it.
  return recorded.completed ?? (recorded.uid !== undefined && hasTtl(source));
}

/** Whether the object can be gone without anyone's edit: its TTL ran out, or a run stopped while recreating it. */
export function mayBeAbsent({ source, directives }: DesiredObject, lastRunIsUnfinished: boolean): boolean {
  return hasTtl(source) || (lastRunIsUnfinished && directives.deletePolicies.length > 0);
}

function decideAbsent(desiredObject: DesiredObject, recorded: InventoryEntry | undefined): LifecycleDecision {
  const { directives } = desiredObject;
  if (directives.resourcePolicies.includes('skip-create') || jobHasRun(desiredObject, recorded)) return UNCHANGED;
  const skippedByInstall = recorded === undefined && directives.stages.install.length === 0;
  const failedHarmlessly = recorded?.completed === false && directives.tracking.ignoreFailure;
  return { action: 'create', routine: isTransient(directives) || skippedByInstall || failedHarmlessly };
}

/** Gives undefined if the object exists and only a comparison with its source can decide. */
export function decideByLifecycle(
  desiredObject: DesiredObject,
  live: KubeObject | undefined,
  recorded: InventoryEntry | undefined,
): LifecycleDecision | undefined {
  if (!live) return decideAbsent(desiredObject, recorded);
  const { deletePolicies, resourcePolicies, tracking } = desiredObject.directives;
  const mayRecreate = !resourcePolicies.includes('skip-recreate');
  if (live.metadata.deletionTimestamp) {
    const absent = decideAbsent(desiredObject, recorded);
    const reason = 'It is being deleted, and is created again once it is gone.';
    return absent.action === 'create' ? { action: 'recreate', routine: absent.routine, reason } : absent;
  }
  if (deletePolicies.includes('before-creation'))
    return mayRecreate ? { action: 'recreate', routine: true } : UNCHANGED;
  if (hasFailed(live) && mayRecreate) {
    const routine = tracking.ignoreFailure || !tracking.blocking;
    return { action: 'recreate', routine, reason: 'It failed, and runs again.' };
  }
  return resourcePolicies.includes('skip-update') ? UNCHANGED : undefined;
}

/** What to do with an update that the server refuses because it changes an immutable field. */
export function decideImmutable(directives: Directives): 'skip' | 'recreate' | 'fail' {
  if (directives.resourcePolicies.includes('skip-recreate')) return 'skip';
  // An object that is deleted on success still exists only because a run failed, and must not block the fix.
  const mayRecreate =
    directives.deletePolicies.includes('before-creation-if-immutable') || isDeletedOnSuccess(directives);
  return mayRecreate ? 'recreate' : 'fail';
}
