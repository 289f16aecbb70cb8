// Reads `metadata.managedFields`: https://kubernetes.io/docs/reference/using-api/server-side-apply/

import { dig, isMap, type Json, type JsonMap, jsonEqual, mapAt, mapsAt, stringAt } from '../base/json.ts';
import type { FieldPath } from './field-path.ts';
import type { KubeObject } from './object.ts';

/** A FieldsV1 tree. Keys are `f:field`, `k:{item keys}`, `v:value`, or `.` for the node itself. */
export type FieldSet = JsonMap;

export interface ManagerEntry {
  manager: string;
  operation: 'Apply' | 'Update';
  subresource?: string;
  /** The version whose field names `fields` uses. */
  apiVersion: string;
  fields: FieldSet;
}

export function managersOf(object: KubeObject): ManagerEntry[] {
  return mapsAt(object.metadata, 'managedFields').map((entry) => ({
    manager: stringAt(entry, 'manager') ?? '',
    operation: entry.operation === 'Apply' ? 'Apply' : 'Update',
    subresource: stringAt(entry, 'subresource'),
    apiVersion: stringAt(entry, 'apiVersion') ?? object.apiVersion,
    fields: mapAt(entry, 'fieldsV1'),
  }));
}

export function unionOf(sets: FieldSet[]): FieldSet {
  if (sets.length === 1) return sets[0] ?? {};
  const keys = new Set(sets.flatMap((set) => Object.keys(set)));
  return Object.fromEntries([...keys].map((key) => [key, unionOf(sets.map((set) => set[key]).filter(isMap))]));
}

/** The fields that `manager` owns through server-side apply. */
export function appliedFields(object: KubeObject, manager: string): FieldSet {
  const isOurs = (entry: ManagerEntry): boolean =>
    entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
  return managersOf(object).find(isOurs)?.fields ?? {};
}

/** A set without children owns its value as a whole. */
export function isWhole(set: FieldSet): boolean {
  return Object.keys(set).length === 0;
}

function itemEntry(set: FieldSet, item: Json): string | undefined {
  return Object.keys(set).find((candidate) => {
    if (candidate === '.') return false;
    const identity = JSON.parse(candidate.slice(2)) as Json;
    if (candidate.startsWith('v:') || !isMap(identity)) return jsonEqual(identity, item);
    return Object.entries(identity).every(([field, value]) => jsonEqual(dig(item, field), value));
  });
}

/** The part of a list's field set that stands for one item. */
export function itemFields(set: FieldSet, item: Json): FieldSet | undefined {
  const entry = itemEntry(set, item);
  return entry === undefined ? undefined : mapAt(set, entry);
}

/** The key fields, or the value, that identify `item` in a list's field set. */
export function itemKeyOf(set: FieldSet, item: Json): Json | undefined {
  const entry = itemEntry(set, item);
  return entry === undefined ? undefined : (JSON.parse(entry.slice(2)) as Json);
}

export function childFields(set: FieldSet, field: string): FieldSet | undefined {
  const child = set[`f:${field}`];
  return isMap(child) ? child : undefined;
}

/** Returns `path` if the set owns that field, or the shorter path of an owned atomic value that contains it. */
export function ownedPart(fields: FieldSet, object: KubeObject, path: FieldPath): FieldPath | undefined {
  let set: FieldSet | undefined = fields;
  let value: Json | undefined = object;
  for (const [index, step] of path.entries()) {
    if (typeof step === 'string') {
      value = dig(value, step);
      set = childFields(set, step);
    } else {
      const items: Json[] = Array.isArray(value) ? value : [];
      value = items.find((item) => String(dig(item, step.key)) === step.value);
      set = value === undefined ? undefined : itemFields(set, value);
    }
    if (!set) return undefined;
    if (isWhole(set)) return path.slice(0, index + 1);
  }
  return path;
}

export function holdsPath(fields: FieldSet, object: KubeObject, path: FieldPath): boolean {
  return ownedPart(fields, object, path) !== undefined;
}

/** The parts of `value` that the set owns. */
export function ownedValues(value: Json | undefined, set: FieldSet): Json | undefined {
  if (isWhole(set)) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const fields = itemFields(set, item);
      return fields ? [ownedValues(item, fields) ?? null] : [];
    });
  }
  if (!isMap(value)) return value;
  const owned: JsonMap = {};
  for (const key of Object.keys(set)) {
    if (key.startsWith('f:')) owned[key.slice(2)] = ownedValues(dig(value, key.slice(2)), mapAt(set, key));
  }
  return owned;
}

/** Removes what `dropped` owns and `kept` does not, as the server does when an apply gives fields up. */
export function withoutFields(value: Json, dropped: FieldSet, kept: FieldSet | undefined): Json | undefined {
  if (!kept && (isWhole(dropped) || '.' in dropped)) return undefined;
  const remaining = (child: Json, drop: FieldSet | undefined, keep: FieldSet | undefined): Json | undefined =>
    drop && !(keep && isWhole(keep) && !isMap(child)) ? withoutFields(child, drop, keep) : child;
  if (Array.isArray(value)) {
    const items = value.map((item) => remaining(item, itemFields(dropped, item), kept && itemFields(kept, item)));
    return items.filter((item) => item !== undefined);
  }
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([field, child = null]) => [
    field,
    remaining(child, childFields(dropped, field), kept && childFields(kept, field)),
  ]);
  return Object.fromEntries(entries.filter(([, child]) => child !== undefined)) as JsonMap;
}
