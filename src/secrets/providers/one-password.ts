import * as z from 'zod/mini';
import { TazunaError } from '../../base/errors.ts';
import { parseJsonMap } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { runTool, ToolFailure } from '../../base/system/process.ts';
import type { ProviderContext, ProviderType, SecretRequest } from './provider.ts';

export const OP_TIMEOUT_MS = 2 * 60_000;

const text = z.nullish(z.string());
const fieldSchema = z.object({ id: text, label: text, value: text });
const itemSchema = z.object({ fields: z.nullish(z.array(fieldSchema)) });
type Field = z.infer<typeof fieldSchema>;
type ItemRef = NonNullable<SecretRequest['item']>;

const fieldsByItem = oncePerRun<Field[]>();

function describeItem({ vault, item }: ItemRef): string {
  return `1Password item "${item}" in vault "${vault}"`;
}

export async function fetchFields(
  ref: ItemRef,
  { env, signal }: Pick<ProviderContext, 'env' | 'signal'>,
): Promise<Field[]> {
  if ([ref.vault, ref.item].some((name) => /^-|^$|\p{Cc}/u.test(name))) {
    const message = `${describeItem(ref)}: a name is empty, starts with "-" or has a control character.`;
    throw new TazunaError('secret', message, { remedy: 'Use the ID of the vault or item in place of its name.' });
  }
  const args = ['--format', 'json', 'item', 'get', '--vault', ref.vault, ref.item];
  const { stdout } = await runTool('op', args, { env, signal, timeoutMs: OP_TIMEOUT_MS }).catch((cause: unknown) => {
    if (!(cause instanceof ToolFailure)) throw cause;
    throw new TazunaError('secret', `Cannot read ${describeItem(ref)}: ${cause.message}`, {
      remedy: 'Check the names, and that op is signed in. In CI, set OP_SERVICE_ACCOUNT_TOKEN.',
      cause,
    });
  });
  const { data: item } = itemSchema.safeParse(parseJsonMap(stdout));
  if (item) return item.fields ?? [];
  // The parser's message is left out, because it could quote a secret.
  throw new TazunaError('secret', `Cannot read ${describeItem(ref)}: op did not print an item as JSON.`, {
    remedy: 'Use version 2 of the 1Password CLI.',
  });
}

async function readField(request: SecretRequest, name: string, context: ProviderContext): Promise<string> {
  const { item: ref, preferLabel, requestedBy, match } = request;
  if (!ref) {
    throw new TazunaError('config', `${requestedBy}: a secret from 1Password has no valid "uri".`, {
      remedy: 'Write op://HOST/VAULT/ITEM.',
    });
  }
  const fields = await fieldsByItem(context, JSON.stringify([ref.vault, ref.item]), () => fetchFields(ref, context));
  const key = preferLabel ? 'label' : 'id';
  const found = fields.filter((field) => field[key] === name).at(match === 'first' ? 0 : -1);
  if (!found) {
    const known = fields.map(({ id, label }) => `${id ?? ''} (label "${label ?? ''}")`).join(', ');
    throw new TazunaError('secret', `${describeItem(ref)} has no field with the ${key} "${name}".`, {
      remedy: known ? `Its fields are: ${known}.` : 'Add the field to the item.',
    });
  }
  const value = found.value ?? '';
  context.secrets.add(value);
  return value;
}

/** Reads fields with the 1Password CLI, which runs once for each item in a run. */
export const onePassword: ProviderType<object> = {
  open: async (_config, context) => ({ read: (request, key) => readField(request, key, context), warnings: [] }),
  plainFiles: () => [],
};
