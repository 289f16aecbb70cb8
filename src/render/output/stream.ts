import { TazunaError } from '../../base/errors.ts';
import { isMap, type Json, type JsonMap, mapAt, stringAt } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { describeObject, isSecret, type KubeObject } from '../../objects/object.ts';
import { nameIfGeneratedHook } from './generated-name.ts';
import { dropUnsetNulls } from './nulls.ts';
import { mergeRepeatedKeys } from './repeated-keys.ts';

interface ParsedStream {
  objects: KubeObject[];
  warnings: string[];
}

/** Helm 4 prints a registry's progress before the manifests: https://github.com/helm/helm/issues/32215 */
const REGISTRY_PROGRESS = /^(?:(?:Pulled|Digest): \S+\r?\n)+/;

function foldStringData(secret: KubeObject): void {
  const { stringData } = secret;
  if (stringData === undefined) return;
  const invalid = (what: string, remedy: string): TazunaError =>
    new TazunaError('render', `${describeObject(secret)}: ${what}`, { remedy });
  if (!isMap(stringData) || !isMap(secret.data ?? {})) {
    throw invalid('data and stringData must be maps', 'Write one "key: value" line for each entry.');
  }
  const encoded = Object.entries(stringData).map(([key, value]) => {
    if (typeof value !== 'string') throw invalid(`stringData.${key} is not a string`, 'Put the value in quotes.');
    return [key, Buffer.from(value).toString('base64')];
  });
  if (encoded.length > 0) secret.data = { ...mapAt(secret, 'data'), ...Object.fromEntries(encoded) };
  delete secret.stringData;
}

/** Drops labels and annotations that are not strings, as Nelm does, and returns a warning for each. */
function dropNonStrings(object: KubeObject, field: 'labels' | 'annotations'): string[] {
  const entries: Json = object.metadata[field] ?? {};
  if (!isMap(entries)) throw new TazunaError('render', `${describeObject(object)}: metadata.${field} must be a map`);
  const keys = Object.keys(entries).filter((key) => typeof (entries[key] ?? '') !== 'string');
  return keys.map((key) => {
    const fault = `${describeObject(object)}: the value of ${key} in metadata.${field} is not a string`;
    // Dropping this annotation would print the values that it should hide, so fail instead.
    if (key.startsWith('werf.io/sensitive')) throw new TazunaError('render', fault, { remedy: 'Put it in quotes.' });
    delete entries[key];
    return `${fault}, so it is left out. Put it in quotes.`;
  });
}

function checkIdentity(document: JsonMap, where: string): KubeObject {
  nameIfGeneratedHook(document);
  const fields = [['apiVersion'], ['kind'], ['metadata', 'name']];
  const missing = fields.filter((keys) => !stringAt(document, ...keys)).map((keys) => keys.join('.'));
  const { namespace, generateName } = mapAt(document, 'metadata');
  if (typeof (namespace ?? '') !== 'string') missing.push('metadata.namespace');
  if (missing.length === 0) return document as KubeObject;
  const known = [stringAt(document, 'kind'), stringAt(document, 'metadata', 'name')].filter(Boolean).join(' ');
  throw new TazunaError('render', `${where}${known && ` (${known})`} needs a string for ${missing.join(', ')}`, {
    remedy: generateName
      ? 'Give it a name in place of generateName. With werf.io/delete-policy: before-creation it runs on each deploy.'
      : 'Add what is missing, and quote a value that looks like a number or a boolean.',
  });
}

/** The objects of one document, with lists expanded. `where` starts a sentence about the document. */
export function objectsOf(document: Json, where: string): KubeObject[] {
  if (document === null || (isMap(document) && Object.keys(document).length === 0)) return [];
  if (!isMap(document)) throw new TazunaError('render', `${where} is not a Kubernetes object`);
  const kind = stringAt(document, 'kind') ?? '';
  const isList = kind === 'List' || (kind.endsWith('List') && !stringAt(document, 'metadata', 'name'));
  const items = document.items ?? (kind === 'List' ? [] : undefined);
  if (!isList || !Array.isArray(items)) return [checkIdentity(document, where)];
  const list = where.charAt(0).toLowerCase() + where.slice(1);
  return items.flatMap((item, index) => objectsOf(item, `Item ${index + 1} of the list in ${list}`));
}

/** Drops unset nulls, folds `stringData` and merges repeated list items, in place. Returns warnings. */
export function normalise(object: KubeObject, objects: KubeObject[]): string[] {
  dropUnsetNulls(object);
  if (isSecret(object)) foldStringData(object);
  return [
    ...dropNonStrings(object, 'labels'),
    ...dropNonStrings(object, 'annotations'),
    ...mergeRepeatedKeys(object, objects),
  ];
}

/** The objects in a renderer's output, with lists expanded, and normalised. */
export function parseStream(text: string, sourceName: string): ParsedStream {
  const objects = parseYamlDocuments(text.replace(REGISTRY_PROGRESS, ''), sourceName).flatMap((document, index) =>
    objectsOf(document, `Document ${index + 1} of ${sourceName}`),
  );
  return { objects, warnings: objects.flatMap((object) => normalise(object, objects)) };
}
