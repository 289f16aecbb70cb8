// The kubelet calls a container without a probe ready as soon as it runs, even if it is about to crash. So a workload
// that has just started one must stay ready for a while.

import { enumerate } from '../../base/enumerate.ts';
import { type JsonMap, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import { conditionOf, groupKindOf, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { containerStatuses, createdAt } from './pod-status.ts';

export const FIRST_RUN_MS = 5000;
/** A container that has run this long is out of its crash loop: the kubelet resets its back-off then. */
const RECOVERED_MS = 600_000;

/** The status field that counts the pods of a workload's current revision. */
const POD_COUNTS: ReadonlyMap<string, string> = new Map([
  ['Deployment.apps', 'updatedReplicas'],
  ['StatefulSet.apps', 'updatedReplicas'],
  ['DaemonSet.apps', 'updatedNumberScheduled'],
  ['ReplicaSet.apps', 'replicas'],
  ['ReplicationController', 'replicas'],
]);

function podCountOf(workload: KubeObject): number {
  if (groupKindOf(workload) === 'Pod') return stringAt(workload, 'status', 'phase') === 'Running' ? 1 : 0;
  const field = POD_COUNTS.get(groupKindOf(workload));
  return field ? (numberAt(workload, 'status', field) ?? 0) : 0;
}

function unprobedContainers(podSpec: JsonMap | undefined): string[] {
  const sidecars = mapsAt(podSpec, 'initContainers').filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...sidecars, ...mapsAt(podSpec, 'containers')]
    .filter(({ readinessProbe, startupProbe }) => !readinessProbe && !startupProbe)
    .flatMap((container) => stringAt(container, 'name') ?? []);
}

/** Whether the container ran steadily before the deploy, or had run long enough when the pod became ready. */
function isProven(pod: KubeObject, container: string, since: number): boolean {
  const condition = conditionOf(pod, 'Ready');
  if (condition?.status !== 'True') return false;
  const readyAt = Date.parse(stringAt(condition, 'lastTransitionTime') ?? '');
  const { restarts, runningSince } = containerStatuses(pod).find(({ name }) => name === container) ?? {};
  if (createdAt(pod) < since && readyAt < since - (restarts ? RECOVERED_MS : 0)) return true;
  // Both times are the node's, so its clock need not agree with ours.
  return runningSince !== undefined && readyAt - runningSince >= FIRST_RUN_MS;
}

/**
 * The containers of a ready workload of which nothing shows that they stay up. `pods` are those of its current revision
 * that we can see, and `since` is when the deploy touched it.
 */
export function unprovenContainers(workload: KubeObject, pods: KubeObject[], since: number): string[] {
  const count = podCountOf(workload);
  if (count === 0 || numberAt(workload, 'spec', 'minReadySeconds')) return [];
  // An evicted pod stays listed beside its replacement.
  const running = pods.filter((pod) => stringAt(pod, 'status', 'phase') === 'Running');
  return unprobedContainers(podSpecOf(workload)).filter(
    (name) => running.length < count || !running.every((pod) => isProven(pod, name, since)),
  );
}

export function describeUnprobed(names: string[]): string {
  const subject = names.length === 1 ? `container ${names[0]} has` : `containers ${enumerate(names)} have`;
  return `${subject} no readiness probe`;
}
