// Formats one value for one verb, such as %q, as Go's fmt does.

import { SourceError } from '../reader/source-file.ts';
import { formatFloat } from './float-format.ts';
import { typeName, type Value } from './syntax.ts';

export interface Directive {
  verb: string;
  /** Any of `+-# 0`. */
  flags: string;
  width?: number;
  precision?: number;
}

export const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;
const ESCAPES: Record<number, string> = { 7: 'a', 8: 'b', 9: 't', 10: 'n', 11: 'v', 12: 'f', 13: 'r' };
const BASES: Record<string, [base: number, prefix: string]> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  O: [8, '0'],
  x: [16, '0x'],
  X: [16, '0x'],
};

export function hex(code: number | bigint, digits: number): string {
  return code.toString(16).padStart(digits, '0');
}

function quote(text: string, mark: string, asciiOnly: boolean): string {
  const escaped = [...text].map((character) => {
    const code = character.codePointAt(0) ?? 0;
    if (character === mark || character === '\\') return `\\${character}`;
    if (!UNPRINTABLE.test(character) && (code < 0x80 || !asciiOnly)) return character;
    if (code < 0x80) return `\\${ESCAPES[code] ?? `x${hex(code, 2)}`}`;
    return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return mark + escaped.join('') + mark;
}

function pad(text: string, { flags, width }: Directive, zeros = flags.includes('0')): string {
  const missing = width ? Math.max(width - [...text].length, 0) : 0;
  return flags.includes('-') ? text + ' '.repeat(missing) : (zeros ? '0' : ' ').repeat(missing) + text;
}

function signOf(negative: boolean, { verb, flags }: Directive): string {
  if (negative) return '-';
  if (flags.includes('+') && verb !== 'v') return '+';
  return flags.includes(' ') ? ' ' : '';
}

function formatBytes(text: string, directive: Directive): string {
  const { verb, flags, precision } = directive;
  const prefix = flags.includes('#') && text && precision !== 0 ? '0x' : '';
  const bytes = [...Buffer.from(text).subarray(0, precision)].map((byte) => hex(byte, 2));
  const digits = prefix + bytes.join(flags.includes(' ') ? ` ${prefix}` : '');
  return pad(verb === 'X' ? digits.toUpperCase() : digits, directive);
}

function formatString(text: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'x' || verb === 'X') return formatBytes(text, directive);
  const sharp = flags.includes('#');
  const kept = precision === undefined ? text : [...text].slice(0, precision).join('');
  if (verb === 's' || (verb === 'v' && !sharp)) return pad(kept, directive);
  if (verb !== 'q' && verb !== 'v') return undefined;
  const raw = verb === 'q' && sharp && !/[^\t -_a-~\x80-\u{fefe}\u{ff00}-\u{10ffff}]/u.test(kept);
  return pad(raw ? `\`${kept}\`` : quote(kept, '"', verb === 'q' && flags.includes('+')), directive);
}

function formatCharacter(value: bigint, directive: Directive): string {
  const { verb, flags, precision = 0 } = directive;
  const valid = value >= 0n && value <= 0x10ffffn && (value < 0xd800n || value > 0xdfffn);
  const character = valid ? String.fromCodePoint(Number(value)) : '\ufffd';
  if (verb !== 'U') return pad(verb === 'c' ? character : quote(character, "'", flags.includes('+')), directive);
  const shown = flags.includes('#') && valid && !UNPRINTABLE.test(character) ? ` '${character}'` : '';
  return pad(`U+${hex(BigInt.asUintN(64, value), Math.max(precision, 4)).toUpperCase()}${shown}`, directive, false);
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if ('cqU'.includes(verb)) return formatCharacter(value, directive);
  const [base, prefix] = BASES[verb] ?? [];
  if (!base) return undefined;
  if (value === 0n && precision === 0) return pad('', directive, false);
  const sign = signOf(value < 0n, directive);
  const length = precision ?? (flags.includes('0') && !flags.includes('-') ? width - sign.length : 0);
  let digits = (value < 0n ? -value : value).toString(base).padStart(length, '0');
  if (flags.includes('#') && !(base === 8 && digits.startsWith('0'))) digits = prefix + digits;
  return pad(sign + (verb === 'O' ? '0o' : '') + (verb === 'X' ? digits.toUpperCase() : digits), directive, false);
}

function formatNumber(value: number, directive: Directive): string | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if ('bxX'.includes(verb) || (flags.includes('#') && 'eEfFgG'.includes(verb))) {
    throw new SourceError(`%${flags}${verb} of a floating-point number is not supported`, undefined, 'Use %f or %g.');
  }
  if (!'veEfFgG'.includes(verb)) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  const text = formatFloat(Math.abs(value), verb === 'v' ? 'g' : verb.toLowerCase(), precision);
  const digits = text.padStart(flags.includes('0') && !flags.includes('-') ? width - sign.length : 0, '0');
  return pad(sign + ('EG'.includes(verb) ? digits.toUpperCase() : digits), directive, false);
}

function formatKnown(value: Value, directive: Directive): string | undefined {
  const { verb, flags } = directive;
  if (typeof value === 'string') return formatString(value, directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (typeof value === 'number') return formatNumber(value, directive);
  if (typeof value === 'boolean') return verb === 't' || verb === 'v' ? pad(String(value), directive) : undefined;
  if (value === null) return verb === 'v' ? pad('<nil>', directive) : `%!${verb}(<nil>)`;
  return `{${verb === 'v' && flags.includes('+') ? 'Environment:' : ''}${formatValue(value.Environment, directive)}}`;
}

/** A verb that does not suit the value gives Go's `%!d(string=a)`. */
export function formatValue(value: Value, directive: Directive = { verb: 'v', flags: '' }): string {
  const { verb } = directive;
  if (verb === 'T') {
    const name = typeName(value);
    return value === null ? pad(name, directive) : formatValue(name, { ...directive, verb: 's' });
  }
  const plainVerb = typeof value === 'bigint' ? 'd' : typeof value === 'number' ? 'g' : 's';
  const fallback = { ...directive, verb: typeof value === 'boolean' ? 't' : plainVerb };
  return formatKnown(value, directive) ?? `%!${verb}(${typeName(value)}=${formatKnown(value, fallback)})`;
}
