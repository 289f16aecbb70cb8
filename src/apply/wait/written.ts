// Tells a stale status from a current one, by comparing it with the server's response to our write.

import { jsonEqual, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { isObserved } from '../../objects/health/built-in-readiness.ts';
import { recordsGeneration } from '../../objects/health/generations.ts';
import { type HealthCheck, readinessOf } from '../../objects/health/readiness.ts';
import { conditionOf, groupKindOf, isCustomResource, type KubeObject } from '../../objects/object.ts';

/** Whether `state` is from before `known`, as a lagging watch can deliver. */
export function predates(state: KubeObject, known: KubeObject): boolean {
  const [mine = '', theirs = ''] = [state.metadata.resourceVersion, known.metadata.resourceVersion];
  if (/^\d+$/.test(mine) && /^\d+$/.test(theirs)) return BigInt(mine) < BigInt(theirs);
  // An aggregated API may use versions that have no order.
  return (
    state.metadata.uid !== known.metadata.uid || (state.metadata.generation ?? 0) < (known.metadata.generation ?? 0)
  );
}

/** When the object was last written, by the server's clock, which also dates pods and most events. */
export function writtenAt({ metadata }: KubeObject): number {
  const times = [
    metadata.creationTimestamp,
    ...mapsAt(metadata, 'managedFields').map((entry) => stringAt(entry, 'time')),
  ];
  return Math.max(0, ...times.map((time) => Date.parse(String(time)) || 0));
}

/** Whether to wait briefly for a custom resource's controller to write a first status, or to clear a failure. */
export function needsGracePeriod(object: KubeObject, checks: readonly HealthCheck[] | undefined): boolean {
  if (!isCustomResource(object)) return false;
  const unreported = object.metadata.generation === 1 && Object.keys(mapAt(object, 'status')).length === 0;
  return unreported || readinessOf(object, checks).state === 'failed';
}

/** Whether we changed a custom resource's spec, and its status has no generation to show which spec it describes. */
export function hasUndatedStatus(written: KubeObject, before: KubeObject | undefined): boolean {
  if (!before || !isCustomResource(written) || before.metadata.generation === written.metadata.generation) return false;
  return Object.keys(mapAt(written, 'status')).length > 0 && !recordsGeneration(written);
}

/**
 * Whether a Deployment still shows the ProgressDeadlineExceeded from before our write, as is usual after a rollback.
 */
export function inheritsFailure(state: KubeObject, written: KubeObject): boolean {
  if (groupKindOf(written) !== 'Deployment.apps' || isObserved(written)) return false;
  return jsonEqual(conditionOf(state, 'Progressing'), conditionOf(written, 'Progressing'));
}
