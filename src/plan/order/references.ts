// The objects that an object names, and so should find in place.
import { type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { containersOf, groupKindOf, groupOf, type KubeObject, podSpecOf, type TypeRef } from '../../objects/object.ts';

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
    return name ? [referenceTo(kind, namespace, name)] : [];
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

function podReferences(object: KubeObject, pod: JsonMap): Reference[] {
  const account = stringAt(pod, 'serviceAccountName') || stringAt(pod, 'serviceAccount') || 'default';
  const own: Mention[] = [
    ['ServiceAccount', { account }, 'account'],
    ['Service', mapAt(object, 'spec'), 'serviceName'],
  ];
  const clusterWide: Mention[] = [
    ['RuntimeClass', pod, 'runtimeClassName'],
    ['Node', pod, 'nodeName'],
  ];
  return [
    ...resolve([...namespacedMentions(pod), ...own], object.metadata.namespace),
    ...resolve(clusterWide, undefined),
  ];
}

/** Follows a reference of the form `{ kind, name }`. */
function target(reference: JsonMap, defaultKind: string, namespace: string | undefined): Reference[] {
  return resolve([[stringAt(reference, 'kind') ?? defaultKind, reference, 'name']], namespace);
}

function bindingReferences(binding: KubeObject): Reference[] {
  const role = mapAt(binding, 'roleRef');
  return [
    ...target(role, 'Role', role.kind === 'ClusterRole' ? undefined : binding.metadata.namespace),
    ...subjectsOf(binding),
  ];
}

function ingressReferences(ingress: KubeObject): Reference[] {
  const paths = mapsAt(ingress, 'spec', 'rules').flatMap((rule) => mapsAt(rule, 'http', 'paths'));
  const backends = [mapAt(ingress, 'spec', 'defaultBackend'), ...paths.map((path) => mapAt(path, 'backend'))];
  const mentions = [
    ...backends.map((backend): Mention => ['Service', mapAt(backend, 'service'), 'name']),
    ...mapsAt(ingress, 'spec', 'tls').map((tls): Mention => ['Secret', tls, 'secretName']),
  ];
  return resolve(mentions, ingress.metadata.namespace);
}

function scaleTarget(autoscaler: KubeObject): Reference[] {
  return target(mapAt(autoscaler, 'spec', 'scaleTargetRef'), 'Deployment', autoscaler.metadata.namespace);
}

function policyOf(binding: KubeObject): Reference[] {
  return resolve([[binding.kind.replace(/Binding$/, ''), mapAt(binding, 'spec'), 'policyName']], undefined);
}

const REFERENCES_OF_KIND: Record<string, (object: KubeObject) => Reference[]> = {
  // The token controller deletes a token Secret whose account is missing.
  Secret: ({ metadata }) =>
    resolve(
      [['ServiceAccount', mapAt(metadata, 'annotations'), 'kubernetes.io/service-account.name']],
      metadata.namespace,
    ),
  ServiceAccount: (account) =>
    mapsAt(account, 'imagePullSecrets').flatMap((secret) => target(secret, 'Secret', account.metadata.namespace)),
  PersistentVolumeClaim: (claim) => [
    ...['dataSource', 'dataSourceRef'].flatMap((field) =>
      target(mapAt(claim, 'spec', field), claim.kind, claim.metadata.namespace),
    ),
    ...resolve([['VolumeAttributesClass', mapAt(claim, 'spec'), 'volumeAttributesClassName']], undefined),
  ],
  Endpoints: ({ metadata }) => [referenceTo('Service', metadata.namespace, metadata.name)],
  'Ingress.networking.k8s.io': ingressReferences,
  'APIService.apiregistration.k8s.io': (api) =>
    target(mapAt(api, 'spec', 'service'), 'Service', stringAt(api, 'spec', 'service', 'namespace')),
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': policyOf,
  'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io': policyOf,
  'FlowSchema.flowcontrol.apiserver.k8s.io': (schema) =>
    target(mapAt(schema, 'spec', 'priorityLevelConfiguration'), 'PriorityLevelConfiguration', undefined),
  'HorizontalPodAutoscaler.autoscaling': scaleTarget,
  'ScaledObject.keda.sh': scaleTarget,
  'Rollout.argoproj.io': (rollout) => [
    ...target(mapAt(rollout, 'spec', 'workloadRef'), 'Deployment', rollout.metadata.namespace),
    ...podReferences(rollout, mapAt(rollout, 'spec', 'template', 'spec')),
  ],
  'Canary.flagger.app': (canary) => target(mapAt(canary, 'spec', 'targetRef'), 'Deployment', canary.metadata.namespace),
};

export function referencesOf(object: KubeObject): Reference[] {
  const pod = podSpecOf(object);
  if (pod) return podReferences(object, pod);
  if (object.kind.endsWith('RoleBinding')) return bindingReferences(object);
  return REFERENCES_OF_KIND[groupKindOf(object)]?.(object) ?? [];
}
