import { ahead } from '../../base/ahead.ts';
import { groupBy } from '../../base/group-by.ts';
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
import { readUnlessAhead } from './read-ahead.ts';

export interface LiveObjects {
  objects: Map<ObjectId, KubeObject>;
  /** Namespaces that the identity may not read are not among them. */
  missingNamespaces: Set<string>;
}

/**
 * Reads each object once, at the version of its first ref if that is served. A missing namespace has no objects, and may
 * refuse their reads. So the namespaces are read first, except those in `inventory`, which are expected to exist.
 */
export async function readLiveObjects(
  { cluster, discovery, readAhead }: PlanContext,
  refs: ObjectRef[],
  moreNamespaces: string[],
  inventory: ObjectRef[],
): Promise<LiveObjects> {
  const readAll = async (wanted: ObjectRef[]): Promise<Map<ObjectId, KubeObject>> => {
    const unread = new Map<ObjectId, ObjectRef>();
    for (const ref of wanted.toReversed()) {
      const served = discovery.findAnyVersion(ref);
      if (served) unread.set(refId(ref), { ...ref, apiVersion: served.apiVersion });
    }
    return readUnlessAhead(cluster, readAhead, [...unread.values()]);
  };
  const names = new Set([
    ...moreNamespaces,
    ...refs.flatMap((ref) => (isNamespace(ref) ? ref.name : (ref.namespace ?? []))),
  ]);
  const readingNamespaces = readUnlessAhead(cluster, readAhead, [...names].map(namespaceRef)).catch(
    ignoring('forbidden'),
  );
  const expected = new Set([undefined, ...inventory.map(({ namespace }) => namespace)]);
  const others = refs.filter((ref) => !isNamespace(ref));
  const reads = [...groupBy(others, ({ namespace }) => namespace)].map(([namespace, group]) => ({
    namespace,
    group,
    started: expected.has(namespace) ? ahead(readAll(group)) : undefined,
  }));

  const namespaces = await readingNamespaces;
  const missingNamespaces = new Set(
    [...names].filter((name) => namespaces && !namespaces.has(refId(namespaceRef(name)))),
  );
  const found = await Promise.all([
    namespaces ?? readAll(refs.filter(isNamespace)),
    ...reads
      .filter(({ namespace = '' }) => !missingNamespaces.has(namespace))
      .map(({ started, group }) => started ?? readAll(group)),
  ]);
  return { objects: new Map(found.flatMap((objects) => [...objects])), missingNamespaces };
}
