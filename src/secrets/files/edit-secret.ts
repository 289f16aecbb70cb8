import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve, sep } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { replaceFiles } from '../../base/system/replace-files.ts';
import { repositoryRoot } from '../../base/system/repository-root.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { readTextFile } from '../../base/system/text.ts';
import { decrypt, encrypt } from './cipher.ts';
import type { SecretFormat } from './secret-formats.ts';

const EDITOR_GRACE_MS = 2000;

interface EditRequest {
  /** Need not exist yet. */
  path: string;
  format: SecretFormat;
  key: string;
  /** The draft of a failed edit, to go on from. */
  resume?: string;
}

interface EditContext {
  env: NodeJS.ProcessEnv;
  log: Log;
  signal: AbortSignal;
}

function assertTmpOutsideRepository(editedPath: string): void {
  const checkout = repositoryRoot(resolve(editedPath));
  if (!checkout || !`${realpathSync(tmpdir())}${sep}`.startsWith(`${realpathSync(checkout)}${sep}`)) return;
  const message = `The temporary folder ${tmpdir()} is in the repository, where plain text could be committed.`;
  throw new TazunaError('secret', message, { remedy: 'Set TMPDIR to a folder outside it.' });
}

/** As with git, the variable is a shell command, such as `code --wait`. Returns only once the editor has ended. */
async function runEditor(path: string, { env, signal }: EditContext): Promise<void> {
  signal.throwIfAborted();
  const editor = env.VISUAL || env.EDITOR || 'vi';
  const child = spawn('/bin/sh', ['-c', `exec ${editor} "$1"`, 'sh', path], { env, stdio: 'inherit' });
  const stop = (): void => {
    child.kill();
    setTimeout(() => child.kill('SIGKILL'), EDITOR_GRACE_MS).unref();
  };
  signal.addEventListener('abort', stop);
  const status = await new Promise((done) => child.on('error', done).on('exit', done));
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  if (status === 0) return;
  throw new TazunaError('secret', `The editor (${editor}) failed, so the file was not changed.`, {
    remedy: 'Set EDITOR to a command that waits until the file is closed, such as "code --wait".',
  });
}

async function keepDraft(draft: Buffer, key: string, log: Log): Promise<void> {
  const path = join(tmpdir(), `tazuna-draft-${randomUUID()}`);
  await writeFile(path, encrypt(draft, key), { mode: 0o600 });
  log.warn(`Your edit is kept, encrypted. To go on with it, repeat the command with --resume ${path}`);
}

async function readIfPresent(path: string): Promise<string> {
  return existsSync(path) ? readTextFile(path) : '';
}

/** Opens the decrypted file in the user's editor, then deletes the plain text. Returns whether the file changed. */
export async function editSecret({ path, format, key, resume }: EditRequest, context: EditContext): Promise<boolean> {
  const sealed = await readIfPresent(path);
  const before = format.open(sealed, key, path);
  const start = resume ? decrypt(await readTextFile(resume), key, resume) : before;
  assertTmpOutsideRepository(path);
  return withTempFolder(tmpdir(), 'tazuna-edit', async (folder) => {
    const plainPath = join(folder, basename(path));
    try {
      await writeFile(plainPath, start, { mode: 0o600 });
      await runEditor(plainPath, context);
      const after = await readFile(plainPath);
      if (after.equals(before)) return false;
      if ((await readIfPresent(path)) !== sealed) {
        throw new TazunaError('secret', `${path} changed while you were editing it, so it was not overwritten.`);
      }
      replaceFiles(new Map([[path, format.seal(after, key, path, sealed)]]));
      return true;
    } catch (thrown) {
      const draft = await readFile(plainPath).catch(() => before);
      if (!draft.equals(before)) await keepDraft(draft, key, context.log);
      throw thrown;
    }
  });
}
