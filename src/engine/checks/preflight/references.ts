// Finds what pods need and will not have: objects and keys that are missing, come too late, or that the plan removes.

import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import { mapsAt, numberAt, stringAt } from '../../../base/json.ts';
import type { Scope } from '../../../kube/cluster.ts';
import { isTransient } from '../../../objects/annotations/policies.ts';
import {
  describeRef,
  type KubeObject,
  type ObjectRef,
  objectId,
  refId,
  refOf,
  type TypeRef,
} from '../../../objects/object.ts';
import { type Change, isWrite, type WriteChange } from '../../../plan/change.ts';
import type { Cause, Finding } from './finding.ts';
import { canBeNeeded, keysOf, type Need, needsOf } from './needs.ts';
import type { PlannedCluster } from './planned-cluster.ts';
import { awaitsKeys, mayProduce, SECRET_PRODUCERS } from './producers.ts';
import { type Rollout, replicasOf } from './rollouts.ts';

export const VOLUME: TypeRef = { apiVersion: 'v1', kind: 'PersistentVolume' };
/** The workloads that go on making pods after a deploy. */
const LASTING_WORKLOADS: TypeRef[] = [
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({ apiVersion: 'apps/v1', kind })),
  { apiVersion: 'batch/v1', kind: 'CronJob' },
];

/** A workload or a claim, with all that it needs of one object. */
interface Use extends Need {
  user: KubeObject;
  /** Set if this run starts the user's pods, or creates the claim. */
  change?: WriteChange;
}

function usesOf(user: KubeObject, change?: WriteChange): Use[] {
  return [...groupBy(needsOf(user), ({ ref }) => refId(ref)).values()].map((needs) => {
    const keys = [...new Set(needs.flatMap((need) => need.keys))];
    return { ref: needs[0].ref, keys, user, change };
  });
}

/** What the new pods and the new claims need. */
export function newUses(rollouts: Rollout[], { changes }: PlannedCluster): Use[] {
  const claims = changes
    .filter(isWrite)
    .filter(({ ref, action }) => ref.kind === 'PersistentVolumeClaim' && action !== 'update');
  // A StatefulSet that gains no replica has its claims already, whatever has become of their class.
  const hasItsClaims = ({ user, change }: Use): boolean =>
    user.kind === 'StatefulSet' && change?.live !== undefined && replicasOf(user) <= replicasOf(change.live);
  return [
    ...rollouts.flatMap(({ workload, change }) => usesOf(workload, change)),
    ...claims.flatMap((change) => usesOf(change.write.body, change)),
  ].filter((use) => use.ref.kind !== 'StorageClass' || !hasItsClaims(use));
}

function removedKeys(change: Change | undefined, cluster: PlannedCluster): string[] {
  const after = change && cluster.get(change.ref);
  if (!change?.live || !isWrite(change) || typeof after !== 'object') return [];
  const kept = new Set(keysOf(after));
  return keysOf(change.live).filter((key) => !kept.has(key));
}

/** The objects that pods may need, and that the plan deletes or takes keys from. */
export function removalsOf(cluster: PlannedCluster): ObjectRef[] {
  return cluster.changes
    .filter(({ ref }) => canBeNeeded(ref) && cluster.namespaceAction(ref.namespace) !== 'delete')
    .filter((change) => change.action === 'delete' || removedKeys(change, cluster).length > 0)
    .map(({ ref }) => ref);
}

/** Where the workloads are that may use these objects. */
export function userScopes(removals: ObjectRef[]): Scope[] {
  const namespaces = new Set(removals.map(({ namespace }) => namespace));
  return [...namespaces].flatMap((namespace) => LASTING_WORKLOADS.map((type) => ({ ...type, namespace })));
}

/** The uses of removed objects by workloads that the run does not roll out, whether or not they are the project's. */
function remainingUses(rollouts: Rollout[], cluster: PlannedCluster): Use[] {
  const removals = removalsOf(cluster);
  const removed = new Set(removals.map(refId));
  const rolledOut = new Set(rollouts.map(({ change }) => change.id));
  const stays = (workload: KubeObject): boolean =>
    !rolledOut.has(objectId(workload)) &&
    replicasOf(workload) > 0 &&
    !workload.metadata.deletionTimestamp &&
    cluster.namespaceAction(workload.metadata.namespace) !== 'delete' &&
    // An operator may change or delete its workloads in answer to this very plan.
    mapsAt(workload, 'metadata', 'ownerReferences').length === 0 &&
    numberAt(workload, 'status', 'desiredNumberScheduled') !== 0;
  return userScopes(removals)
    .flatMap((scope) => cluster.list(scope, scope.namespace))
    .filter(stays)
    .flatMap((workload) => usesOf(workload))
    .filter(({ ref }) => removed.has(refId(ref)));
}

/** Whether something outside the manifests may supply the object, or its keys if it `exists`. */
function isExpected({ ref, user, change }: Use, exists: boolean, cluster: PlannedCluster): boolean {
  if (change?.directives.externalDependencies.some(({ name }) => name === ref.name)) return true;
  if (ref.kind === 'StorageClass') {
    // A claim binds to an existing volume with its class name, even if no such class exists.
    const isOfClass = (volume: KubeObject): boolean => stringAt(volume, 'spec', 'storageClassName') === ref.name;
    const isFree = (volume: KubeObject): boolean =>
      !/^(Bound|Released)$/.test(stringAt(volume, 'status', 'phase') ?? '');
    if (!cluster.listLive(VOLUME) || cluster.list(VOLUME).filter(isOfClass).some(isFree)) return true;
  }
  // A pod cannot make what it needs in order to start, except in an init container.
  const hasInitContainers = mapsAt(user, 'spec', 'template', 'spec', 'initContainers').length > 0;
  const written = cluster.changes
    .filter(isWrite)
    .filter((other) => other !== change || hasInitContainers)
    .map(({ write }) => write.body);
  const waiting = exists ? [] : SECRET_PRODUCERS.flatMap((type) => cluster.list(type, ref.namespace));
  return [...written, ...waiting].some((object) => mayProduce(object, ref, cluster));
}

function missingObject({ ref }: Use, cluster: PlannedCluster): Cause {
  const name = describeRef(ref);
  if (cluster.changeOf(ref)?.action === 'delete') {
    return {
      cause: `It uses ${name}, which this plan deletes.`,
      remedy: `Keep the ${ref.kind}, or stop using it first.`,
    };
  }
  const remedy = `Add the ${ref.kind} to a manifest, create it first, or correct the name.`;
  return { cause: `It needs ${name}, which does not exist.`, remedy };
}

function missingKeys(use: Use, object: KubeObject, cluster: PlannedCluster): Cause | undefined {
  const present = new Set(keysOf(object));
  const removed = removedKeys(cluster.changeOf(use.ref), cluster);
  const missing = use.keys.filter((key) => !present.has(key));
  const lost = missing.filter((key) => removed.includes(key));
  const describe = (keys: string[]): string =>
    `${keys.length > 1 ? 'keys' : 'key'} ${enumerate(keys)} of ${describeRef(use.ref)}`;
  if (lost.length > 0) {
    return {
      cause: `It uses ${describe(lost)}, which this plan removes.`,
      remedy: 'Keep the key, or stop using it first.',
    };
  }
  if (missing.length === 0 || !use.change || awaitsKeys(object)) return undefined;
  return {
    cause: `It needs ${describe(missing)}, which will be missing.`,
    remedy: 'Add the key, or correct its name.',
  };
}

/** The run waits for the user to be ready, and only then creates what the user needs. */
function createdTooLate({ ref, user, change }: Use, cluster: PlannedCluster): Cause | undefined {
  const creations = cluster.changesIn(ref).filter((other) => other.ref.name === ref.name);
  const isAwaited = change && user.kind !== 'CronJob' && !change.directives.tracking.ignoreFailure;
  if (!isAwaited || creations.length === 0) return undefined;
  if (!creations.every((other) => other.action === 'create' && cluster.waitsFor(change, other))) return undefined;
  const remedy = isTransient(change.directives)
    ? `Make the ${ref.kind} a hook with a lower weight, or move it to an earlier manifest.`
    : `Move the ${ref.kind} to an earlier manifest, or give it a lower weight.`;
  return { cause: `It needs ${describeRef(ref)}, which this run creates only after waiting for it.`, remedy };
}

/** The object as the user finds it. A Job that is done before a deletion, such as a pre-delete hook, still has it. */
function objectFor({ ref, user, change }: Use, cluster: PlannedCluster): KubeObject | 'absent' | undefined {
  const other = cluster.changeOf(ref);
  const isTask = user.kind === 'Job' || user.kind === 'Pod';
  return isTask && change && other?.action === 'delete' && cluster.waitsFor(change, other)
    ? other.live
    : cluster.get(ref);
}

function judge(use: Use, cluster: PlannedCluster): Finding[] {
  const object = objectFor(use, cluster);
  if (object === undefined) return [];
  const exists = object !== 'absent';
  const problem = exists
    ? (missingKeys(use, object, cluster) ?? createdTooLate(use, cluster))
    : missingObject(use, cluster);
  return problem && !isExpected(use, exists, cluster) ? [{ object: refOf(use.user), ...problem }] : [];
}

export function referenceFindings(rollouts: Rollout[], cluster: PlannedCluster): Finding[] {
  return [...newUses(rollouts, cluster), ...remainingUses(rollouts, cluster)].flatMap((use) => judge(use, cluster));
}
