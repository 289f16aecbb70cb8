// Estimates the result of an apply where there can be no dry run: a three-way merge of live, source and last source.
// The result is only shown. local-merge.ts computes the one that is written.

import { dig, isMap, type Json, type JsonMap } from '../../../base/json.ts';
import { listKeyOf } from '../../../objects/field-path.ts';
import type { KubeObject } from '../../../objects/object.ts';
import { couldBeStoredAs, QUANTITY_FIELDS } from '../fields/comparison.ts';
import { mergeFields } from './local-merge.ts';

type Value = Json | undefined;

/** Items without a key are paired by position, which keeps their defaults, if the list still matches the last source. */
function overlayByPosition(live: Json[], source: Json[], previous: Value, quantities: boolean): Json[] {
  const isAligned =
    Array.isArray(previous) && source.length === live.length && couldBeStoredAs(previous, live, quantities);
  if (isAligned) return source.map((item, index) => overlay(live[index], item, previous[index], quantities) ?? item);
  return couldBeStoredAs(source, live, quantities) ? live : source;
}

function overlayList(live: Json[], source: Json[], previous: Value, quantities: boolean): Json[] {
  const key = listKeyOf(source);
  if (!key || listKeyOf(live) !== key) return overlayByPosition(live, source, previous, quantities);
  const sameIn = (list: Value, item: Json): Value =>
    Array.isArray(list) ? list.find((other) => dig(other, key) === dig(item, key)) : undefined;
  const ours = source.map((item) => overlay(sameIn(live, item), item, sameIn(previous, item), quantities) ?? item);
  return [...ours, ...live.filter((item) => !sameIn(source, item) && !sameIn(previous, item))];
}

/** A map that left the source is removed, unless others have set fields in it. */
function overlayMap(live: JsonMap, source: JsonMap | undefined, previous: Value, quantities: boolean): Value {
  const merged = mergeFields(live, source ?? {}, (field) =>
    overlay(dig(live, field), dig(source, field), dig(previous, field), quantities || QUANTITY_FIELDS.has(field)),
  );
  const wasEmptied = Object.keys(merged).length === 0 && Object.keys(live).length > 0;
  return !source && wasEmptied ? undefined : merged;
}

function overlay(live: Value, source: Value, previous: Value, quantities: boolean): Value {
  if (source === undefined) {
    if (isMap(live) && isMap(previous)) return overlayMap(live, source, previous, quantities);
    return previous === undefined ? live : undefined;
  }
  if (isMap(live) && isMap(source)) return overlayMap(live, source, previous, quantities);
  if (Array.isArray(live) && Array.isArray(source)) return overlayList(live, source, previous, quantities);
  return couldBeStoredAs(source, live, quantities) ? live : source;
}

export function approximateApply(live: KubeObject, body: KubeObject, previous: KubeObject | undefined): KubeObject {
  return overlay(live, body, previous, false) as KubeObject;
}
