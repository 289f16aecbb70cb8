// Lists and creates 1Password items. Nothing here edits or deletes one.

import { attempt } from 'es-toolkit';
import * as z from 'zod/mini';
import { TazunaError } from '../../base/errors.ts';
import { requireTool, runTool, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import { OP_TIMEOUT_MS } from './one-password.ts';

type OpContext = Pick<ToolOptions, 'env' | 'signal'>;

export interface NewItem {
  title: string;
  note: string;
  /** Values by label. */
  fields: Map<string, string>;
}

/** The ids and labels of the fields that every API Credential item has. */
const BUILT_IN_FIELD = /^(?:notesPlain|username|credential|type|filename|validFrom|expires|hostname)$/i;

const listSchema = z.array(z.object({ title: z.string() }));

/** The label for a Secret's key. No key has a space, so a changed label cannot be that of another key. */
export function labelFor(key: string): string {
  return BUILT_IN_FIELD.test(key) ? `secret ${key}` : key;
}

function explain(what: string, remedy: string): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof ToolFailure)) throw cause;
    throw new TazunaError('secret', `${what}: ${cause.message.replace(/^sh /, 'op ')}`, { remedy, cause });
  };
}

export async function listTitles(vault: string, { env, signal }: OpContext): Promise<string[]> {
  const what = `Cannot list 1Password vault "${vault}"`;
  const args = ['--format', 'json', 'item', 'list', '--vault', vault];
  const { stdout } = await runTool('op', args, { env, signal, timeoutMs: OP_TIMEOUT_MS }).catch(
    explain(what, 'Check the name, and that op is signed in.'),
  );
  const [, items] = attempt(() => listSchema.parse(JSON.parse(stdout)));
  if (items) return items.map(({ title }) => title);
  throw new TazunaError('secret', `${what}: op did not print a list as JSON.`, {
    remedy: 'Use version 2 of the 1Password CLI.',
  });
}

/** The values reach `op` only on its standard input. */
export async function createItem(vault: string, { title, note, fields }: NewItem, context: OpContext): Promise<void> {
  const { env, signal } = context;
  const input = JSON.stringify({
    title,
    category: 'API_CREDENTIAL',
    fields: [
      { id: 'notesPlain', type: 'STRING', purpose: 'NOTES', label: 'notesPlain', value: note },
      ...[...fields].map(([label, value]) => ({ type: 'CONCEALED', label, value })),
    ],
  });
  const args = ['item', 'create', '--vault', vault, '-'];
  const options = { env, signal, input, timeoutMs: OP_TIMEOUT_MS };
  // op reads a template only from a true pipe, and on Unix Node gives a child a socket. `cat` turns it into a pipe.
  const created =
    process.platform === 'win32'
      ? runTool('op', args, options)
      : runTool('sh', ['-c', 'cat | "$@"', 'sh', requireTool('op', env), ...args], options);
  await created.catch(explain('its item cannot be created', `Check that you may write to vault "${vault}".`));
}
