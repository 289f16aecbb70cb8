import { TazunaError } from '../model/errors.ts';

const QUOTED = /^(["'])(.*)\1$/s;

/**
 * Reads `KEY=VALUE` lines, with an optional `export` and one optional pair of quotes. The last of two equal keys wins.
 * Values are literal: no escapes, expansion, trailing comments or second lines.
 */
export function parseEnvFile(text: string, fileName: string): Map<string, string> {
  const values = new Map<string, string>();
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
    values.set(line.slice(0, equals).trim(), QUOTED.exec(value)?.[2] ?? value);
  }
  return values;
}
