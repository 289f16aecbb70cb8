// Reads from the cluster what Kubernetes would delete along with an object.

import { mapsAt, stringAt } from '../../base/json.ts';
import type { Scope } from '../../kube/cluster.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { type DefinedType, typesDefinedBy } from '../../objects/defined-types.ts';
import {
  groupKindOf,
  isNamespace,
  type KubeObject,
  type ObjectRef,
  objectId,
  versionOf,
} from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { PlanContext } from '../plan.ts';
import { type Dependents, mayOwnClaims } from './data-loss.ts';
import { isNamespaceOrCrd } from './deletion-causes.ts';

/** A forbidden list counts as empty. State is the main record of what must stay, and these lists only add to it. */
async function listIfAllowed({ cluster }: PlanContext, scope: Scope): Promise<KubeObject[]> {
  return (await cluster.list(scope).catch(ignoring('forbidden', 'unknown-type'))) ?? [];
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

/** Prefers the stored version: another may be deprecated, or need a conversion webhook that no longer runs. */
function storedTypeFirst(crd: KubeObject): DefinedType[] {
  const stored = mapsAt(crd, 'spec', 'versions').find(({ storage }) => storage === true)?.name;
  return typesDefinedBy(crd).sort((a, b) => Number(versionOf(b) === stored) - Number(versionOf(a) === stored));
}

/** The objects in a Namespace, or of a CRD's kind, except those that Kubernetes or a controller created. */
async function contentsOf(context: PlanContext, container: KubeObject): Promise<KubeObject[]> {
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
  const isAutomatic = (object: KubeObject): boolean =>
    ownersOf(object).length > 0 || IN_EVERY_NAMESPACE.includes(`${object.kind} ${object.metadata.name}`);
  return lists.flat().filter((object) => !isAutomatic(object));
}

async function readOwner(
  { cluster, discovery }: PlanContext,
  owner: ObjectRef,
  namespace?: string,
): Promise<KubeObject | undefined> {
  const type = discovery.findAnyVersion(owner);
  const ref = type && { ...owner, apiVersion: type.apiVersion, ...(type.namespaced && { namespace }) };
  return ref && cluster.get(ref).catch(ignoring('forbidden'));
}

const OWNER_DEPTH = 4;

/** The names of the claims in one namespace, or in all, by the UID of each direct or indirect owner. */
async function claimsByOwner(context: PlanContext, namespace?: string): Promise<Map<string, string[]>> {
  const claims = new Map<string, string[]>();
  const owners = new Map<string, KubeObject | undefined>();
  const addToOwners = async (object: KubeObject, claim: string, depth: number): Promise<void> => {
    for (const { uid = '', ...ref } of ownersOf(object)) {
      claims.set(uid, [...(claims.get(uid) ?? []), claim]);
      if (!owners.has(uid)) owners.set(uid, await readOwner(context, ref, object.metadata.namespace));
      const owner = owners.get(uid);
      if (owner && depth < OWNER_DEPTH) await addToOwners(owner, claim, depth + 1);
    }
  };
  const found = await listIfAllowed(context, { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace });
  for (const claim of found) await addToOwners(claim, claim.metadata.name, 1);
  return claims;
}

/** `changes` are those that the run may delete. */
export async function readDependents(context: PlanContext, changes: Change[]): Promise<Dependents> {
  const existing = changes.filter(({ live }) => live && !live.metadata.deletionTimestamp);
  const containers = existing.flatMap(({ ref, live }) => (live && isNamespaceOrCrd(ref) ? [live] : []));
  const namespaces = new Set(existing.filter(mayOwnClaims).map(({ ref }) => ref.namespace));
  const [contents, claims] = await Promise.all([
    Promise.all(containers.map(async (live) => [objectId(live), await contentsOf(context, live)] as const)),
    Promise.all([...namespaces].map(async (name) => [name, await claimsByOwner(context, name)] as const)),
  ]);
  return { contents: new Map(contents), claims: new Map(claims) };
}
