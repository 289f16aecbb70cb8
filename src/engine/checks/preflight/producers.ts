// Tells whether a controller or a Job may make an object that no manifest renders. In doubt, the answer is yes.

import { isMap, type Json, type JsonMap, mapsAt, stringAt, stringsAt } from '../../../base/json.ts';
import {
  containersOf,
  groupKindOf,
  isCustomResource,
  type KubeObject,
  type ObjectRef,
  podSpecOf,
  type TypeRef,
} from '../../../objects/object.ts';
import { subjectsOf } from '../../../plan/order/references.ts';
import { keysOf } from './needs.ts';
import type { PlannedCluster } from './planned-cluster.ts';
import { claimTemplatesOf } from './rollouts.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';

/** Preflight also lists the live objects of these types, whose Secret may still be on its way. */
export const SECRET_PRODUCERS: TypeRef[] = [
  { apiVersion: 'cert-manager.io/v1', kind: 'Certificate' },
  { apiVersion: 'external-secrets.io/v1', kind: 'ExternalSecret' },
  { apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret' },
  { apiVersion: 'secrets-store.csi.x-k8s.io/v1', kind: 'SecretProviderClass' },
];

function hasAnnotation({ metadata }: KubeObject, pattern: RegExp): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => pattern.test(key));
}

/** cert-manager issues the certificates that an annotated Ingress or Gateway names. */
function issued(object: KubeObject, names: (Json | undefined)[]): (Json | undefined)[] {
  return hasAnnotation(object, /^cert-manager\.io\/|tls-acme$/) ? names : [];
}

/** The kinds that say exactly which Secrets they make. */
const SECRETS_OF: Record<string, (object: KubeObject) => (Json | undefined)[]> = {
  'Certificate.cert-manager.io': ({ spec }) => [stringAt(spec, 'secretName')],
  'ExternalSecret.external-secrets.io': ({ spec, metadata }) => [stringAt(spec, 'target', 'name') || metadata.name],
  'SealedSecret.bitnami.com': ({ spec, metadata }) => [metadata.name, stringAt(spec, 'template', 'metadata', 'name')],
  'SecretProviderClass.secrets-store.csi.x-k8s.io': ({ spec }) =>
    mapsAt(spec, 'secretObjects').map(({ secretName }) => secretName),
  'Ingress.networking.k8s.io': (ingress) =>
    issued(
      ingress,
      mapsAt(ingress, 'spec', 'tls').map(({ secretName }) => secretName),
    ),
  'Gateway.gateway.networking.k8s.io': (gateway) => issued(gateway, stringsIn(gateway.spec)),
  Service: ({ metadata }) =>
    ['alpha', 'beta'].map((stage) => metadata.annotations?.[`service.${stage}.openshift.io/serving-cert-secret-name`]),
};

/** Routes, monitors and scalers often share an application's name, and make nothing that its pods read. */
const PRODUCES_NOTHING =
  /^(ServiceMonitor|PodMonitor|PrometheusRule|Rollout|(Cluster)?Issuer|(Cluster)?SecretStore)\.|\.(gateway\.networking\.k8s\.io|autoscaling\.k8s\.io|istio\.io|traefik\.io|keda\.sh|cilium\.io)$/;

function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return (Array.isArray(value) ? value : Object.values(isMap(value) ? value : {})).flatMap(stringsIn);
}

/** An operator's object either names what it makes, or gives it a name like its own, as `db` makes `db-app`. */
function operatorMayProduce(object: KubeObject, { name, namespace }: ObjectRef): boolean {
  if (PRODUCES_NOTHING.test(groupKindOf(object))) return false;
  const { metadata, apiVersion: _apiVersion, kind: _kind, status: _status, ...content } = object;
  const strings = stringsIn(content);
  // A policy that generates objects names them too, for namespaces that it selects by label.
  const reaches = !metadata.namespace || metadata.namespace === namespace || strings.includes(namespace ?? '');
  const words = (text: string): string => `-${text.replaceAll('.', '-')}-`;
  return (reaches || !namespace) && (strings.includes(name) || words(name).includes(words(metadata.name)));
}

function allowsCreate(rule: JsonMap, { kind }: TypeRef): boolean {
  const has = (field: string, value: string): boolean =>
    stringsAt(rule, field).some((one) => one === value || one === '*');
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  return has('verbs', 'create') && has('resources', plural);
}

/** Whether the plan's roles and bindings let the account create objects like `ref`. */
function mayCreate(account: string, ref: ObjectRef, cluster: PlannedCluster): boolean {
  const bindings = [
    ...(ref.namespace ? cluster.list({ apiVersion: RBAC, kind: 'RoleBinding' }, ref.namespace) : []),
    ...cluster.list({ apiVersion: RBAC, kind: 'ClusterRoleBinding' }),
  ];
  return bindings.some((binding) => {
    if (!subjectsOf(binding).includes(account)) return false;
    const [kind = '', name = ''] = ['kind', 'name'].map((field) => stringAt(binding, 'roleRef', field));
    const role = cluster.get({ apiVersion: RBAC, kind, name, namespace: kind === 'Role' ? ref.namespace : undefined });
    if (typeof role !== 'object') return ['cluster-admin', 'admin', 'edit'].includes(name);
    return mapsAt(role, 'rules').some((rule) => allowsCreate(rule, ref));
  });
}

function mentions(spec: JsonMap, name: string): boolean {
  const texts = containersOf(spec).flatMap(({ command, args, env }) =>
    stringsIn([command ?? [], args ?? [], mapsAt(env).map(({ value }) => value ?? '')]),
  );
  return texts.some((text) => text.split(/[^\w./-]+/).includes(name));
}

function podsMayProduce(workload: KubeObject, spec: JsonMap, ref: ObjectRef, cluster: PlannedCluster): boolean {
  const { kind, metadata } = workload;
  const claims = claimTemplatesOf(workload).map((claim) => `${stringAt(claim, 'metadata', 'name')}-${metadata.name}`);
  const isNeighbour = metadata.namespace === ref.namespace;
  if (ref.kind === 'PersistentVolumeClaim' && isNeighbour && claims.includes(ref.name.replace(/-\d+$/, '')))
    return true;
  const account = stringAt(spec, 'serviceAccountName') || stringAt(spec, 'serviceAccount') || 'default';
  const isTask = kind === 'Job' || kind === 'Pod';
  const namesIt = mentions(spec, ref.name);
  // The account's role may come from outside the plan.
  if (isTask && namesIt && account !== 'default') return true;
  const isLikely = isTask || namesIt || isNeighbour || !ref.namespace;
  return isLikely && mayCreate(`ServiceAccount/${metadata.namespace}/${account}`, ref, cluster);
}

/** Whether `object`, or its controller, may make `ref` or add keys to it. */
export function mayProduce(object: KubeObject, ref: ObjectRef, cluster: PlannedCluster): boolean {
  const secretsOf = SECRETS_OF[groupKindOf(object)];
  if (secretsOf) {
    return ref.kind === 'Secret' && object.metadata.namespace === ref.namespace && secretsOf(object).includes(ref.name);
  }
  const spec = podSpecOf(object);
  if (spec) return podsMayProduce(object, spec, ref, cluster);
  return isCustomResource(object) && operatorMayProduce(object, ref);
}

/** Whether a Secret or ConfigMap is there for a controller to fill in. */
export function awaitsKeys(object: KubeObject): boolean {
  const isFilled = hasAnnotation(object, /secret-generator|replicate-from$|\/reflects$|inject-cabundle$/);
  return isFilled || object.type === 'kubernetes.io/service-account-token' || keysOf(object).length === 0;
}
