// The objects that an object names, and so should find in place.
import { dig, type JsonMap, mapAt, mapsAt, stringAt } from '../../model/json.ts';
import { containersOf, groupKindOf, groupOf, type KubeObject, podSpecOf, type TypeRef } from '../../model/object.ts';

/** `Kind/namespace/name`. A reference carries no API group that could be trusted. */
export type Reference = string;

export function referenceTo(kind: string, namespace: string | undefined, name: string): Reference {
  return `${kind}/${namespace ?? ''}/${name}`;
}

export function isWebhookConfiguration(type: TypeRef): boolean {
  return groupOf(type) === 'admissionregistration.k8s.io' && type.kind.endsWith('WebhookConfiguration');
}

type Mention = [kind: string, holder: JsonMap, field: string];

function namespacedMentions(pod: JsonMap): Mention[] {
  const containers = containersOf(pod);
  const volumes = mapsAt(pod, 'volumes');
  const env = containers.flatMap((container) => mapsAt(container, 'env')).map((entry) => mapAt(entry, 'valueFrom'));
  const envFrom = containers.flatMap((container) => mapsAt(container, 'envFrom'));
  const projected = volumes.flatMap((volume) => mapsAt(volume, 'projected', 'sources'));
  const under = (holders: JsonMap[], key: string, kind: string, field = 'name'): Mention[] =>
    holders.map((holder) => [kind, mapAt(holder, key), field]);
  return [
    ...under(env, 'configMapKeyRef', 'ConfigMap'),
    ...under(env, 'secretKeyRef', 'Secret'),
    ...under(envFrom, 'configMapRef', 'ConfigMap'),
    ...under(envFrom, 'secretRef', 'Secret'),
    ...under([...volumes, ...projected], 'configMap', 'ConfigMap'),
    ...under(projected, 'secret', 'Secret'),
    ...under(volumes, 'secret', 'Secret', 'secretName'),
    ...under(volumes, 'persistentVolumeClaim', 'PersistentVolumeClaim', 'claimName'),
    ...mapsAt(pod, 'imagePullSecrets').map((secret): Mention => ['Secret', secret, 'name']),
    ...mapsAt(pod, 'resourceClaims').flatMap((claim): Mention[] => [
      ['ResourceClaim', claim, 'resourceClaimName'],
      ['ResourceClaimTemplate', claim, 'resourceClaimTemplateName'],
    ]),
  ];
}

function resolve(mentions: Mention[], namespace: string | undefined): Reference[] {
  return mentions.flatMap(([kind, holder, field]) => {
    const name = stringAt(holder, field);
    return name && dig(holder, 'optional') !== true ? [referenceTo(kind, namespace, name)] : [];
  });
}

/** The ServiceAccounts that a binding grants its role to. */
export function subjectsOf(object: KubeObject): Reference[] {
  if (!object.kind.endsWith('RoleBinding')) return [];
  return mapsAt(object, 'subjects')
    .filter((subject) => subject.kind === 'ServiceAccount')
    .flatMap((subject) =>
      resolve([['ServiceAccount', subject, 'name']], stringAt(subject, 'namespace') ?? object.metadata.namespace),
    );
}

export function referencesOf(object: KubeObject): Reference[] {
  const { namespace } = object.metadata;
  const spec = mapAt(object, 'spec');
  const pod = podSpecOf(object);
  if (pod) {
    const own: Mention[] = [
      ['ServiceAccount', pod, 'serviceAccountName'],
      ['ServiceAccount', pod, 'serviceAccount'],
      ['Service', spec, 'serviceName'],
    ];
    const clusterWide: Mention[] = [
      ['PriorityClass', pod, 'priorityClassName'],
      ['RuntimeClass', pod, 'runtimeClassName'],
      ['Node', pod, 'nodeName'],
    ];
    return [...resolve([...namespacedMentions(pod), ...own], namespace), ...resolve(clusterWide, undefined)];
  }
  if (object.kind.endsWith('RoleBinding')) {
    const role = mapAt(object, 'roleRef');
    const kind = stringAt(role, 'kind') ?? 'Role';
    return [...resolve([[kind, role, 'name']], kind === 'Role' ? namespace : undefined), ...subjectsOf(object)];
  }
  if (object.kind === 'PersistentVolumeClaim') return resolve([['StorageClass', spec, 'storageClassName']], undefined);
  if (groupKindOf(object) !== 'ScaledObject.keda.sh') return [];
  const target = mapAt(spec, 'scaleTargetRef');
  return resolve([[stringAt(target, 'kind') ?? 'Deployment', target, 'name']], namespace);
}
