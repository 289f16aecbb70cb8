import { TazunaError } from '../../base/errors.ts';
import { dig, isMap, type JsonMap } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';

function mergeTwo(base: JsonMap, over: JsonMap): JsonMap {
  const merged = Object.entries(over).map(([key, value]) => {
    const earlier = dig(base, key);
    return [key, isMap(earlier) && isMap(value) ? mergeTwo(earlier, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** As Helm merges values files: maps deeply, the later one winning. A null stays, to remove the chart's default. */
export function mergeValues(layers: JsonMap[]): JsonMap {
  return layers.reduce(mergeTwo, {});
}

/** `decrypted` stands in for the file's content. */
export async function readValuesFile(path: string, decrypted?: string): Promise<JsonMap> {
  const documents = parseYamlDocuments(decrypted ?? (await readTextFile(path)), path).filter(
    (document) => document !== null,
  );
  if (documents.every(isMap)) return mergeValues(documents);
  throw new TazunaError('render', `${path} is not a map of values`, { remedy: 'Write "key: value" lines.' });
}
