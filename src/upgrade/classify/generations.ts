// kustomize names a generated ConfigMap or Secret after its content, so each change makes a new object. The merge
// sees all generations under one stable name, and the real names are put back afterwards.
import { pickBy } from 'es-toolkit';
import { isMap, type Json, stringAt } from '../../base/json.ts';
import { groupKindOf, type KubeObject, type ObjectId, objectId } from '../../objects/object.ts';

const HASH_SUFFIX = /-[2456789bcdfghkmt]{10}$/;
const STABLE_SUFFIX = /#(?:ConfigMap|Secret)/g;

/** New names by `namespace/name`. */
export type Renames = Map<string, string>;

export function scopedName(namespace: string | undefined, name: string): string {
  return `${namespace ?? ''}/${name}`;
}

function stableName(object: KubeObject): string | undefined {
  const { name } = object.metadata;
  const isGenerated = ['ConfigMap', 'Secret'].includes(groupKindOf(object)) && HASH_SUFFIX.test(name);
  return isGenerated ? name.replace(HASH_SUFFIX, `#${object.kind}`) : undefined;
}

/** Removes the suffix from the stable names in `text`. */
export function displayName(text: string): string {
  return text.replaceAll(STABLE_SUFFIX, '');
}

/** The stable names of generated objects. Two with one base name in the source are unrelated, and get none. */
export function stableNames(source: KubeObject[], others: Iterable<KubeObject>): Renames {
  const baseOf = (object: KubeObject): string => scopedName(object.metadata.namespace, stableName(object) ?? '');
  const bases = source.filter(stableName).map(baseOf);
  const renames: Renames = new Map();
  for (const object of [...source, ...others]) {
    const stable = stableName(object);
    if (!stable || bases.indexOf(baseOf(object)) !== bases.lastIndexOf(baseOf(object))) continue;
    renames.set(scopedName(object.metadata.namespace, object.metadata.name), stable);
  }
  return renames;
}

/** Replaces the names in every string field. Any kind may refer to them, and the hash prevents false matches. */
export function renamed(object: KubeObject, renames: Renames): KubeObject {
  const visit = (value: Json): Json => {
    if (typeof value === 'string') return renames.get(scopedName(object.metadata.namespace, value)) ?? value;
    if (Array.isArray(value)) return value.map(visit);
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, child = null]) => [key, visit(child)]));
  };
  return renames.size === 0 ? object : (visit(object) as KubeObject);
}

export function mentions(value: Json | undefined, name: string): boolean {
  if (typeof value !== 'object' || value === null) return value === name;
  return Object.values(value).some((child) => mentions(child, name));
}

/** By stable id, the live generation to merge into. One of `preferred` wins; without one, the newest does. */
export function currentGenerations(
  live: ReadonlyMap<ObjectId, KubeObject>,
  renames: Renames,
  preferred: ObjectId[],
): Map<ObjectId, KubeObject> {
  const createdAt = (object: KubeObject): string => stringAt(object.metadata, 'creationTimestamp') ?? '';
  const oldestFirst = [...live.values()].sort((a, b) => createdAt(a).localeCompare(createdAt(b)));
  const candidates = preferred.toReversed().flatMap((id) => live.get(id) ?? []);
  // Prefer the generation that pods read, which has the operator's edits. An immutable one cannot receive older edits.
  const isInUse = (object: KubeObject): boolean =>
    stableName(object) !== undefined &&
    (object.immutable === true || oldestFirst.some((other) => mentions(other.spec, object.metadata.name)));
  const byPriority = [...oldestFirst, ...candidates, ...candidates.filter(isInUse)];
  return new Map(byPriority.map((object) => [stableIdOf(object, renames), object]));
}

export function stableIdOf(object: KubeObject, renames: Renames): ObjectId {
  const { namespace, name } = object.metadata;
  return objectId({ ...object, metadata: { namespace, name: renames.get(scopedName(namespace, name)) ?? name } });
}

/** Keeps the name, labels and annotations of `object`, and takes all other metadata from `existing`. */
export function asSuccessor(object: KubeObject, existing?: KubeObject): KubeObject {
  const { name, namespace, labels, annotations } = object.metadata;
  const given = pickBy({ namespace, labels, annotations }, Boolean);
  return { ...object, metadata: { ...existing?.metadata, name, ...given } };
}
