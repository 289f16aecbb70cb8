import type { Log } from '../../base/log.ts';
import { traced } from '../../base/tracing.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { ObjectRef } from '../../objects/object.ts';
import { objectAttributes } from '../execution-trace.ts';
import { type AbsentOptions, awaitAbsence } from './absent-wait.ts';
import { type ReadyOptions, ReadyWait } from './ready-wait.ts';
import { SharedWatches } from './shared-watches.ts';

/** The waits of one run. Each rejects with a `WaitError`, or with the reason of its aborted signal. */
export interface Tracker {
  /** Resolves with the reason if the object is paused. Rejects even under `ignoreFailure`, which the caller handles. */
  ready(ref: ObjectRef, options: ReadyOptions): Promise<string | undefined>;
  absent(ref: ObjectRef, options: AbsentOptions): Promise<void>;
}

export function createTracker(cluster: Cluster, log: Log): Tracker {
  const context = { cluster, log, watches: new SharedWatches(cluster) };
  return {
    ready: (ref, options) => new ReadyWait(context, ref, options).run(),
    absent: (ref, options) =>
      traced({ name: 'Wait.Absent', attributes: objectAttributes(ref) }, () => awaitAbsence(context, ref, options)),
  };
}
