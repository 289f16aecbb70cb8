// ConfigMaps and Secrets whose name ends in a hash of their data, as those of kustomize's generators do.
// They are reviewed under a name without the hash, so that changes to different keys add up.

import { groupBy } from '../../base/group-by.ts';
import { isMap, type Json } from '../../base/json.ts';
import type { FieldPath } from '../../objects/field-path.ts';
import { HASH_SUFFIX } from '../../objects/hash-suffix.ts';
import { type KubeObject, type ObjectId, objectId } from '../../objects/object.ts';

/** A suffix such as a date is no hash. Kustomize's hashes have no 0, 1 or 3. */
const NUMBER_SUFFIX = /-(?=\d*[013])\d+$/;
const NAME = /[a-z\d][a-z\d.-]*/g;

export function isConfig({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
}

/** A name or an id, with a placeholder for its hash. */
export function withoutHash(name: string): string {
  return NUMBER_SUFFIX.test(name) ? name : name.replace(HASH_SUFFIX, '-(hash)');
}

/** The objects with a hash in their name, by their id without it. Several under one id are not versions of one object. */
export function hashedObjects(objects: KubeObject[]): Map<ObjectId, KubeObject[]> {
  const hashed = objects.filter(
    (object) => isConfig(object) && withoutHash(object.metadata.name) !== object.metadata.name,
  );
  return groupBy(hashed, (object) => withoutHash(objectId(object)));
}

/** The words of a value that could be the name of an object. */
export function namesIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return value.match(NAME) ?? [];
  return typeof value === 'object' && value ? Object.values(value).flatMap(namesIn) : [];
}

/** Replaces the hash wherever `value` has one of `names`. */
export function withoutHashes<T extends Json | undefined>(value: T, names: ReadonlySet<string>): T {
  if (names.size === 0) return value;
  if (typeof value === 'string')
    return value.replace(NAME, (word) => (names.has(word) ? withoutHash(word) : word)) as T;
  if (Array.isArray(value)) return value.map((item) => withoutHashes(item, names)) as T;
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withoutHashes(part, names)])) as T;
}

export function pathWithoutHashes(path: FieldPath, names: ReadonlySet<string>): FieldPath {
  return path.map((step) => (typeof step === 'string' ? step : { ...step, value: withoutHashes(step.value, names) }));
}
