// Carries out single operations.
import { PAST_TENSE } from '../model/documents.ts';
import type { Log } from '../model/log.ts';
import { describeRef, type KubeObject } from '../model/object.ts';
import { managerOf } from '../plan/intent.ts';
import type { Operation } from '../plan/order/operation.ts';
import type { ManifestPlan, ObjectPlan } from '../plan/plan.ts';
import { isKeptByPolicy } from '../plan/removal/leftovers.ts';
import { runClusterTest } from './cluster-test.ts';
import { Recorder, type RecorderContext } from './recorder.ts';
import type { Tracker } from './tracking/tracker.ts';
import { WaitError } from './tracking/wait-error.ts';
import { deleteObject, type WriteContext, writeObject } from './write-object.ts';

export interface PerformerContext extends RecorderContext {
  tracker: Tracker;
  /** The deadline of each wait, where the manifest sets none. */
  timeoutMs?: number;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

function announce(log: Log, { intent: { manifest } }: ManifestPlan, suffix = ''): void {
  log.info(`[${manifest.type}] ${manifest.name}${manifest.description ? ` - ${manifest.description}` : ''}${suffix}`);
}

function keyOf({ intent }: ManifestPlan, { id }: ObjectPlan): string {
  return `${intent.manifest.name} ${id}`;
}

/** Whether a write first deletes what this run wrote under the same name. A plain object is applied over its hook. */
function replacesEarlier({ sharesName, directives, action }: ObjectPlan, repeat: boolean): boolean {
  return repeat || (sharesName === true && (directives.hook || action === 'recreate'));
}

export class Performer {
  readonly #context: PerformerContext;
  readonly #recorders = new Map<ManifestPlan, Recorder>();
  /** By manifest and object id, so that hooks which share a name see each other's writes. */
  readonly #written = new Map<string, KubeObject>();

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
    const configured = manifest?.intent.manifest.timeoutMs ?? this.#context.timeoutMs;
    if (operation.type === 'test') {
      const timeoutMs = operation.test.timeoutMs ?? configured ?? DEFAULT_TIMEOUT_MS;
      return runClusterTest(cluster, operation.test, { timeoutMs, log, signal });
    }
    if (operation.type === 'milestone' || !manifest) return;
    if (!('object' in operation)) return this.#record(operation.type, manifest);

    const { object } = operation;
    // An object that is allowed a long silence must not run into the default deadline first.
    const timeoutMs = configured ?? Math.max(DEFAULT_TIMEOUT_MS, 2 * object.directives.tracking.noActivityTimeoutMs);
    const context = { cluster, tracker, log, manager: managerOf(manifest.intent.manifest), timeoutMs, signal };
    const earlier = this.#written.get(keyOf(manifest, object));
    switch (operation.type) {
      case 'write':
        return this.#write(object, manifest, operation.repeat, context);
      case 'ready':
        return this.#awaitReadiness(object, manifest, context);
      case 'external': {
        const tracking = { ...object.directives.tracking, noActivityTimeoutMs: timeoutMs, showEvents: false };
        return tracker.ready(operation.target, {
          tracking: { ...tracking, logs: { ...tracking.logs, skip: true } },
          timeoutMs,
          signal,
        });
      }
      case 'cleanup':
      case 'delete':
        if (operation.type === 'delete') await this.recorderOf(manifest).pruning(this.#context);
        await deleteObject(object, (earlier ?? object.live)?.metadata.uid, context);
        if (operation.type === 'delete') this.recorderOf(manifest).pruned(object);
        return log.info(`deleted ${describeRef(object.ref)}`);
    }
  }

  async #write(object: ObjectPlan, manifest: ManifestPlan, repeat: boolean, context: WriteContext): Promise<void> {
    const key = keyOf(manifest, object);
    const replaced = replacesEarlier(object, repeat) ? this.#written.get(key) : undefined;
    const result = await writeObject(object, replaced, context);
    this.#written.set(key, result);
    this.recorderOf(manifest).written(object, result);
    context.log.info(
      `${object.action === 'unchanged' ? 'kept' : PAST_TENSE[object.action]} ${describeRef(object.ref)}`,
    );
  }

  async #record(step: 'begin' | 'commit' | 'settle', manifest: ManifestPlan): Promise<void> {
    if (step === 'begin') announce(this.#context.log, manifest);
    await this.recorderOf(manifest)[step](this.#context);
    if (step === 'commit' && manifest.status === 'deploy') announce(this.#context.log, manifest, ' ... done');
  }

  async #awaitReadiness(object: ObjectPlan, manifest: ManifestPlan, context: WriteContext): Promise<void> {
    const { tracker, timeoutMs, signal, log } = context;
    const { ref, directives } = object;
    const written = this.#written.get(keyOf(manifest, object));
    try {
      await tracker.ready(ref, { tracking: directives.tracking, timeoutMs, signal, written });
      this.recorderOf(manifest).awaited(object, true);
    } catch (error) {
      if (!(error instanceof WaitError)) throw error;
      this.recorderOf(manifest).awaited(object, false);
      if (directives.deletePolicies.includes('failed') && !isKeptByPolicy(directives)) {
        const uid = (written ?? object.live)?.metadata.uid;
        await deleteObject(object, uid, context).catch((cause: Error) => log.warn(cause.message));
      }
      throw error;
    }
  }
}
