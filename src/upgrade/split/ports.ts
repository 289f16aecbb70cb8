import { dig, isMap, type Json, type JsonMap, mapAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import { podLabelsOf, pointsAt } from '../classify/references.ts';
import type { Draft, Scene } from '../merge-state.ts';
import { isSpareName, portIdentity, portNumber } from '../repair/port-names.ts';
import { fieldUnit, leafUnits, listUnits, type Objection, type Traits, type Unit } from '../units/unit.ts';
import { labelTraits, objectUnits } from './metadata.ts';
import { immutable } from './obstacles.ts';

const OPENNESS = ['ClusterIP', 'NodePort', 'LoadBalancer'];
const RENUMBERING = "A port's numbers are not changed; only its protocol and name are.";

/** A field that the server defaults is a unit even when it is absent, so that stating the default is no change. */
function defaultedUnit(root: JsonMap, path: string[], fallback: string, traits: Traits): Unit[] {
  if (dig(root, ...path) !== undefined) return fieldUnit(root, path, traits);
  const stated = path.reduceRight<Json>((child, field) => ({ [field]: child }), fallback) as JsonMap;
  return fieldUnit(stated, path, traits).map((unit) => ({
    ...unit,
    replace: (next) => {
      const field = path.at(-1) ?? '';
      if (isMap(next)) mapAt(root, ...path.slice(0, -1))[field] = next[field];
    },
  }));
}

function portParts(port: JsonMap, nodePortObstacle?: Objection): Unit[] {
  const updatable: Traits = { row: 'ports', item: String(portNumber(port)), aspect: true };
  const numbered: Traits = { ...updatable, limit: ({ live }) => live && RENUMBERING };
  const wasDisplaced = (live: Unit | undefined): boolean => isSpareName(stringAt(live?.value, 'name'), port);
  return [
    ...defaultedUnit(port, ['protocol'], 'TCP', updatable),
    ...leafUnits(port, ([field]) => {
      if (field === 'port' || field === 'containerPort' || field === 'protocol') return undefined;
      if (field === 'name') return { ...updatable, enforced: wasDisplaced };
      if (field === 'nodePort') return { ...numbered, obstacle: nodePortObstacle };
      return field === 'appProtocol' ? updatable : numbered;
    }),
  ];
}

/** The ports of a container or Service. A port is known by its number, and by its protocol too if it has several. */
export function portUnits(root: JsonMap, path: string[], nodePortObstacle?: Objection): Unit[] {
  return listUnits(root, path, {
    identify: portIdentity,
    describe: (port) => ({
      row: 'ports',
      item: String(portNumber(port)),
      kin: String(portNumber(port)),
      parts: { holder: mapAt(port), units: portParts(mapAt(port), nodePortObstacle) },
    }),
  });
}

function typeOf(service: KubeObject): string {
  return stringAt(service, 'spec', 'type') ?? 'ClusterIP';
}

/** A selector must not get ahead of the labels, which have a rule of their own. */
function selectorObstacle(scene: Scene, draft: Draft, key: string, value: Json | undefined): Objection {
  return ({ verb }) => {
    const { live } = draft;
    if (!live || verb === 'delete') return undefined;
    const selected = [...scene.drafts.values()].filter((other) => other.live && pointsAt(live, other.live));
    const stillSelects = selected.length === 0 || selected.some(({ target }) => podLabelsOf(target)[key] === value);
    return stillSelects ? undefined : 'The pods do not have this label, so the Service would select none of them.';
  };
}

export function serviceUnits(service: KubeObject, draft: Draft, scene: Scene): Unit[] {
  const closing: Objection = () => {
    const [from, to] = [OPENNESS.indexOf(typeOf(draft.target)), OPENNESS.indexOf(typeOf(service))];
    return from < 0 || to < from ? 'A Service is opened further, but never closed.' : undefined;
  };
  const notOpen: Objection = ({ verb }) =>
    draft.live && verb !== 'delete' && typeOf(draft.target) === 'ClusterIP'
      ? 'The Service is of type ClusterIP, which has no node ports.'
      : undefined;
  const attribute: Traits = { row: 'k8sAttributes' };
  return [
    ...defaultedUnit(service, ['spec', 'type'], 'ClusterIP', {
      row: 'ports',
      item: 'type',
      aspect: true,
      limit: closing,
    }),
    ...portUnits(service, ['spec', 'ports'], notOpen),
    ...objectUnits(service, attribute, (path) => {
      const [, field, key] = path;
      if (field === 'type' || field === 'ports') return undefined;
      if (field === 'clusterIP' || field === 'clusterIPs') {
        return { row: 'ports', obstacle: immutable(draft, "a Service's cluster IP") };
      }
      if (field !== 'selector' || key === undefined) return attribute;
      return { ...labelTraits(key), obstacle: selectorObstacle(scene, draft, key, dig(service, ...path)) };
    }),
  ];
}
