import { formatDuration } from '../../base/duration.ts';
import { dig, mapsAt } from '../../base/json.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { describeRef, isNamespace, type KubeObject, type ObjectRef } from '../../objects/object.ts';
import { statesOf, type TrackingContext } from './object-states.ts';
import { WaitError } from './wait-error.ts';

export interface AbsentOptions {
  /** Another object of the same name counts as absence. */
  uid?: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Every Namespace and CRD has one, so naming it would point at a fault where there is none. */
const EMPTYING_FINALIZERS = ['kubernetes', 'customresourcecleanup.apiextensions.k8s.io'];

function whatHolds(object: KubeObject): string {
  if (!object.metadata.deletionTimestamp) return 'nothing has deleted it';
  const finalizers = [object.metadata.finalizers, isNamespace(object) ? dig(object, 'spec', 'finalizers') : []];
  const names = finalizers.flatMap((list) => (Array.isArray(list) ? list : []));
  if (names.length === 0) return 'it is terminating';
  if (names.every((name) => name === 'foregroundDeletion')) return 'what it owns is being deleted first';
  // A Namespace says in its conditions what is left inside it.
  const leftovers = isNamespace(object)
    ? mapsAt(object, 'status', 'conditions').filter((c) => c.status === 'True')
    : [];
  const held = names.every((name) => EMPTYING_FINALIZERS.includes(String(name)))
    ? 'what it holds is being deleted first'
    : `it is held by ${names.length === 1 ? 'the finalizer' : 'the finalizers'} ${names.join(', ')}`;
  return [held, ...leftovers.map(({ message }) => message)].join('; ');
}

/** Even a finished pod, such as that of a hook, keeps its claim from going. */
async function podsMounting({ metadata }: KubeObject, cluster: Cluster): Promise<string> {
  const { name, namespace, finalizers } = metadata;
  if (!Array.isArray(finalizers) || !finalizers.includes('kubernetes.io/pvc-protection')) return '';
  const mounts = (pod: KubeObject): boolean =>
    mapsAt(pod, 'spec', 'volumes').some((volume) => dig(volume, 'persistentVolumeClaim', 'claimName') === name);
  const pods = await cluster.list({ apiVersion: 'v1', kind: 'Pod', namespace }).catch(() => []);
  const names = pods.filter(mounts).map((pod) => pod.metadata.name);
  return names.length > 0 ? `, until these pods are deleted: ${names.join(', ')}` : '';
}

export async function awaitAbsence(context: TrackingContext, ref: ObjectRef, options: AbsentOptions): Promise<void> {
  const { uid, timeoutMs, signal } = options;
  const expired = new AbortController();
  const timer = setTimeout(() => expired.abort(), timeoutMs);
  const ended = AbortSignal.any([signal, expired.signal]);
  const isGone = (object: KubeObject | undefined): boolean => !object || (!!uid && object.metadata.uid !== uid);
  let reason = 'its state has not been read yet';
  try {
    for await (const state of statesOf(context, ref, ended)) {
      if (typeof state === 'string') return;
      // Another UID may also be a predecessor, from a watch that lags.
      if (isGone(state) && isGone(await context.cluster.withSignal(ended).get(ref))) return;
      reason = whatHolds(state) + (await podsMounting(state, context.cluster.withSignal(ended)));
      context.log.waiting(`${describeRef(ref)} to go`, reason);
    }
  } catch (thrown) {
    signal.throwIfAborted();
    if (!expired.signal.aborted) throw thrown;
    throw new WaitError(`${describeRef(ref)} still exists after ${formatDuration(timeoutMs)}: ${reason}`, {
      remedy: 'Check that the controller responsible for removing it is running, or raise the timeout.',
    });
  } finally {
    clearTimeout(timer);
    context.log.waiting(`${describeRef(ref)} to go`, undefined);
  }
}
