import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, TazunaError } from '../errors.ts';

interface StagedFile {
  target: string;
  staging: string;
  content: string;
  original: Buffer | undefined;
}

function prepare(path: string, content: string): StagedFile {
  const exists = existsSync(path);
  const target = exists ? realpathSync(path) : path;
  const staging = join(dirname(target), `.tazuna-${randomUUID()}`);
  return { target, staging, content, original: exists ? readFileSync(target) : undefined };
}

function stage({ target, staging, content, original }: StagedFile): void {
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(staging, content, { flush: true });
  if (original) chmodSync(staging, statSync(target).mode);
}

function restore({ target, original }: StagedFile): void {
  if (original) writeFileSync(target, original);
  else rmSync(target);
}

/** Writes every file or none, keeping modes and symbolic links. Synchronous, so that no signal handler runs between. */
export function replaceFiles(contents: Map<string, string>): void {
  let files: StagedFile[] = [];
  const replaced: StagedFile[] = [];
  try {
    files = [...contents].map(([path, content]) => prepare(path, content));
    files.forEach(stage);
    for (const file of files) {
      renameSync(file.staging, file.target);
      replaced.push(file);
    }
  } catch (cause) {
    replaced.forEach(restore);
    for (const { staging } of files) if (existsSync(staging)) rmSync(staging);
    throw new TazunaError('config', `Cannot write, so no file was changed: ${messageOf(cause)}`, {
      remedy: 'Check the path, its permissions and the free space.',
      cause,
    });
  }
}
