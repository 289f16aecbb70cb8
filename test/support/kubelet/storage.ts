import type { Api, Loose } from '../api.ts';
import { object } from '../objects.ts';

const PROVISIONER = 'testbed/volumes';
/** Every release sets this annotation. Its successor came with 1.23. */
const ASKED_OF = 'volume.beta.kubernetes.io/storage-provisioner';

export async function createStorageClasses(api: Api): Promise<void> {
  const create = (name: string, volumeBindingMode: string, isDefault: boolean): Promise<unknown> => {
    const annotations = { 'storageclass.kubernetes.io/is-default-class': String(isDefault) };
    const body = { provisioner: PROVISIONER, volumeBindingMode };
    return api.apply(object('storage.k8s.io/v1', 'StorageClass', name, { annotations }, body));
  };
  await Promise.all([create('standard', 'Immediate', true), create('on-demand', 'WaitForFirstConsumer', false)]);
}

/** Makes a volume, which holds nothing, once the real volume controller asks for one. That controller binds it. */
export async function provision(api: Api, { metadata, spec }: Loose): Promise<void> {
  if (spec.volumeName || metadata.annotations?.[ASKED_OF] !== PROVISIONER) return;
  const { namespace, name, uid } = metadata;
  const { accessModes, storageClassName, volumeMode } = spec;
  const volume = {
    accessModes,
    storageClassName,
    volumeMode,
    capacity: spec.resources.requests,
    claimRef: { namespace, name, uid },
    csi: { driver: 'testbed', volumeHandle: uid },
  };
  await api.apply(object('v1', 'PersistentVolume', `pvc-${uid}`, {}, { spec: volume }));
}

/** Tells the Pod's claims which node it will run on, as the scheduler does, and says whether all are bound. */
export async function claimsAreBound(api: Api, pod: Loose, node: string): Promise<boolean> {
  const names: string[] = (pod.spec.volumes ?? []).flatMap(
    (volume: Loose) => volume.persistentVolumeClaim?.claimName ?? [],
  );
  const bound = names.map(async (name) => {
    const claim = await api.get({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      namespace: pod.metadata.namespace,
      name,
    });
    if (claim?.spec.storageClassName === 'on-demand' && claim.status.phase === 'Pending') {
      await api.patch(
        claim,
        { metadata: { annotations: { 'volume.kubernetes.io/selected-node': node } } },
        'kube-scheduler',
      );
    }
    return claim?.status.phase === 'Bound';
  });
  return (await Promise.all(bound)).every(Boolean);
}
