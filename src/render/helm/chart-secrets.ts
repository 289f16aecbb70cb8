import { isUtf8 } from 'node:buffer';
import type { JsonMap } from '../../base/json.ts';
import { decodeText, readTextFile } from '../../base/system/text.ts';
import { scalarsOf } from '../../secrets/redaction/sensitive-fields.ts';
import type { RenderContext } from '../render-context.ts';
import type { ChartFiles } from './chart.ts';
import { mergeValues } from './values.ts';

const SECRET_VALUES = 'secret-values.yaml';
const SECRET_FOLDER = 'secret/';

interface ChartSecrets {
  values: JsonMap;
  /** By path under `secret/`. */
  files: Map<string, Buffer>;
}

/** Decrypts the chart's secrets and `valuesFiles`, and registers them. Needs no key if nothing is encrypted. */
export async function decryptChartSecrets(
  chartFiles: ChartFiles,
  valuesFiles: string[],
  context: RenderContext,
): Promise<ChartSecrets> {
  const inChart = (wanted: (path: string) => boolean): [string, string][] =>
    [...chartFiles].filter(([path]) => wanted(path)).map(([path, bytes]) => [path, decodeText(bytes, path)]);
  const encryptedFiles = inChart((path) => path.startsWith(SECRET_FOLDER) && !path.endsWith('/.gitkeep'));
  const encryptedValues = inChart((path) => path === SECRET_VALUES);
  for (const path of valuesFiles) encryptedValues.push([path, await readTextFile(path)]);
  if (encryptedFiles.length + encryptedValues.length === 0) return { values: {}, files: new Map() };

  const [{ findSecretKey }, { decrypt }, { decryptValues }] = await Promise.all([
    import('../../secrets/files/secret-key.ts'),
    import('../../secrets/files/cipher.ts'),
    import('../../secrets/files/secret-values.ts'),
  ]);
  const key = await findSecretKey(context.env, context.directory);
  context.secrets.add(key);
  const layers = encryptedValues.map(([path, text]) => decryptValues(text, key, path));
  for (const value of scalarsOf(layers)) context.secrets.add(value);
  const files = new Map(
    encryptedFiles.map(([path, text]) => [path.slice(SECRET_FOLDER.length), decrypt(text, key, path)]),
  );
  for (const content of files.values()) context.secrets.add(content.toString(isUtf8(content) ? 'utf8' : 'base64'));
  return { values: mergeValues(layers), files };
}
