import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { kustomizationFiles } from '../../config/inputs/kustomization-files.ts';
import { KUSTOMIZATION_FILES } from '../../config/resolve/paths.ts';
import { decryptSopsFile } from '../../secrets/files/sops.ts';
import { needsDecryption } from '../../secrets/sops.ts';
import type { RenderContext } from '../render-context.ts';
import { readInputFiles } from '../tool/input-files.ts';
import { type MirrorContent, withOriginalPaths, writeMirror } from '../tool/mirror.ts';

/**
 * Calls `build` with the kustomization's folder or, if it reads encrypted files, with a decrypted copy. Decrypting
 * after the build would be too late: kustomize changes fields that the MAC covers, and hashes a generator's content.
 */
export async function withDecryptedKustomization<T>(
  folder: string,
  context: RenderContext,
  build: (folder: string) => Promise<T>,
): Promise<T> {
  const { files, links } = kustomizationFiles(folder);
  const encrypted = readInputFiles([...files]).filter(({ text }) => needsDecryption(text));
  if (encrypted.length === 0) return build(folder);
  // kustomize refuses a link that leaves its folder, so the files that are not encrypted are copied too.
  const contents: MirrorContent['files'] = new Map([...files].map((path) => [path, undefined]));
  for (const file of encrypted) contents.set(file.path, (await decryptSopsFile(file, context)).bytes);
  // kustomize reads the values of a chart that it pulls into `charts`, so that folder may not be a link either.
  const copiedFolders = [...files]
    .filter((path) => KUSTOMIZATION_FILES.includes(basename(path)))
    .map((path) => join(dirname(path), 'charts'))
    .filter(existsSync);
  return withTempFolder(await realpath(context.scratch), 'decrypted', async (root) => {
    await writeMirror(root, { files: contents, links, copiedFolders });
    return build(join(root, links.get(folder) ?? folder)).catch((error: unknown) => {
      throw withOriginalPaths(error, root);
    });
  });
}
