// A private copy of a renderer's inputs, in which some files differ. The checkout is not touched.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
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
  /** Folders that must be the mirror's own, even if they hold none of `files`. */
  folders?: string[];
}

function nearestFolder(path: string): string {
  return existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));
}

/**
 * The content that reproduces these files and whole folders, except the folder `skipped`. Links stay links, so
 * kustomize's load restrictions judge the mirror as they would the original. A missing path can be created in it.
 */
export function contentOf(paths: string[], skipped: string): MirrorContent {
  const [files, links, folders] = [new Map<string, undefined>(), new Map<string, string>(), new Set<string>()];
  /** Returns the real path, and notes each link on the way to it. */
  const follow = (path: string): string => {
    if (dirname(path) === path) return path;
    const entry = join(follow(dirname(path)), basename(path));
    const real = existsSync(entry) ? realpathSync(entry) : entry;
    if (real !== entry) links.set(entry, real);
    return real;
  };
  const walked = new Set([skipped]);
  const add = (path: string): void => {
    const real = follow(path);
    if (walked.has(real)) return;
    walked.add(real);
    if (!existsSync(real)) folders.add(nearestFolder(real));
    else if (statSync(real).isFile()) files.set(real, undefined);
    else if (statSync(real).isDirectory()) addFolder(real);
  };
  const addFolder = (folder: string): void => {
    folders.add(folder);
    for (const name of readdirSync(folder)) if (!NOT_COPIED.has(name)) add(join(folder, name));
  };
  for (const path of paths) add(path);
  return { files, links, folders: [...folders] };
}

/**
 * Writes each file under `root`, at its absolute path. Everything else in the folders above the files is linked to
 * the original, so relative paths work as they do in the checkout.
 */
export async function writeMirror(root: string, content: MirrorContent): Promise<void> {
  const { files, links = new Map<string, string>(), copiedFolders = [] } = content;
  const folders = new Set(
    [...files.keys(), ...links.keys(), ...copiedFolders].map(dirname).concat(content.folders ?? []),
  );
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
