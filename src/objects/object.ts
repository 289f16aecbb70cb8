import { dig, isMap, type JsonMap, mapAt, mapsAt } from '../base/json.ts';

interface ObjectMeta extends JsonMap {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export interface KubeObject extends JsonMap {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  /** Absent for cluster-scoped objects. */
  namespace?: string;
  name: string;
}

export type TypeRef = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** `group/kind/namespace/name`. The API version is no part of an object's identity. */
export type ObjectId = string;

export const ANNOTATION_PREFIX = 'tazuna.pepabo.com/';

export function refOf(object: KubeObject): ObjectRef {
  const { name, namespace } = object.metadata;
  return { apiVersion: object.apiVersion, kind: object.kind, ...(namespace ? { namespace } : {}), name };
}

export function groupOf({ apiVersion }: TypeRef): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

export function versionOf({ apiVersion }: TypeRef): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** `Deployment.apps`, or the bare kind in the core group. */
export function groupKindOf(type: TypeRef): string {
  const group = groupOf(type);
  return group ? `${type.kind}.${group}` : type.kind;
}

export function refId(ref: ObjectRef): ObjectId {
  return `${groupOf(ref)}/${ref.kind}/${ref.namespace ?? ''}/${ref.name}`;
}

export function objectId(object: KubeObject): ObjectId {
  return refId(refOf(object));
}

export function qualifiedName(ref: Pick<ObjectRef, 'namespace' | 'name'>): string {
  return ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name;
}

/** `Deployment shop/api`: how every message names an object. */
export function describeRef(ref: Omit<ObjectRef, 'apiVersion'>): string {
  return `${ref.kind} ${qualifiedName(ref)}`;
}

export function describeObject(object: KubeObject): string {
  return describeRef(refOf(object));
}

export function isSecret(type: TypeRef): boolean {
  return groupKindOf(type) === 'Secret';
}

export function isNamespace(type: TypeRef): boolean {
  return groupKindOf(type) === 'Namespace';
}

export function isCrd(type: TypeRef): boolean {
  return groupKindOf(type) === 'CustomResourceDefinition.apiextensions.k8s.io';
}

/** Other groups under k8s.io, such as gateway.networking.k8s.io, are made of custom resources. */
const BUILT_IN_GROUP =
  /^[^.]*$|^(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$/;

export function isCustomResource(type: TypeRef): boolean {
  return !BUILT_IN_GROUP.test(groupOf(type));
}

export function isJob(type: TypeRef): boolean {
  return groupKindOf(type) === 'Job.batch';
}

/** The status condition of the given type, if the object reports one. */
export function conditionOf(object: KubeObject, type: string): JsonMap | undefined {
  return mapsAt(object, 'status', 'conditions').find((condition) => condition.type === type);
}

const TEMPLATE_SPEC = ['spec', 'template', 'spec'];
const POD_SPEC_PATHS: Record<string, string[]> = {
  Pod: ['spec'],
  ReplicationController: TEMPLATE_SPEC,
  'Deployment.apps': TEMPLATE_SPEC,
  'StatefulSet.apps': TEMPLATE_SPEC,
  'DaemonSet.apps': TEMPLATE_SPEC,
  'ReplicaSet.apps': TEMPLATE_SPEC,
  'Job.batch': TEMPLATE_SPEC,
  'CronJob.batch': ['spec', 'jobTemplate', ...TEMPLATE_SPEC],
};

/** Where a built-in workload keeps its pod spec; undefined for any other kind. */
export function podSpecPath(type: TypeRef): string[] | undefined {
  return POD_SPEC_PATHS[groupKindOf(type)];
}

export function podSpecOf(object: KubeObject): JsonMap | undefined {
  const path = podSpecPath(object);
  return path && isMap(dig(object, ...path)) ? mapAt(object, ...path) : undefined;
}

/** Init containers, then containers. */
export function containersOf(podSpec: JsonMap | undefined): JsonMap[] {
  return [...mapsAt(podSpec, 'initContainers'), ...mapsAt(podSpec, 'containers')];
}

/** The object without what the server changes by itself. */
export function withoutServerFields(object: KubeObject): KubeObject {
  const { status: _status, metadata, ...rest } = object;
  const { resourceVersion, uid, creationTimestamp, generation, managedFields, selfLink, ...kept } = metadata;
  return { ...rest, metadata: kept };
}

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}
