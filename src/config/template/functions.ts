// The built-in functions of Go's text/template. Strings are measured, cut and ordered as UTF-8 bytes.

import { SourceError } from '../reader/source-file.ts';
import { sprintf } from './printf.ts';
import { typeName, type Value } from './syntax.ts';
import { formatValue, hex, UNPRINTABLE } from './value-format.ts';

interface Builtin {
  least: number;
  most?: number;
  call(...args: Value[]): Value;
}

function fail(message: string): never {
  throw new SourceError(message);
}

export function printed(value: Value): string {
  return value === null ? '<no value>' : formatValue(value);
}

function equal(a: Value, b: Value): boolean {
  if (a !== null && b !== null && typeof a !== typeof b) fail(`cannot compare ${typeName(a)} with ${typeName(b)}`);
  return a === b;
}

function order(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'bigint' && typeof b === 'bigint') return Number(a - b);
  return fail(`cannot order ${typeName(a)} and ${typeName(b)}`);
}

function bytesOf(value: Value): Buffer {
  return typeof value === 'string' ? Buffer.from(value) : fail(`a string is needed, not ${typeName(value)}`);
}

function indexUpTo(index: Value, last: number): number {
  if (typeof index !== 'bigint') fail(`an index is an int, not ${typeName(index)}`);
  return index >= 0 && index <= last ? Number(index) : fail(`index ${index} is out of range`);
}

function byteAt(text: Value, index: Value): Value {
  const bytes = bytesOf(text);
  return BigInt(bytes.readUInt8(indexUpTo(index, bytes.length - 1)));
}

function slice(text: Value, from: Value = 0n, to?: Value): string {
  const bytes = bytesOf(text);
  const end = to === undefined ? bytes.length : indexUpTo(to, bytes.length);
  return bytes.toString('utf8', indexUpTo(from, end), end);
}

/** A space goes between two values when neither is a string. */
function print(...args: Value[]): string {
  const spaced = (at: number): boolean => at > 0 && typeof args[at] !== 'string' && typeof args[at - 1] !== 'string';
  return args.map((value, at) => (spaced(at) ? ' ' : '') + formatValue(value)).join('');
}

function escaper(pattern: RegExp, replacement: (character: string) => string): Builtin {
  return {
    least: 0,
    call: (...args) => print(...args.map((arg) => arg ?? printed(arg))).replace(pattern, replacement),
  };
}

const HTML: Record<string, string> = { '"': '&#34;', "'": '&#39;', '&': '&amp;', '<': '&lt;', '>': '&gt;' };

function escapeJs(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  if (!'<>&='.includes(character) && !UNPRINTABLE.test(character)) return character;
  return `\\u${hex(character.codePointAt(0) ?? 0, 4).toUpperCase()}`;
}

function escapeQuery(character: string): string {
  if (character === ' ') return '+';
  return [...Buffer.from(character)].map((byte) => `%${hex(byte, 2).toUpperCase()}`).join('');
}

const BUILTINS: Record<string, Builtin> = {
  not: { least: 1, most: 1, call: (value) => !value },
  eq: { least: 2, call: (a, ...others) => others.some((b) => equal(a, b)) },
  ne: { least: 2, most: 2, call: (a, b) => !equal(a, b) },
  lt: { least: 2, most: 2, call: (a, b) => order(a, b) < 0 },
  le: { least: 2, most: 2, call: (a, b) => order(a, b) <= 0 },
  gt: { least: 2, most: 2, call: (a, b) => order(a, b) > 0 },
  ge: { least: 2, most: 2, call: (a, b) => order(a, b) >= 0 },
  len: { least: 1, most: 1, call: (text) => BigInt(bytesOf(text).length) },
  index: { least: 1, call: (item, ...indexes) => indexes.reduce(byteAt, item ?? fail('nil has no items')) },
  slice: { least: 1, most: 3, call: slice },
  print: { least: 0, call: print },
  printf: { least: 1, call: (format, ...args) => sprintf(bytesOf(format).toString(), args) },
  println: { least: 0, call: (...args) => `${args.map((value) => formatValue(value)).join(' ')}\n` },
  html: escaper(/["'&<>\0]/g, (character) => HTML[character] ?? '\ufffd'),
  js: escaper(/[\\'"<>&=]|[^ -\x7f]/gu, escapeJs),
  urlquery: escaper(/[^\w.~-]/gu, escapeQuery),
  call: { least: 1, call: (value) => fail(`${typeName(value)} is not a function`) },
};

/** `and` and `or` stop early, so the evaluator runs them itself. */
export const FUNCTION_NAMES = ['and', 'or', ...Object.keys(BUILTINS)];

export const STATE_FUNCTIONS = ['tfstate', 'tfstateJSON'];

export function callFunction(name: string, args: Value[]): Value {
  const builtin = BUILTINS[name];
  if (!builtin || args.length < builtin.least || args.length > (builtin.most ?? args.length)) {
    fail(`${name} cannot take ${args.length === 1 ? '1 argument' : `${args.length} arguments`}`);
  }
  return builtin.call(...args);
}
