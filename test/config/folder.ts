import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { inspectProject, type LoadOptions } from '../../src/config/load.ts';

export type Files = Record<string, string | Uint8Array>;

/** A folder with these files, which ends with the test. */
export function folderWith(files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), 'tazuna config '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Inspects a tazuna.yaml. `found` has each problem as `error file:line:column message. remedy`. */
export async function inspect(text: string | Uint8Array, options: Partial<LoadOptions> = {}, files: Files = {}) {
  const folder = folderWith({ 'tazuna.yaml': text, ...files });
  const defaults = { requireEnvironment: true, requirePaths: false, strictNames: true };
  const { project, problems } = await inspectProject({ file: join(folder, 'tazuna.yaml'), ...defaults, ...options });
  const found = problems.map(
    ({ severity, file = '', line, column, message, remedy }) =>
      `${severity} ${basename(file)}:${line}:${column} ${message}. ${remedy}`,
  );
  return { folder, project, problems, found };
}
