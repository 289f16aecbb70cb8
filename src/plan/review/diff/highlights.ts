// What a reviewer looks for first in a change.

import { enumerate } from '../../../base/enumerate.ts';
import { dig, type JsonMap, jsonEqual, mapsAt, numberAt, stringAt, stringsAt } from '../../../base/json.ts';
import type { Highlight } from '../../../contract/documents.ts';
import { containersOf, groupKindOf, groupOf, isCrd, type KubeObject } from '../../../objects/object.ts';
import { added, type Finder, podSpecIn } from './highlight-finder.ts';
import { rbac } from './highlights-rbac.ts';
import { dataKeys, resources, variables } from './highlights-settings.ts';

function splitImage(image: string): { repository: string; version: string } {
  const [name = '', digest] = image.split('@');
  const colon = name.indexOf(':', name.lastIndexOf('/') + 1);
  const tag = colon < 0 ? '' : name.slice(colon + 1);
  const version = digest ? `${tag && `${tag}@`}${digest.slice(0, 'sha256:'.length + 12)}` : tag || 'latest';
  return { repository: colon < 0 ? name : name.slice(0, colon), version };
}

/** An operator's resource, such as a Prometheus or a database cluster, mostly names its image in `spec.image`. */
function imageHoldersIn(object: JsonMap | undefined, type: KubeObject): JsonMap[] {
  const image = stringAt(object, 'spec', 'image');
  return [...(image ? [{ name: type.kind, image }] : []), ...containersOf(podSpecIn(object, type))];
}

const images: Finder = (before, after) => {
  const containers = imageHoldersIn(after, after);
  const previous = new Map(imageHoldersIn(before, after).map(({ name, image }) => [name, image]));
  return containers.flatMap(({ name, image }) => {
    const old = previous.get(name);
    if (typeof image !== 'string' || image === old) return [];
    const short = image.replace(/(@sha256:[\da-f]{12})[\da-f]+$/, '$1');
    if (typeof old !== 'string') return [before ? `new container ${name} with image ${short}` : `image ${short}`];
    const [from, to] = [splitImage(old), splitImage(image)];
    const onlyVersion = from.repository === to.repository && from.version !== to.version;
    const change = onlyVersion ? `${from.version} → ${to.version}` : `${old} → ${image}`;
    return [`image ${containers.length > 1 ? `of ${name} ` : ''}${change}`];
  });
};

/** Reports a pod template change that restarts the pods. Left out when a new image already implies that. */
const restart: Finder = (before, after) => {
  if (!before || !/^(Deployment|StatefulSet|DaemonSet)\.apps$/.test(groupKindOf(after))) return [];
  const isManual = dig(after, 'spec', 'updateStrategy', 'type') === 'OnDelete' || dig(after, 'spec', 'paused') === true;
  const samePods = jsonEqual(dig(before, 'spec', 'template'), dig(after, 'spec', 'template'));
  return isManual || samePods || images(before, after).length > 0 ? [] : ['restarts its pods'];
};

const replicas: Finder = (before, after) =>
  Object.entries({ replicas: 'replicas', minReplicas: 'min replicas', maxReplicas: 'max replicas' }).flatMap(
    ([field, words]) => {
      const [from, to] = [numberAt(before, 'spec', field), numberAt(after, 'spec', field)];
      return before && to !== undefined && from !== to ? [`${words} ${from ?? 'unset'} → ${to}`] : [];
    },
  );

const serviceExposure: Finder = (before, after) => {
  if (groupKindOf(after) !== 'Service') return [];
  const [from, to] = [before, after].map((service) => stringAt(service, 'spec', 'type') ?? 'ClusterIP');
  const gained = (read: (service: JsonMap | undefined) => string[]): string[] => added(read(before), read(after));
  const addresses = gained((service) => stringsAt(service, 'spec', 'externalIPs'));
  const ports = gained((service) => mapsAt(service, 'spec', 'ports').map(({ port }) => String(port)));
  const sources = gained((service) => {
    const ranges = stringsAt(service, 'spec', 'loadBalancerSourceRanges');
    return ranges.length > 0 ? ranges : ['any address'];
  });
  const stillExternal = from === to && (to === 'LoadBalancer' || to === 'NodePort');
  return [
    ...(from === to ? [] : [before ? `type ${from} → ${to}` : `type ${to}`]),
    ...(addresses.length > 0 ? [`external IP ${enumerate(addresses, 3)}`] : []),
    ...(stillExternal && ports.length > 0 ? [`opens port ${enumerate(ports, 3)}`] : []),
    ...(stillExternal && sources.length > 0 ? [`opens to ${enumerate(sources, 3)}`] : []),
  ];
};

function hostsOf(object: JsonMap | undefined, type: KubeObject): string[] {
  if (!object) return [];
  const hostsIn = (list: string, field: string): string[] =>
    mapsAt(object, 'spec', list).map((item) => stringAt(item, field) ?? 'any host');
  if (groupKindOf(type) === 'Ingress.networking.k8s.io') {
    return [...hostsIn('rules', 'host'), ...(dig(object, 'spec', 'defaultBackend') ? ['any host'] : [])];
  }
  if (groupOf(type) !== 'gateway.networking.k8s.io') return [];
  return [...stringsAt(object, 'spec', 'hostnames'), ...hostsIn('listeners', 'hostname')];
}

function hostAccessOf(pod: JsonMap): string[] {
  const containers = containersOf(pod);
  return [
    ...['hostNetwork', 'hostPID', 'hostIPC'].filter((field) => pod[field] === true),
    ...(containers.some((container) => dig(container, 'securityContext', 'privileged') === true)
      ? ['privileged mode']
      : []),
    ...containers
      .flatMap((container) => mapsAt(container, 'ports'))
      .flatMap(({ hostPort }) => (hostPort ? [`hostPort ${hostPort}`] : [])),
    ...mapsAt(pod, 'volumes').flatMap(({ hostPath }) => (hostPath ? [`hostPath ${dig(hostPath, 'path')}`] : [])),
  ];
}

/** Manifests and clients that use a dropped version break, and a diff of schemas is too long to show that. */
const apiVersions: Finder = (before, after) => {
  if (!before || !isCrd(after)) return [];
  const versionsWith = (flag: string, crd: JsonMap): string[] =>
    mapsAt(crd, 'spec', 'versions').flatMap((version) => (version[flag] === true ? [String(version.name)] : []));
  const dropped = added(versionsWith('served', after), versionsWith('served', before));
  const [[from], [to]] = [versionsWith('storage', before), versionsWith('storage', after)];
  return [
    ...(dropped.length > 0 ? [`stops serving ${enumerate(dropped, 3)}`] : []),
    ...(from && to && from !== to ? [`stored version ${from} → ${to}`] : []),
  ];
};

const exposure: Finder = (before, after) => {
  const [oldHosts, newHosts] = [hostsOf(before, after), hostsOf(after, after)];
  const lists = {
    serves: added(oldHosts, newHosts),
    'stops serving': added(newHosts, oldHosts),
    uses: added(hostAccessOf(podSpecIn(before, after)), hostAccessOf(podSpecIn(after, after))),
  };
  return [
    ...serviceExposure(before, after),
    ...Object.entries(lists).flatMap(([verb, items]) => (items.length > 0 ? [`${verb} ${enumerate(items, 3)}`] : [])),
  ];
};

const FINDERS: [Highlight['topic'], Finder][] = [
  ['image', images],
  ['restart', restart],
  ['replicas', replicas],
  ['rbac', rbac],
  ['exposure', exposure],
  ['exposure', apiVersions],
  ['settings', dataKeys],
  ['settings', variables],
  ['resources', resources],
];

/** `before` is absent for a create. */
export function highlightsOf(before: JsonMap | undefined, after: KubeObject): Highlight[] {
  return FINDERS.flatMap(([topic, find]) =>
    [...new Set(find(before, after))].map((text) => ({ topic, subject: after.metadata.name, text })),
  );
}
