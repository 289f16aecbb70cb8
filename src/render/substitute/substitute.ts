// Replaces placeholders in parsed objects, not in YAML text, so no value can change an object's structure.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { escapeRegExp } from 'es-toolkit';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { type Json, stringifyJson } from '../../base/json.ts';
import { describeObject, isSecret, type KubeObject } from '../../objects/object.ts';
import type { Rendered, RenderedObject } from '../../objects/rendered.ts';
import { normalise, objectsOf } from '../output/stream.ts';
import { checksumUpdater, type SubstitutedConfig, substitutedConfig } from './checksums.ts';
import { mapStrings } from './map-strings.ts';
import { isOnePlaceholder, Placeholders } from './placeholders.ts';
import { typedValue } from './text-fields.ts';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';
const HASH_LETTERS = '2456789bcdfghkmt';
/** The suffix that kustomize gives a generated ConfigMap or Secret. */
const HASH_SUFFIX = new RegExp(`(?<=-)[${HASH_LETTERS}]{10}$`);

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
function rehashedName({ name, entries }: SubstitutedConfig): string {
  const digest = createHash('sha256')
    .update(stringifyJson([name, entries]))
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
  const substituted = replaceInAll(objects, (object) => replaceInObject(object, placeholders, keepSecretData));
  const results = substituted.map(({ object }) => object);
  const configs = objects.flatMap(({ object }, index) => substitutedConfig(object, results[index] ?? object) ?? []);
  if (configs.length === 0) return substituted;
  const replaced = replaceInAll(substituted, checksumUpdater(configs, results));
  const generated = configs.filter(({ name }) => HASH_SUFFIX.test(name));
  const names = new Map(generated.map((config) => [config.name, rehashedName(config)]));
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
