import { dig, isMap, type Json, type JsonMap, mapAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import { podLabelsOf, pointsAt } from '../classify/references.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import { isFallbackName, portIdentity, portNumber } from '../repair/port-names.ts';
import { fieldUnit, type HoldReason, leafUnits, listUnits, type Traits, type Unit } from '../units/unit.ts';
import { immutable } from './blockers.ts';
import { labelTraits, objectUnits } from './metadata.ts';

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

function portParts(port: JsonMap, nodePortBlocker?: HoldReason): Unit[] {
  const updatable: Traits = { row: 'ports', item: String(portNumber(port)), aspect: true };
  const numbered: Traits = { ...updatable, limit: ({ live }) => live && RENUMBERING };
  const wasDisplaced = (live: Unit | undefined): boolean => isFallbackName(stringAt(live?.value, 'name'), port);
  return [
    ...defaultedUnit(port, ['protocol'], 'TCP', updatable),
    ...leafUnits(port, ([field]) => {
      if (field === 'port' || field === 'containerPort' || field === 'protocol') return undefined;
      if (field === 'name') return { ...updatable, enforced: wasDisplaced };
      if (field === 'nodePort') return { ...numbered, blocker: nodePortBlocker };
      return field === 'appProtocol' ? updatable : numbered;
    }),
  ];
}

/** The ports of a container or Service. A port is identified by number and protocol, or else by number alone. */
export function portUnits(root: JsonMap, path: string[], nodePortBlocker?: HoldReason): Unit[] {
  return listUnits(root, path, {
    identify: portIdentity,
    describe: (port) => ({
      row: 'ports',
      item: String(portNumber(port)),
      kin: String(portNumber(port)),
      parts: { holder: mapAt(port), units: portParts(mapAt(port), nodePortBlocker) },
    }),
  });
}

function typeOf(service: KubeObject): string {
  return stringAt(service, 'spec', 'type') ?? 'ClusterIP';
}

/** Blocks a selector that no pod would match, as when the rule for labels holds the pods' new label. */
function selectorBlocker(state: MergeState, merge: ObjectMerge, key: string, value: Json | undefined): HoldReason {
  return ({ verb }) => {
    const { live } = merge;
    if (!live || verb === 'delete') return undefined;
    const selected = [...state.merges.values()].filter((other) => other.live && pointsAt(live, other.live));
    const stillSelects = selected.length === 0 || selected.some(({ target }) => podLabelsOf(target)[key] === value);
    return stillSelects ? undefined : 'The pods do not have this label, so the Service would select none of them.';
  };
}

export function serviceUnits(service: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  const closing: HoldReason = () => {
    const [from, to] = [OPENNESS.indexOf(typeOf(merge.target)), OPENNESS.indexOf(typeOf(service))];
    return from < 0 || to < from ? 'A Service is opened further, but never closed.' : undefined;
  };
  const notOpen: HoldReason = ({ verb }) =>
    merge.live && verb !== 'delete' && typeOf(merge.target) === 'ClusterIP'
      ? 'The Service is of type ClusterIP, which has no node ports.'
      : undefined;
  const type: Traits = { row: 'ports', item: 'type', aspect: true, limit: closing };
  const attribute: Traits = { row: 'k8sAttributes' };
  return [
    ...defaultedUnit(service, ['spec', 'type'], 'ClusterIP', type),
    ...portUnits(service, ['spec', 'ports'], notOpen),
    ...objectUnits(service, attribute, (path) => {
      const [, field, key] = path;
      if (field === 'type' || field === 'ports') return undefined;
      if (field === 'clusterIP' || field === 'clusterIPs') {
        return { row: 'ports', blocker: immutable(merge, "a Service's cluster IP") };
      }
      if (field !== 'selector' || key === undefined) return attribute;
      return { ...labelTraits(key), blocker: selectorBlocker(state, merge, key, dig(service, ...path)) };
    }),
  ];
}
