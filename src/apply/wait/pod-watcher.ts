import { messageOf } from '../../base/errors.ts';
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
import { type ClusterEvent, readEvent } from './events.ts';
import { FailureBudget } from './failure-budget.ts';
import type { TrackingContext } from './object-states.ts';
import { PodLogs } from './pod-logs.ts';
import { containerStatuses, currentPods, podOwnerOf, stuckPodOf, type Trouble, troubleOf } from './pod-status.ts';
import { WatchedSet } from './shared-watches.ts';

const POD = { apiVersion: 'v1', kind: 'Pod' };
const EVENT = { apiVersion: 'v1', kind: 'Event' };
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
const EVENTS_SHOWN = 10;
const SHORTEST_NAME_PREFIX = 50;
/** Of a container that was already running when the wait began. */
const BACKLOG_LINES = 200;

interface SurroundingsOptions {
  tracking: Tracking;
  /** When this deploy touched the object. What happened earlier is neither shown nor counted. */
  since: number;
  /** Something happened to the object's pods, or an event arrived. */
  onActivity(): void;
  onBudgetSpent(trouble: Trouble, allowed: number): void;
}

/** Follows the pods, events and logs of one object for the length of a wait. Whatever it cannot read, it does without. */
export class PodWatcher {
  readonly #context: TrackingContext;
  readonly #options: SurroundingsOptions;
  readonly #budget: FailureBudget;
  readonly #logs: PodLogs;
  readonly #stopped = new AbortController();
  readonly #pods = new WatchedSet();
  readonly #replicaSets = new WatchedSet();
  readonly #events = new WatchedSet();
  /** The versions of pods, and the counts of events, that have been dealt with. */
  readonly #seen = new Map<string | undefined, unknown>();
  #object: KubeObject;
  #incomplete = false;

  constructor(context: TrackingContext, object: KubeObject, options: SurroundingsOptions) {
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
    this.#review();
  }

  /** Whether something cannot be read, so that silence proves nothing. */
  isBlind(): boolean {
    return this.#incomplete || this.#logs.forbidden;
  }

  /** Whether the object is a Job or Pod with a running container, which may work for long without a word. */
  isWorking(): boolean {
    if (!isJob(this.#object) && groupKindOf(this.#object) !== 'Pod') return false;
    return this.#currentPods().some((pod) => containerStatuses(pod).some(({ runningSince }) => runningSince));
  }

  hasEvent(reason: string): boolean {
    return this.#eventsOf([this.#object]).some((event) => event.reason === reason);
  }

  /** The latest visible trouble among the current pods, or else an old one that is in their way. */
  trouble(): Trouble | undefined {
    return this.#currentPods().map(troubleOf).findLast(Boolean) ?? this.#stuckPod();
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
        (thrown: unknown) => this.#doWithout(type, thrown),
      );
    await Promise.all([
      isJob(this.#object) && refresh(POD, this.#pods, selectorOf(this.#object)),
      (!drain || this.#options.tracking.showEvents) && refresh(EVENT, this.#events),
    ]);
    this.#review();
    if (drain) await this.#logs.drained();
  }

  /** Without `known`, it looks for the pod that says most about why the object is not ready. */
  async diagnose(known: Trouble | undefined, fallback: string, signal: AbortSignal): Promise<Diagnosis> {
    const { pod, container, reason } = known ?? this.trouble() ?? { ...this.#laggard(), reason: fallback };
    const events = this.#eventsOf([this.#object, this.#owner(), pod]).slice(-EVENTS_SHOWN);
    return {
      ...(pod ? { pod: pod.metadata.name } : {}),
      ...(container ? { container } : {}),
      reason,
      events: events.map(({ text, count }) => (count > 1 ? `${text} (${count} times)` : text)),
      logs: pod && container ? await this.#logs.tail(pod, container, signal) : [],
    };
  }

  #laggard(): Omit<Trouble, 'reason'> {
    const unready = this.#currentPods().flatMap((pod) =>
      containerStatuses(pod).flatMap(({ name, ready }) => (ready ? [] : { pod, container: name })),
    );
    return unready[0] ?? {};
  }

  async #watch(type: Scope, set: WatchedSet): Promise<void> {
    // The events of cluster-scoped objects are kept in the default namespace.
    const scope = { ...type, namespace: this.#object.metadata.namespace ?? 'default' };
    // Controllers name what they make after themselves, shortened where it must be.
    const prefix = this.#object.metadata.name.slice(0, SHORTEST_NAME_PREFIX);
    const mayConcern = (other: KubeObject): boolean =>
      (stringAt(other, 'involvedObject', 'name') ?? other.metadata.name).startsWith(prefix);
    try {
      for await (const event of this.#context.watches.watch(scope, mayConcern, this.#stopped.signal)) {
        set.absorb(event);
        this.#review();
      }
    } catch (thrown) {
      this.#doWithout(type, thrown);
    }
  }

  #doWithout({ kind }: TypeRef, thrown: unknown): void {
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

  #stuckPod(): Trouble | undefined {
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

  #review(): void {
    const { since, tracking, onActivity, onBudgetSpent } = this.#options;
    const [owner, pods] = [this.#owner(), this.#currentPods()];
    const changed = pods.filter(({ metadata }) => this.#isNew(metadata.uid, metadata.resourceVersion));
    const events = this.#eventsOf([this.#object, owner, ...pods]).filter(
      (e) => this.#isNew(e.id, e.count) && e.at >= since,
    );
    if (tracking.showEvents) for (const { text } of events) this.#context.log.info(`event: ${text}`);
    this.#logs.follow(pods, this.#stopped.signal);

    const count = (event: ClusterEvent): Trouble | undefined => {
      const pod = pods.find(({ metadata }) => metadata.uid === event.subject);
      if (pod) return this.#budget.notePodEvent(pod, event);
      return owner ? this.#budget.noteOwnerEvent(event) : undefined;
    };
    const spent = [...changed.map((pod) => this.#budget.notePod(pod)), ...events.map(count)].find(Boolean);
    if (spent) onBudgetSpent(spent, this.#budget.allowed);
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
