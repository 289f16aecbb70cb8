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
 * The keys and hashes that Go Tazuna gives the same objects. Like it, we fill in `defaultNamespace` even for
 * cluster-scoped objects, because its `--prune` deletes an object whose key differs. For a Secret, or an object that
 * `bearsSecret`, we hash only the key, so that readers of the ConfigMap cannot test guesses at the content.
 */
export function tazunaEntries(
  manifestName: string,
  objects: KubeObject[],
  defaultNamespace?: string,
  bearsSecret?: (object: KubeObject) => boolean,
): TazunaEntry[] {
  return objects.map((object) => {
    const placed = withNamespace(defaultNamespace, object);
    const ref = refOf(placed);
    const location = ref.namespace ? [ref.namespace, ref.name] : [ref.name];
    const key = [manifestName, groupOf(ref), versionOf(ref), ref.kind, ...location].join('/');
    return { ref, key, hash: isSecret(object) || bearsSecret?.(object) ? sha256(key) : contentHash(placed) };
  });
}

/** Whether Go Tazuna would have recorded `hash` for the object. Unlike us, it hashes the content of Secrets too. */
export function isContentHashOf(hash: string, object: KubeObject, defaultNamespace?: string): boolean {
  const placed = withNamespace(defaultNamespace, object);
  for (const written of isSecret(placed) ? variantsOf(placed) : [placed]) {
    if (contentHash(written) === hash) return true;
  }
  return false;
}

const MOST_MIXED_KEYS = 8;

/** Each way to divide a Secret's keys between `data` and `stringData`. Our render merges them; Go Tazuna's does not. */
function* variantsOf(secret: KubeObject): Generator<KubeObject> {
  const entries = Object.entries(mapAt(secret, 'data'));
  const variant = (isText: (index: number) => boolean): KubeObject => {
    const encoded = entries.filter((_, index) => !isText(index));
    const texts = entries
      .filter((_, index) => isText(index))
      .map(([key, value]) => [key, Buffer.from(String(value), 'base64').toString()]);
    const data = encoded.length > 0 ? Object.fromEntries(encoded) : undefined;
    return { ...secret, data, stringData: Object.fromEntries(texts) };
  };
  yield secret;
  yield variant(() => true);
  if (entries.length > MOST_MIXED_KEYS) return;
  for (let mix = 1; mix < 2 ** entries.length - 1; mix++) yield variant((index) => (mix & (1 << index)) !== 0);
}

function withNamespace(defaultNamespace: string | undefined, object: KubeObject): KubeObject {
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
