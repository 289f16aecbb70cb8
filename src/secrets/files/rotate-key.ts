import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { replaceFiles } from '../../base/system/replace-files.ts';
import { readTextFile } from '../../base/system/text.ts';
import { SECRET_FORMATS, type SecretFormat } from './secret-formats.ts';

interface EncryptedFile {
  path: string;
  format: SecretFormat;
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    if (name === '.gitkeep') return [];
    const path = join(folder, name);
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? filesUnder(path) : [path];
  });
}

function encryptedFilesAt(path: string): EncryptedFile[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [{ path, format: SECRET_FORMATS.values }];
  const [values, folder] = [join(path, 'secret-values.yaml'), join(path, 'secret')];
  const files = [
    ...(existsSync(values) ? [{ path: values, format: SECRET_FORMATS.values }] : []),
    ...(existsSync(folder) ? filesUnder(folder) : []).map((file) => ({ path: file, format: SECRET_FORMATS.file })),
  ];
  if (files.length > 0) return files;
  throw new TazunaError('secret', `${path} has no secret-values.yaml and no files in secret/.`, {
    remedy: 'Name the folder of a chart, or an encrypted values file.',
  });
}

/** Re-encrypts charts' secrets and further values files, all or none. Returns the files. */
export async function rotateKey(paths: string[], oldKey: string, newKey: string): Promise<string[]> {
  if (oldKey.toLowerCase() === newKey.toLowerCase()) {
    throw new TazunaError('secret', 'The new key is the same as the old one.', {
      remedy: 'Make one with "tazuna secret key create".',
    });
  }
  const contents = new Map<string, string>();
  const seen = new Set<string>();
  for (const { path, format } of paths.flatMap(encryptedFilesAt)) {
    const sealed = await readTextFile(path);
    if (seen.has(realpathSync(path))) continue;
    seen.add(realpathSync(path));
    contents.set(path, format.rekey(sealed, oldKey, newKey, path));
  }
  replaceFiles(contents);
  return [...contents.keys()];
}
