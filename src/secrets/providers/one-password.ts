import * as z from 'zod/mini';
import { TazunaError } from '../../base/errors.ts';
import type { SecretRegistry } from '../../base/log.ts';
import { runTool, ToolFailure } from '../../base/system/process.ts';

/** What reading needs of a run. A `RenderContext` will do. */
export interface OnePasswordContext {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  secrets: SecretRegistry;
}

export interface OnePasswordField {
  vault: string;
  item: string;
  field: string;
  /** Whether `field` is the field's id or its label. */
  key: 'id' | 'label';
}

const OP_TIMEOUT_MS = 2 * 60_000;

const text = z.nullish(z.string());
const itemSchema = z.object({ fields: z.nullish(z.array(z.object({ id: text, label: text, value: text }))) });
type Item = z.infer<typeof itemSchema>;

/** A run has one registry, so its items are dropped with it. */
const itemsByRun = new WeakMap<SecretRegistry, Map<string, Promise<Item>>>();

function describeItem({ vault, item }: OnePasswordField): string {
  return `1Password item "${item}" in vault "${vault}"`;
}

async function runItemGet(wanted: OnePasswordField, { env, signal }: OnePasswordContext): Promise<string> {
  if ([wanted.vault, wanted.item].some((name) => /^-|^$|\p{Cc}/u.test(name))) {
    throw new TazunaError(
      'secret',
      `${describeItem(wanted)}: a name is empty, starts with "-" or has a control character.`,
      {
        remedy: 'Use the ID of the vault or item in place of its name.',
      },
    );
  }
  const args = ['--format', 'json', 'item', 'get', '--vault', wanted.vault, wanted.item];
  try {
    return (await runTool('op', args, { env, signal, timeoutMs: OP_TIMEOUT_MS })).stdout;
  } catch (cause) {
    if (!(cause instanceof ToolFailure)) throw cause;
    throw new TazunaError('secret', `Cannot read ${describeItem(wanted)}: ${cause.message}`, {
      remedy: 'Check the names, and that op is signed in. In CI, set OP_SERVICE_ACCOUNT_TOKEN.',
      cause,
    });
  }
}

async function fetchItem(wanted: OnePasswordField, context: OnePasswordContext): Promise<Item> {
  const json = await runItemGet(wanted, context);
  try {
    return itemSchema.parse(JSON.parse(json));
  } catch {
    // The parser's message would quote the output.
    throw new TazunaError('secret', `Cannot read ${describeItem(wanted)}: op did not print an item as JSON.`, {
      remedy: 'Use version 2 of the 1Password CLI.',
    });
  }
}

function cachedItem(wanted: OnePasswordField, context: OnePasswordContext): Promise<Item> {
  const items = itemsByRun.get(context.secrets) ?? new Map<string, Promise<Item>>();
  itemsByRun.set(context.secrets, items);
  const id = JSON.stringify([wanted.vault, wanted.item]);
  const item = items.get(id) ?? fetchItem(wanted, context);
  items.set(id, item);
  return item;
}

/**
 * Registers the value as a secret. `op` runs once per item and run.
 * Where several fields match, upstream takes the first for a helmfile var and the last for a GenesisSecret.
 */
export async function readOnePasswordField(
  wanted: OnePasswordField,
  context: OnePasswordContext,
  amongSeveral: 'first' | 'last' = 'first',
): Promise<string> {
  const fields = (await cachedItem(wanted, context)).fields ?? [];
  const { key, field } = wanted;
  const found = fields.filter((candidate) => candidate[key] === field).at(amongSeveral === 'first' ? 0 : -1);
  if (!found) {
    const known = fields.map((candidate) => `${candidate.id ?? ''} (label "${candidate.label ?? ''}")`).join(', ');
    throw new TazunaError('secret', `${describeItem(wanted)} has no field with the ${key} "${field}".`, {
      remedy: known ? `Its fields are: ${known}.` : 'Add the field to the item.',
    });
  }
  const value = found.value ?? '';
  context.secrets.add(value);
  return value;
}
