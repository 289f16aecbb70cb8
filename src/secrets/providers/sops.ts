import { relative } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { dig } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { decryptSopsFile } from '../files/sops.ts';
import { isEncryptedFile } from '../sops.ts';
import type { ProviderContext, ProviderType, SecretProvider } from './provider.ts';

async function open({ path }: { path: string }, context: ProviderContext): Promise<SecretProvider> {
  const fileName = relative(context.directory, path);
  const text = await readTextFile(path);
  if (!isEncryptedFile(text)) {
    throw new TazunaError('config', `${fileName} is the file of a sops provider, but SOPS did not encrypt it.`, {
      remedy: 'Run `sops encrypt --in-place` on it.',
    });
  }
  const { documents } = await decryptSopsFile({ path, text }, context);
  const read: SecretProvider['read'] = async (_request, key) => {
    const value = documents
      .map((document) => dig(document, key) ?? dig(document, ...key.split('.')))
      .findLast((found) => found !== undefined);
    if (value === undefined || typeof value === 'object') {
      throw new TazunaError('secret', `${fileName} has no single value at ${key}.`, {
        remedy: 'Name a key that holds a text, a number or a boolean. Join nested keys with dots.',
      });
    }
    return String(value);
  };
  return { read, warnings: [] };
}

/** Decrypting the file registers its encrypted values. */
export const sopsFile: ProviderType<{ path: string }> = { open, plainFiles: () => [] };
