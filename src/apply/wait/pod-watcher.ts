import { messageOf } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { mapAt, stringAt } from '../../base/json.ts';
import type { Diagnosis } from '../../contract/documents.ts';
import type { Scope } from '../../kube/cluster.ts';
import type { Tracking } from '../../objects/annotations/directives.ts';
import {
  describeObject,
  groupKindOf,
  isJob,
  type KubeObject,
  podSpecPath,
  type TypeRef,
} from '../../objects/object.ts';
import { probeProblemOf, setupProblemOf, withProbeKill } from './event-causes.ts';
import { type ClusterEvent, readEvent } from './events.ts';
import { FailureBudget } from './failure-budget.ts';
import { unprovenContainers } from './first-run.ts';
import type { TrackingContext } from './object-states.ts';
import { PodLogs } from './pod-logs.ts';
import {
  containerStatuses,
  currentPods,
  isRunning,
  type PodProblem,
  podOwnerOf,
  podProblemOf,
  stuckPodOf,
} from './pod-status.ts';
import { WatchedSet } from './shared-watches.ts';

const POD = { apiVersion: 'v1', kind: 'Pod' };
const EVENT = { apiVersion: 'v1', kind: 'Event' };
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
const EVENTS_SHOWN = 10;
const SHORTEST_NAME_PREFIX = 50;
/** How many earlier lines to show of a container that was already running when the wait began. */
const BACKLOG_LINES = 200;

interface PodWatcherOptions {
  tracking: Tracking;
  /** When this deploy touched the object. What happened earlier is neither shown nor counted. */
  since: number;
  /** Something happened to the object's pods, or an event arrived. */
  onActivity(): void;
  onTooManyFailures(problem: PodProblem, allowed: number): void;
}

/** Follows the pods, events and logs of one object during a wait. Failing to read them never fails the wait. */
export class PodWatcher {
  readonly #context: TrackingContext;
  readonly #options: PodWatcherOptions;
  readonly #budget: FailureBudget;
  readonly #logs: PodLogs;
  readonly #stopped = new AbortController();
  readonly #pods = new WatchedSet();
  readonly #replicaSets = new WatchedSet();
  readonly #events = new WatchedSet();
  /** The pod versions and event counts that were already processed. */
  readonly #seen = new Map<string | undefined, unknown>();
  #object: KubeObject;
  #incomplete = false;

  constructor(context: TrackingContext, object: KubeObject, options: PodWatcherOptions) {
    this.#context = context;
    this.#object = object;
    this.#options = options;
    this.#budget = new FailureBudget(object, options.tracking, options.since);
    const recent = { sinceTime: new Date(options.since).toISOString(), tailLines: BACKLOG_LINES };
    this.#logs = new PodLogs(context, options.tracking.logs, runsOnce(object) ? {} : recent, options.onActivity);
  }

  start(): void {
    void this.#watch(EVENT, this.#events);
    const labelSelector = selectorOf(this.#object);
    if (hasPods(this.#object) && this.#object.kind !== 'Pod') void this.#watch({ ...POD, labelSelector }, this.#pods);
    if (groupKindOf(this.#object) === 'Deployment.apps')
      void this.#watch({ ...REPLICA_SET, labelSelector }, this.#replicaSets);
  }

  stop(): void {
    this.#stopped.abort();
  }

  update(object: KubeObject): void {
    this.#object = object;
    this.#processUpdates();
  }

  /** Whether pods, events or logs cannot be read. If so, seeing no activity does not mean that there is none. */
  isIncomplete(): boolean {
    return this.#incomplete || this.#logs.forbidden;
  }

  /** Whether the object is a Job or Pod with a running container, which may work for a long time without output. */
  isWorking(): boolean {
    if (!isJob(this.#object) && groupKindOf(this.#object) !== 'Pod') return false;
    return this.#currentPods().some(isRunning);
  }

  hasEvent(reason: string): boolean {
    return this.#eventsOf([this.#object]).some((event) => event.reason === reason);
  }

  /** The problem of the newest current pod that has one, or else that of an old pod that blocks the rollout. */
  problem(): PodProblem | undefined {
    const pods = this.#currentPods();
    return pods.map(podProblemOf).findLast(Boolean) ?? this.#fromEvents(pods, setupProblemOf) ?? this.#stuckPod();
  }

  /** The `known` problem, or else the one that best explains a failed wait, with what the events tell of its probes. */
  causeOfFailure(known: PodProblem | undefined): PodProblem | undefined {
    const problem = known ?? this.problem() ?? this.#fromEvents(this.#currentPods(), probeProblemOf);
    return problem && withProbeKill(problem, this.#eventsOf([problem.pod]));
  }

  /** Whether a container that counts as ready has not run long enough since it crashed to show that it stays up. */
  hasRecentCrash(): boolean {
    return !runsOnce(this.#object) && this.#currentPods().some((pod) => this.#budget.hasRecentCrash(pod));
  }

  /** The containers without a probe that may have only just started, given the object's latest state. */
  unprovenContainers(object: KubeObject): string[] {
    return unprovenContainers(object, this.#currentPods(), this.#options.since);
  }

  /**
   * Reads the pods and events once more, since their watches may lag behind the object's, and prints what is new.
   * With `drain`, also waits for the logs to end.
   */
  async catchUp(signal: AbortSignal, { drain }: { drain: boolean }): Promise<void> {
    signal.addEventListener('abort', () => this.stop(), { once: true });
    const { namespace } = this.#object.metadata;
    const cluster = this.#context.cluster.withSignal(signal);
    const refresh = (type: TypeRef, set: WatchedSet, labelSelector?: string): Promise<void> =>
      cluster.list({ ...type, namespace: namespace ?? 'default', labelSelector }).then(
        (objects) => set.absorb({ type: 'snapshot', objects }),
        (thrown: unknown) => this.#markIncomplete(type, thrown),
      );
    await Promise.all([
      isJob(this.#object) && refresh(POD, this.#pods, selectorOf(this.#object)),
      (!drain || this.#options.tracking.showEvents) && refresh(EVENT, this.#events),
    ]);
    this.#processUpdates();
    if (drain) await this.#logs.drained();
  }

  /** Collects the events and logs of the `cause`, or else of the first container that is not ready. */
  async diagnose(cause: PodProblem | undefined, fallback: string, signal: AbortSignal): Promise<Diagnosis> {
    const { pod, container, reason } = cause ?? { ...this.#firstUnreadyContainer(), reason: fallback };
    const events = this.#eventsOf([this.#object, this.#owner(), pod]).slice(-EVENTS_SHOWN);
    return {
      ...(pod ? { pod: pod.metadata.name } : {}),
      ...(container ? { container } : {}),
      reason,
      events: events.map(({ text, count }) => (count > 1 ? `${text} (${count} times)` : text)),
      logs: pod && container ? await this.#logs.tail(pod, container, signal) : [],
    };
  }

  #fromEvents(pods: KubeObject[], problemOf: typeof setupProblemOf): PodProblem | undefined {
    const events = groupBy(this.#eventsOf(pods), ({ subject }) => subject);
    return pods.map((pod) => problemOf(pod, events.get(pod.metadata.uid ?? '') ?? [])).findLast(Boolean);
  }

  #firstUnreadyContainer(): Omit<PodProblem, 'reason'> {
    const unready = this.#currentPods().flatMap((pod) =>
      containerStatuses(pod).flatMap(({ name, ready }) => (ready ? [] : { pod, container: name })),
    );
    return unready[0] ?? {};
  }

  async #watch(type: Scope, set: WatchedSet): Promise<void> {
    // The events of cluster-scoped objects are kept in the default namespace.
    const scope = { ...type, namespace: this.#object.metadata.namespace ?? 'default' };
    // Filter by name first: the names of pods and ReplicaSets start with their owner's, shortened if it is long.
    const prefix = this.#object.metadata.name.slice(0, SHORTEST_NAME_PREFIX);
    const mayConcern = (other: KubeObject): boolean =>
      (stringAt(other, 'involvedObject', 'name') ?? other.metadata.name).startsWith(prefix);
    try {
      for await (const event of this.#context.watches.watch(scope, mayConcern, this.#stopped.signal)) {
        set.absorb(event);
        this.#processUpdates();
      }
    } catch (thrown) {
      this.#markIncomplete(type, thrown);
    }
  }

  #markIncomplete({ kind }: TypeRef, thrown: unknown): void {
    if (this.#stopped.signal.aborted) return;
    this.#incomplete = true;
    this.#context.log.debug(`following ${describeObject(this.#object)} without its ${kind}s: ${messageOf(thrown)}`);
  }

  #owner(): KubeObject | undefined {
    return hasPods(this.#object) ? podOwnerOf(this.#object, [...this.#replicaSets.values()]) : undefined;
  }

  #currentPods(): KubeObject[] {
    return currentPods(this.#owner(), [...this.#pods.values()]);
  }

  #stuckPod(): PodProblem | undefined {
    return stuckPodOf(this.#object, [...this.#pods.values()]);
  }

  #eventsOf(subjects: (KubeObject | undefined)[]): ClusterEvent[] {
    const uids = new Set(subjects.flatMap((subject) => subject?.metadata.uid ?? []));
    return [...this.#events.values()]
      .filter((event) => uids.has(stringAt(event, 'involvedObject', 'uid') ?? ''))
      .map(readEvent)
      .sort((a, b) => a.at - b.at);
  }

  #isNew(key: string | undefined, version: unknown): boolean {
    const known = this.#seen.get(key) === version;
    this.#seen.set(key, version);
    return !known;
  }

  #processUpdates(): void {
    const { since, tracking, onActivity, onTooManyFailures } = this.#options;
    const [owner, pods] = [this.#owner(), this.#currentPods()];
    const changed = pods.filter(({ metadata }) => this.#isNew(metadata.uid, metadata.resourceVersion));
    const events = this.#eventsOf([this.#object, owner, ...pods]).filter(
      (e) => this.#isNew(e.id, e.count) && e.at >= since,
    );
    if (tracking.showEvents) for (const { text } of events) this.#context.log.info(`event: ${text}`);
    this.#logs.follow(pods, this.#stopped.signal);

    const count = (event: ClusterEvent): PodProblem | undefined => {
      const pod = pods.find(({ metadata }) => metadata.uid === event.subject);
      if (pod) return this.#budget.notePodEvent(pod, event);
      return owner ? this.#budget.noteOwnerEvent(event) : undefined;
    };
    const spent = [...changed.map((pod) => this.#budget.notePod(pod)), ...events.map(count)].find(Boolean);
    if (spent) onTooManyFailures(spent, this.#budget.allowed);
    else if (changed.length + events.length > 0 || this.#isNew('stuck', this.#stuckPod()?.pod?.metadata.uid))
      onActivity();
  }
}

function selectorOf(workload: KubeObject): string {
  return Object.entries(mapAt(workload, 'spec', 'selector', 'matchLabels'))
    .map(([label, value]) => `${label}=${value}`)
    .join(',');
}

function hasPods(type: TypeRef): boolean {
  return podSpecPath(type) !== undefined;
}

/** Whether the object's containers run to an end, so that their whole log belongs to this deploy. */
export function runsOnce(object: KubeObject): boolean {
  return isJob(object) || (groupKindOf(object) === 'Pod' && stringAt(object, 'spec', 'restartPolicy') !== 'Always');
}
