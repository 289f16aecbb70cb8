import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { readTextFile } from '../../base/system/text.ts';

const KEY_VARIABLES = ['NELM_SECRET_KEY', 'WERF_SECRET_KEY'];

export function generateSecretKey(): string {
  return randomBytes(16).toString('hex');
}

/** The key in `text`. An error names `source` and never shows the text. */
export function parseSecretKey(text: string, source: string): string {
  const key = text.trim();
  if (/^(?:[\da-f]{16}){2,4}$/i.test(key)) return key;
  throw new TazunaError('secret', `${source} is not a secret key: a key is 32, 48 or 64 hexadecimal digits.`, {
    remedy: 'Check for quotes or missing digits. "tazuna secret key create" makes a new key.',
  });
}

/** Looks where Nelm does, and fails when there is no key. An empty variable, like an unset GitHub secret, is skipped. */
export async function findSecretKey(env: NodeJS.ProcessEnv, directory: string): Promise<string> {
  for (const variable of KEY_VARIABLES) {
    const text = env[variable];
    if (text?.trim()) return parseSecretKey(text, variable);
  }
  const files = [join(directory, '.werf_secret_key'), join(env.HOME || homedir(), '.werf', 'global_secret_key')];
  const file = files.find((path) => existsSync(path));
  if (file) return parseSecretKey(await readTextFile(file), `The content of ${file}`);
  throw new TazunaError('secret', 'Encrypted files need a secret key, and none is set.', {
    remedy: 'Set NELM_SECRET_KEY (the action input secret-key), or put the key in an ignored .werf_secret_key file.',
  });
}
