import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../base/log.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { failedWith } from '../../kube/kube-error.ts';
import { groupKindOf, isCrd, isSecret, type KubeObject, type ObjectRef } from '../../objects/object.ts';
import type { SharedWatches } from './shared-watches.ts';

export interface TrackingContext {
  cluster: Cluster;
  watches: SharedWatches;
  log: Log;
}

/** `unserved`: the cluster does not know the object's kind. */
export type ObjectState = KubeObject | 'absent' | 'unserved';

const FIRST_POLL_MS = 25;
const SLOWEST_POLL_MS = 2000;

/** These kinds are polled, because a watch starts with a list that could be many megabytes. */
function isBulky(ref: ObjectRef): boolean {
  return isCrd(ref) || isSecret(ref) || groupKindOf(ref) === 'ConfigMap';
}

async function* watched(context: TrackingContext, ref: ObjectRef, signal: AbortSignal): AsyncGenerator<ObjectState> {
  const scope = { ...ref, fieldSelector: `metadata.name=${ref.name.replace(/[\\,=]/g, '\\$&')}` };
  for await (const event of context.watches.watch(scope, ({ metadata }) => metadata.name === ref.name, signal)) {
    const seen = event.type === 'snapshot' ? event.objects[0] : event.type === 'changed' ? event.object : undefined;
    // A shared watch may lag behind our own write, so only the server can say that the object is absent.
    yield seen ?? (await context.cluster.withSignal(signal).get(ref)) ?? 'absent';
  }
}

/**
 * Yields the object's state now and as it changes; a state may repeat or arrive late. Polls if watching is forbidden,
 * and keeps trying while the server is unreachable. Throws when `signal` aborts.
 */
export async function* statesOf(
  context: TrackingContext,
  ref: ObjectRef,
  signal: AbortSignal,
): AsyncGenerator<ObjectState> {
  const cluster = context.cluster.withSignal(signal);
  let polling = isBulky(ref);
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.5, SLOWEST_POLL_MS)) {
    try {
      if (polling) {
        const asked = Date.now();
        const object = await cluster.get(ref);
        // A large object or a busy server answers slowly, and asking again at once would only add to its load.
        pause = Math.max(pause, Math.min(3 * (Date.now() - asked), SLOWEST_POLL_MS));
        yield object ?? 'absent';
      } else yield* watched(context, ref, signal);
    } catch (thrown) {
      if (failedWith(thrown, 'unknown-type')) {
        // Slow down, because each try reads the cluster's discovery again.
        pause = Math.max(pause, SLOWEST_POLL_MS / 4);
        yield 'unserved';
      } else if (failedWith(thrown, 'forbidden') && !polling) polling = true;
      else if (failedWith(thrown, 'unreachable', 'webhook-down')) context.log.debug(thrown.message);
      else throw thrown;
    }
    await sleep(pause, undefined, { signal });
  }
}
