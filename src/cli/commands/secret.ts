import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import type { Command } from 'commander';
import { messageOf, TazunaError } from '../../model/errors.ts';
import { readTextFile } from '../../model/text.ts';
import { replaceFiles } from '../../secrets/replace-files.ts';
import { findSecretKey, generateSecretKey, parseSecretKey } from '../../secrets/secret-key.ts';
import { inSession, type Session } from '../session.ts';

const KINDS = {
  file: { summary: "a file of a chart's secret/ folder", plain: '~/tls.key', sealed: 'chart/secret/tls.key' },
  values: { summary: 'the values of a YAML file', plain: '~/values.yaml', sealed: 'chart/secret-values.yaml' },
};
type Kind = keyof typeof KINDS;

function example(line: string): string {
  return `\nExample:\n  ${line}`;
}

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

async function encryptCommand(kind: Kind, path: string, out: string | undefined, session: Session): Promise<void> {
  const { MAX_PLAIN_BYTES, SECRET_FORMATS, tooLargeToEncrypt } = await import('../../secrets/secret-formats.ts');
  const key = await findSecretKey(session.env, '.');
  const plain = await readInput(path, MAX_PLAIN_BYTES, session.signal);
  if (plain.length > MAX_PLAIN_BYTES) throw tooLargeToEncrypt(nameOf(path));
  const sealed = SECRET_FORMATS[kind].seal(plain, key, nameOf(path));
  if (out) replaceFiles(new Map([[out, sealed]]));
  else session.printUnredacted(sealed);
}

async function decryptCommand(kind: Kind, path: string, session: Session): Promise<void> {
  const { SECRET_FORMATS } = await import('../../secrets/secret-formats.ts');
  const key = await findSecretKey(session.env, '.');
  const sealed = await readTextFile(path);
  session.printUnredacted(SECRET_FORMATS[kind].open(sealed, key, path));
}

async function editCommand(kind: Kind, path: string, resume: string | undefined, session: Session): Promise<void> {
  const { SECRET_FORMATS } = await import('../../secrets/secret-formats.ts');
  const { editSecret } = await import('../../secrets/edit-secret.ts');
  const key = await findSecretKey(session.env, '.');
  const changed = await editSecret({ path, format: SECRET_FORMATS[kind], key, resume }, session);
  session.print(changed ? `Saved ${path}.` : `${path} is unchanged.`);
}

async function rotateCommand(paths: string[], { env, print }: Session): Promise<void> {
  const { rotateKey } = await import('../../secrets/rotate-key.ts');
  if (!env.NELM_NEW_SECRET_KEY) {
    throw new TazunaError('usage', 'NELM_NEW_SECRET_KEY is not set.', {
      remedy: 'Make a key with "tazuna secret key create", store it safely, and put it in that variable.',
    });
  }
  const newKey = parseSecretKey(env.NELM_NEW_SECRET_KEY, 'NELM_NEW_SECRET_KEY');
  for (const file of await rotateKey(paths, await findSecretKey(env, '.'), newKey)) print(`Re-encrypted ${file}`);
  print('Now replace the old key wherever it is stored, and commit the files.');
}

function registerKey(secret: Command): void {
  const key = secret.command('key').description('create and rotate the secret key');
  key
    .command('create')
    .description('print a new key')
    .addHelpText('after', example('export NELM_SECRET_KEY="$(tazuna secret key create)"'))
    .action((_flags: unknown, command: Command) =>
      inSession(command, async (session) => session.printUnredacted(`${generateSecretKey()}\n`)),
    );
  key
    .command('rotate')
    .description('re-encrypt files, all or none, from the current key to NELM_NEW_SECRET_KEY')
    .argument('<paths...>', "charts' folders, and further encrypted values files")
    .addHelpText('after', example('tazuna secret key rotate chart production/secret-values.yaml'))
    .action((paths: string[], _flags: unknown, command: Command) =>
      inSession(command, (session) => rotateCommand(paths, session)),
    );
}

function registerKind(secret: Command, kind: Kind): void {
  const { summary, plain, sealed } = KINDS[kind];
  const group = secret.command(kind).description(`encrypt, decrypt or edit ${summary}`);
  group
    .command('encrypt')
    .description(`encrypt ${summary}`)
    .argument('<file>', 'the plain file, or - for standard input')
    .option('--out <file>', 'write here, which may be the same file, instead of printing')
    .addHelpText('after', example(`tazuna secret ${kind} encrypt ${plain} --out ${sealed}`))
    .action((path: string, { out }: { out?: string }, command: Command) =>
      inSession(command, (session) => encryptCommand(kind, path, out, session)),
    );
  group
    .command('decrypt')
    .description('print the plain text')
    .argument('<file>', 'the encrypted file')
    .addHelpText('after', example(`tazuna secret ${kind} decrypt ${sealed}`))
    .action((path: string, _flags: unknown, command: Command) =>
      inSession(command, (session) => decryptCommand(kind, path, session)),
    );
  group
    .command('edit')
    .description('change or create an encrypted file in $VISUAL or $EDITOR')
    .argument('<file>', 'the encrypted file')
    .option('--resume <draft>', 'go on with the draft that a failed edit left')
    .addHelpText('after', example(`tazuna secret ${kind} edit ${sealed}`))
    .action((path: string, { resume }: { resume?: string }, command: Command) =>
      inSession(command, (session) => editCommand(kind, path, resume, session)),
    );
}

export function register(program: Command): void {
  const secret = program
    .command('secret')
    .description("work with charts' encrypted files; the key comes from NELM_SECRET_KEY or .werf_secret_key")
    .addHelpText('after', example(`tazuna secret values edit ${KINDS.values.sealed}`));
  registerKey(secret);
  registerKind(secret, 'file');
  registerKind(secret, 'values');
}
