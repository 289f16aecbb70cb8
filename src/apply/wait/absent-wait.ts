import { formatDuration } from '../../base/duration.ts';
import { dig, mapsAt } from '../../base/json.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { describeRef, isNamespace, type KubeObject, type ObjectRef } from '../../objects/object.ts';
import { type Deadline, withDeadline } from './deadline.ts';
import { statesOf, type TrackingContext } from './object-states.ts';
import { WaitError } from './wait-error.ts';

export interface AbsentOptions extends Deadline {
  /** An object of the same name with another UID counts as absent. */
  uid?: string;
}

/** Every Namespace and CRD has one of these while it is emptied. Messages omit them, as they are no sign of a fault. */
const EMPTYING_FINALIZERS = ['kubernetes', 'customresourcecleanup.apiextensions.k8s.io'];

function whyItRemains(object: KubeObject): string {
  if (!object.metadata.deletionTimestamp) return 'nothing has deleted it';
  const finalizers = [object.metadata.finalizers, isNamespace(object) ? dig(object, 'spec', 'finalizers') : []];
  const names = finalizers.flatMap((list) => (Array.isArray(list) ? list : []));
  if (names.length === 0) return 'it is terminating';
  if (names.every((name) => name === 'foregroundDeletion')) return 'what it owns is being deleted first';
  // A Namespace says in its conditions what is left inside it.
  const conditions = isNamespace(object)
    ? mapsAt(object, 'status', 'conditions').filter((c) => c.status === 'True')
    : [];
  const held = names.every((name) => EMPTYING_FINALIZERS.includes(String(name)))
    ? 'what it holds is being deleted first'
    : `it is held by ${names.length === 1 ? 'the finalizer' : 'the finalizers'} ${names.join(', ')}`;
  return [held, ...conditions.map(({ message }) => message)].join('; ');
}

/** Names the pods that block the deletion of a PVC. Even a finished pod, such as a hook's, does that. */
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
  const { uid, timeoutMs } = options;
  const title = `${describeRef(ref)} to go`;
  const isGone = (object: KubeObject | undefined): boolean => !object || (!!uid && object.metadata.uid !== uid);
  let reason = 'its state has not been read yet';
  const wait = async (signal: AbortSignal): Promise<void> => {
    const cluster = context.cluster.withSignal(signal);
    for await (const state of statesOf(context, ref, signal)) {
      if (typeof state === 'string') return;
      // Confirm another UID with the server, since a lagging watch may show an earlier object of this name.
      if (isGone(state) && isGone(await cluster.get(ref))) return;
      reason = whyItRemains(state) + (await podsMounting(state, cluster));
      context.log.waiting(title, reason);
    }
  };
  const timedOut = (): Error =>
    new WaitError(`${describeRef(ref)} still exists after ${formatDuration(timeoutMs)}: ${reason}`, {
      remedy: 'Check that the controller responsible for removing it is running, or raise the timeout.',
    });
  await withDeadline(options, wait, timedOut).finally(() => context.log.waiting(title, undefined));
}
