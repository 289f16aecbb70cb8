// Keeps port names valid after a merge, and updates references to a port that was renamed.

import { dig, type Json, type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import { containersOf, describeObject, groupKindOf, podSpecOf } from '../../objects/object.ts';
import { handlersOf } from '../../objects/pod-references.ts';
import { backendsOf, isService, pointsAt } from '../classify/references.ts';
import { addNote, type MergeState, type ObjectMerge } from '../merge-state.ts';

const MAX_PORT_NAME = 15;

export function portNumber(port: Json): number | undefined {
  return numberAt(port, 'port') ?? numberAt(port, 'containerPort');
}

export function portIdentity(port: Json): string {
  return `${portNumber(port)}/${stringAt(port, 'protocol') ?? 'TCP'}`;
}

/** The name for a port that needs one, or whose name another port has taken. */
function fallbackName(port: JsonMap): string {
  const protocol = stringAt(port, 'protocol') ?? 'TCP';
  const suffix = `-${portNumber(port)}${protocol === 'TCP' ? '' : protocol.charAt(0).toLowerCase()}`;
  const base = (stringAt(port, 'name') || 'port').slice(0, MAX_PORT_NAME - suffix.length);
  return base.replace(/-$/, '') + suffix;
}

export function isFallbackName(name: string | undefined, port: JsonMap): boolean {
  return name === fallbackName(port);
}

/** The lists of ports in an object, by container name. */
function portLists(object: ObjectMerge['target'] | undefined): Map<Json | undefined, JsonMap[]> {
  if (!object) return new Map();
  if (isService(object)) return new Map([[undefined, mapsAt(object, 'spec', 'ports')]]);
  return new Map(containersOf(podSpecOf(object)).map((container) => [container.name, mapsAt(container, 'ports')]));
}

/** Where two ports have one name, the source's port keeps it. A Service with several ports must name them all. */
export function makePortNamesUnique(merge: ObjectMerge, state: MergeState): void {
  const published = [...portLists(merge.source).values()].flat();
  const isAsPublished = (port: JsonMap): boolean =>
    published.some((other) => other.name === port.name && portIdentity(other) === portIdentity(port));
  for (const ports of portLists(merge.target).values()) {
    const taken = new Set<Json | undefined>();
    for (const port of [...ports.filter(isAsPublished), ...ports.filter((other) => !isAsPublished(other))]) {
      if (port.name ? taken.has(port.name) : isService(merge.target) && ports.length > 1) {
        port.name = fallbackName(port);
        addNote(state, 'info', `Port ${portNumber(port)} stays, and is now named ${port.name}.`, merge.id);
      }
      taken.add(port.name);
    }
  }
}

/** New names by old, for the names that no port has any more. */
function renamesIn({ live, target }: ObjectMerge): Map<Json | undefined, Json | undefined> {
  const now = portLists(target);
  const names = new Set([...now.values()].flat().map((port) => port.name));
  const entries = [...portLists(live)].flatMap(([container, ports]) =>
    ports.flatMap((old) => {
      const candidates = (now.get(container) ?? []).filter((port) => portNumber(port) === portNumber(old));
      const port = candidates.find((other) => portIdentity(other) === portIdentity(old)) ?? candidates[0];
      return old.name && port && !names.has(old.name) ? [[old.name, port.name ?? portNumber(port)] as const] : [];
    }),
  );
  return new Map(entries);
}

/** The maps in `merge` that name a port of `owner`, each with the field that does. */
function portMentions({ target }: ObjectMerge, owner: ObjectMerge): [JsonMap, string][] {
  const each = (maps: JsonMap[], field: string): [JsonMap, string][] => maps.map((map) => [map, field]);
  if (target === owner.target) return each(containersOf(podSpecOf(target)).flatMap(handlersOf), 'port');
  if (!pointsAt(target, owner.target)) return [];
  if (isService(target)) return each(mapsAt(target, 'spec', 'ports'), 'targetPort');
  if (groupKindOf(target) === 'Ingress.networking.k8s.io') {
    const backends = backendsOf(target).filter((backend) => backend.name === owner.target.metadata.name);
    return backends.map((backend) => [mapAt(backend, 'port'), 'name']);
  }
  return each([...mapsAt(target, 'spec', 'endpoints'), ...mapsAt(target, 'spec', 'podMetricsEndpoints')], 'port');
}

/** Points `map[field]` at a port's new name or number. False if the field takes no number. */
function setPort(map: JsonMap, field: string, next: Json, takesNumber: boolean): boolean {
  if (typeof next === 'number' && field === 'name') {
    // An Ingress backend has a separate field for a number.
    delete map.name;
    map.number = next;
  } else if (typeof next !== 'number' || takesNumber) map[field] = next;
  else return false;
  return true;
}

/** Rewrites the probes, Services, routes and monitors that use a port name which `owner` no longer has. */
export function followPortRenames(owner: ObjectMerge, state: MergeState): void {
  const renames = renamesIn(owner);
  if (renames.size === 0) return;
  for (const merge of state.merges.values()) {
    const takesNumber = isService(merge.target) || merge === owner;
    for (const [map, field] of portMentions(merge, owner)) {
      const next = renames.get(dig(map, field));
      if (next === undefined || (!merge.skipped && setPort(map, field, next, takesNumber))) continue;
      const message = `${describeObject(merge.target)} uses the port name ${map[field]}, which ${describeObject(owner.target)} drops.`;
      addNote(state, 'warning', message, merge.id);
    }
  }
}
