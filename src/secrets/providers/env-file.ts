import { relative } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { readTextFile } from '../../base/system/text.ts';
import type { ProviderContext, ProviderType, SecretProvider } from './provider.ts';

const QUOTED = /^(["'])(.*)\1$/s;

interface EnvEntry {
  value: string;
  line: number;
  /** The value contains ` #`, which other readers of env files treat as the start of a comment. */
  looksCommented: boolean;
}

/**
 * Reads `KEY=VALUE` lines, with an optional `export` and one optional pair of quotes. The last of two equal keys wins.
 * Values are literal: no escapes, expansion, trailing comments or second lines.
 */
function parseEnvFile(text: string, fileName: string): Map<string, EnvEntry> {
  const values = new Map<string, EnvEntry>();
  for (const [index, rawLine] of text.split(/\r\n|\r|\n/).entries()) {
    const line = rawLine.trim().replace(/^export\s+(?=[^\s=])/, '');
    if (line === '' || line.startsWith('#')) continue;
    const equals = line.indexOf('=');
    if (equals < 1) {
      throw new TazunaError('secret', `${fileName}, line ${index + 1}: expected KEY=VALUE.`, {
        remedy: 'Put each value on one line, and start a comment with "#".',
      });
    }
    const value = line.slice(equals + 1).trim();
    const unquoted = QUOTED.exec(value)?.[2];
    const looksCommented = unquoted === undefined && /\s#/.test(line.slice(equals));
    values.set(line.slice(0, equals).trim(), { value: unquoted ?? value, line: index + 1, looksCommented });
  }
  return values;
}

async function open({ path }: { path: string }, { directory, secrets }: ProviderContext): Promise<SecretProvider> {
  const fileName = relative(directory, path);
  const entries = parseEnvFile(await readTextFile(path), fileName);
  const warnings: string[] = [];
  const read: SecretProvider['read'] = async (_request, key) => {
    const entry = entries.get(key);
    if (!entry) {
      // The error does not list the file's keys, because a wrapped line of a base64 secret can look like a key.
      throw new TazunaError('secret', `${fileName} has no line for ${key}.`, {
        remedy: `Add ${key}=..., or remove the key from "items".`,
      });
    }
    if (entry.looksCommented) {
      const advice = 'Move a comment to its own line, or quote the value.';
      warnings.push(`${fileName}, line ${entry.line}: "#" and what follows are part of the value of ${key}. ${advice}`);
    }
    secrets.add(entry.value);
    return entry.value;
  };
  return { read, warnings };
}

export const envFile: ProviderType<{ path: string }> = { open, plainFiles: ({ path }) => [path] };
