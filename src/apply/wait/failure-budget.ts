import { type JsonMap, mapAt, numberAt } from '../../base/json.ts';
import type { Tracking } from '../../objects/annotations/directives.ts';
import { containersOf, type KubeObject, podSpecOf, type TypeRef } from '../../objects/object.ts';
import type { ClusterEvent } from './events.ts';
import { type ContainerStatus, containerStatuses, createdAt, type Trouble } from './pod-status.ts';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff'];
const HOPELESS_IMAGES = ['InvalidImageName', 'ErrImageNeverPull'];
const HARMLESS_REASONS = ['FailedDelete', 'RecreatingFailedPod'];
/** Refusals that pass by themselves: in a new namespace, while old pods hold the quota, or while a webhook starts. */
const PASSING_REFUSAL =
  /serviceaccount "default" not found|exceeded quota|status unknown for quota|failed calling webhook/;

/** How long after a container starts its readiness probe may fail for free: as long as its probes themselves allow. */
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

interface Tally {
  /** Restarts from before this deploy. */
  forgiven: number;
  pulls: number;
  probes: number;
  waitingFor?: string;
}

/** Counts each replica's failures during one wait. Its methods return the trouble that exceeds the allowance. */
export class FailureBudget {
  readonly #tracking: Tracking;
  readonly #since: number;
  readonly #retries: boolean;
  readonly #tallies = new Map<string, Tally>();
  #refusals = 0;
  readonly allowed: number;

  /** Pods older than `since` start with a clean record. */
  constructor(type: TypeRef, tracking: Tracking, since: number) {
    this.#tracking = tracking;
    this.#since = since;
    this.#retries = type.kind === 'Job';
    this.allowed = tracking.failuresAllowedPerReplica ?? (['Job', 'Pod'].includes(type.kind) ? 0 : 1);
  }

  notePod(pod: KubeObject): Trouble | undefined {
    let failures = 0;
    for (const status of containerStatuses(pod)) {
      if (!status.ready) failures += this.#failuresOf(pod, status);
      if (failures > this.allowed) return { pod, container: status.name, reason: status.problem ?? 'it is not ready' };
    }
    return undefined;
  }

  /** Takes each new occurrence of an event about a pod. */
  notePodEvent(pod: KubeObject, event: ClusterEvent): Trouble | undefined {
    const status = containerStatuses(pod).find(({ name }) => name === event.container);
    if (!status?.runningSince || status.ready || !event.message.startsWith('Readiness probe')) return undefined;
    const spec = containersOf(podSpecOf(pod)).find(({ name }) => name === status.name);
    const grace = this.#tracking.probeGraceMsByContainer.get(status.name) ?? probeGraceMs(spec);
    if (event.at < status.runningSince + grace) return undefined;
    this.#tallyOf(pod, status).probes++;
    return this.notePod(pod) && { pod, container: status.name, reason: event.message };
  }

  /** Takes each new occurrence of an event about the object that makes the pods. */
  noteOwnerEvent({ reason, message }: ClusterEvent): Trouble | undefined {
    if (!reason.includes('Failed') || HARMLESS_REASONS.includes(reason) || PASSING_REFUSAL.test(message))
      return undefined;
    return ++this.#refusals > this.allowed ? { reason: `${reason}: ${message}` } : undefined;
  }

  #tallyOf(pod: KubeObject, { name, restarts, waitingFor }: ContainerStatus): Tally {
    const key = `${pod.metadata.uid}/${name}`;
    const isNew = createdAt(pod) >= this.#since;
    const tally = this.#tallies.get(key) ?? {
      forgiven: isNew ? 0 : restarts,
      // A new pod that is already backing off has been through ErrImagePull unseen.
      pulls: isNew && waitingFor === 'ImagePullBackOff' ? 1 : 0,
      probes: 0,
    };
    this.#tallies.set(key, tally);
    return tally;
  }

  #failuresOf(pod: KubeObject, status: ContainerStatus): number {
    const { waitingFor = '', restarts } = status;
    if (HOPELESS_IMAGES.includes(waitingFor)) return Infinity;
    const tally = this.#tallyOf(pod, status);
    if (PULL_FAILURES.includes(waitingFor) && waitingFor !== tally.waitingFor) tally.pulls++;
    tally.waitingFor = waitingFor;
    const looping = waitingFor === 'CrashLoopBackOff';
    // A Job's own backoffLimit decides about its retries, until they turn into a crash loop.
    const crashes = this.#retries && !looping ? 0 : Math.max(restarts - tally.forgiven, looping ? 1 : 0);
    return crashes + tally.pulls + tally.probes;
  }
}
