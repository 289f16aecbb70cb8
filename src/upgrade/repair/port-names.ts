// Keeps port names valid after a merge, and what refers to them pointing at the same port.
import { dig, type Json, type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import { containersOf, describeObject, groupKindOf, podSpecOf } from '../../objects/object.ts';
import { backendsOf, isService, pointsAt } from '../classify/references.ts';
import { addNote, type Draft, type Scene } from '../merge-state.ts';

const MAX_PORT_NAME = 15;

export function portNumber(port: Json): number | undefined {
  return numberAt(port, 'port') ?? numberAt(port, 'containerPort');
}

export function portIdentity(port: Json): string {
  return `${portNumber(port)}/${stringAt(port, 'protocol') ?? 'TCP'}`;
}

/** What a port is called when it needs a name, or has to give up its own. */
function spareName(port: JsonMap): string {
  const protocol = stringAt(port, 'protocol') ?? 'TCP';
  const suffix = `-${portNumber(port)}${protocol === 'TCP' ? '' : protocol.charAt(0).toLowerCase()}`;
  const base = (stringAt(port, 'name') || 'port').slice(0, MAX_PORT_NAME - suffix.length);
  return base.replace(/-$/, '') + suffix;
}

export function isSpareName(name: string | undefined, port: JsonMap): boolean {
  return name === spareName(port);
}

/** The lists of ports in an object, by container name. */
function portLists(object: Draft['target'] | undefined): Map<Json | undefined, JsonMap[]> {
  if (!object) return new Map();
  if (isService(object)) return new Map([[undefined, mapsAt(object, 'spec', 'ports')]]);
  return new Map(containersOf(podSpecOf(object)).map((container) => [container.name, mapsAt(container, 'ports')]));
}

/** Where two ports have one name, the source's port keeps it. A Service with several ports must name them all. */
export function makePortNamesUnique(draft: Draft, scene: Scene): void {
  const published = [...portLists(draft.source).values()].flat();
  const isAsPublished = (port: JsonMap): boolean =>
    published.some((other) => other.name === port.name && portIdentity(other) === portIdentity(port));
  for (const ports of portLists(draft.target).values()) {
    const taken = new Set<Json | undefined>();
    for (const port of [...ports.filter(isAsPublished), ...ports.filter((other) => !isAsPublished(other))]) {
      if (port.name ? taken.has(port.name) : isService(draft.target) && ports.length > 1) {
        port.name = spareName(port);
        addNote(scene, 'info', `Port ${portNumber(port)} stays, and is now named ${port.name}.`, draft.id);
      }
      taken.add(port.name);
    }
  }
}

/** New names by old, for the names that no port has any more. */
function renamesIn({ live, target }: Draft): Map<Json | undefined, Json | undefined> {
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

function handlersOf(container: JsonMap): JsonMap[] {
  const { livenessProbe, readinessProbe, startupProbe } = container;
  return [livenessProbe, readinessProbe, startupProbe, ...Object.values(mapAt(container, 'lifecycle'))].flatMap(
    (handler) => [mapAt(handler, 'httpGet'), mapAt(handler, 'tcpSocket')],
  );
}

/** The maps in `draft` that name a port of `owner`, each with the field that does. */
function portMentions({ target }: Draft, owner: Draft): [JsonMap, string][] {
  const each = (maps: JsonMap[], field: string): [JsonMap, string][] => maps.map((map) => [map, field]);
  if (target === owner.target) return each(containersOf(podSpecOf(target)).flatMap(handlersOf), 'port');
  if (!pointsAt(target, owner.target)) return [];
  if (isService(target)) return each(mapsAt(target, 'spec', 'ports'), 'targetPort');
  if (groupKindOf(target) === 'Ingress.networking.k8s.io') {
    const backends = backendsOf(target).filter((backend) => backend.name === owner.target.metadata.name);
    return each(
      backends.map((backend) => mapAt(backend, 'port')),
      'name',
    );
  }
  return each([...mapsAt(target, 'spec', 'endpoints'), ...mapsAt(target, 'spec', 'podMetricsEndpoints')], 'port');
}

/** Rewrites the probes, Services, routes and monitors that use a port name which `owner` no longer has. */
export function followPortRenames(owner: Draft, scene: Scene): void {
  const renames = renamesIn(owner);
  if (renames.size === 0) return;
  for (const draft of scene.drafts.values()) {
    for (const [map, field] of portMentions(draft, owner)) {
      const next = renames.get(dig(map, field));
      if (next === undefined) continue;
      const takesNumber = isService(draft.target) || draft === owner;
      if (draft.frozen || (typeof next === 'number' && !takesNumber && field !== 'name')) {
        addNote(
          scene,
          'warning',
          `${describeObject(draft.target)} uses the port name ${map[field]}, which ${describeObject(owner.target)} drops.`,
          draft.id,
        );
      } else if (typeof next === 'number' && field === 'name') {
        delete map.name;
        map.number = next;
      } else map[field] = next;
    }
  }
}
