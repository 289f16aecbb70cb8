// The kubeconfig input is YAML, base64 or a path. Errors never quote it, since it holds credentials.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { isMap, type JsonMap, mapAt, mapsAt } from '../../base/json.ts';
import { decodeText } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';

/** Masking a shorter value would blank out ordinary words of the log. */
const SHORTEST_MASK = 8;
const CREDENTIAL_NAME = /token|secret|password|key/i;

function kubeconfigIn(read: () => string): { text: string; config: JsonMap } | undefined {
  try {
    const text = read();
    const [config] = parseYamlDocuments(text, 'kubeconfig');
    return isMap(config) && 'clusters' in config ? { text, config } : undefined;
  } catch {
    return undefined;
  }
}

function credentialsIn(config: JsonMap): string[] {
  const named = mapsAt(config, 'users').flatMap((entry) => [
    ...Object.entries(mapAt(entry, 'user')),
    ...Object.entries(mapAt(entry, 'user', 'auth-provider', 'config')),
    ...mapsAt(entry, 'user', 'exec', 'env').map(({ name, value }) => [name, value]),
  ]);
  return named.flatMap(([name, value]) =>
    CREDENTIAL_NAME.test(String(name)) && typeof value === 'string' && value.length >= SHORTEST_MASK ? [value] : [],
  );
}

/** Returns the value for `KUBECONFIG`. A kubeconfig given as text is written into `folder`. */
export async function placeKubeconfig(input: string, folder: string, mask: (secret: string) => void): Promise<string> {
  const found = kubeconfigIn(() => input) ?? kubeconfigIn(() => decodeText(Buffer.from(input, 'base64'), 'kubeconfig'));
  if (found) {
    for (const credential of credentialsIn(found.config)) mask(credential);
    const file = join(folder, 'kubeconfig');
    await writeFile(file, found.text, { mode: 0o600 });
    return file;
  }
  const paths = input
    .split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path));
  if (paths.length > 0 && paths.every(existsSync)) return paths.join(delimiter);
  throw new TazunaError('usage', 'The kubeconfig input is neither a kubeconfig, its base64, nor the path of a file.', {
    remedy:
      'Store the output of `kubectl config view --minify --flatten -o json | jq -c .` in a secret, and pass that. ' +
      'Keep it on one line, since the runner masks each line of a secret in the log.',
  });
}
