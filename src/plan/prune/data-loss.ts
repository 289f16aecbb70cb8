// What deleting an object would lose, and what it would take along that must stay.

import { enumerate } from '../../base/enumerate.ts';
import { dig, stringAt } from '../../base/json.ts';
import type { DeletionCause } from '../../contract/documents.ts';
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
import type { PlanContext } from '../plan.ts';
import { claimsByOwner, contentsOf } from './contents.ts';

function contains(container: KubeObject, ref: ObjectRef): boolean {
  if (isNamespace(container)) return ref.namespace === container.metadata.name;
  return typesDefinedBy(container).some((type) => groupKindOf(type) === groupKindOf(ref));
}

function mustStay(object: KubeObject, owner: string): boolean {
  const directives = liveDirectives(object);
  const isShared = directives.ownership === 'anyone' && !directives.hook;
  return directives.keptOn.includes('prune') || isShared || (ownerOf(object) ?? owner) !== owner;
}

interface Assessment {
  /** What the change loses, to follow "Deletes Kind name". */
  loss?: string;
  /** What it would take along that must stay. */
  blockers?: string[];
}

export interface Run {
  context: PlanContext;
  deleted: ReadonlySet<ObjectId>;
  survivors: ObjectRef[];
  claims: Map<string | undefined, Promise<Map<string, string[]>>>;
  causesOf(object: Change): DeletionCause[];
}

function survivorsIn(container: KubeObject, { context, survivors }: Run): string[] {
  const holdsState = isNamespace(container) && container.metadata.name === context.owner;
  return [
    ...(holdsState ? ["tazuna's state"] : []),
    ...survivors.filter((ref) => contains(container, ref)).map(describeRef),
  ];
}

async function assessContainer(live: KubeObject, run: Run): Promise<Assessment> {
  const { context, deleted } = run;
  const strangers = (await contentsOf(context, live)).filter((object) => !deleted.has(objectId(object)));
  const blockers = new Set([
    ...survivorsIn(live, run),
    ...strangers.filter((object) => mustStay(object, context.owner)).map(describeObject),
  ]);
  const others = strangers.length > 0 ? `, including ${enumerate(strangers.map(describeObject))}` : '';
  return {
    loss: ` and ${isCrd(live) ? 'every object of its kind' : 'everything in it'}${others}`,
    blockers: [...blockers],
  };
}

/** A new claim or volume holds older data only if it names existing storage. */
function namesExistingStorage({ ref, source }: Change): boolean {
  const spec = (field: string): unknown => dig(source, 'spec', field);
  if (groupKindOf(ref) === 'PersistentVolume') return (spec('persistentVolumeReclaimPolicy') ?? 'Retain') !== 'Retain';
  const bindsExisting = Boolean(spec('volumeName') || spec('selector')) || spec('storageClassName') === '';
  return groupKindOf(ref) === 'PersistentVolumeClaim' && bindsExisting;
}

function isProtected(ref: ObjectRef, { context }: Run): boolean {
  return context.protectedKinds.some((kind) => kind === groupKindOf(ref) || kind === ref.kind);
}

/** For an object that the run first creates and then deletes. */
export function assessNew(object: Change, run: Run): Assessment {
  const { ref, source } = object;
  if (source && (isNamespace(ref) || isCrd(ref))) return { blockers: survivorsIn(source, run) };
  if (namesExistingStorage(object)) return { loss: ' and the data of the storage that it names' };
  return isProtected(ref, run) ? { loss: ', a protected kind' } : {};
}

function isDeletedAfterWrite(object: Change, run: Run): boolean {
  return run.causesOf(object).some((cause) => cause !== 'recreate' && cause !== 'prune');
}

export async function assess(object: Change, run: Run): Promise<Assessment> {
  const { ref, live, directives } = object;
  if (!live || live.metadata.deletionTimestamp) return isDeletedAfterWrite(object, run) ? assessNew(object, run) : {};
  if (isNamespace(ref) || isCrd(ref)) return assessContainer(live, run);
  const type = groupKindOf(ref);
  if (type === 'PersistentVolumeClaim' || type === 'PersistentVolume') return { loss: ' and its data' };
  if (isProtected(ref, run)) return { loss: ', a protected kind' };
  if (!(ref.namespace || isCustomResource(ref)) || directives.propagation === 'Orphan') return {};
  if (!run.claims.has(ref.namespace)) run.claims.set(ref.namespace, claimsByOwner(run.context, ref.namespace));
  const claims = (await run.claims.get(ref.namespace))?.get(live.metadata.uid ?? '');
  if (claims) return { loss: ` and its claims ${enumerate(claims)}, with their data` };
  const deletesClaims = stringAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  return deletesClaims ? { loss: ' and its claims, with their data' } : {};
}
