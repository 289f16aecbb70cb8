import { formatDuration } from '../../base/duration.ts';
import { dig, jsonEqual, stringAt } from '../../base/json.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoreKubeError } from '../../kube/kube-error.ts';
import type { Tracking } from '../../objects/annotations/directives.ts';
import {
  type HealthCheck,
  hasReadiness,
  healthCheckOf,
  readinessOf,
  reportedReadiness,
} from '../../objects/health/readiness.ts';
import { failed, type Readiness, ready, waiting } from '../../objects/health/result.ts';
import { describeRef, groupKindOf, isCrd, isJob, type KubeObject, type ObjectRef } from '../../objects/object.ts';
import type { Deadline } from './deadline.ts';
import { describeUnprobed, FIRST_RUN_MS, unprovenContainers } from './first-run.ts';
import { type ObjectState, statesOf, type TrackingContext } from './object-states.ts';
import { describeProblem, type PodProblem } from './pod-status.ts';
import { PodWatcher, runsOnce } from './pod-watcher.ts';
import { WaitError } from './wait-error.ts';
import { hasUndatedStatus, inheritsFailure, needsGracePeriod, predates, writtenAt } from './written.ts';

const GRACE_PERIOD_MS = 2000;
/** How long to ignore a failed status that is older than our write. Some controllers reconcile only once a minute. */
const OLD_FAILURE_MS = 90_000;
/** The time allowed for reading the last logs and the diagnosis, once the outcome is known. */
const WRAP_UP_MS = 10_000;
const RECHECK_MS = 500;

export interface ReadyOptions extends Deadline {
  tracking: Tracking;
  /** The server's answer to our write. Without it, the object may not exist yet. */
  written?: KubeObject;
  /** The object as the plan found it. An external dependency has none. */
  before?: KubeObject;
  healthChecks?: readonly HealthCheck[];
}

interface Failure {
  /** Follows the object's name: `failed`, `is not ready after 5m`. */
  what: string;
  reason: string;
  problem?: PodProblem;
  remedy?: string;
}

/** One wait for one object to be ready. */
export class ReadyWait {
  readonly #context: TrackingContext;
  readonly #ref: ObjectRef;
  readonly #options: ReadyOptions;
  /** Aborts when the outcome is known. */
  readonly #decided = new AbortController();
  readonly #timers: NodeJS.Timeout[] = [];
  #failure: Failure | undefined;
  #object: KubeObject | undefined;
  #reason = 'its state has not been read yet';
  #podWatcher: PodWatcher | undefined;
  #inactivityTimer: NodeJS.Timeout | undefined;
  #recheckTimer: NodeJS.Timeout | undefined;
  #inGracePeriod = false;
  /** Set while a status that equals the one at our write may describe the previous spec. */
  #statusMayBeStale = false;
  #pause: string | undefined;
  /** Since when the object has been ready without a break, by our own clock. */
  #readySince: number | undefined;
  /** The containers without a probe whose first seconds are all that the wait still awaits. */
  #unproven: string[] = [];

  constructor(context: TrackingContext, ref: ObjectRef, options: ReadyOptions) {
    this.#context = context;
    this.#ref = ref;
    this.#options = options;
  }

  /** Resolves with the reason if the object is paused for a person, as at a Rollout's manual step. */
  async run(): Promise<string | undefined> {
    const { written, before, signal, healthChecks } = this.#options;
    signal.throwIfAborted();
    this.#statusMayBeStale = written !== undefined && hasUndatedStatus(written, before);
    if (written && !this.#needsGracePeriod(written) && readinessOf(written, healthChecks).state === 'ready')
      return undefined;
    try {
      if (written) this.#remember(written);
      await this.#awaitOutcome();
      const overdue = new AbortController();
      this.#after(WRAP_UP_MS, () => overdue.abort());
      await this.#wrapUp(AbortSignal.any([signal, overdue.signal]));
      this.#reportUnproven();
      return this.#pause;
    } finally {
      for (const timer of this.#timers) clearTimeout(timer);
      this.#podWatcher?.stop();
      this.#context.log.waiting(describeRef(this.#ref), undefined);
    }
  }

  async #awaitOutcome(): Promise<void> {
    const { timeoutMs } = this.#options;
    const signal = AbortSignal.any([this.#options.signal, this.#decided.signal]);
    this.#after(timeoutMs, () => {
      // The object was ready in time, so our own caution must not fail it.
      if (this.#object && this.#unproven.length > 0) return this.#decide();
      const remedy = 'If it only needs more time, raise the timeout of the run or of its manifest.';
      this.#decide({ what: `is not ready after ${formatDuration(timeoutMs)}`, reason: this.#reason, remedy });
    });
    try {
      for await (const state of statesOf(this.#context, this.#ref, signal)) {
        await this.#observe(state, this.#context.cluster.withSignal(signal));
        if (signal.aborted) return;
      }
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
    }
  }

  async #observe(state: ObjectState, cluster: Cluster): Promise<void> {
    const { written } = this.#options;
    if (typeof state === 'string') {
      if (written && state === 'absent') return this.#conclude(await outcomeOfDeleted(written, cluster));
      this.#object = undefined;
      return this.#conclude(waiting(state === 'absent' ? 'it does not exist yet' : 'its kind is not served yet'));
    }
    if (this.#object && predates(state, this.#object)) return;
    const changed = state.metadata.resourceVersion !== this.#object?.metadata.resourceVersion;
    this.#remember(state);
    if (!this.#podWatcher && (await awaitsConsumer(state, cluster))) return this.#decide();
    if (changed) this.#inactivityTimer?.refresh();
    this.#evaluate();
    if (!this.#decided.signal.aborted || this.#failure || (written && runsOnce(state))) this.#follow(state);
  }

  #needsGracePeriod(object: KubeObject): boolean {
    return this.#statusMayBeStale || needsGracePeriod(object, this.#options.healthChecks);
  }

  #remember(object: KubeObject): void {
    if (!this.#object && this.#needsGracePeriod(object)) {
      this.#after(OLD_FAILURE_MS, () => {
        this.#statusMayBeStale = false;
        this.#evaluate();
      });
      this.#inGracePeriod = true;
      this.#after(GRACE_PERIOD_MS, () => {
        this.#inGracePeriod = false;
        this.#evaluate();
      });
    }
    this.#object = object;
  }

  #readiness(object: KubeObject): Readiness {
    const { written, healthChecks = [] } = this.#options;
    const readiness = readinessOf(object, healthChecks);
    const mayBeOld = this.#statusMayBeStale && jsonEqual(object.status, written?.status);
    if (mayBeOld && readiness.state === 'failed') {
      return waiting(`its status has not changed since this write: ${readiness.reason}`);
    }
    const isSilent = !healthCheckOf(object, healthChecks) && !reportedReadiness(object);
    if (this.#inGracePeriod && (readiness.state === 'failed' || mayBeOld || isSilent)) {
      return waiting('its controller has not reported yet');
    }
    if (readiness.state === 'failed' && written && inheritsFailure(object, written))
      return waiting('it is rolling out');
    if (isClaim(object) && this.#podWatcher?.hasEvent('WaitForFirstConsumer')) return ready('it awaits a consumer');
    return readiness;
  }

  /** Holds a ready object back while a container without a probe has not shown that it stays up. */
  #onceStable(object: KubeObject, readiness: Readiness): Readiness {
    this.#unproven = [];
    this.#readySince = readiness.state === 'ready' ? (this.#readySince ?? Date.now()) : undefined;
    if (this.#readySince === undefined) return readiness;
    if (this.#podWatcher?.hasRecentCrash())
      return this.#awaitStableRun('a container without a readiness probe has just crashed');
    this.#unproven = this.#unprovenContainers(object);
    if (this.#unproven.length === 0 || Date.now() - this.#readySince >= FIRST_RUN_MS) return readiness;
    return this.#awaitStableRun(
      `${describeUnprobed(this.#unproven)}, so it must stay ready for ${formatDuration(FIRST_RUN_MS)}`,
    );
  }

  #unprovenContainers(object: KubeObject): string[] {
    const { written, before, healthChecks = [] } = this.#options;
    if (healthCheckOf(object, healthChecks)) return [];
    if (this.#podWatcher) return this.#podWatcher.unprovenContainers(object);
    // It is ready at the first look. Our own object's pods may be new all the same or, in a rerun, between two crashes.
    return written || before ? unprovenContainers(object, [], Date.now()) : [];
  }

  #reportUnproven(): void {
    if (this.#unproven.length === 0) return;
    this.#context.log.info(
      `${describeRef(this.#ref)}: ${describeUnprobed(this.#unproven)}, so only the first seconds were checked. ` +
        'Add one, or set minReadySeconds, to catch a later failure.',
    );
  }

  /** No update comes when a container simply keeps running, so look again after a while. */
  #awaitStableRun(reason: string): Readiness {
    this.#recheckTimer ??= this.#after(RECHECK_MS, () => this.#evaluate());
    this.#recheckTimer.refresh();
    this.#inactivityTimer?.refresh();
    return waiting(reason);
  }

  #evaluate(): void {
    if (!this.#object || this.#decided.signal.aborted) return;
    this.#conclude(this.#onceStable(this.#object, this.#readiness(this.#object)));
  }

  #conclude({ state, reason }: Readiness): void {
    if (this.#decided.signal.aborted) return;
    this.#reason = reason;
    if (state === 'paused') this.#pause = reason;
    if (state === 'waiting') {
      const problem = this.#podWatcher?.problem();
      this.#context.log.waiting(describeRef(this.#ref), problem ? `${reason}; ${describeProblem(problem)}` : reason);
    } else this.#decide(state === 'failed' ? { what: 'failed', reason } : undefined);
  }

  #decide(failure?: Failure): void {
    if (this.#decided.signal.aborted) return;
    this.#failure = failure;
    this.#decided.abort();
  }

  #after(ms: number, action: () => void): NodeJS.Timeout {
    const timer = setTimeout(action, ms);
    this.#timers.push(timer);
    return timer;
  }

  #follow(object: KubeObject): void {
    if (!hasReadiness(object, this.#options.healthChecks) || isCrd(object)) return;
    this.#podWatcher ??= this.#startFollowing(object);
    this.#podWatcher.update(object);
  }

  #startFollowing(object: KubeObject): PodWatcher {
    const { tracking, written } = this.#options;
    const podWatcher = new PodWatcher(this.#context, object, {
      tracking,
      since: written ? writtenAt(written) : Date.now(),
      onActivity: (): void => {
        this.#inactivityTimer?.refresh();
        this.#evaluate();
      },
      onTooManyFailures: (problem, allowed): void => {
        const remedy = `Fix the cause, or raise werf.io/failures-allowed-per-replica (now ${allowed}) if such failures are expected while it starts.`;
        this.#decide({ what: 'failed', reason: this.#reason, problem, remedy });
      },
    });
    this.#inactivityTimer = this.#after(tracking.noActivityTimeoutMs, () => {
      const what = `showed no activity for ${formatDuration(tracking.noActivityTimeoutMs)}`;
      const remedy = 'If it is expected to be silent for so long, raise werf.io/no-activity-timeout.';
      const mayBeActive = podWatcher.isIncomplete() || (!tracking.hasNoActivityTimeout && podWatcher.isWorking());
      if (!mayBeActive) this.#decide({ what, reason: this.#reason, remedy });
    });
    if (!this.#decided.signal.aborted) podWatcher.start();
    return podWatcher;
  }

  async #wrapUp(signal: AbortSignal): Promise<void> {
    const [object, failure] = [this.#object, this.#failure];
    this.#options.signal.throwIfAborted();
    if (object && hasFinished(object)) await this.#podWatcher?.catchUp(signal, { drain: true });
    if (failure) await this.#podWatcher?.catchUp(signal, { drain: false });
    const cause = failure && this.#podWatcher?.causeOfFailure(failure.problem);
    const diagnosis = failure && (await this.#podWatcher?.diagnose(cause, failure.reason, signal));
    this.#options.signal.throwIfAborted();
    if (!failure) return;
    const causes = [...(failure.problem ? [] : [{ reason: failure.reason }]), ...(cause ? [cause] : [])];
    const message = `${describeRef(this.#ref)} ${failure.what}: ${causes.map(describeProblem).join('; ')}`;
    throw new WaitError(message, { diagnosis, remedy: failure.remedy });
  }
}

function hasFinished(object: KubeObject): boolean {
  if (!runsOnce(object) || readinessOf(object).state === 'waiting') return false;
  return isJob(object) || stringAt(object, 'status', 'phase') !== 'Running';
}

function isClaim(object: KubeObject): boolean {
  return groupKindOf(object) === 'PersistentVolumeClaim';
}

/** Whether a PVC binds only once a pod uses it. Waiting for it could deadlock, as that pod may be deployed after it. */
export async function awaitsConsumer(object: KubeObject, cluster: Cluster): Promise<boolean> {
  const name = stringAt(object, 'spec', 'storageClassName');
  if (!name || !isClaim(object) || stringAt(object, 'status', 'phase') !== 'Pending') return false;
  const storageClass = await cluster
    .get({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name })
    .catch(ignoreKubeError);
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
}

/** A deleted object has failed, unless it is a Job that its TTL removed and whose events show that it completed. */
async function outcomeOfDeleted(written: KubeObject, cluster: Cluster): Promise<Readiness> {
  if (!isJob(written) || dig(written, 'spec', 'ttlSecondsAfterFinished') === undefined) {
    return failed('it was deleted before it became ready');
  }
  const { namespace, uid } = written.metadata;
  const fieldSelector = `involvedObject.uid=${uid},reason=Completed`;
  const completions = await cluster
    .list({ apiVersion: 'v1', kind: 'Event', namespace, fieldSelector })
    .catch(ignoreKubeError);
  return completions?.length
    ? ready('it is complete')
    : failed('it was removed with no sign of success; a longer ttlSecondsAfterFinished would keep its status');
}
