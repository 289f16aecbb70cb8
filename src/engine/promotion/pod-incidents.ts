// What happened to pods between two looks. A pod keeps its restart counts and the time at which it last became ready.

import { containerStatuses, describeProblem } from '../../apply/wait/pod-status.ts';
import { mapsAt, stringAt } from '../../base/json.ts';
import { conditionOf, type KubeObject } from '../../objects/object.ts';

export interface PodIncident {
  pod: KubeObject;
  state: 'failed' | 'waiting';
  reason: string;
}

/** A Job's pods may retry, and a pod that is being deleted may stop in any way. */
export function shouldKeepRunning(pod: KubeObject): boolean {
  return stringAt(pod, 'spec', 'restartPolicy') === 'Always' && !pod.metadata.deletionTimestamp;
}

function lastExits(pod: KubeObject): { container?: string; reason?: string; at: number }[] {
  const statuses = [...mapsAt(pod, 'status', 'initContainerStatuses'), ...mapsAt(pod, 'status', 'containerStatuses')];
  return statuses.map((status) => ({
    container: stringAt(status, 'name'),
    reason: stringAt(status, 'lastState', 'terminated', 'reason'),
    at: Date.parse(stringAt(status, 'lastState', 'terminated', 'finishedAt') ?? ''),
  }));
}

export function hasRestartedSince(pod: KubeObject, time: number): boolean {
  return lastExits(pod).some(({ at }) => at >= time);
}

function readySince(pod: KubeObject | undefined): string | undefined {
  const condition = pod && conditionOf(pod, 'Ready');
  return condition?.status === 'True' ? (stringAt(condition, 'lastTransitionTime') ?? '') : undefined;
}

/** `before` is the same pod at the last look. It is absent for a pod that is new since then. */
export function incidentOf(pod: KubeObject, before: KubeObject | undefined): PodIncident | undefined {
  const counts = new Map((before ? containerStatuses(before) : []).map(({ name, restarts }) => [name, restarts]));
  const restarted = containerStatuses(pod).find(({ name, restarts }) => restarts > (counts.get(name) ?? 0));
  if (restarted) {
    const cause = lastExits(pod).find(({ container }) => container === restarted.name)?.reason;
    const reason = `it restarted${cause ? ` (${cause})` : ''}`;
    return { pod, state: 'failed', reason: describeProblem({ pod, container: restarted.name, reason }) };
  }
  const since = readySince(before);
  if (since === undefined || since === readySince(pod)) return undefined;
  return { pod, state: 'waiting', reason: describeProblem({ pod, reason: 'it stopped being ready' }) };
}
