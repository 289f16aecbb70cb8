import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, TazunaError } from '../errors.ts';

interface StagedFile {
  target: string;
  staging: string;
  content: string;
  original: Buffer | undefined;
}

function prepare(path: string, content: string): StagedFile {
  const exists = fs.existsSync(path);
  const target = exists ? fs.realpathSync(path) : path;
  const staging = join(dirname(target), `.tazuna-${randomUUID()}`);
  return { target, staging, content, original: exists ? fs.readFileSync(target) : undefined };
}

function stage({ target, staging, content, original }: StagedFile): void {
  fs.mkdirSync(dirname(target), { recursive: true });
  fs.writeFileSync(staging, content, { flush: true });
  if (original) fs.chmodSync(staging, fs.statSync(target).mode);
}

function restore({ target, original }: StagedFile): void {
  if (original) fs.writeFileSync(target, original);
  else fs.rmSync(target);
}

/** Writes every file or none, keeping modes and symbolic links. Synchronous, so no signal handler interrupts it. */
export function replaceFiles(contents: Map<string, string>): void {
  let files: StagedFile[] = [];
  const replaced: StagedFile[] = [];
  try {
    files = [...contents].map(([path, content]) => prepare(path, content));
    files.forEach(stage);
    for (const file of files) {
      fs.renameSync(file.staging, file.target);
      replaced.push(file);
    }
  } catch (cause) {
    replaced.forEach(restore);
    for (const { staging } of files) if (fs.existsSync(staging)) fs.rmSync(staging);
    throw new TazunaError('config', `Cannot write, so no file was changed: ${messageOf(cause)}`, {
      remedy: 'Check the path, its permissions and the free space.',
      cause,
    });
  }
}
