import { createHash } from 'node:crypto';
import { isMap, type Json, mapAt, unicodeEscape } from '../base/json.ts';
import {
  groupOf,
  isSecret,
  type KubeObject,
  type ObjectRef,
  refOf,
  versionOf,
  withoutServerFields,
} from '../objects/object.ts';

/** One object in Go Tazuna's state. */
export interface TazunaEntry {
  ref: ObjectRef;
  /** `manifest/group/version/Kind/namespace/name`, before it is encoded for the ConfigMap. */
  key: string;
  hash: string;
}

/**
 * The keys and hashes that Go Tazuna gives the same rendered objects. It fills in `defaultNamespace` without
 * looking at scope, and its `--prune` deletes a live object whose key differs, so we do the same. The hash of a
 * Secret, or of an object that `bearsSecret`, covers its key alone: anyone who reads ConfigMaps could test guesses.
 */
export function tazunaEntries(
  manifestName: string,
  objects: KubeObject[],
  defaultNamespace?: string,
  bearsSecret?: (object: KubeObject) => boolean,
): TazunaEntry[] {
  return objects.map((object) => {
    const placed = placedIn(defaultNamespace, object);
    const ref = refOf(placed);
    const location = ref.namespace ? [ref.namespace, ref.name] : [ref.name];
    const key = [manifestName, groupOf(ref), versionOf(ref), ref.kind, ...location].join('/');
    return { ref, key, hash: isSecret(object) || bearsSecret?.(object) ? sha256(key) : contentHash(placed) };
  });
}

/** Whether Go Tazuna, which hashes the content of secrets too, would have recorded `hash` for the object. */
export function isContentHashOf(hash: string, object: KubeObject, defaultNamespace?: string): boolean {
  const placed = placedIn(defaultNamespace, object);
  for (const written of isSecret(placed) ? spellingsOf(placed) : [placed]) {
    if (contentHash(written) === hash) return true;
  }
  return false;
}

const MOST_MIXED_KEYS = 8;

/** The ways to divide a Secret's keys between `data` and `stringData`, which a render folds together. */
function* spellingsOf(secret: KubeObject): Generator<KubeObject> {
  const entries = Object.entries(mapAt(secret, 'data'));
  const spell = (isText: (index: number) => boolean): KubeObject => {
    const encoded = entries.filter((_, index) => !isText(index));
    const texts = entries
      .filter((_, index) => isText(index))
      .map(([key, value]) => [key, Buffer.from(String(value), 'base64').toString()]);
    const data = encoded.length > 0 ? Object.fromEntries(encoded) : undefined;
    return { ...secret, data, stringData: Object.fromEntries(texts) };
  };
  yield secret;
  yield spell(() => true);
  if (entries.length > MOST_MIXED_KEYS) return;
  for (let mix = 1; mix < 2 ** entries.length - 1; mix++) yield spell((index) => (mix & (1 << index)) !== 0);
}

function placedIn(defaultNamespace: string | undefined, object: KubeObject): KubeObject {
  const namespace = object.metadata.namespace ?? (defaultNamespace || undefined);
  return { ...object, metadata: { ...object.metadata, namespace } };
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function contentHash(object: KubeObject): string {
  return sha256(goJson(withoutServerFields(object)));
}

/** As Go's encoding/json writes a value whose numbers are all float64. */
function goJson(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join(',')}]`;
  if (isMap(value)) {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return `{${keys.map((key) => `${goJson(key)}:${goJson(value[key])}`).join(',')}}`;
  }
  if (Object.is(value, -0)) return '-0';
  return JSON.stringify(typeof value === 'bigint' ? Number(value) : (value ?? null)).replace(
    /[<>&\u2028\u2029]/g,
    unicodeEscape,
  );
}

export function encodeKey(key: string): string {
  return Buffer.from(key)
    .toString('latin1')
    .replace(/[^A-Za-z0-9.-]/g, (byte) =>
      byte === '/' ? '__' : `_x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
}

export function decodeKey(encoded: string): string {
  const bytes = encoded.replace(/__|_x([0-9a-f]{2})/g, (_, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : '/',
  );
  return Buffer.from(bytes, 'latin1').toString();
}

export function refOfKey(key: string): ObjectRef | undefined {
  const [, group, version, kind, ...location] = key.split('/');
  const name = location.pop();
  const [namespace] = location;
  if (!version || !kind || !name || location.length > 1) return undefined;
  return { apiVersion: group ? `${group}/${version}` : version, kind, ...(namespace ? { namespace } : {}), name };
}
