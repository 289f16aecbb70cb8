// Comparing sources with live objects, which the server has defaulted and normalised.

import { dig, hashJson, isMap, type Json, jsonEqual } from '../../../base/json.ts';
import { type FieldPath, formatPath, valueAt } from '../../../objects/field-path.ts';
import { appliedFields, holdsPath, managersOf, ownedValues } from '../../../objects/managed-fields.ts';
import type { KubeObject } from '../../../objects/object.ts';
import { quantityOf } from '../../../objects/quantity.ts';

/** Changes whenever anyone edits, takes or removes a field that `manager` applied. */
export function liveHashOf(live: KubeObject, manager: string): string {
  const fields = appliedFields(live, manager);
  return hashJson([live.metadata.uid, fields, ownedValues(live, fields)]);
}

function isZero(value: Json | undefined): boolean {
  return !value || (typeof value === 'object' && Object.values(value).every((part) => isMap(part) && isZero(part)));
}

/** The fields under which the server rewrites quantities, `0.5` as `500m`. */
export const QUANTITY_FIELDS = new Set(['limits', 'requests', 'hard', 'capacity', 'sizeLimit', 'overhead', 'metrics']);

/** Whether the server could have stored `source` as `live`: it adds defaults and drops zero values. */
export function couldBeStoredAs(source: Json | undefined, live: Json | undefined, quantities = false): boolean {
  if (source === undefined) return live === undefined || live === null;
  // The server stores a null list item as an empty one.
  if (source === null) return isZero(live);
  if (live === undefined || live === null) return isZero(source);
  if (Array.isArray(source)) {
    const sameLength = Array.isArray(live) && live.length === source.length;
    return sameLength && source.every((item, index) => couldBeStoredAs(item, live[index], quantities));
  }
  if (!isMap(source)) return source === live || (quantities && quantityOf(source) === quantityOf(live));
  const matches = (key: string): boolean =>
    couldBeStoredAs(source[key], dig(live, key), quantities || QUANTITY_FIELDS.has(key));
  return isMap(live) && Object.keys(source).every(matches);
}

export function differsAt(a: Json | undefined, b: Json | undefined, path: FieldPath): boolean {
  return !jsonEqual(valueAt(a, path), valueAt(b, path));
}

export function uniquePaths(paths: FieldPath[]): FieldPath[] {
  return [...new Map(paths.map((path) => [formatPath(path), path])).values()];
}

/** The field managers that own the value at `path`. */
export function managersAt(object: KubeObject, path: FieldPath): string[] {
  return managersOf(object).flatMap(({ manager, fields }) => (holdsPath(fields, object, path) ? manager : []));
}
