import { failedWith } from '../../kube/kube-error.ts';
import {
  isNamespace,
  type KubeObject,
  namespaceRef,
  type ObjectId,
  type ObjectRef,
  refId,
} from '../../objects/object.ts';
import type { PlanContext } from '../plan.ts';

export interface LiveObjects {
  objects: Map<ObjectId, KubeObject>;
  /** Namespaces that the identity may not read are not among them. */
  missingNamespaces: Set<string>;
}

async function readNamespaces({ cluster }: PlanContext, names: string[]): Promise<LiveObjects | undefined> {
  try {
    const objects = await cluster.getMany(names.map(namespaceRef));
    return { objects, missingNamespaces: new Set(names.filter((name) => !objects.has(refId(namespaceRef(name))))) };
  } catch (error) {
    if (failedWith(error, 'forbidden')) return undefined;
    throw error;
  }
}

/** Reads each object once, at its first ref's version if that is served. Nothing is asked of a missing namespace. */
export async function readLiveObjects(context: PlanContext, refs: ObjectRef[], more: string[]): Promise<LiveObjects> {
  const names = new Set([...more, ...refs.flatMap((ref) => (isNamespace(ref) ? ref.name : (ref.namespace ?? [])))]);
  const namespaces = await readNamespaces(context, [...names]);
  const missingNamespaces = namespaces?.missingNamespaces ?? new Set<string>();
  const unread = new Map<ObjectId, ObjectRef>();
  for (const ref of refs.toReversed()) {
    if ((namespaces && isNamespace(ref)) || missingNamespaces.has(ref.namespace ?? '')) continue;
    const served = context.discovery.findAnyVersion(ref);
    if (served) unread.set(refId(ref), { ...ref, apiVersion: served.apiVersion });
  }
  const objects = await context.cluster.getMany([...unread.values()]);
  return { objects: new Map([...(namespaces?.objects ?? []), ...objects]), missingNamespaces };
}
