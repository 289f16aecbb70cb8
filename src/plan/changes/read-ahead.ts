// Reads the deployed objects while the manifests render, since most of them will be rendered again.

import { groupBy } from '../../base/group-by.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import { type KubeObject, namespaceRef, type ObjectId, type ObjectRef, refId } from '../../objects/object.ts';
import { ScalerListings } from './fields/autoscalers.ts';

type Found = Map<ObjectId, KubeObject>;

export interface ReadAhead {
  /** By API version, kind and namespace. `found` is undefined if the read must be repeated. */
  objects: ReadonlyMap<string, { asked: Set<ObjectId>; found: Promise<Found | undefined> }>;
  scalers: ScalerListings;
}

function byScope(refs: ObjectRef[]): [string, ObjectRef[]][] {
  return [...groupBy(refs, ({ apiVersion, kind, namespace = '' }) => `${apiVersion}/${kind}/${namespace}`)];
}

/** Gives nothing after an error or a warning. The plan reports those itself, if it needs the objects at all. */
async function readQuietly(cluster: Cluster, refs: ObjectRef[]): Promise<Found | undefined> {
  let hasWarned = false;
  const listening = cluster.withWarnings(() => {
    hasWarned = true;
  });
  const found = await listening.getMany(refs).catch(() => undefined);
  return hasWarned ? undefined : found;
}

/** Starts to read the objects and their namespaces. Only for a plan that is not applied: the answers age meanwhile. */
export function readAhead(
  { cluster, discovery }: Pick<Connection, 'cluster' | 'discovery'>,
  inventory: ObjectRef[],
  { sync }: { sync: boolean },
): ReadAhead {
  const served = inventory.flatMap((ref) => {
    const type = discovery.findAnyVersion(ref);
    return type ? { ...ref, apiVersion: type.apiVersion } : [];
  });
  const namespaces = served.flatMap(({ namespace }) => (namespace ? namespaceRef(namespace) : []));
  const refs = new Map([...served, ...namespaces].map((ref) => [refId(ref), ref]));
  const objects = new Map(
    byScope([...refs.values()]).map(([scope, group]) => [
      scope,
      { asked: new Set(group.map(refId)), found: readQuietly(cluster, group) },
    ]),
  );
  // Under `--sync`, only the renders show which workloads need their scalers.
  return { objects, scalers: new ScalerListings({ cluster, discovery }).expect(sync ? [] : served) };
}

/** Like `getMany`. It asks the cluster only about a kind and namespace that has an object which was not read ahead. */
export async function readUnlessAhead(
  cluster: Cluster,
  ahead: ReadAhead | undefined,
  refs: ObjectRef[],
): Promise<Found> {
  if (!ahead) return cluster.getMany(refs);
  const reads = byScope(refs).map(async ([scope, group]) => {
    const [early, wanted] = [ahead.objects.get(scope), new Set(group.map(refId))];
    const found = early && [...wanted].every((id) => early.asked.has(id)) ? await early.found : undefined;
    return [...(found ?? (await cluster.getMany(group)))].filter(([id]) => wanted.has(id));
  });
  return new Map((await Promise.all(reads)).flat());
}
