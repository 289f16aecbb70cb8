import { dig, type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import { isObserved } from '../../objects/health/built-in-readiness.ts';
import { explanationOf } from '../../objects/health/result.ts';
import { conditionOf, groupKindOf, type KubeObject } from '../../objects/object.ts';

const REVISION = 'deployment.kubernetes.io/revision';
const NORMAL_WAITS = ['ContainerCreating', 'PodInitializing'];

/** What is wrong with a pod, or with the object itself when `pod` is absent. */
export interface PodProblem {
  pod?: KubeObject;
  container?: string;
  reason: string;
}

export function describeProblem({ pod, container, reason }: PodProblem): string {
  const place = [pod && `pod ${pod.metadata.name}`, container && `container ${container}`].filter(Boolean);
  return place.length > 0 ? `${place.join(', ')}: ${reason}` : reason;
}

function isOwnedBy(object: KubeObject, owner: KubeObject | undefined): boolean {
  return mapsAt(object.metadata, 'ownerReferences').some(({ uid }) => uid === owner?.metadata.uid);
}

/** The object that makes the current revision's pods: a Deployment's newest ReplicaSet, or else the workload. */
export function podOwnerOf(workload: KubeObject, replicaSets: KubeObject[]): KubeObject | undefined {
  if (groupKindOf(workload) !== 'Deployment.apps') return workload;
  const revision = isObserved(workload) && workload.metadata.annotations?.[REVISION];
  return replicaSets.find((set) => isOwnedBy(set, workload) && set.metadata.annotations?.[REVISION] === revision);
}

function isCurrent({ metadata: { labels } }: KubeObject, owner: KubeObject): boolean {
  if (owner.kind === 'StatefulSet') {
    return isObserved(owner) && labels?.['controller-revision-hash'] === stringAt(owner, 'status', 'updateRevision');
  }
  if (owner.kind !== 'DaemonSet') return true;
  return (
    labels?.['pod-template-generation'] === owner.metadata.annotations?.['deprecated.daemonset.template.generation']
  );
}

/**
 * The pods of the revision being rolled out, oldest first. Old pods are left out: a broken one must not fail its fix.
 */
export function currentPods(owner: KubeObject | undefined, pods: KubeObject[]): KubeObject[] {
  if (!owner) return [];
  if (owner.kind === 'Pod') return [owner];
  return pods
    .filter((pod) => isOwnedBy(pod, owner) && isCurrent(pod, owner) && !pod.metadata.deletionTimestamp)
    .sort((a, b) => createdAt(a) - createdAt(b));
}

/**
 * Finds a broken old pod that blocks a StatefulSet. With OrderedReady, no pod is replaced while one is not ready, so
 * neither a fix nor a rollback reaches it: https://github.com/kubernetes/kubernetes/issues/67250
 */
export function stuckPodOf(set: KubeObject, pods: KubeObject[]): PodProblem | undefined {
  if (stringAt(set, 'spec', 'podManagementPolicy') !== 'OrderedReady' || !isObserved(set)) return undefined;
  const old = pods.filter((pod) => isOwnedBy(pod, set) && !isCurrent(pod, set) && !pod.metadata.deletionTimestamp);
  const broken = old.map(podProblemOf).find(Boolean);
  const advice = 'It is of an earlier revision, and blocks the StatefulSet until you delete it';
  return broken && { ...broken, reason: `${broken.reason}. ${advice}` };
}

export function createdAt(object: KubeObject): number {
  return Date.parse(stringAt(object.metadata, 'creationTimestamp') ?? '');
}

export interface ContainerStatus {
  name: string;
  ready: boolean;
  restarts: number;
  /** The reason of its `waiting` state. */
  waitingFor?: string;
  /** Whether it has ever run, and so has a log. */
  hasRun: boolean;
  /** When its current run began, if it is running. */
  runningSince?: number;
  /** Absent while nothing is wrong. */
  problem?: string;
}

function exitOf(terminated: JsonMap): string {
  const reason = stringAt(terminated, 'reason') ?? 'Error';
  // The message of a container that ran is left out: it can hold log lines, which the log filters would not see.
  return reason === 'StartError' ? explanationOf(terminated) : `${reason}, exit code ${terminated.exitCode}`;
}

function containerProblemOf(status: JsonMap): string | undefined {
  const { waiting, terminated } = mapAt(status, 'state');
  const waitingFor = stringAt(waiting, 'reason');
  const last = mapAt(terminated ?? dig(status, 'lastState', 'terminated'));
  const history = last.exitCode === undefined ? '' : ` (restarts: ${status.restartCount}; last: ${exitOf(last)})`;
  if (waitingFor === 'CrashLoopBackOff') return waitingFor + history;
  if (waitingFor && !NORMAL_WAITS.includes(waitingFor)) return explanationOf(mapAt(waiting));
  if (!history || status.ready === true || (terminated && last.exitCode === 0)) return undefined;
  // Report a crash loop from the second restart on. The kubelet's state says so only between attempts.
  return (numberAt(status, 'restartCount') ?? 0) > 1 ? `CrashLoopBackOff${history}` : exitOf(last);
}

/** Init containers, then containers. */
export function containerStatuses(pod: KubeObject): ContainerStatus[] {
  const statuses = [...mapsAt(pod, 'status', 'initContainerStatuses'), ...mapsAt(pod, 'status', 'containerStatuses')];
  return statuses.map((status) => {
    const startedAt = stringAt(status, 'state', 'running', 'startedAt');
    return {
      name: stringAt(status, 'name') ?? '',
      ready: status.ready === true || numberAt(status, 'state', 'terminated', 'exitCode') === 0,
      restarts: numberAt(status, 'restartCount') ?? 0,
      waitingFor: stringAt(status, 'state', 'waiting', 'reason'),
      hasRun: Boolean(
        dig(status, 'state', 'running') ?? dig(status, 'state', 'terminated') ?? dig(status, 'lastState', 'terminated'),
      ),
      runningSince: startedAt ? Date.parse(startedAt) : undefined,
      problem: containerProblemOf(status),
    };
  });
}

/** Whether a container of the pod runs. The phase alone would miss an init container, whose pod is still Pending. */
export function isRunning(pod: KubeObject): boolean {
  const statuses = containerStatuses(pod);
  if (statuses.length === 0) return stringAt(pod, 'status', 'phase') === 'Running';
  return statuses.some(({ runningSince }) => runningSince);
}

/** What visibly keeps the pod from being ready. Undefined for one that is merely starting. */
export function podProblemOf(pod: KubeObject): PodProblem | undefined {
  const broken = containerStatuses(pod).find(({ problem }) => problem);
  if (broken?.problem) return { pod, container: broken.name, reason: broken.problem };
  const scheduled = conditionOf(pod, 'PodScheduled');
  const reason = explanationOf(scheduled?.status === 'False' ? scheduled : mapAt(pod, 'status'));
  return reason ? { pod, reason } : undefined;
}
