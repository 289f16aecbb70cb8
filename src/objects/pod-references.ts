// The objects that a pod spec names.
import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../base/json.ts';
import { containersOf } from './object.ts';

/** An object in the pod's namespace. */
export interface PodReference {
  kind: string;
  name: string;
  /** The keys that are read from a ConfigMap or Secret. Absent when all of them are. */
  keys?: string[];
  /** The pod starts even if the object or its keys are missing. */
  optional?: boolean;
}

/** Reads a selector such as `configMapKeyRef` or a volume's `secret`. */
function selected(kind: string, selector: Json | undefined): PodReference[] {
  const name = stringAt(selector, 'name') ?? stringAt(selector, 'secretName') ?? stringAt(selector, 'claimName');
  const keys = [selector, ...mapsAt(selector, 'items')].flatMap((entry) => stringAt(entry, 'key') ?? []);
  const optional = dig(selector, 'optional') === true;
  return name === undefined ? [] : [{ kind, name, keys: keys.length > 0 ? keys : undefined, optional }];
}

/** What a volume, or one source of a projected volume, names. */
export function volumeReferences(volume: Json): PodReference[] {
  return [
    ...selected('PersistentVolumeClaim', dig(volume, 'persistentVolumeClaim')),
    ...selected('ConfigMap', dig(volume, 'configMap')),
    ...selected('Secret', dig(volume, 'secret')),
    ...mapsAt(volume, 'projected', 'sources').flatMap(volumeReferences),
  ];
}

/** What an entry of `env` or `envFrom` names. */
export function envReferences(entry: Json): PodReference[] {
  return [
    ...selected('ConfigMap', dig(entry, 'configMapRef') ?? dig(entry, 'valueFrom', 'configMapKeyRef')),
    ...selected('Secret', dig(entry, 'secretRef') ?? dig(entry, 'valueFrom', 'secretKeyRef')),
  ];
}

export function containerReferences(container: Json): PodReference[] {
  return [...mapsAt(container, 'env'), ...mapsAt(container, 'envFrom')].flatMap(envReferences);
}

/** All that a pod names. The order decides in which order the hooks that a hook needs are run, so keep it stable. */
export function podReferences(pod: JsonMap | undefined): PodReference[] {
  const volumes = mapsAt(pod, 'volumes');
  const projected = volumes.flatMap((volume) => mapsAt(volume, 'projected', 'sources'));
  const inContainers = (list: string): JsonMap[] => containersOf(pod).flatMap((container) => mapsAt(container, list));
  const under = (kind: string, entries: JsonMap[], ...path: string[]): PodReference[] =>
    entries.flatMap((entry) => selected(kind, dig(entry, ...path)));
  return [
    ...under('ConfigMap', inContainers('env'), 'valueFrom', 'configMapKeyRef'),
    ...under('Secret', inContainers('env'), 'valueFrom', 'secretKeyRef'),
    ...under('ConfigMap', inContainers('envFrom'), 'configMapRef'),
    ...under('Secret', inContainers('envFrom'), 'secretRef'),
    ...under('ConfigMap', [...volumes, ...projected], 'configMap'),
    ...under('Secret', [...projected, ...volumes], 'secret'),
    ...under('PersistentVolumeClaim', volumes, 'persistentVolumeClaim'),
    // The kubelet tries the pull without a pull secret that is missing.
    ...under('Secret', mapsAt(pod, 'imagePullSecrets')).map((secret) => ({ ...secret, optional: true })),
    ...mapsAt(pod, 'resourceClaims').flatMap((claim) => [
      ...selected('ResourceClaim', { name: claim.resourceClaimName }),
      ...selected('ResourceClaimTemplate', { name: claim.resourceClaimTemplateName }),
    ]),
    {
      kind: 'ServiceAccount',
      name: stringAt(pod, 'serviceAccountName') || stringAt(pod, 'serviceAccount') || 'default',
    },
  ];
}

/** The `httpGet` and `tcpSocket` actions of a container's probes and lifecycle hooks. Each may name a port. */
export function handlersOf(container: JsonMap): JsonMap[] {
  const probes = [container.livenessProbe, container.readinessProbe, container.startupProbe];
  const handlers = [...probes, ...Object.values(mapAt(container, 'lifecycle'))];
  return handlers.flatMap((handler) => [mapAt(handler, 'httpGet'), mapAt(handler, 'tcpSocket')]);
}

/** An empty selector selects nothing. */
export function selects(selector: JsonMap, labels: JsonMap): boolean {
  const entries = Object.entries(selector);
  return entries.length > 0 && entries.every(([key, value]) => labels[key] === value);
}
