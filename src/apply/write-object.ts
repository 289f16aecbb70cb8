// One object's write or deletion, with the retries that a changing cluster needs.

import { TazunaError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Cluster } from '../kube/cluster.ts';
import { failedWith } from '../kube/kube-error.ts';
import { pause } from '../kube/waiting.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../objects/object.ts';
import { consolidatedManagedFields } from '../objects/ownership.ts';
import type { Change, Update, Write } from '../plan/change.ts';
import type { Tracker } from './wait/tracker.ts';

export interface WriteContext {
  cluster: Cluster;
  tracker: Tracker;
  log: Log;
  manager: string;
  timeoutMs: number;
  /** Ends waits and retries. A request that is under way is left to finish. */
  signal: AbortSignal;
}

const WEBHOOK_RETRY_MS = 4 * 60_000;
/** How long the API server's caches may take to see a namespace, CRD or account that this run has just written. */
const CACHE_RETRY_MS = 10_000;
const CONFLICT_RETRY_MS = 15_000;

function retryTimeFor(error: unknown, object: Change): number {
  if (failedWith(error, 'webhook-down')) return WEBHOOK_RETRY_MS;
  if (failedWith(error, 'conflict')) return CONFLICT_RETRY_MS;
  return object.dryRun === 'unchecked' && failedWith(error, 'unknown-type', 'not-found', 'rejected')
    ? CACHE_RETRY_MS
    : 0;
}

async function withRetries<T>(object: Change, context: WriteContext, request: () => Promise<T>): Promise<T> {
  const { log, signal, timeoutMs } = context;
  const key = describeRef(object.ref);
  const started = Date.now();
  try {
    for (let delay = 100; ; delay = Math.min(delay * 2, 2000)) {
      try {
        return await request();
      } catch (error) {
        if (Date.now() - started >= Math.min(retryTimeFor(error, object), timeoutMs)) throw error;
        if (failedWith(error, 'webhook-down')) log.waiting(key, `a webhook does not answer yet. ${error.message}`);
        await pause(delay, signal);
      }
    }
  } finally {
    log.waiting(key, undefined);
  }
}

/** Deletes the object with this UID, if it is still there, and waits until it is gone. */
export async function deleteObject(object: Change, uid: string, context: WriteContext): Promise<void> {
  const { cluster, tracker, timeoutMs, signal } = context;
  const deleteAt = async (ref: ObjectRef): Promise<void> => {
    const options = { uid, propagation: object.directives.propagation };
    const deleted = await withRetries(object, context, () => cluster.delete(ref, options));
    if (deleted) await tracker.absent(ref, { uid, timeoutMs, signal });
  };
  try {
    await deleteAt(object.ref);
  } catch (thrown) {
    if (!failedWith(thrown, 'unknown-type')) throw thrown;
    // This run may have changed the object's CRD. If no version of the kind is left, the object went with it.
    const served = (await cluster.discovery()).findAnyVersion(object.ref);
    if (served) await deleteAt({ ...object.ref, apiVersion: served.apiVersion });
  }
}

function consolidate(object: Change, current: KubeObject, { cluster, manager }: WriteContext): Promise<KubeObject> {
  const takeover = object.action === 'update' && object.takeover;
  const managedFields = consolidatedManagedFields(current, manager, { takeover });
  const metadata = { resourceVersion: current.metadata.resourceVersion, managedFields };
  return cluster.patch(object.ref, 'merge', { metadata }, { manager });
}

async function send(
  object: Change,
  { body, replacement, consolidates }: Write,
  context: WriteContext,
): Promise<KubeObject> {
  const { cluster, manager } = context;
  if (!replacement) return cluster.apply(body, { manager });
  const replaced = await cluster.replace(replacement, { manager });
  const { resourceVersion } = (consolidates ? await consolidate(object, replaced, context) : replaced).metadata;
  return cluster.apply({ ...body, metadata: { ...body.metadata, resourceVersion } }, { manager });
}

/** Reads the object, then writes with its resourceVersion, so that a concurrent edit causes a conflict and a retry. */
async function sendAgainstCurrent(object: Update, planned: Write, context: WriteContext): Promise<KubeObject> {
  const { cluster } = context;
  const { ref, live, rewrite, takeover } = object;
  let current = await cluster.get(ref);
  if (!current || current.metadata.uid !== live.metadata.uid) {
    throw new TazunaError('apply', `${describeRef(ref)} was deleted or replaced after it was planned`, {
      remedy: 'Run the command again.',
    });
  }
  if (takeover && !planned.consolidates) current = await consolidate(object, current, context);
  if (!rewrite) return send(object, planned, context);
  const { resourceVersion, uid } = current.metadata;
  const write = resourceVersion === live.metadata.resourceVersion ? planned : rewrite(current);
  if (!write) return current;
  const body = { ...write.body, metadata: { ...write.body.metadata, resourceVersion, uid } };
  return send(object, { ...write, body }, context);
}

/** Returns the object as the server stored it. `repeat`: an earlier stage of this run has written it. */
export async function writeObject(object: Change, repeat: boolean, context: WriteContext): Promise<KubeObject> {
  const { action } = object;
  const write = action === 'delete' ? undefined : object.write;
  if (!write) throw new Error(`${describeRef(object.ref)} has nothing to write`);
  const readsFirst = !repeat && action === 'update' && (object.takeover || object.rewrite);
  return withRetries(object, context, () =>
    readsFirst ? sendAgainstCurrent(object, write, context) : send(object, write, context),
  );
}
