// Marks the deletions that lose data, and withdraws those that would take along what must stay.

import { enumerate } from '../../model/enumerate.ts';
import { stringAt } from '../../model/json.ts';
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
  refId,
} from '../../model/object.ts';
import { info, warning } from '../notes.ts';
import { ownerOf } from '../objects/ownership.ts';
import { changesOf, type ManifestPlan, type ObjectPlan, type PlanContext } from '../plan.ts';
import { typesDefinedBy } from '../source/scope.ts';
import { claimsByOwner, contentsOf } from './contents.ts';
import { isDeletedOnSuccess, isKeptByPolicy, liveDirectives } from './leftovers.ts';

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

interface Run {
  context: PlanContext;
  deleted: ReadonlySet<ObjectId>;
  survivors: ObjectRef[];
  claims: Map<string | undefined, Promise<Map<string, string[]>>>;
}

async function assessContainer(live: KubeObject, { context, deleted, survivors }: Run): Promise<Assessment> {
  const strangers = (await contentsOf(context, live)).filter((object) => !deleted.has(objectId(object)));
  const blockers = new Set([
    ...(isNamespace(live) && live.metadata.name === context.owner ? ["tazuna's state"] : []),
    ...survivors.filter((ref) => contains(live, ref)).map(describeRef),
    ...strangers.filter((object) => mustStay(object, context.owner)).map(describeObject),
  ]);
  const others = strangers.length > 0 ? `, including ${enumerate(strangers.map(describeObject))}` : '';
  return {
    loss: ` and ${isCrd(live) ? 'every object of its kind' : 'everything in it'}${others}`,
    blockers: [...blockers],
  };
}

async function assess({ ref, live, directives }: ObjectPlan, run: Run): Promise<Assessment> {
  if (!live || live.metadata.deletionTimestamp) return {};
  if (isNamespace(ref) || isCrd(ref)) return assessContainer(live, run);
  const type = groupKindOf(ref);
  if (type === 'PersistentVolumeClaim' || type === 'PersistentVolume') return { loss: ' and its data' };
  if (run.context.protectedKinds.some((kind) => kind === type || kind === ref.kind))
    return { loss: ', a protected kind' };
  if (!(ref.namespace || isCustomResource(ref)) || directives.propagation === 'Orphan') return {};
  if (!run.claims.has(ref.namespace)) run.claims.set(ref.namespace, claimsByOwner(run.context, ref.namespace));
  const claims = (await run.claims.get(ref.namespace))?.get(live.metadata.uid ?? '');
  if (claims) return { loss: ` and its claims ${enumerate(claims)}, with their data` };
  const deletesClaims = stringAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  return deletesClaims ? { loss: ' and its claims, with their data' } : {};
}

/** Spares an existing object from its `delete-policy` if it is kept in the cluster, or if a failure would lose data. */
async function spare(object: ObjectPlan, run: Run): Promise<ObjectPlan> {
  const { action, live, directives, notes } = object;
  const onFailure = directives.deletePolicies.includes('failed') && !isKeptByPolicy(directives);
  const onSuccess = isDeletedOnSuccess(directives);
  if (!live || (action !== 'update' && action !== 'unchanged') || !(onFailure || onSuccess)) return object;
  if (!isKeptByPolicy(liveDirectives(live)) && (onSuccess || !(await assess(object, run)).loss)) return object;
  const note = info('lifecycle', 'Its delete-policy is not followed, because it is kept or holds data.');
  return {
    ...object,
    directives: { ...directives, resourcePolicies: [...directives.resourcePolicies, 'skip-delete'] },
    notes: action === 'update' ? [...notes, note] : notes,
  };
}

async function guardManifest(manifest: ManifestPlan, run: Run): Promise<ManifestPlan> {
  const { intent, status } = manifest;
  const wentEmpty = status !== 'removed' && intent.content.objects.length === 0;
  const retained = new Set(intent.history.inventory.filter((entry) => entry.retained).map(refId));
  const lossOf = ({ id }: ObjectPlan): string | undefined => {
    if (status === 'removed' && retained.has(id)) return ', which its upgrade policy retained';
    return wentEmpty ? `, because manifest ${intent.manifest.name} now renders nothing` : undefined;
  };
  const notes = [...manifest.notes];
  const guard = async (object: ObjectPlan): Promise<ObjectPlan | undefined> => {
    const isCleanedUp = object.action === 'update' && isDeletedOnSuccess(object.directives);
    if (object.action !== 'delete' && object.action !== 'recreate' && !isCleanedUp) return object;
    const { loss = lossOf(object), blockers = [] } = await assess(object, run);
    const name = describeRef(object.ref);
    if (object.action === 'delete' && blockers.length > 0) {
      notes.push(warning('not-pruned', `${name} is not deleted, because it holds ${enumerate(blockers)}.`));
      return undefined;
    }
    const verb = object.action === 'recreate' ? 'Recreates, and so deletes,' : 'Deletes';
    return loss ? { ...object, destructive: `${verb} ${name}${loss}.` } : object;
  };
  const guardAll = async (objects: ObjectPlan[]): Promise<ObjectPlan[]> =>
    (await Promise.all(objects.map((object) => spare(object, run).then(guard)))).filter(
      (object) => object !== undefined,
    );
  const [objects, deletions] = await Promise.all([guardAll(manifest.objects), guardAll(manifest.deletions)]);
  return { ...manifest, objects, deletions, notes };
}

/** `listedElsewhere` are the objects of manifests that the run leaves alone. */
export function guardDestructiveChanges(
  context: PlanContext,
  manifests: ManifestPlan[],
  listedElsewhere: ObjectRef[],
): Promise<ManifestPlan[]> {
  const deleted = new Set(manifests.flatMap(changesOf).flatMap(({ id, action }) => (action === 'delete' ? id : [])));
  const survivorsOf = ({ status, objects, carried, released }: ManifestPlan): ObjectRef[] => {
    const gone = new Set(released);
    const stay = carried.filter((entry) => !deleted.has(refId(entry)) && !gone.has(refId(entry)));
    return status === 'removed' ? stay : [...objects.map(({ ref }) => ref), ...stay];
  };
  const run = {
    context,
    deleted,
    survivors: [...listedElsewhere, ...manifests.flatMap(survivorsOf)],
    claims: new Map(),
  };
  return Promise.all(manifests.map((manifest) => guardManifest(manifest, run)));
}
