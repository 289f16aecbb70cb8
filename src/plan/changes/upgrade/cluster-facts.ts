// What the upgrade policy needs to know of the cluster, besides the manifest's own objects.

import { stringAt } from '../../../base/json.ts';
import { ignoring } from '../../../kube/kube-error.ts';
import { type KubeObject, type ObjectId, type ObjectRef, podSpecOf, refId } from '../../../objects/object.ts';
import { podReferences } from '../../../objects/pod-references.ts';
import type { StorageClasses } from '../../../upgrade/repair/storage-class.ts';
import type { PlanContext } from '../../plan.ts';

const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

function isDefaultClass({ metadata }: KubeObject): boolean {
  return stringAt(metadata, 'annotations', 'storageclass.kubernetes.io/is-default-class') === 'true';
}

/** The cluster's storage classes and those that this run renders. Undefined if the identity may not list them. */
export async function storageClassesOf(
  { cluster }: PlanContext,
  rendered: ReadonlySet<ObjectId>,
): Promise<StorageClasses | undefined> {
  const classes = await cluster.list(STORAGE_CLASS).catch(ignoring('forbidden'));
  if (!classes) return undefined;
  const prefix = refId({ ...STORAGE_CLASS, name: '' });
  const coming = [...rendered].filter((id) => id.startsWith(prefix)).map((id) => id.slice(prefix.length));
  const names = [...classes.map(({ metadata }) => metadata.name), ...coming];
  return { names: [...new Set(names)], defaultName: classes.find(isDefaultClass)?.metadata.name };
}

/** The claims that `objects` mount and that neither this run nor the cluster has. None, if we may not read claims. */
export async function absentClaimsOf(
  { cluster }: PlanContext,
  objects: KubeObject[],
  rendered: ReadonlySet<ObjectId>,
): Promise<Set<ObjectId>> {
  const mounted = objects.flatMap((object) =>
    podReferences(podSpecOf(object))
      .filter(({ kind }) => kind === CLAIM.kind)
      .map(({ name }): ObjectRef => ({ ...CLAIM, namespace: object.metadata.namespace, name })),
  );
  const foreign = mounted.filter((ref) => !rendered.has(refId(ref)));
  const found = await cluster.getMany(foreign).catch(ignoring('forbidden'));
  return new Set(foreign.map(refId).filter((id) => found && !found.has(id)));
}
