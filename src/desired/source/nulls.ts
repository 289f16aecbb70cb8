// Replaces each null in a render with what the server would store for it after `helm install`.
import { groupBy } from '../../base/group-by.ts';
import { dig, isMap, type Json, type JsonMap } from '../../base/json.ts';
import { isCrd, isCustomResource, type KubeObject, objectId } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import type { SchemaOf } from './schemas.ts';

const PRESERVES_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';

/** The keys that have `wanted` as their value, in all maps under `value`. */
function keysWith(value: Json | undefined, wanted: Json): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => keysWith(item, wanted));
  if (!isMap(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => (child === wanted ? [key] : keysWith(child, wanted)));
}

/** A copy in which `replace` decides each null value of a map. Undefined removes the entry. */
function replaceNulls<T extends Json | undefined>(value: T, replace: (key: string) => string | undefined): T {
  if (Array.isArray(value)) return value.map((item) => replaceNulls(item, replace)) as T;
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [
    key,
    child === null ? replace(key) : replaceNulls(child, replace),
  ]);
  return Object.fromEntries(entries.filter(([, child]) => child !== undefined)) as T;
}

/** Whether the object's schema decides what becomes of a null in it. */
export function needsSchema(object: KubeObject): boolean {
  return isCustomResource(object) && keysWith({ ...object, metadata: {} }, null).length > 0;
}

function fieldSchema(schema: JsonMap, key: string): JsonMap | undefined {
  return [dig(schema, 'properties', key), schema.additionalProperties].find(isMap);
}

/**
 * Keeps a null where the schema is nullable or preserves unknown fields. The server drops any other from a create, but
 * refuses it in a server-side apply.
 */
function withStoredNulls(value: Json, schema: JsonMap, inPreservedList = false): Json {
  const preserves = inPreservedList || schema[PRESERVES_UNKNOWN] === true || schema.additionalProperties === true;
  if (Array.isArray(value)) {
    return value.map((item) => withStoredNulls(item, isMap(schema.items) ? schema.items : {}, preserves));
  }
  if (!isMap(value)) return value;
  const entries = Object.entries(value).flatMap(([key, child = null]) => {
    const known = fieldSchema(schema, key);
    if (key === 'metadata' && schema['x-kubernetes-embedded-resource'] === true)
      return child === null ? [] : [[key, withStoredNulls(child, {})]];
    if (!known && preserves) return [[key, child]];
    if (child === null) return known?.nullable === true ? [[key, null]] : [];
    return [[key, withStoredNulls(child, known ?? {})]];
  });
  return Object.fromEntries(entries) as JsonMap;
}

/** The part of an object in which every null is an entry of a map of strings, such as a label. */
function stringMapsOf(object: KubeObject): JsonMap {
  return isCrd(object) || isCustomResource(object) ? { metadata: object.metadata } : object;
}

/**
 * The keys of null labels and the like that the deployed objects lack. They stay out, as in `helm upgrade`, because
 * adding one would restart pods or change an immutable selector. One set serves all objects, so selectors still match.
 */
function keysLeftOut(objects: RenderedObject[], deployed: RenderedObject[]): Set<string> {
  const deployedById = groupBy(deployed, ({ object }) => objectId(object));
  const [absent, empty] = [new Set<string>(), new Set<string>()];
  for (const { object } of objects) {
    for (const key of keysWith(stringMapsOf(object), null)) {
      for (const earlier of deployedById.get(objectId(object)) ?? []) {
        (keysWith(stringMapsOf(earlier.object), '').includes(key) ? empty : absent).add(key);
      }
    }
  }
  return new Set([...absent].filter((key) => !empty.has(key)));
}

/** `deployed` holds the manifest's objects as earlier revisions had them. */
export function resolveNulls(
  rendered: RenderedObject[],
  schemaOf: SchemaOf,
  deployed: RenderedObject[],
): RenderedObject[] {
  const leftOut = keysLeftOut(rendered, deployed);
  return rendered.map((entry) => {
    const { object } = entry;
    if (keysWith(object, null).length === 0) return entry;
    const content = needsSchema(object) ? (withStoredNulls(object, schemaOf(object) ?? {}) as KubeObject) : object;
    const strings = replaceNulls(stringMapsOf(object), (key) => (leftOut.has(key) ? undefined : ''));
    return { ...entry, object: (stringMapsOf(object) === object ? strings : { ...content, ...strings }) as KubeObject };
  });
}
