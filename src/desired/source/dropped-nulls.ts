// Revisions without `keepsNulls` were stored with every null dropped. Today a null may stay, or become an empty string.
import { isMap, type Json } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import { byDefinition } from './repeats.ts';

function mayComeFromNull(value: Json | undefined): boolean {
  if (!isMap(value)) return value === null || value === '';
  return Object.keys(value).length > 0 && Object.values(value).every(mayComeFromNull);
}

function without(value: Json, stored: Json | undefined): Json {
  if (Array.isArray(value) && Array.isArray(stored)) return value.map((item, index) => without(item, stored[index]));
  if (!isMap(value) || !isMap(stored)) return value;
  const kept = Object.entries(value).filter(([key, child]) => Object.hasOwn(stored, key) || !mayComeFromNull(child));
  return Object.fromEntries(kept.map(([key, child = null]) => [key, without(child, stored[key])]));
}

/** `objects` without the null and empty fields that the `stored` ones lack. */
export function withoutDroppedNulls(objects: RenderedObject[], stored: RenderedObject[]): RenderedObject[] {
  const before = byDefinition(stored, ({ object }) => object);
  return [...byDefinition(objects, ({ object }) => object)].map(([key, rendered]) => ({
    ...rendered,
    object: without(rendered.object, before.get(key)?.object) as KubeObject,
  }));
}
