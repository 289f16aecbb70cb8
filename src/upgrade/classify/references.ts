// How the objects of an application refer to each other.

import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import {
  containersOf,
  groupKindOf,
  type KubeObject,
  type ObjectId,
  podSpecOf,
  podSpecPath,
  refId,
} from '../../objects/object.ts';
import { containerReferences, type PodReference, selects, volumeReferences } from '../../objects/pod-references.ts';

export function referenceId(from: KubeObject, { kind, name }: PodReference): ObjectId {
  return refId({ apiVersion: 'v1', kind, namespace: from.metadata.namespace, name });
}

export function claimTemplateName(template: Json): string {
  return stringAt(template, 'metadata', 'name') ?? '';
}

export function mountsOf(workload: KubeObject, volumeName: Json | undefined): JsonMap[] {
  return containersOf(podSpecOf(workload))
    .flatMap((container) => [...mapsAt(container, 'volumeMounts'), ...mapsAt(container, 'volumeDevices')])
    .filter((mount) => mount.name === volumeName);
}

/** The claims, ConfigMaps and Secrets that a workload reads. Mounts by `subPath` use only those keys. */
export function dataReferences(workload: KubeObject): (PodReference & { as: 'volume' | 'variables' })[] {
  const pod = podSpecOf(workload);
  const mounted = mapsAt(pod, 'volumes').flatMap((volume) => {
    const paths = mountsOf(workload, volume.name).map((mount) => stringAt(mount, 'subPath'));
    const files = paths.length > 0 && paths.every((path) => path !== undefined) ? paths : undefined;
    return volumeReferences(volume).map((reference) => ({ ...reference, keys: reference.keys ?? files }));
  });
  const variables = containersOf(pod).flatMap(containerReferences);
  return [
    ...mounted.map((reference) => ({ ...reference, as: 'volume' as const })),
    ...variables.map((reference) => ({ ...reference, as: 'variables' as const })),
  ];
}

export function podLabelsOf(workload: KubeObject): JsonMap {
  return mapAt(workload, ...(podSpecPath(workload)?.slice(0, -1) ?? []), 'metadata', 'labels');
}

/** The maps in a route that name a Service and its port. */
export function backendsOf(route: KubeObject): JsonMap[] {
  const rules = mapsAt(route, 'spec', 'rules');
  const paths = rules.flatMap((rule) => mapsAt(rule, 'http', 'paths'));
  const backends = [...paths.map((path) => dig(path, 'backend')), dig(route, 'spec', 'defaultBackend')];
  return [
    ...backends.map((backend) => mapAt(backend, 'service')),
    ...rules.flatMap((rule) => mapsAt(rule, 'backendRefs')),
  ];
}

export function isService(object: KubeObject): boolean {
  return groupKindOf(object) === 'Service';
}

/** Whether `object` selects, routes to or scales `other`, a workload or Service. */
export function pointsAt(object: KubeObject, other: KubeObject): boolean {
  if (object.metadata.namespace !== other.metadata.namespace) return false;
  const matchLabels = mapAt(object, 'spec', 'selector', 'matchLabels');
  const selectsPods = (selector: JsonMap): boolean => !isService(other) && selects(selector, podLabelsOf(other));
  switch (groupKindOf(object)) {
    case 'Service':
      return selectsPods(mapAt(object, 'spec', 'selector'));
    case 'PodMonitor.monitoring.coreos.com':
    case 'PodDisruptionBudget.policy':
      return selectsPods(matchLabels);
    case 'ServiceMonitor.monitoring.coreos.com':
      return isService(other) && selects(matchLabels, other.metadata.labels ?? {});
    case 'Ingress.networking.k8s.io':
    case 'HTTPRoute.gateway.networking.k8s.io':
      return isService(other) && backendsOf(object).some((backend) => backend.name === other.metadata.name);
    case 'HorizontalPodAutoscaler.autoscaling': {
      const scaled = mapAt(object, 'spec', 'scaleTargetRef');
      return scaled.kind === other.kind && scaled.name === other.metadata.name;
    }
    default:
      return false;
  }
}
