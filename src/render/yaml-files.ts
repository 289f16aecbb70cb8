// Lists the files of a folder of plain manifests. `check` needs this without the code that renders them.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { folderTypeOf, MANIFEST_FILE, statOf } from '../config/resolve/paths.ts';

const MAX_FILES = 5000;
const MAX_TOTAL_MIB = 64;

export function shown(path: string): string {
  return relative('.', path) || '.';
}

/** Throws for the folder of another manifest type: its patches and templates would be deployed as whole objects. */
function refuseOtherType(folder: string, names: string[]): void {
  const type = folderTypeOf(names);
  if (!type) return;
  throw new TazunaError('render', `${shown(folder)} is a ${type} source, not plain YAML`, {
    remedy: `List it as a manifest of "type: ${type}", and keep it outside the path of this one.`,
  });
}

/** The manifest files under `folder`, by name. Hidden names are skipped, and links to folders are not followed. */
function* filesUnder(folder: string, warnings: string[]): Generator<string> {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
  refuseOtherType(
    folder,
    entries.map(({ name }) => name),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(path, warnings);
    else if (statOf(path)?.isDirectory()) warnings.push(`${shown(path)} is a link to a folder, so it is not read.`);
    else if (MANIFEST_FILE.test(entry.name)) yield path;
  }
}

/** Checks the limits before any file is read. */
export function listFiles(folder: string, warnings: string[]): string[] {
  const files: string[] = [];
  let bytes = 0;
  for (const file of filesUnder(folder, warnings)) {
    bytes += statOf(file)?.size ?? 0;
    if (files.push(file) <= MAX_FILES && bytes <= MAX_TOTAL_MIB * 2 ** 20) continue;
    throw new TazunaError('render', `${shown(folder)} passes the limit of ${MAX_FILES} files or ${MAX_TOTAL_MIB} MiB`, {
      remedy: 'Check that this is the right folder, or split it into several manifests.',
    });
  }
  if (files.length > 0) return files;
  throw new TazunaError('render', `${shown(folder)} has no .yaml, .yml or .json file`, {
    remedy: 'Correct the path, or remove the manifest.',
  });
}
