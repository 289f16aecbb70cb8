import { memoize } from 'es-toolkit';
import type { Log } from '../base/log.ts';
import { type DeletionCause, PAST_TENSE } from '../contract/documents.ts';
import { managerOf } from '../desired/manifest.ts';
import type { HealthCheck } from '../objects/health/readiness.ts';
import { describeRef, type KubeObject } from '../objects/object.ts';
import type { Change } from '../plan/change.ts';
import type { Operation } from '../plan/order/operation-graph.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { deletionCausesOf } from '../plan/prune/deletion-causes.ts';
import { runClusterTest } from './cluster-test.ts';
import { Deleter } from './deleter.ts';
import { Recorder, type RecorderContext } from './recorder.ts';
import type { Tracker } from './wait/tracker.ts';
import { WaitError } from './wait/wait-error.ts';
import { type WriteContext, writeObject } from './write-object.ts';

export interface OperationRunnerContext extends RecorderContext {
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

export class OperationRunner {
  readonly #context: OperationRunnerContext;
  readonly recorderOf = memoize((manifest: ManifestPlan) => new Recorder(manifest));
  /** By manifest and object id, so that hooks which share a name see each other's writes. */
  readonly #written = new Map<string, KubeObject>();
  readonly #deleter = new Deleter();

  constructor(context: OperationRunnerContext) {
    this.#context = context;
  }

  /** `signal` ends the operation's waits. Returns the reason if the awaited object is paused for a person. */
  async run(operation: Operation, signal: AbortSignal): Promise<string | undefined> {
    const { manifest, release } = operation;
    const { cluster, tracker, log } = this.#context;
    const configured = manifest?.desired.manifest.timeoutMs ?? release?.timeoutMs ?? this.#context.timeoutMs;
    if (operation.type === 'test') {
      const timeoutMs = operation.test.timeoutMs ?? configured ?? DEFAULT_TIMEOUT_MS;
      await runClusterTest(cluster, operation.test, { timeoutMs, log, signal });
    }
    if (!manifest || operation.type === 'test' || operation.type === 'milestone') return;
    if (!('object' in operation)) {
      await this.#runWithoutObject(operation, manifest, signal, configured);
      return;
    }

    const { object } = operation;
    // A long no-activity-timeout raises the default deadline, which would otherwise end the wait first.
    const timeoutMs = configured ?? Math.max(DEFAULT_TIMEOUT_MS, 2 * object.directives.tracking.noActivityTimeoutMs);
    const context = { cluster, tracker, log, manager: managerOf(manifest.desired.manifest), timeoutMs, signal };
    switch (operation.type) {
      case 'write':
        await this.#write(operation, manifest, context);
        return;
      case 'ready':
        return this.#awaitReadiness(operation, manifest, context);
      case 'external': {
        const tracking = { ...object.directives.tracking, noActivityTimeoutMs: timeoutMs, showEvents: false };
        const { healthChecks } = this.#context;
        tracking.logs = { ...tracking.logs, skip: true };
        return tracker.ready(operation.target, { healthChecks, tracking, timeoutMs, signal });
      }
      case 'cleanup':
        await this.#delete(object, manifest, operation.cause, context);
        break;
      case 'delete':
        await this.recorderOf(manifest).pruning(this.#context, release);
        await this.#delete(object, manifest, 'prune', context);
        this.recorderOf(manifest).pruned(object);
    }
    log.info(`deleted ${describeRef(object.ref)}`);
    return;
  }

  #delete(object: Change, manifest: ManifestPlan, cause: DeletionCause, context: WriteContext): Promise<void> {
    const target = this.#written.get(keyOf(manifest, object)) ?? object.live;
    return this.#deleter.delete({ object, manifest, cause, target }, context);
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

  async #runWithoutObject(
    operation: Operation,
    manifest: ManifestPlan,
    signal: AbortSignal,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  ): Promise<void> {
    const { log } = this.#context;
    switch (operation.type) {
      case 'command': {
        const { run, event, command, release, showLogs } = operation.hook;
        const output = (await run(signal, timeoutMs)).trimEnd();
        log.info(`ran the ${event} command ${command} of release ${release}`);
        if (showLogs && output) log.info(output);
        return;
      }
      case 'begin-release': {
        const { key, dropped, deployType } = operation.release;
        log.info(`release ${key}: ${dropped ? 'uninstall' : deployType}`);
        return this.recorderOf(manifest).beginRelease(this.#context, operation.release);
      }
      case 'commit-release':
        return this.recorderOf(manifest).commitRelease(this.#context, operation.release);
      case 'begin':
      case 'commit':
      case 'settle':
        return this.#record(operation.type, manifest);
    }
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
  ): Promise<string | undefined> {
    const { healthChecks } = this.#context;
    const { tracker, timeoutMs, signal, log } = context;
    const { tracking } = object.directives;
    const written = this.#written.get(keyOf(manifest, object));
    try {
      const options = { tracking, timeoutMs, signal, written, before: object.live, healthChecks };
      const pause = await tracker.ready(object.ref, options);
      this.recorderOf(manifest).awaited(object, true);
      return pause;
    } catch (error) {
      if (!(error instanceof WaitError)) throw error;
      this.recorderOf(manifest).awaited(object, false);
      const cleanUp = (target: Change, cause: DeletionCause): Promise<void> =>
        this.#delete(target, manifest, cause, context).catch((failure: Error) => log.warn(failure.message));
      if (deletionCausesOf(object, manifest).includes('failed')) await cleanUp(object, 'failed');
      const endsStage = required || !tracking.ignoreFailure;
      if (endsStage) await Promise.all(succeededHooks.map((hook) => cleanUp(hook, 'succeeded')));
      throw error;
    }
  }
}
