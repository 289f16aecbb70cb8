import { ignoring } from '../../kube/kube-error.ts';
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

/** Reads each object once, at the version of its first ref if that is served, and none in a missing namespace. */
export async function readLiveObjects(
  context: PlanContext,
  refs: ObjectRef[],
  moreNamespaces: string[],
): Promise<LiveObjects> {
  const names = new Set([
    ...moreNamespaces,
    ...refs.flatMap((ref) => (isNamespace(ref) ? ref.name : (ref.namespace ?? []))),
  ]);
  const namespaces = await context.cluster.getMany([...names].map(namespaceRef)).catch(ignoring('forbidden'));
  const missingNamespaces = new Set(
    [...names].filter((name) => namespaces && !namespaces.has(refId(namespaceRef(name)))),
  );
  const unread = new Map<ObjectId, ObjectRef>();
  for (const ref of refs.toReversed()) {
    if ((namespaces && isNamespace(ref)) || missingNamespaces.has(ref.namespace ?? '')) continue;
    const served = context.discovery.findAnyVersion(ref);
    if (served) unread.set(refId(ref), { ...ref, apiVersion: served.apiVersion });
  }
  const objects = await context.cluster.getMany([...unread.values()]);
  return { objects: new Map([...(namespaces ?? []), ...objects]), missingNamespaces };
}
