// Decides what data a deletion loses, and which objects that must stay it would delete too.

import { enumerate } from '../../base/enumerate.ts';
import { dig, stringAt } from '../../base/json.ts';
import { liveDirectives } from '../../objects/annotations/policies.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import {
  describeObject,
  describeRef,
  groupKindOf,
  isCrd,
  isCustomResource,
  isNamespace,
  type KubeObject,
  type ObjectId,
  type ObjectRef,
  objectId,
} from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { Change } from '../change.ts';
import type { PlanOptions } from '../plan.ts';
import { isNamespaceOrCrd } from './deletion-causes.ts';

function contains(container: KubeObject, ref: ObjectRef): boolean {
  if (isNamespace(container)) return ref.namespace === container.metadata.name;
  return typesDefinedBy(container).some((type) => groupKindOf(type) === groupKindOf(ref));
}

function mustStay(object: KubeObject, owner: string): boolean {
  const directives = liveDirectives(object);
  const isShared = directives.ownership === 'anyone' && !directives.hook;
  return directives.keptOn.includes('prune') || isShared || (ownerOf(object) ?? owner) !== owner;
}

export interface Assessment {
  /** What is lost, as the end of a sentence that starts "Deletes Kind name". */
  loss?: string;
  /** The objects that must stay, and would be deleted too. */
  blockers?: string[];
}

/** What Kubernetes deletes along with other objects. */
export interface Dependents {
  /** By the id of a Namespace or CRD, its objects. */
  contents: ReadonlyMap<ObjectId, KubeObject[]>;
  /** By namespace, and then by the UID of an object, the names of the claims that it owns. */
  claims: ReadonlyMap<string | undefined, ReadonlyMap<string, string[]>>;
}

export interface PruneScope extends Dependents, Pick<PlanOptions, 'owner' | 'protectedKinds'> {
  /** The objects that the run prunes. */
  deleted: ReadonlySet<ObjectId>;
  /** The objects that some manifest still has after the run. */
  remaining: ObjectRef[];
}

function remainingIn(container: KubeObject, { owner, remaining }: PruneScope): string[] {
  const managed = remaining.filter((ref) => contains(container, ref)).map(describeRef);
  return isNamespace(container) && container.metadata.name === owner ? ["tazuna's state", ...managed] : managed;
}

function assessContainer(live: KubeObject, scope: PruneScope): Assessment {
  const unplanned = (scope.contents.get(objectId(live)) ?? []).filter((object) => !scope.deleted.has(objectId(object)));
  const kept = unplanned.filter((object) => mustStay(object, scope.owner)).map(describeObject);
  const others = unplanned.length > 0 ? `, including ${enumerate(unplanned.map(describeObject))}` : '';
  return {
    loss: ` and ${isCrd(live) ? 'every object of its kind' : 'everything in it'}${others}`,
    blockers: [...new Set([...remainingIn(live, scope), ...kept])],
  };
}

/** Whether deleting a new claim or volume can lose data from before this run. */
function namesExistingStorage({ ref, source }: Change): boolean {
  const spec = (field: string): unknown => dig(source, 'spec', field);
  if (groupKindOf(ref) === 'PersistentVolume') return (spec('persistentVolumeReclaimPolicy') ?? 'Retain') !== 'Retain';
  const bindsExisting = Boolean(spec('volumeName') || spec('selector')) || spec('storageClassName') === '';
  return groupKindOf(ref) === 'PersistentVolumeClaim' && bindsExisting;
}

function isProtected(ref: ObjectRef, { protectedKinds }: PruneScope): boolean {
  return protectedKinds.some((kind) => kind === groupKindOf(ref) || kind === ref.kind);
}

export function mayOwnClaims({ ref, directives }: Change): boolean {
  return (Boolean(ref.namespace) || isCustomResource(ref)) && directives.propagation !== 'Orphan';
}

/** For an object that the run first creates and then deletes. */
export function assessNew(object: Change, scope: PruneScope): Assessment {
  const { ref, source } = object;
  if (source && isNamespaceOrCrd(ref)) return { blockers: remainingIn(source, scope) };
  if (namesExistingStorage(object)) return { loss: ' and the data of the storage that it names' };
  return isProtected(ref, scope) ? { loss: ', a protected kind' } : {};
}

/** For an object that exists before the run. */
export function assessLive(object: Change, live: KubeObject, scope: PruneScope): Assessment {
  const { ref } = object;
  if (isNamespaceOrCrd(ref)) return assessContainer(live, scope);
  if (['PersistentVolumeClaim', 'PersistentVolume'].includes(groupKindOf(ref))) return { loss: ' and its data' };
  if (isProtected(ref, scope)) return { loss: ', a protected kind' };
  if (!mayOwnClaims(object)) return {};
  const claims = scope.claims.get(ref.namespace)?.get(live.metadata.uid ?? '');
  if (claims) return { loss: ` and its claims ${enumerate(claims)}, with their data` };
  const deletesClaims = stringAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  return deletesClaims ? { loss: ' and its claims, with their data' } : {};
}
