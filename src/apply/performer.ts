// Carries out single operations.

import type { Log } from '../base/log.ts';
import { type DeletionCause, PAST_TENSE } from '../contract/documents.ts';
import { managerOf } from '../desired/manifest.ts';
import type { HealthCheck } from '../objects/health/readiness.ts';
import { describeRef, type KubeObject } from '../objects/object.ts';
import type { Change } from '../plan/change.ts';
import type { Operation } from '../plan/order/operation.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { deletionCausesOf } from '../plan/prune/deletion-causes.ts';
import { runClusterTest } from './cluster-test.ts';
import { Deleter } from './deleter.ts';
import { Recorder, type RecorderContext } from './recorder.ts';
import type { Pause } from './wait/ready-wait.ts';
import type { Tracker } from './wait/tracker.ts';
import { WaitError } from './wait/wait-error.ts';
import { type WriteContext, writeObject } from './write-object.ts';

export interface PerformerContext extends RecorderContext {
  tracker: Tracker;
  healthChecks: readonly HealthCheck[];
  /** The deadline of each wait, where the manifest sets none. */
  timeoutMs?: number;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

function announce(log: Log, { desired: { manifest } }: ManifestPlan, suffix = ''): void {
  log.info(`[${manifest.type}] ${manifest.name}${manifest.description ? ` - ${manifest.description}` : ''}${suffix}`);
}

function keyOf({ desired }: ManifestPlan, { id }: Change): string {
  return `${desired.manifest.name} ${id}`;
}

export class Performer {
  readonly #context: PerformerContext;
  readonly #recorders = new Map<ManifestPlan, Recorder>();
  /** By manifest and object id, so that hooks which share a name see each other's writes. */
  readonly #written = new Map<string, KubeObject>();
  /** The waits that ended because their object waits for a person. */
  readonly pauses = new Map<Operation, Pause | undefined>();
  readonly #deleter = new Deleter();

  constructor(context: PerformerContext) {
    this.#context = context;
  }

  recorderOf(manifest: ManifestPlan): Recorder {
    const recorder = this.#recorders.get(manifest) ?? new Recorder(manifest);
    this.#recorders.set(manifest, recorder);
    return recorder;
  }

  /** `signal` ends the operation's waits. */
  async perform(operation: Operation, signal: AbortSignal): Promise<void> {
    const { manifest } = operation;
    const { cluster, tracker, log } = this.#context;
    const configured = manifest?.desired.manifest.timeoutMs ?? this.#context.timeoutMs;
    if (operation.type === 'test') {
      const timeoutMs = operation.test.timeoutMs ?? configured ?? DEFAULT_TIMEOUT_MS;
      return runClusterTest(cluster, operation.test, { timeoutMs, log, signal });
    }
    if (operation.type === 'milestone' || !manifest) return;
    if (!('object' in operation)) return this.#record(operation.type, manifest);

    const { object } = operation;
    // An object that is allowed a long silence must not run into the default deadline first.
    const timeoutMs = configured ?? Math.max(DEFAULT_TIMEOUT_MS, 2 * object.directives.tracking.noActivityTimeoutMs);
    const context = { cluster, tracker, log, manager: managerOf(manifest.desired.manifest), timeoutMs, signal };
    switch (operation.type) {
      case 'write':
        return this.#write(operation, manifest, context);
      case 'ready':
        this.pauses.set(operation, await this.#awaitReadiness(operation, manifest, context));
        return;
      case 'external': {
        const tracking = { ...object.directives.tracking, noActivityTimeoutMs: timeoutMs, showEvents: false };
        const pause = await tracker.ready(operation.target, {
          healthChecks: this.#context.healthChecks,
          tracking: { ...tracking, logs: { ...tracking.logs, skip: true } },
          timeoutMs,
          signal,
        });
        this.pauses.set(operation, pause);
        return;
      }
      case 'cleanup':
        await this.#delete(object, manifest, operation.cause, context);
        return log.info(`deleted ${describeRef(object.ref)}`);
      case 'delete':
        await this.recorderOf(manifest).pruning(this.#context);
        await this.#delete(object, manifest, 'prune', context);
        this.recorderOf(manifest).pruned(object);
        return log.info(`deleted ${describeRef(object.ref)}`);
    }
  }

  #delete(object: Change, manifest: ManifestPlan, cause: DeletionCause, context: WriteContext): Promise<void> {
    return this.#deleter.delete(
      { object, manifest, cause, target: this.#written.get(keyOf(manifest, object)) ?? object.live },
      context,
    );
  }

  async #write(
    { object, repeat }: Extract<Operation, { type: 'write' }>,
    manifest: ManifestPlan,
    context: WriteContext,
  ): Promise<void> {
    const { action, ref } = object;
    const cause = repeat ? 'next-stage' : 'recreate';
    if (deletionCausesOf(object, manifest).includes(cause)) await this.#delete(object, manifest, cause, context);
    await this.#deleter.checkBeforeWrite(object, manifest, context);
    const result = await writeObject(object, repeat, context);
    this.#written.set(keyOf(manifest, object), result);
    this.recorderOf(manifest).written(object, result);
    context.log.info(`${action === 'unchanged' ? 'kept' : PAST_TENSE[action]} ${describeRef(ref)}`);
  }

  async #record(step: 'begin' | 'commit' | 'settle', manifest: ManifestPlan): Promise<void> {
    if (step === 'begin') announce(this.#context.log, manifest);
    await this.recorderOf(manifest)[step](this.#context);
    if (step === 'commit' && manifest.status === 'deploy') announce(this.#context.log, manifest, ' ... done');
  }

  async #awaitReadiness(
    { object, required, succeededHooks }: Extract<Operation, { type: 'ready' }>,
    manifest: ManifestPlan,
    context: WriteContext,
  ): Promise<Pause | undefined> {
    const { healthChecks } = this.#context;
    const { tracker, timeoutMs, signal, log } = context;
    const { ref, directives } = object;
    const written = this.#written.get(keyOf(manifest, object));
    try {
      const pause = await tracker.ready(ref, {
        tracking: directives.tracking,
        timeoutMs,
        signal,
        written,
        before: object.live,
        healthChecks,
      });
      this.recorderOf(manifest).awaited(object, true);
      return pause;
    } catch (error) {
      if (!(error instanceof WaitError)) throw error;
      this.recorderOf(manifest).awaited(object, false);
      const cleanUp = (target: Change, cause: DeletionCause): Promise<void> =>
        this.#delete(target, manifest, cause, context).catch((failure: Error) => log.warn(failure.message));
      if (deletionCausesOf(object, manifest).includes('failed')) await cleanUp(object, 'failed');
      const endsStage = required || !directives.tracking.ignoreFailure;
      if (endsStage) await Promise.all(succeededHooks.map((hook) => cleanUp(hook, 'succeeded')));
      throw error;
    }
  }
}
