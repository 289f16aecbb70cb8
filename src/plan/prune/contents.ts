// What goes with an object when it is deleted.

import { mapsAt, stringAt } from '../../base/json.ts';
import type { Scope } from '../../kube/cluster.ts';
import { failedWith } from '../../kube/kube-error.ts';
import type { DefinedType } from '../../objects/defined-types.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { groupKindOf, isNamespace, type KubeObject, type ObjectRef, versionOf } from '../../objects/object.ts';
import type { PlanContext } from '../plan.ts';

/** What the identity may not list is left out: these lists add to what state knows. */
async function listIfAllowed({ cluster }: PlanContext, scope: Scope): Promise<KubeObject[]> {
  try {
    return await cluster.list(scope);
  } catch (error) {
    if (failedWith(error, 'forbidden', 'unknown-type')) return [];
    throw error;
  }
}

function ownersOf(object: KubeObject): (ObjectRef & { uid?: string })[] {
  return mapsAt(object.metadata, 'ownerReferences').map((owner) => ({
    apiVersion: stringAt(owner, 'apiVersion') ?? '',
    kind: stringAt(owner, 'kind') ?? '',
    name: stringAt(owner, 'name') ?? '',
    uid: stringAt(owner, 'uid'),
  }));
}

const DERIVED_KINDS = /^(Event|Endpoints|PodMetrics)$/;
const IN_EVERY_NAMESPACE = ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'];

/** Another version may be deprecated, or need a conversion webhook that no longer runs. */
function storedTypeFirst(crd: KubeObject): DefinedType[] {
  const stored = mapsAt(crd, 'spec', 'versions').find(({ storage }) => storage === true)?.name;
  return typesDefinedBy(crd).sort((a, b) => Number(versionOf(b) === stored) - Number(versionOf(a) === stored));
}

/** The objects in a Namespace, or of a CRD's kind, that somebody made on purpose. */
export async function contentsOf(context: PlanContext, container: KubeObject): Promise<KubeObject[]> {
  const namespace = isNamespace(container) ? container.metadata.name : undefined;
  const types = namespace
    ? context.discovery.resources.filter(
        (type) => type.namespaced && type.verbs.includes('list') && !DERIVED_KINDS.test(type.kind),
      )
    : storedTypeFirst(container);
  const oneVersionEach = new Map(types.toReversed().map((type) => [groupKindOf(type), type]));
  const lists = await Promise.all(
    [...oneVersionEach.values()].map(({ apiVersion, kind }) => listIfAllowed(context, { apiVersion, kind, namespace })),
  );
  return lists
    .flat()
    .filter(
      (object) =>
        ownersOf(object).length === 0 && !IN_EVERY_NAMESPACE.includes(`${object.kind} ${object.metadata.name}`),
    );
}

const OWNER_DEPTH = 4;

/** The names of a namespace's claims, or of all, by the UID of each object whose deletion would cascade to them. */
export async function claimsByOwner(context: PlanContext, namespace?: string): Promise<Map<string, string[]>> {
  const claims = new Map<string, string[]>();
  const read = new Map<string, Promise<KubeObject | undefined>>();
  const readOwner = async ({ namespace, ...owner }: ObjectRef): Promise<KubeObject | undefined> => {
    try {
      const type = context.discovery.findAnyVersion(owner);
      return (
        type &&
        (await context.cluster.get({
          ...owner,
          apiVersion: type.apiVersion,
          ...(type.namespaced ? { namespace } : {}),
        }))
      );
    } catch (error) {
      if (failedWith(error, 'forbidden')) return undefined;
      throw error;
    }
  };
  const climb = async (object: KubeObject, claim: string, depth: number): Promise<void> => {
    for (const { uid = '', ...ref } of ownersOf(object)) {
      claims.set(uid, [...(claims.get(uid) ?? []), claim]);
      if (!read.has(uid)) read.set(uid, readOwner({ ...ref, namespace: object.metadata.namespace }));
      const owner = await read.get(uid);
      if (owner && depth < OWNER_DEPTH) await climb(owner, claim, depth + 1);
    }
  };
  const found = await listIfAllowed(context, { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace });
  for (const claim of found) await climb(claim, claim.metadata.name, 1);
  return claims;
}
