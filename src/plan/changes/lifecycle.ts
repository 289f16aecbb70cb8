import { dig } from '../../base/json.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { conditionOf, groupKindOf, isJob, type KubeObject } from '../../objects/object.ts';
import type { InventoryEntry } from '../../state/records.ts';

export interface LifecycleDecision {
  action: 'create' | 'recreate' | 'unchanged';
  /** It would happen at every deploy, even from the same source. */
  routine: boolean;
  reason?: string;
}

/** Whether a Job or Pod has ended in failure, so that only a new one can succeed. */
export function hasFailed(live: KubeObject): boolean {
  if (isJob(live)) return conditionOf(live, 'Failed')?.status === 'True';
  return groupKindOf(live) === 'Pod' && dig(live, 'status', 'phase') === 'Failed';
}

function expires(source: KubeObject): boolean {
  return isJob(source) && dig(source, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

function jobHasRun({ source, directives, entry }: DesiredObject, recorded: InventoryEntry | undefined): boolean {
  if (!isJob(source) || directives.hook || directives.deletePolicies.includes('before-creation')) return false;
  if (!recorded || recorded.sentHash !== entry.sentHash) return false;
  // A Job that nobody waited for, and that its TTL has removed, has finished one way or the other.
  const expired = recorded.uid !== undefined && expires(source);
  return recorded.completed ?? expired;
}

/** Whether the object's absence may be its TTL's doing, or that of a run that stopped in mid-recreate. */
export function goesByItself({ source, directives }: DesiredObject, lastRunIsUnfinished: boolean): boolean {
  return expires(source) || (lastRunIsUnfinished && directives.deletePolicies.length > 0);
}

function decideAbsent(desiredObject: DesiredObject, recorded: InventoryEntry | undefined): LifecycleDecision {
  const { directives } = desiredObject;
  if (directives.resourcePolicies.includes('skip-create') || jobHasRun(desiredObject, recorded)) {
    return { action: 'unchanged', routine: false };
  }
  const skippedByInstall = recorded === undefined && directives.stages.install.length === 0;
  const failedHarmlessly = recorded?.completed === false && directives.tracking.ignoreFailure;
  return { action: 'create', routine: isTransient(directives) || skippedByInstall || failedHarmlessly };
}

/** Undefined where the object exists and only a comparison can tell. */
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
    return { action: mayRecreate ? 'recreate' : 'unchanged', routine: true };
  if (hasFailed(live) && mayRecreate) {
    const routine = tracking.ignoreFailure || !tracking.blocking;
    return { action: 'recreate', routine, reason: 'It failed, and runs again.' };
  }
  return resourcePolicies.includes('skip-update') ? { action: 'unchanged', routine: false } : undefined;
}
