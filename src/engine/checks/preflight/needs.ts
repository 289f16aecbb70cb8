// The objects without which a workload's pods cannot start, or a claim cannot be bound.

import { type JsonMap, mapAt, mapsAt, stringAt } from '../../../base/json.ts';
import { groupKindOf, type KubeObject, type ObjectRef, podSpecOf, type TypeRef } from '../../../objects/object.ts';
import { podReferences } from '../../../objects/pod-references.ts';
import { claimTemplatesOf } from './rollouts.ts';

export interface Need {
  ref: ObjectRef;
  keys: string[];
}

export const STORAGE_CLASS: TypeRef = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const PRIORITY_CLASS: TypeRef = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
const NAMESPACED_KINDS = ['Secret', 'ConfigMap', 'PersistentVolumeClaim', 'ServiceAccount'];
/** Kubernetes, OpenShift or Istio puts these into every namespace. */
const IN_EVERY_NAMESPACE = [
  'ServiceAccount default',
  'ConfigMap kube-root-ca.crt',
  'ConfigMap openshift-service-ca.crt',
  'ConfigMap istio-ca-root-cert',
];

export function canBeNeeded(type: TypeRef): boolean {
  return [...NAMESPACED_KINDS, groupKindOf(STORAGE_CLASS), groupKindOf(PRIORITY_CLASS)].includes(groupKindOf(type));
}

export function keysOf(object: KubeObject): string[] {
  return ['data', 'binaryData', 'stringData'].flatMap((field) => Object.keys(mapAt(object, field)));
}

function named(type: TypeRef, name: string | undefined): Need[] {
  return name ? [{ ref: { ...type, name }, keys: [] }] : [];
}

function classOf(claim: JsonMap): Need[] {
  const isBound = stringAt(claim, 'spec', 'volumeName');
  return isBound ? [] : named(STORAGE_CLASS, stringAt(claim, 'spec', 'storageClassName'));
}

export function needsOf(object: KubeObject): Need[] {
  if (groupKindOf(object) === 'PersistentVolumeClaim') return classOf(object);
  const spec = podSpecOf(object);
  if (!spec) return [];
  const templates = claimTemplatesOf(object);
  // A StatefulSet's claim template replaces the volume of the same name.
  const volumes = mapsAt(spec, 'volumes').filter(
    ({ name }) => !templates.some((claim) => stringAt(claim, 'metadata', 'name') === name),
  );
  const { namespace } = object.metadata;
  const inNamespace = podReferences({ ...spec, volumes })
    .filter(({ kind, name, optional }) => name && !optional && NAMESPACED_KINDS.includes(kind))
    .filter(({ kind, name }) => !IN_EVERY_NAMESPACE.includes(`${kind} ${name}`))
    .map(({ kind, name, keys = [] }) => ({ ref: { apiVersion: 'v1', kind, namespace, name }, keys }));
  const claims = [...templates, ...volumes.map((volume) => mapAt(volume, 'ephemeral', 'volumeClaimTemplate'))];
  return [...inNamespace, ...named(PRIORITY_CLASS, stringAt(spec, 'priorityClassName')), ...claims.flatMap(classOf)];
}
