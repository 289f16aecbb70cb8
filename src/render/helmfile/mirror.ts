import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { InputFile } from '../tool/input-words.ts';

/**
 * Writes each file under `root`, at its absolute path. Everything else in the folders above the files is linked to
 * the original, so relative paths work as they do in the checkout, which is not touched.
 */
export async function writeMirror(root: string, files: InputFile[]): Promise<void> {
  const folders = new Set(files.map(({ path }) => dirname(path)));
  for (const folder of folders) folders.add(dirname(folder));
  const own = new Set([...folders, ...files.map(({ path }) => path)]);
  for (const folder of folders) await mkdir(join(root, folder), { recursive: true });
  await Promise.all(files.map(({ path, text }) => writeFile(join(root, path), text)));
  for (const folder of folders) {
    // A folder above the checkout may not be listable, and helmfile would not list it either.
    const names = await readdir(folder).catch(() => []);
    const others = names.map((name) => join(folder, name)).filter((path) => !own.has(path));
    await Promise.all(others.map((path) => symlink(path, join(root, path))));
  }
}
