// Runs an operation graph, and decides what a failure stops.

import { setMaxListeners } from 'node:events';
import { memoize } from 'es-toolkit';
import { messageOf, TazunaError } from '../base/errors.ts';
import { traced } from '../base/tracing.ts';
import type { Manifest } from '../config/manifest.ts';
import type { StepDocument } from '../contract/documents.ts';
import { cancellation } from '../kube/waiting.ts';
import type { Operation } from '../plan/order/operation-graph.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import type { ReleasePlan } from '../plan/release-plan.ts';
import type { Redactor } from '../secrets/redaction/redactor.ts';
import { ExecutionTrace } from './execution-trace.ts';
import { OperationRunner, type OperationRunnerContext } from './operation-runner.ts';
import type { Recorder } from './recorder.ts';
import { runGraph } from './scheduler.ts';
import { createTracker } from './wait/tracker.ts';
import { WaitError } from './wait/wait-error.ts';

interface ExecutionContext extends Omit<OperationRunnerContext, 'tracker'> {
  /** Aborts on cancellation and when the lock is lost. */
  signal: AbortSignal;
  /** After this aborts nothing may be written, because another run may hold the lock. */
  lockLost: AbortSignal;
  /** Redacts the stored reason of a failure, which `history` later shows without knowing this run's secrets. */
  redactor: Redactor;
  /** The manifests that the file lists. */
  listed: Manifest[];
}

interface Outcome {
  outcome: Exclude<StepDocument['outcome'], 'not-attempted'>;
  error?: unknown;
  /** Why a wait ended before its object was ready: it waits for a person. */
  pause?: string;
}

export interface Execution {
  /** An operation that is missing was not attempted, or was abandoned. */
  outcomes: Map<Operation, Outcome>;
  /** In the order in which they happened. */
  failures: { operation: Operation; error: unknown }[];
}

/** Shorter than the 7.5 s that GitHub's runner allows a cancelled step, so that the lock can still be released. */
const RECORDING_AFTER_CANCEL_MS = 4000;
const LONGEST_REASON = 300;
const NOT_AWAITED = 'not awaited, as another manifest failed';

function isIgnored(operation: Operation, error: unknown): boolean {
  const mayFail =
    operation.type === 'ready' && !operation.required && operation.object.directives.tracking.ignoreFailure;
  return mayFail && error instanceof WaitError;
}

/**
 * Decides what a failure stops: the rest of its manifest, manifests that have not begun, and the waits at the end of
 * the run. Other manifests that have begun run to their end, so that none is left half applied. So do the
 * other releases of a helmfile that have begun.
 */
export class FailurePolicy {
  readonly #run: AbortSignal;
  readonly #scope = memoize((_key: ManifestPlan | ReleasePlan | 'end of run') => {
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, this.#run]);
    setMaxListeners(0, signal);
    return { controller, signal };
  });
  /** The manifests that have begun and are not committed. Their revisions are pending. */
  readonly unfinished = new Set<ManifestPlan>();
  #failed = false;

  constructor(run: AbortSignal) {
    this.#run = run;
  }

  signalOf(operation: Operation): AbortSignal {
    const isDeferred = operation.type === 'ready' && operation.deferred;
    if (isDeferred || !operation.manifest) return this.#scope('end of run').signal;
    const { type, release, manifest } = operation;
    return this.#scope(release && type !== 'begin-release' ? release : manifest).signal;
  }

  allows(operation: Operation): boolean {
    const goesOn = !this.#failed || (operation.manifest !== undefined && this.unfinished.has(operation.manifest));
    return goesOn && !this.signalOf(operation).aborted;
  }

  fail({ manifest, release }: Operation): void {
    this.#failed = true;
    const reason = new TazunaError('cancelled', 'abandoned after a failure');
    this.#scope('end of run').controller.abort(reason);
    if (manifest) this.#scope(manifest).controller.abort(reason);
    if (release) this.#scope(release).controller.abort(reason);
  }
}

/** Ends the revisions that are still pending, and deletes what was prepared for those that never began. */
async function recordFailures(
  context: ExecutionContext,
  runner: OperationRunner,
  { unfinished, prepared }: { unfinished: Set<ManifestPlan>; prepared: Recorder[] },
  { failures }: Execution,
): Promise<void> {
  const { signal, lockLost, log } = context;
  if (lockLost.aborted) return;
  const deadline = signal.aborted ? AbortSignal.timeout(RECORDING_AFTER_CANCEL_MS) : signal;
  const cluster = context.cluster.withSignal(AbortSignal.any([deadline, lockLost]));
  const recording = { ...context, cluster, store: context.store.withCluster(cluster) };
  const record = async (manifest: ManifestPlan): Promise<void> => {
    const own = failures.find(({ operation }) => operation.manifest === manifest);
    const stopped = signal.aborted ? cancellation(signal).message : NOT_AWAITED;
    const reason = own ? messageOf(own.error) : stopped;
    await runner.recorderOf(manifest).fail(recording, context.redactor.text(reason).slice(0, LONGEST_REASON));
  };
  const discarding = Promise.allSettled(prepared.map((recorder) => recorder.discardPrepared(recording)));
  for (const result of await Promise.allSettled([...unfinished].map(record))) {
    if (result.status === 'rejected')
      log.warn(`The failure could not be recorded; the next run will notice. ${messageOf(result.reason)}`);
  }
  await discarding;
}

/** Never throws for a failed operation: what was done is part of the result. */
export function execute(operations: Operation[], context: ExecutionContext): Promise<Execution> {
  const attributes = { 'manifests.count': new Set(operations.flatMap(({ manifest }) => manifest ?? [])).size };
  return traced({ name: 'tazuna.ApplyToCluster', attributes }, () => runOperations(operations, context));
}

async function runOperations(operations: Operation[], context: ExecutionContext): Promise<Execution> {
  const trace = new ExecutionTrace(context.listed);
  const runner = new OperationRunner({ ...context, tracker: createTracker(context.cluster, context.log) });
  const policy = new FailurePolicy(context.signal);
  const execution: Execution = { outcomes: new Map(), failures: [] };

  /** Returns whether the operations that depend on this one may still run. */
  const handleError = (operation: Operation, error: unknown): boolean => {
    const ignored = isIgnored(operation, error);
    execution.outcomes.set(operation, { outcome: ignored ? 'ignored' : 'failed', error });
    context.log.warn(ignored ? `Going on, as its fail-mode allows: ${messageOf(error)}` : messageOf(error));
    if (ignored) return true;
    execution.failures.push({ operation, error });
    policy.fail(operation);
    trace.fail(operation.manifest, error);
    return false;
  };
  const prepared = operations.flatMap(({ type, manifest }) =>
    type === 'begin' && manifest ? runner.recorderOf(manifest) : [],
  );
  for (const recorder of prepared) recorder.prepare(context);
  await runGraph(operations, async (operation) => {
    if (!policy.allows(operation)) return false;
    const { manifest, type } = operation;
    const signal = policy.signalOf(operation);
    try {
      if (manifest && type === 'begin') policy.unfinished.add(manifest);
      const pause = await trace.operation(operation, () => runner.run(operation, signal));
      if (manifest && type === 'commit') policy.unfinished.delete(manifest);
      execution.outcomes.set(operation, { outcome: 'done', pause });
      return true;
    } catch (error) {
      const wasAborted = signal.aborted && error === signal.reason;
      return !wasAborted && handleError(operation, error);
    }
  });
  if (context.signal.aborted) trace.fail(undefined, context.signal.reason);
  for (const manifest of policy.unfinished) trace.fail(manifest, context.signal.reason ?? NOT_AWAITED);
  await recordFailures(context, runner, { unfinished: policy.unfinished, prepared }, execution);
  return execution;
}
