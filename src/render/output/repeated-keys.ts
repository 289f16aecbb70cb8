// Server-side apply refuses a list in which two items have the same key, while Helm 3 installs many of them.
// These functions change objects in place, so that each key appears once and means what it would in the cluster.

import {
  canonicalJson,
  dig,
  isMap,
  type Json,
  type JsonMap,
  jsonEqual,
  mapAt,
  mapsAt,
  stringsAt,
} from '../../base/json.ts';
import {
  containersOf,
  describeObject,
  groupKindOf,
  type KubeObject,
  podSpecOf,
  podSpecPath,
} from '../../objects/object.ts';
import { handlersOf, selects } from '../../objects/pod-references.ts';
import { withoutRepeatedEnv } from './repeated-env.ts';

interface KeyedList {
  /** The fields that identify an item. None for a set, whose items are their own keys. */
  keys: string[];
  /** One item that means the same as both, or undefined if there is none. Equal items need no merge. */
  merge?: (first: JsonMap, second: JsonMap) => JsonMap | undefined;
}
type KeyedLists = Record<string, KeyedList>;

function mergeHostAliases(first: JsonMap, second: JsonMap): JsonMap {
  return { ...first, hostnames: [...new Set([first, second].flatMap((alias) => stringsAt(alias, 'hostnames')))] };
}

/** Keeps the first port's name. Ports with different host ports or host IPs cannot be merged. */
function mergePorts(first: JsonMap, second: JsonMap): JsonMap | undefined {
  const differs = (field: string): boolean => Boolean(first[field] && second[field] && first[field] !== second[field]);
  if (differs('hostPort') || differs('hostIP')) return undefined;
  return { ...first, ...second, ...Object.fromEntries(Object.entries(first).filter(([, value]) => value)) };
}

const SET: KeyedList = { keys: [] };
const BY_NAME: KeyedList = { keys: ['name'] };
const METADATA_LISTS: KeyedLists = { finalizers: SET, ownerReferences: { keys: ['uid'] } };
const POD_LISTS: KeyedLists = {
  imagePullSecrets: BY_NAME,
  volumes: BY_NAME,
  schedulingGates: BY_NAME,
  resourceClaims: BY_NAME,
  hostAliases: { keys: ['ip'], merge: mergeHostAliases },
  topologySpreadConstraints: { keys: ['topologyKey', 'whenUnsatisfiable'] },
};
const CONTAINER_LISTS: KeyedLists = {
  ports: { keys: ['containerPort', 'protocol'], merge: mergePorts },
  volumeMounts: { keys: ['mountPath'] },
  volumeDevices: { keys: ['devicePath'] },
};
const FLOW_RULE_SETS: KeyedLists = {
  verbs: SET,
  apiGroups: SET,
  resources: SET,
  namespaces: SET,
  nonResourceURLs: SET,
};

type ListOwner = [holder: JsonMap, where: string, lists: KeyedLists];

function listOwnersOfKind(object: KubeObject): ListOwner[] {
  const spec = mapAt(object, 'spec');
  switch (groupKindOf(object)) {
    case 'ServiceAccount':
      return [[object, '', { secrets: { ...BY_NAME, merge: (first, second) => ({ ...second, ...first }) } }]];
    case 'Service':
      return [[spec, '', { ports: { keys: ['port', 'protocol'] } }]];
    case 'CSIDriver.storage.k8s.io':
      return [[spec, '', { volumeLifecycleModes: SET }]];
    case 'FlowSchema.flowcontrol.apiserver.k8s.io':
      return mapsAt(spec, 'rules')
        .flatMap((rule) => [...mapsAt(rule, 'resourceRules'), ...mapsAt(rule, 'nonResourceRules')])
        .map((rule) => [rule, ' of a rule', FLOW_RULE_SETS]);
    default:
      return [];
  }
}

function podMetadataOf(object: KubeObject): JsonMap {
  const path = podSpecPath(object);
  return path ? mapAt(object, ...path.slice(0, -1), 'metadata') : {};
}

function listOwnersIn(object: KubeObject): ListOwner[] {
  const pod = podSpecOf(object);
  return [
    [object.metadata, '', METADATA_LISTS],
    [podMetadataOf(object), ' of the pod', METADATA_LISTS],
    [pod ?? {}, '', POD_LISTS],
    ...containersOf(pod).map((container): ListOwner => [container, ` of container ${container.name}`, CONTAINER_LISTS]),
    ...listOwnersOfKind(object),
  ];
}

function keyOf(item: Json, { keys }: KeyedList): string {
  const parts = keys.map((key) => dig(item, key) ?? (key === 'protocol' ? 'TCP' : ''));
  return (keys.length > 0 ? parts : [item]).map((part) => (isMap(part) ? canonicalJson(part) : String(part))).join('/');
}

function mergeItems(first: Json, second: Json, { merge }: KeyedList): Json | undefined {
  if (jsonEqual(first, second)) return first;
  return isMap(first) && isMap(second) ? merge?.(first, second) : undefined;
}

/** Items that contradict each other both stay, so that the server refuses them and names the key. */
function mergeList(items: Json[], list: KeyedList): { merged: Json[]; repeated: string[] } {
  const merged: Json[] = [];
  const repeated = new Set<string>();
  const positions = new Map<string, number>();
  for (const item of items.filter((candidate) => candidate !== null)) {
    const key = keyOf(item, list);
    const position = positions.get(key);
    const both = position === undefined ? undefined : mergeItems(merged[position] ?? null, item, list);
    if (position === undefined || both === undefined) positions.set(key, merged.push(item) - 1);
    else {
      merged[position] = both;
      repeated.add(key);
    }
  }
  return { merged, repeated: [...repeated] };
}

function mergeLists([holder, where, lists]: ListOwner): string[] {
  return Object.entries(lists).flatMap(([field, list]) => {
    const items = holder[field];
    if (!Array.isArray(items)) return [];
    const { merged, repeated } = mergeList(items, list);
    holder[field] = merged;
    return repeated.map((key) => `${field}${where} repeats ${key || 'an empty item'}, so the items are merged`);
  });
}

function mergeEnv(container: JsonMap): string[] {
  if (!Array.isArray(container.env)) return [];
  const { env, remarks } = withoutRepeatedEnv(container.env.filter((entry) => entry !== null));
  container.env = env;
  return remarks.map((remark) => `env of container ${container.name} ${remark}`);
}

function servicePortsFor(workload: KubeObject, objects: KubeObject[]): JsonMap[] {
  const labels = mapAt(podMetadataOf(workload), 'labels');
  const { namespace } = workload.metadata;
  return objects
    .filter((object) => groupKindOf(object) === 'Service')
    .filter(({ metadata }) => !metadata.namespace || !namespace || metadata.namespace === namespace)
    .filter((service) => selects(mapAt(service, 'spec', 'selector'), labels))
    .flatMap((service) => mapsAt(service, 'spec', 'ports'));
}

/** Probes and Services that use the name of a port that was merged away get its number. */
function replacePortName(port: JsonMap, container: JsonMap, servicePorts: JsonMap[]): string {
  for (const action of handlersOf(container)) {
    if (action.port === port.name) action.port = port.containerPort;
  }
  for (const servicePort of servicePorts) {
    if (servicePort.targetPort === port.name) servicePort.targetPort = port.containerPort;
  }
  return (
    `port ${port.containerPort} of container ${container.name} loses its second name, ${port.name}. Its probes and ` +
    'the Services rendered with it use the number instead. Change anything else that uses this name'
  );
}

/** Returns a warning for each merge. `objects` is the whole render, whose Services may refer to this object's ports. */
export function mergeRepeatedKeys(object: KubeObject, objects: KubeObject[]): string[] {
  const containers = containersOf(podSpecOf(object));
  const ports = containers.flatMap((container) => mapsAt(container, 'ports').map((port) => ({ container, port })));
  const remarks = [...containers.flatMap(mergeEnv), ...listOwnersIn(object).flatMap(mergeLists)];
  for (const { container, port } of ports) {
    const isLost = port.name && !mapsAt(container, 'ports').some(({ name }) => name === port.name);
    if (isLost) remarks.push(replacePortName(port, container, servicePortsFor(object, objects)));
  }
  return remarks.map((remark) => `${describeObject(object)}: ${remark}.`);
}
