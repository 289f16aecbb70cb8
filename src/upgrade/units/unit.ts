// An object is split into units: the smallest things that a rule adds, updates or deletes.

import { dig, isMap, type Json, type JsonMap, mapAt, setField } from '../../base/json.ts';
import type { UpgradeRow, UpgradeVerb } from '../../contract/upgrade-policy.ts';
import { formatPath } from '../../objects/field-path.ts';

/** A change about to be made. `holder` is the map in the target that has, or would get, the unit. */
export interface Attempt {
  verb: UpgradeVerb;
  holder: JsonMap;
  live?: Unit;
}

/** Says why a change is held, as a sentence, or nothing. */
export type HoldReason = (attempt: Attempt) => string | undefined;

/** How the rules see a unit. */
export interface Traits {
  row: UpgradeRow;
  /** What reports and `accept` call it. The default is its path. */
  item?: string;
  /** One setting of something larger, so adding or removing it counts as an update. */
  aspect?: boolean;
  /** Follows the source whatever the rule says. */
  exempt?: boolean;
  /** Follows the source even where only the cluster changed. */
  enforced?: (live: Unit | undefined) => boolean;
  /** Not reported in the plan when it is held. */
  quiet?: boolean;
  /** Compared exactly, because the server adds no defaults to it. */
  verbatim?: boolean;
  /** Judged under the row that it had in the previous source. */
  keepsRow?: boolean;
  /** Deleted after the rest of its holder is merged, since that may refer to it. */
  deletedLast?: boolean;
  /** For a dependency, the component that is depended on. */
  far?: string;
  /** A sub-rule of the row. `accept` overrides it. */
  limit?: HoldReason;
  /** What would break if the change were made. Nothing overrides it. */
  blocker?: HoldReason;
}

/** The units inside a unit, and the map that contains them. */
export interface Parts {
  holder: JsonMap;
  units: Unit[];
  /** Parts are merged only between units of one variant; otherwise the unit is a single value. */
  variant?: string;
  /** Writes `holder` back, where it is a decoded copy. */
  commit?: () => void;
}

/** One part of an object. `replace` edits that object in place. */
export interface Unit extends Traits {
  /** Identity among its siblings. Baselines store it. */
  key: string;
  /** A looser identity, by which a unit whose key changed is still recognised. */
  kin?: string;
  item: string;
  value: Json;
  parts?: Parts;
  /** Adds this unit to another version of the map that contains it. */
  insertInto(holder: JsonMap): void;
  /** Gives it another unit's value; undefined removes it. */
  replace(value: Json | undefined): void;
}

function ensureMap(root: JsonMap, path: string[]): JsonMap {
  return path.reduce((map, field) => {
    if (!isMap(dig(map, field))) setField(map, field, {});
    return mapAt(map, field);
  }, root);
}

export function ensureList(root: JsonMap, path: string[]): Json[] {
  const found = dig(root, ...path);
  if (Array.isArray(found)) return found;
  const list: Json[] = [];
  setField(ensureMap(root, path.slice(0, -1)), path.at(-1) ?? '', list);
  return list;
}

/** Removes the value at `path` if it is empty, and so on upwards. */
export function pruneEmpty(root: JsonMap, path: string[]): void {
  const value = dig(root, ...path);
  const field = path.at(-1);
  if (field === undefined || typeof value !== 'object' || Object.keys(value ?? {}).length > 0) return;
  delete mapAt(root, ...path.slice(0, -1))[field];
  pruneEmpty(root, path.slice(0, -1));
}

/** The fields of the map at `path` that `picks` chooses, as one unit; none if it has no such field. */
export function fieldsUnit(
  root: JsonMap,
  path: string[],
  name: string,
  picks: (field: string) => boolean,
  traits: Traits,
): Unit[] {
  const picked = Object.entries(mapAt(root, ...path)).filter(([field, value]) => value !== undefined && picks(field));
  return picked.length === 0 ? [] : [unitOfFields(root, path, name, Object.fromEntries(picked), traits)];
}

export function fieldUnit(root: JsonMap, path: string[], traits: Traits): Unit[] {
  const [field = '', value] = [path.at(-1), dig(root, ...path)];
  return value === undefined ? [] : [unitOfFields(root, path.slice(0, -1), field, { [field]: value }, traits)];
}

function unitOfFields(root: JsonMap, path: string[], name: string, value: JsonMap, traits: Traits): Unit {
  const key = formatPath([...path, name]);
  const write = (holder: JsonMap, fields: JsonMap): void => {
    const map = ensureMap(holder, path);
    for (const [field, child = null] of Object.entries(fields)) {
      const addsNothing = isMap(child) && Object.keys(child).length === 0 && isMap(dig(map, field));
      if (!addsNothing) setField(map, field, child);
    }
  };
  return {
    ...traits,
    key,
    item: traits.item ?? key,
    value,
    insertInto: (holder) => write(holder, value),
    replace: (next): void => {
      for (const field of Object.keys(value)) delete mapAt(root, ...path)[field];
      if (isMap(next)) write(root, next);
      else pruneEmpty(root, path);
    },
  };
}

/** `whole` makes a map one value. Undefined leaves out the field and all below it. */
export type TraitsAt = (path: string[]) => (Traits & { whole?: boolean }) | undefined;

/** A unit for each scalar and list below `root`. */
export function leafUnits(root: JsonMap, traitsAt: TraitsAt, path: string[] = []): Unit[] {
  return Object.entries(mapAt(root, ...path)).flatMap(([field, value]) => {
    const here = [...path, field];
    const traits = traitsAt(here);
    if (!traits) return [];
    // An empty map is noise in a workload (`resources: {}`), but can be a statement elsewhere (`podSelector: {}`).
    const isLeaf = !isMap(value) || traits.whole || (traits.verbatim && Object.keys(value).length === 0);
    return isLeaf ? fieldUnit(root, here, traits) : leafUnits(root, traitsAt, here);
  });
}

export interface ListShape {
  identify(entry: Json): string;
  describe(entry: Json): Traits & Pick<Unit, 'kin' | 'parts'>;
  /** New entries go before what the operator added, not after. */
  leading?: boolean;
}

/** Appends `#2`, `#3` and so on to repeated keys. */
export function withDistinctKeys(units: Unit[]): Unit[] {
  const counts = new Map<string, number>();
  return units.map((unit) => {
    const rank = (counts.get(unit.key) ?? 0) + 1;
    counts.set(unit.key, rank);
    return rank === 1 ? unit : { ...unit, key: `${unit.key}#${rank}` };
  });
}

/** A unit for each entry of the list at `path`. A new entry takes its place among its neighbours in the source. */
export function listUnits(root: JsonMap, path: string[], shape: ListShape): Unit[] {
  const list = dig(root, ...path);
  if (!Array.isArray(list)) return [];
  const identities = list.map(shape.identify);
  const positionIn = (target: Json[], index: number): number => {
    const present = target.map(shape.identify);
    const neighbours = shape.leading ? identities.slice(0, index).reverse() : identities.slice(index + 1);
    const neighbour = neighbours.find((identity) => present.includes(identity));
    if (neighbour === undefined) return shape.leading ? 0 : target.length;
    return present.indexOf(neighbour) + (shape.leading ? 1 : 0);
  };
  const units = list.map((entry, index): Unit => {
    const { kin, ...traits } = shape.describe(entry);
    const identity = identities[index] ?? '';
    return {
      ...traits,
      key: `${formatPath(path)}[${identity}]`,
      kin: kin === undefined ? undefined : `${formatPath(path)}[${kin}]`,
      item: traits.item ?? identity,
      value: entry,
      insertInto: (holder) => {
        const target = ensureList(holder, path);
        target.splice(positionIn(target, index), 0, entry);
      },
      replace: (next) => {
        list.splice(list.indexOf(entry), 1, ...(next === undefined ? [] : [next]));
        pruneEmpty(root, path);
      },
    };
  });
  return withDistinctKeys(units);
}

/** Identifies list entries by the given fields. */
export function byFields(...fields: string[]): ListShape['identify'] {
  return (entry) => fields.flatMap((field) => dig(entry, field)?.toString() ?? []).join(' ');
}
