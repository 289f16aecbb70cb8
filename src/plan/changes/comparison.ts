// Comparing sources with live objects, which the server has defaulted and normalised.

import { dig, hashJson, isMap, type Json, type JsonMap } from '../../base/json.ts';
import { listKeyOf } from '../../objects/field-path.ts';
import { appliedFields, ownedValues } from '../../objects/managed-fields.ts';
import type { KubeObject } from '../../objects/object.ts';
import { quantityOf } from '../../objects/quantity.ts';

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

/** Keeps the server's defaults in the items of a list that has no key, where the last source tells them apart. */
function overlayByPosition(live: Json[], source: Json[], previous: Json | undefined, quantities: boolean): Json[] {
  const isAligned =
    Array.isArray(previous) && source.length === live.length && couldBeStoredAs(previous, live, quantities);
  if (isAligned) return source.map((item, index) => overlay(live[index], item, previous[index], quantities) ?? item);
  return couldBeStoredAs(source, live, quantities) ? live : source;
}

function overlayList(live: Json[], source: Json[], previous: Json | undefined, quantities: boolean): Json[] {
  const key = listKeyOf(source);
  if (!key || listKeyOf(live) !== key) return overlayByPosition(live, source, previous, quantities);
  const twinIn = (list: Json | undefined, item: Json): Json | undefined =>
    Array.isArray(list) ? list.find((other) => dig(other, key) === dig(item, key)) : undefined;
  const ours = source.map((item) => overlay(twinIn(live, item), item, twinIn(previous, item), quantities) ?? item);
  return [...ours, ...live.filter((item) => !twinIn(source, item) && !twinIn(previous, item))];
}

function overlay(
  live: Json | undefined,
  source: Json | undefined,
  previous: Json | undefined,
  quantities: boolean,
): Json | undefined {
  if (isMap(live) && (isMap(source) || (source === undefined && isMap(previous)))) {
    const merged: JsonMap = {};
    for (const key of new Set([...Object.keys(live), ...Object.keys(source ?? {})])) {
      const value = overlay(
        dig(live, key),
        dig(source, key),
        dig(previous, key),
        quantities || QUANTITY_FIELDS.has(key),
      );
      if (value !== undefined) merged[key] = value;
    }
    return source === undefined && Object.keys(merged).length === 0 && Object.keys(live).length > 0
      ? undefined
      : merged;
  }
  if (source === undefined) return previous === undefined ? live : undefined;
  if (Array.isArray(live) && Array.isArray(source)) return overlayList(live, source, previous, quantities);
  return couldBeStoredAs(source, live, quantities) ? live : source;
}

/** A three-way merge that stands in for a dry run where there can be none. */
export function approximateApply(live: KubeObject, body: KubeObject, previous: KubeObject | undefined): KubeObject {
  return overlay(live, body, previous, false) as KubeObject;
}
