// A private copy of a renderer's inputs, in which some files differ. The checkout is not touched.
import { existsSync } from 'node:fs';
import { copyFile, cp, mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';

const NOT_COPIED = new Set(['.git', 'node_modules']);

export interface MirrorContent {
  /** By absolute path: the file's new content, or undefined to copy it. */
  files: Map<string, string | Buffer | undefined>;
  /** Symbolic links that lead to the mirror's copy of their target. */
  links?: Map<string, string>;
  /** Folders that are copied whole, because the renderer may write into them. */
  copiedFolders?: string[];
}

/**
 * Writes each file under `root`, at its absolute path. Everything else in the folders above the files is linked to
 * the original, so relative paths work as they do in the checkout.
 */
export async function writeMirror(root: string, content: MirrorContent): Promise<void> {
  const { files, links = new Map<string, string>(), copiedFolders = [] } = content;
  const folders = new Set([...files.keys(), ...links.keys(), ...copiedFolders].map(dirname));
  for (const folder of folders) folders.add(dirname(folder));
  for (const folder of folders) await mkdir(join(root, folder), { recursive: true });
  const filter = (path: string): boolean => !NOT_COPIED.has(basename(path)) && existsSync(path);
  for (const folder of copiedFolders)
    await cp(folder, join(root, folder), { recursive: true, dereference: true, filter });
  for (const [path, text] of files) {
    await (text === undefined ? copyFile(path, join(root, path)) : writeFile(join(root, path), text));
  }
  const link = async (path: string, target: string): Promise<void> => {
    await symlink(target, join(root, path)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
  };
  for (const [path, target] of links) await link(path, join(root, target));
  for (const folder of folders) {
    // A folder above the checkout may not be listable, and the renderer would not list it either.
    const names = await readdir(folder).catch(() => []);
    await Promise.all(names.map((name) => link(join(folder, name), join(folder, name))));
  }
}

/** Makes an error name the checkout's files instead of their copies under `root`. */
export function withOriginalPaths(error: unknown, root: string): unknown {
  if (error instanceof TazunaError) error.message = error.message.replaceAll(root, '');
  return error;
}
