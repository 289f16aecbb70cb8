// What the `secret` commands do. Kept apart from their flags, so that other commands need not load it.
import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { messageOf, TazunaError } from '../base/errors.ts';
import { replaceFiles } from '../base/system/replace-files.ts';
import { readTextFile } from '../base/system/text.ts';
import { editSecret } from '../secrets/files/edit-secret.ts';
import { rotateKey } from '../secrets/files/rotate-key.ts';
import { MAX_PLAIN_BYTES, SECRET_FORMATS, tooLargeToEncrypt } from '../secrets/files/secret-formats.ts';
import { findSecretKey, generateSecretKey, parseSecretKey } from '../secrets/files/secret-key.ts';
import type { Terminal } from './terminal.ts';

export type SecretKind = keyof typeof SECRET_FORMATS;

function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** The bytes of a file, or of standard input for `-`. Stops reading once there are more than `limit`. */
async function readInput(path: string, limit: number, signal: AbortSignal): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, path === '-' ? process.stdin : createReadStream(path))) {
      chunks.push(chunk as Buffer);
      size += (chunk as Buffer).length;
      if (size > limit) break;
    }
  } catch (cause) {
    throw new TazunaError('usage', `Cannot read ${nameOf(path)}: ${messageOf(cause)}`, { cause });
  }
  return Buffer.concat(chunks);
}

export async function encrypt(
  kind: SecretKind,
  path: string,
  out: string | undefined,
  terminal: Terminal,
): Promise<void> {
  const key = await findSecretKey(terminal.env, '.');
  const plain = await readInput(path, MAX_PLAIN_BYTES, terminal.signal);
  if (plain.length > MAX_PLAIN_BYTES) throw tooLargeToEncrypt(nameOf(path));
  const sealed = SECRET_FORMATS[kind].seal(plain, key, nameOf(path));
  if (out) replaceFiles(new Map([[out, sealed]]));
  else terminal.printUnredacted(sealed);
}

export async function decrypt(kind: SecretKind, path: string, terminal: Terminal): Promise<void> {
  const key = await findSecretKey(terminal.env, '.');
  const sealed = await readTextFile(path);
  terminal.printUnredacted(SECRET_FORMATS[kind].open(sealed, key, path));
}

export async function edit(
  kind: SecretKind,
  path: string,
  resume: string | undefined,
  terminal: Terminal,
): Promise<void> {
  const key = await findSecretKey(terminal.env, '.');
  const changed = await editSecret({ path, format: SECRET_FORMATS[kind], key, resume }, terminal);
  terminal.print(changed ? `Saved ${path}.` : `${path} is unchanged.`);
}

export async function rotate(paths: string[], { env, print }: Terminal): Promise<void> {
  if (!env.NELM_NEW_SECRET_KEY) {
    throw new TazunaError('usage', 'NELM_NEW_SECRET_KEY is not set.', {
      remedy: 'Make a key with "tazuna secret key create", store it safely, and put it in that variable.',
    });
  }
  const newKey = parseSecretKey(env.NELM_NEW_SECRET_KEY, 'NELM_NEW_SECRET_KEY');
  for (const file of await rotateKey(paths, await findSecretKey(env, '.'), newKey)) print(`Re-encrypted ${file}`);
  print('Now replace the old key wherever it is stored, and commit the files.');
}

export function createKey(terminal: Terminal): void {
  terminal.printUnredacted(`${generateSecretKey()}\n`);
}
