// The objects that an object names. They are written before it.
import { type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { groupKindOf, groupOf, type KubeObject, podSpecOf, type TypeRef } from '../../objects/object.ts';
import { podReferences } from '../../objects/pod-references.ts';

/** `Kind/namespace/name`. The API group is left out, because most references do not state it. */
export type Reference = string;

export function referenceTo(kind: string, namespace: string | undefined, name: string): Reference {
  return `${kind}/${namespace ?? ''}/${name}`;
}

export function isWebhookConfiguration(type: TypeRef): boolean {
  return groupOf(type) === 'admissionregistration.k8s.io' && type.kind.endsWith('WebhookConfiguration');
}

/** The reference in `holder[field]`, if that is set. */
function named(kind: string, namespace: string | undefined, holder: JsonMap, field = 'name'): Reference[] {
  const name = stringAt(holder, field);
  return name ? [referenceTo(kind, namespace, name)] : [];
}

/** Follows a reference of the form `{ kind, name }`. */
function target(reference: JsonMap, defaultKind: string, namespace: string | undefined): Reference[] {
  return named(stringAt(reference, 'kind') ?? defaultKind, namespace, reference);
}

/** The ServiceAccounts that a binding grants its role to. */
export function subjectsOf(object: KubeObject): Reference[] {
  if (!object.kind.endsWith('RoleBinding')) return [];
  return mapsAt(object, 'subjects')
    .filter((subject) => subject.kind === 'ServiceAccount')
    .flatMap((subject) =>
      named('ServiceAccount', stringAt(subject, 'namespace') ?? object.metadata.namespace, subject),
    );
}

function workloadReferences(workload: KubeObject, pod: JsonMap): Reference[] {
  const { namespace } = workload.metadata;
  return [
    ...podReferences(pod).map(({ kind, name }) => referenceTo(kind, namespace, name)),
    ...named('Service', namespace, mapAt(workload, 'spec'), 'serviceName'),
    ...named('RuntimeClass', undefined, pod, 'runtimeClassName'),
    ...named('Node', undefined, pod, 'nodeName'),
  ];
}

function bindingReferences(binding: KubeObject): Reference[] {
  const role = mapAt(binding, 'roleRef');
  const namespace = role.kind === 'ClusterRole' ? undefined : binding.metadata.namespace;
  return [...target(role, 'Role', namespace), ...subjectsOf(binding)];
}

function ingressReferences({ spec, metadata: { namespace } }: KubeObject): Reference[] {
  const paths = mapsAt(spec, 'rules').flatMap((rule) => mapsAt(rule, 'http', 'paths'));
  const backends = [mapAt(spec, 'defaultBackend'), ...paths.map((path) => mapAt(path, 'backend'))];
  return [
    ...backends.flatMap((backend) => named('Service', namespace, mapAt(backend, 'service'))),
    ...mapsAt(spec, 'tls').flatMap((tls) => named('Secret', namespace, tls, 'secretName')),
  ];
}

function scaleTarget(autoscaler: KubeObject): Reference[] {
  return target(mapAt(autoscaler, 'spec', 'scaleTargetRef'), 'Deployment', autoscaler.metadata.namespace);
}

function policyOf(binding: KubeObject): Reference[] {
  return named(binding.kind.replace(/Binding$/, ''), undefined, mapAt(binding, 'spec'), 'policyName');
}

const REFERENCES_OF_KIND: Record<string, (object: KubeObject) => Reference[]> = {
  // The token controller deletes a token Secret whose account is missing.
  Secret: ({ metadata }) =>
    named('ServiceAccount', metadata.namespace, mapAt(metadata, 'annotations'), 'kubernetes.io/service-account.name'),
  ServiceAccount: (account) =>
    mapsAt(account, 'imagePullSecrets').flatMap((secret) => target(secret, 'Secret', account.metadata.namespace)),
  PersistentVolumeClaim: ({ kind, metadata, spec }) => [
    ...['dataSource', 'dataSourceRef'].flatMap((field) => target(mapAt(spec, field), kind, metadata.namespace)),
    ...named('VolumeAttributesClass', undefined, mapAt(spec), 'volumeAttributesClassName'),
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
    ...workloadReferences(rollout, mapAt(rollout, 'spec', 'template', 'spec')),
  ],
  'Canary.flagger.app': (canary) => target(mapAt(canary, 'spec', 'targetRef'), 'Deployment', canary.metadata.namespace),
};

export function referencesOf(object: KubeObject): Reference[] {
  const pod = podSpecOf(object);
  if (pod) return workloadReferences(object, pod);
  if (object.kind.endsWith('RoleBinding')) return bindingReferences(object);
  return REFERENCES_OF_KIND[groupKindOf(object)]?.(object) ?? [];
}
