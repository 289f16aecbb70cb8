import type { Log } from '../../base/log.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { ObjectRef } from '../../objects/object.ts';
import { type AbsentOptions, awaitAbsence } from './absent-wait.ts';
import { type ReadyOptions, ReadyWait } from './ready-wait.ts';
import { SharedWatches } from './shared-watches.ts';

/** The waits of one run. Each rejects with a `WaitError`, or with the reason of its aborted signal. */
export interface Tracker {
  /** Resolves with the reason if the object is paused. Rejects even under `ignoreFailure`, which the caller handles. */
  ready(ref: ObjectRef, options: ReadyOptions): Promise<string | undefined>;
  absent(ref: ObjectRef, options: AbsentOptions): Promise<void>;
  /** Ends every wait that is still going, and with them their watches. */
  close(): void;
}

export function createTracker(cluster: Cluster, log: Log): Tracker {
  const context = { cluster, log, watches: new SharedWatches(cluster) };
  const closed = new AbortController();
  const untilClosed = (signal: AbortSignal): AbortSignal => {
    signal.throwIfAborted();
    return AbortSignal.any([signal, closed.signal]);
  };
  return {
    ready: async (ref, options) =>
      new ReadyWait(context, ref, { ...options, signal: untilClosed(options.signal) }).run(),
    absent: async (ref, options) => awaitAbsence(context, ref, { ...options, signal: untilClosed(options.signal) }),
    close: () => closed.abort(),
  };
}
