import { TazunaError } from '../../base/errors.ts';
import { dig, isMap, type JsonMap, setField } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';

function mergeTwo(base: JsonMap, over: JsonMap): JsonMap {
  if (Object.keys(over).length === 0) return base;
  const merged: JsonMap = {};
  // For a map of many keys, this loop is several times faster than a spread.
  for (const key of Object.keys(base)) setField(merged, key, base[key]);
  for (const key of Object.keys(over)) {
    const [earlier, value] = [dig(base, key), over[key]];
    setField(merged, key, isMap(earlier) && isMap(value) ? mergeTwo(earlier, value) : value);
  }
  return merged;
}

/**
 * As Helm merges values files: maps deeply, the later one winning. A null stays, to remove the chart's default.
 * The result shares maps with the layers, and may be one of them.
 */
export function mergeValues(layers: JsonMap[]): JsonMap {
  const [first = {}, ...rest] = layers;
  return rest.reduce(mergeTwo, first);
}

/** `decrypted` stands in for the file's content. */
export async function readValuesFile(path: string, decrypted?: string): Promise<JsonMap> {
  const documents = parseYamlDocuments(decrypted ?? (await readTextFile(path)), path).filter(
    (document) => document !== null,
  );
  if (documents.every(isMap)) return mergeValues(documents);
  throw new TazunaError('render', `${path} is not a map of values`, { remedy: 'Write "key: value" lines.' });
}
