// Computes the result of a server-side apply locally, for when the server refuses to or gets it wrong.
// `managedFields` stands in for the schema: it shows which lists merge by key and which values are atomic.

import { canonicalJson, dig, isMap, type Json, type JsonMap, jsonEqual } from '../../../base/json.ts';
import type { FieldPath, PathStep } from '../../../objects/field-path.ts';
import { childFields, type FieldSet, isWhole, itemFields, withoutFields } from '../../../objects/managed-fields.ts';
import type { KubeObject } from '../../../objects/object.ts';

/** A field or list item that the source does not set, and that an apply leaves in place. */
export interface ExtraField {
  /** Identifies it across reads of the object. Unlike `path`, it has every key of each list item. */
  id: string;
  path: FieldPath;
  value: Json;
}

export interface Ownership {
  /** The fields of all managers. */
  all?: FieldSet;
  /** The fields that go away if the source lacks them. */
  ours?: FieldSet;
  /** The fields of other managers, which stay. */
  theirs?: FieldSet;
  /** Our last source. Its fields count as ours, because the server may have dropped our `managedFields` entry. */
  previous?: Json;
}

interface Place extends Ownership {
  id: string;
  path: FieldPath;
  /** Called for each extra; false removes it. */
  keeps(extra: ExtraField): boolean;
}

/** Steps every field set down to the same field or list item. */
function descend(place: Place, child: (set: FieldSet) => FieldSet | undefined): Place {
  const { all, ours, theirs } = place;
  return { ...place, all: all && child(all), ours: ours && child(ours), theirs: theirs && child(theirs) };
}

function fieldOf(place: Place, field: string): Place {
  const sets = descend(place, (set) => childFields(set, field));
  return { ...sets, previous: dig(place.previous, field), id: `${place.id}/${field}`, path: [...place.path, field] };
}

/** The fields that identify a list's items: none for a set of scalars, and undefined for an atomic list. */
function listKeys(set: FieldSet = {}): string[] | undefined {
  const entry = Object.keys(set).find((key) => /^[kv]:/.test(key));
  if (entry === undefined) return undefined;
  return entry.startsWith('k:') ? Object.keys(JSON.parse(entry.slice(2)) as JsonMap) : [];
}

/** A key that the source leaves out matches anything, except a port's protocol, whose default is known. */
function isSameItem(source: Json, live: Json, keys: string[]): boolean {
  if (keys.length === 0) return jsonEqual(source, live);
  return keys.every((key) => {
    const wanted = dig(source, key) ?? (key === 'protocol' ? 'TCP' : undefined);
    return wanted === undefined || jsonEqual(wanted, dig(live, key));
  });
}

function itemOf(place: Place, item: Json, keys: string[]): Place {
  const { previous, id, path } = place;
  const [key] = keys;
  const step: PathStep[] = key === undefined ? [] : [{ key, value: String(dig(item, key)) }];
  return {
    ...descend(place, (set) => itemFields(set, item)),
    previous: Array.isArray(previous) ? previous.find((old) => isSameItem(old, item, keys)) : undefined,
    id: `${id}/${canonicalJson(key === undefined ? item : keys.map((name) => dig(item, name)))}`,
    path: [...path, ...step],
  };
}

/** What remains of a live value that the source does not set. */
function remainder(live: Json, { ours, theirs, previous, id, path, keeps }: Place): Json | undefined {
  if (!theirs && (ours || previous !== undefined)) return undefined;
  const value = ours && theirs && !isWhole(theirs) ? withoutFields(live, ours, theirs) : live;
  return value !== undefined && keeps({ id, path, value }) ? value : undefined;
}

/** The source's items keep their order. Each other item stays behind the one that it followed. */
function mergeList(live: Json[], source: Json[], place: Place): Json[] {
  const keys = listKeys(place.all);
  if (!keys) return source;
  const merged = [...source];
  const others: Json[][] = [[], ...source.map(() => [])];
  let position = 0;
  for (const item of live) {
    const at = itemOf(place, item, keys);
    const index = source.findIndex((wanted) => isSameItem(wanted, item, keys));
    // As on the server, an item that we added is removed whole, with what others have set in it.
    const addedByUs = at.ours && '.' in at.ours && !(at.theirs && '.' in at.theirs);
    if (index >= 0) {
      merged[index] = merge(item, source[index], at) ?? null;
      position = index + 1;
    } else if (!addedByUs) {
      const rest = remainder(item, at);
      if (rest !== undefined) others[position]?.push(rest);
    }
  }
  return others.flatMap((items, index) => [...merged.slice(Math.max(index - 1, 0), index), ...items]);
}

/** Builds a map from the fields of both sides, leaving out those for which `mergeField` gives undefined. */
export function mergeFields(live: JsonMap, source: JsonMap, mergeField: (field: string) => Json | undefined): JsonMap {
  const entries = Object.keys({ ...live, ...source }).map((field) => [field, mergeField(field)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonMap;
}

function merge(live: Json | undefined, source: Json | undefined, place: Place): Json | undefined {
  if (live === undefined) return source;
  if (source === undefined) return remainder(live, place);
  if (Array.isArray(live) && Array.isArray(source)) return mergeList(live, source, place);
  const isAtomic = place.all !== undefined && isWhole(place.all);
  if (!isMap(live) || !isMap(source) || (isAtomic && place.path.length > 1)) return source;
  return mergeFields(live, source, (field) => merge(dig(live, field), dig(source, field), fieldOf(place, field)));
}

/** `live` with `body` applied and the extra fields in `removed` taken out. Nothing in metadata or status counts as extra. */
export function mergeLocally(
  live: KubeObject,
  body: KubeObject,
  ownership: Ownership,
  removed: ExtraField[] = [],
): { merged: KubeObject; extras: ExtraField[] } {
  const extras: ExtraField[] = [];
  const removedIds = new Set(removed.map(({ id }) => id));
  const keeps = (extra: ExtraField): boolean => {
    if (extra.path[0] === 'metadata' || extra.path[0] === 'status') return true;
    extras.push(extra);
    return !removedIds.has(extra.id);
  };
  const merged = merge(live, body, { ...ownership, id: '', path: [], keeps }) as KubeObject;
  const { resourceVersion, uid, creationTimestamp, managedFields } = live.metadata;
  const metadata = { ...merged.metadata, resourceVersion, uid, creationTimestamp, managedFields };
  return { merged: { ...merged, metadata, status: live.status }, extras };
}
