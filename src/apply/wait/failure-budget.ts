import { type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import type { Tracking } from '../../objects/annotations/directives.ts';
import { containersOf, type KubeObject, podSpecOf, type TypeRef } from '../../objects/object.ts';
import type { ClusterEvent } from './events.ts';
import { type ContainerStatus, containerStatuses, createdAt, type PodProblem } from './pod-status.ts';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff'];
const FATAL_IMAGE_ERRORS = ['InvalidImageName', 'ErrImageNeverPull'];
/** How long a container without a readiness probe must stay ready after a crash. */
const STABLE_RUN_MS = 10_000;
const HARMLESS_REASONS = ['FailedDelete', 'RecreatingFailedPod'];
/**
 * Refusals to create a pod that end by themselves: in a new namespace, while old pods use the quota, or while a webhook
 * starts.
 */
const TRANSIENT_REFUSAL =
  /serviceaccount "default" not found|exceeded quota|status unknown for quota|failed calling webhook/;

/** How long after a container starts its readiness failures are not counted. Derived from its probes' settings. */
function probeGraceMs(container: JsonMap | undefined): number {
  const probe = mapAt(container, 'readinessProbe');
  const setting = (name: string, fallback: number): number => numberAt(probe, name) ?? fallback;
  const periods = setting('failureThreshold', 3) + setting('successThreshold', 1) - 1.5;
  const startup = mapAt(container, 'startupProbe');
  const startupSeconds =
    (numberAt(startup, 'initialDelaySeconds') ?? 0) +
    (numberAt(startup, 'failureThreshold') ?? 0) * (numberAt(startup, 'periodSeconds') ?? 0);
  const delay = Math.max(setting('initialDelaySeconds', 0), startupSeconds);
  return 1000 * (delay + periods * setting('periodSeconds', 10) + 2 * setting('timeoutSeconds', 1));
}

interface FailureCounts {
  earlierRestarts: number;
  pulls: number;
  probes: number;
  waitingFor?: string;
}

/** Counts each replica's failures during one wait. A method returns a problem once there are more than `allowed`. */
export class FailureBudget {
  readonly #tracking: Tracking;
  readonly #since: number;
  readonly #isJob: boolean;
  readonly #counts = new Map<string, FailureCounts>();
  /** When each run of a container was first seen ready, by our own clock. */
  readonly #runs = new Map<string, number>();
  #refusals = 0;
  readonly allowed: number;

  /** For a pod created before `since`, only new failures count. */
  constructor(type: TypeRef, tracking: Tracking, since: number) {
    this.#tracking = tracking;
    this.#since = since;
    this.#isJob = type.kind === 'Job';
    this.allowed = tracking.failuresAllowedPerReplica ?? (['Job', 'Pod'].includes(type.kind) ? 0 : 1);
  }

  notePod(pod: KubeObject): PodProblem | undefined {
    let failures = 0;
    for (const status of containerStatuses(pod)) {
      if (status.ready) this.#ageOfRun(pod, status);
      else failures += this.#failuresOf(pod, status);
      if (failures > this.allowed) return { pod, container: status.name, reason: status.problem ?? 'it is not ready' };
    }
    return undefined;
  }

  /**
   * Whether a container without a readiness probe crashed during this wait, and has not run for long since. The kubelet
   * calls such a container ready whenever it runs, even for a moment between two crashes.
   */
  hasRecentCrash(pod: KubeObject): boolean {
    const unprobed = mapsAt(pod, 'spec', 'containers').flatMap((spec) =>
      spec.readinessProbe ? [] : stringAt(spec, 'name'),
    );
    return containerStatuses(pod).some((status) => {
      if (!unprobed.includes(status.name) || !status.hasRun) return false;
      // An evicted pod stays listed beside its replacement, and never runs again.
      if (!status.runningSince) return stringAt(pod, 'status', 'phase') === 'Running';
      return (
        status.restarts > this.#countsOf(pod, status).earlierRestarts && this.#ageOfRun(pod, status) < STABLE_RUN_MS
      );
    });
  }

  /** Call once for each new occurrence of an event about a pod. */
  notePodEvent(pod: KubeObject, event: ClusterEvent): PodProblem | undefined {
    const status = containerStatuses(pod).find(({ name }) => name === event.container);
    if (!status?.runningSince || status.ready || !event.message.startsWith('Readiness probe')) return undefined;
    const spec = containersOf(podSpecOf(pod)).find(({ name }) => name === status.name);
    const grace = this.#tracking.probeGraceMsByContainer.get(status.name) ?? probeGraceMs(spec);
    if (event.at < status.runningSince + grace) return undefined;
    this.#countsOf(pod, status).probes++;
    return this.notePod(pod) && { pod, container: status.name, reason: event.message };
  }

  /** Call once for each new occurrence of an event about the pods' owner, such as a ReplicaSet. */
  noteOwnerEvent({ reason, message }: ClusterEvent): PodProblem | undefined {
    if (!reason.includes('Failed') || HARMLESS_REASONS.includes(reason) || TRANSIENT_REFUSAL.test(message))
      return undefined;
    return ++this.#refusals > this.allowed ? { reason: `${reason}: ${message}` } : undefined;
  }

  /** The first call for a run starts its clock. */
  #ageOfRun(pod: KubeObject, { name, restarts }: ContainerStatus): number {
    const key = `${pod.metadata.uid}/${name}/${restarts}`;
    const firstSeen = this.#runs.get(key) ?? Date.now();
    this.#runs.set(key, firstSeen);
    return Date.now() - firstSeen;
  }

  #countsOf(pod: KubeObject, { name, restarts, waitingFor }: ContainerStatus): FailureCounts {
    const key = `${pod.metadata.uid}/${name}`;
    const isNew = createdAt(pod) >= this.#since;
    const counts = this.#counts.get(key) ?? {
      earlierRestarts: isNew ? 0 : restarts,
      // ImagePullBackOff follows ErrImagePull, so count the failed pull that we did not see.
      pulls: isNew && waitingFor === 'ImagePullBackOff' ? 1 : 0,
      probes: 0,
    };
    this.#counts.set(key, counts);
    return counts;
  }

  #failuresOf(pod: KubeObject, status: ContainerStatus): number {
    const { waitingFor = '', restarts } = status;
    if (FATAL_IMAGE_ERRORS.includes(waitingFor)) return Infinity;
    const counts = this.#countsOf(pod, status);
    if (PULL_FAILURES.includes(waitingFor) && waitingFor !== counts.waitingFor) counts.pulls++;
    counts.waitingFor = waitingFor;
    const looping = waitingFor === 'CrashLoopBackOff';
    // A Job's restarts count only in a crash loop. Until then, its own backoffLimit decides.
    const crashes = this.#isJob && !looping ? 0 : Math.max(restarts - counts.earlierRestarts, looping ? 1 : 0);
    return crashes + counts.pulls + counts.probes;
  }
}
