import { TazunaError } from '../../base/errors.ts';

const QUOTED = /^(["'])(.*)\1$/s;

export interface EnvEntry {
  value: string;
  line: number;
  /** Other readers of env files would take the end of this value for a comment. */
  looksCommented: boolean;
}

/**
 * Reads `KEY=VALUE` lines, with an optional `export` and one optional pair of quotes. The last of two equal keys wins.
 * Values are literal: no escapes, expansion, trailing comments or second lines.
 */
export function parseEnvFile(text: string, fileName: string): Map<string, EnvEntry> {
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
