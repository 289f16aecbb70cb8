// Replaces placeholders in parsed objects, not in YAML text, so no value can change an object's structure.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { escapeRegExp } from 'es-toolkit';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { isMap, type Json, jsonEqual, stringifyJson } from '../../base/json.ts';
import { describeObject, isSecret, type KubeObject } from '../../objects/object.ts';
import type { Rendered, RenderedObject } from '../../objects/rendered.ts';
import { normalise, objectsOf } from '../output/stream.ts';
import { isOnePlaceholder, Placeholders } from './placeholders.ts';
import { typedValue } from './text-fields.ts';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';
const HASH_LETTERS = '2456789bcdfghkmt';
/** The suffix that kustomize gives a generated ConfigMap or Secret. */
const HASH_SUFFIX = new RegExp(`(?<=-)[${HASH_LETTERS}]{10}$`);

/** Copies `value`, with each string and each key edited. `keys` lead to `value`, without list indexes. */
function mapStrings(
  value: Json,
  edit: (text: string, keys: string[]) => Json,
  editKey: (key: string) => string,
  keys: string[] = [],
): Json {
  if (typeof value === 'string') return edit(value, keys);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, edit, editKey, keys));
  if (!isMap(value)) return value;
  const entries = new Map<string, Json>();
  for (const [written, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const key = editKey(written);
    if (entries.has(key)) throw new TazunaError('render', `two keys of ${keys.join('.') || 'it'} become the same`);
    entries.set(key, mapStrings(item, edit, editKey, [...keys, key]));
  }
  return Object.fromEntries(entries);
}

/** `stringData` was already folded into `data`, so its placeholders are inside the base64. */
function replaceInSecretData(text: string, placeholders: Placeholders): string {
  if (text.includes('${')) return placeholders.replace(text);
  const bytes = Buffer.from(text, 'base64');
  if (!isUtf8(bytes)) return text;
  const replaced = placeholders.replace(bytes.toString());
  return replaced === bytes.toString() ? text : Buffer.from(replaced).toString('base64');
}

function replaceInObject(object: KubeObject, placeholders: Placeholders, keepSecretData: boolean): KubeObject {
  const { labels, annotations, namespace } = object.metadata;
  if (labels?.[SWITCH] === 'disabled' || annotations?.[SWITCH] === 'disabled') return object;
  const edit = (text: string, keys: string[]): Json => {
    if (keys[0] === 'data' && isSecret(object)) return keepSecretData ? text : replaceInSecretData(text, placeholders);
    const replaced = placeholders.replace(text);
    return isOnePlaceholder(text) ? typedValue(replaced, keys) : replaced;
  };
  try {
    const edited = mapStrings(object, edit, (key) => placeholders.replace(key));
    const [result = object] = objectsOf(edited, 'the result');
    if (namespace && !result.metadata.namespace) throw new TazunaError('render', 'its namespace becomes empty');
    return result;
  } catch (cause) {
    if (!(cause instanceof TazunaError)) throw cause;
    const remedy = cause.remedy ?? 'Correct the values under "substitute".';
    throw new TazunaError('render', `substituting in ${describeObject(object)}: ${cause.message}`, { remedy, cause });
  }
}

/** kustomize hashed the placeholders, so without a new suffix a changed value would restart no pod. */
function rehashedName(before: KubeObject, after: KubeObject): string | undefined {
  const { name } = after.metadata;
  const isGenerated = (isSecret(after) || after.kind === 'ConfigMap') && HASH_SUFFIX.test(name);
  if (!isGenerated || jsonEqual(before.data ?? null, after.data ?? null)) return undefined;
  const digest = createHash('sha256')
    .update(stringifyJson([name, after.data ?? null]))
    .digest();
  return name.replace(HASH_SUFFIX, [...digest.subarray(0, 10)].map((byte) => HASH_LETTERS[byte % 16]).join(''));
}

function replaceInAll(objects: RenderedObject[], replace: (object: KubeObject) => KubeObject): RenderedObject[] {
  return objects.map((each) => ({
    ...each,
    object: replace(each.object),
    ...(each.atFirstRevision && { atFirstRevision: replace(each.atFirstRevision) }),
  }));
}

function substituteObjects(
  objects: RenderedObject[],
  placeholders: Placeholders,
  keepSecretData: boolean,
): RenderedObject[] {
  const names = new Map<string, string>();
  const replaced = replaceInAll(objects, (before) => {
    const after = replaceInObject(before, placeholders, keepSecretData);
    const name = rehashedName(before, after);
    if (name) names.set(after.metadata.name, name);
    return after;
  });
  if (names.size === 0) return replaced;
  const pattern = new RegExp([...names.keys()].map(escapeRegExp).join('|'), 'g');
  const rename = (text: string): string => text.replace(pattern, (name) => names.get(name) ?? name);
  return replaceInAll(replaced, (object) => mapStrings(object, rename, rename) as KubeObject);
}

function notesOf({ unused, leftAlone }: Placeholders): string[] {
  const notes = [...unused].map((name) => `"substitute" lists ${name}, but no object has \${${name}}.`);
  if (leftAlone.size === 0) return notes;
  const names = enumerate([...leftAlone]);
  return [...notes, `Placeholders with a default or "$$" stay as written, since "substitute" does not list: ${names}.`];
}

/** `keepSecretData` is for Secrets that hold a provider's values, in which a placeholder is a coincidence. */
export function substitute(rendered: Rendered, values: Record<string, string>, keepSecretData = false): Rendered {
  const run = (source: RenderedObject[]): { objects: RenderedObject[]; notes: string[] } => {
    const placeholders = new Placeholders(values);
    const objects = substituteObjects(source, placeholders, keepSecretData);
    const all = objects.map(({ object }) => object);
    // Two items of a list may now have the same name or port.
    const merged = all.flatMap((object) => normalise(object, all));
    return { objects, notes: [...merged, ...notesOf(placeholders)] };
  };
  const { objects, notes } = run(rendered.objects);
  const { again } = rendered;
  return {
    ...rendered,
    objects,
    warnings: [...new Set([...rendered.warnings, ...notes])],
    ...(again && { again: async () => run(await again()).objects }),
  };
}
