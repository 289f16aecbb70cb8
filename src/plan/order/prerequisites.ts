// Objects that affect others without being named by them. They go first, because defaults and limits apply on creation.
import { dig, mapAt, stringAt } from '../../base/json.ts';
import { groupKindOf, isCustomResource, type KubeObject, podSpecPath } from '../../objects/object.ts';

/** A custom resource counts, because its operator may create pods and claims at once. */
function makesPods(object: KubeObject): boolean {
  return podSpecPath(object) !== undefined || isCustomResource(object);
}

function isOfKind(...kinds: string[]): (object: KubeObject) => boolean {
  return (object) => kinds.includes(groupKindOf(object));
}

function makesPodsOrClaims(object: KubeObject): boolean {
  return makesPods(object) || groupKindOf(object) === 'PersistentVolumeClaim';
}

/** By kind, the objects that it goes before. A namespaced one acts only within its namespace. */
const GOES_BEFORE: Record<string, (object: KubeObject) => boolean> = {
  LimitRange: makesPodsOrClaims,
  ResourceQuota: (object) => makesPodsOrClaims(object) || groupKindOf(object) === 'Service',
  'NetworkPolicy.networking.k8s.io': makesPods,
  'PriorityClass.scheduling.k8s.io': makesPods,
  'StorageClass.storage.k8s.io': makesPodsOrClaims,
  'CSIDriver.storage.k8s.io': makesPodsOrClaims,
  // Otherwise a claim may get a newly provisioned, empty volume.
  PersistentVolume: makesPodsOrClaims,
  'IngressClass.networking.k8s.io': isOfKind('Ingress.networking.k8s.io'),
  'DeviceClass.resource.k8s.io': isOfKind('ResourceClaim.resource.k8s.io', 'ResourceClaimTemplate.resource.k8s.io'),
};

function isParameter(object: KubeObject, binding: KubeObject, policy: KubeObject | undefined): boolean {
  const { name, namespace, selector } = mapAt(binding, 'spec', 'paramRef');
  const kind = stringAt(policy, 'spec', 'paramKind', 'kind');
  const isNamed = name ? name === object.metadata.name : selector !== undefined && kind !== undefined;
  return isNamed && object.kind === (kind ?? object.kind) && (!namespace || namespace === object.metadata.namespace);
}

/** A binding whose parameters are missing can deny every request that its policy matches. */
function parametersOf(binding: KubeObject, objects: KubeObject[]): KubeObject[] {
  if (!binding.kind.endsWith('AdmissionPolicyBinding')) return [];
  const policy = objects.find(
    ({ kind, metadata }) => `${kind}Binding` === binding.kind && metadata.name === dig(binding, 'spec', 'policyName'),
  );
  return objects.filter((object) => object !== binding && isParameter(object, binding, policy));
}

/** Returns a function that lists, for one of `objects`, those that must be written before it. */
export function prerequisitesAmong(objects: KubeObject[]): (object: KubeObject) => KubeObject[] {
  const candidates = objects.filter((object) => groupKindOf(object) in GOES_BEFORE);
  const actsOn = (first: KubeObject, object: KubeObject): boolean =>
    (first.metadata.namespace ?? object.metadata.namespace) === object.metadata.namespace &&
    GOES_BEFORE[groupKindOf(first)]?.(object) === true;
  return (object) => [...candidates.filter((first) => actsOn(first, object)), ...parametersOf(object, objects)];
}
