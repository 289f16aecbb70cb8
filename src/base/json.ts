import { attempt } from 'es-toolkit';
import { isInteger, parse as parseLossless, stringify as stringifyLossless } from 'lossless-json';

/** Integers beyond 2^53 are `bigint`, so that an int64 keeps its digits. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json | undefined;
}

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value under `keys`. Undefined if a key is missing, or a value on the way is not a map. */
export function dig(value: Json | undefined, ...keys: string[]): Json | undefined {
  let current = value;
  for (const key of keys) current = isMap(current) && Object.hasOwn(current, key) ? current[key] : undefined;
  return current;
}

export function stringAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = dig(value, ...keys);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, ...keys: string[]): number | undefined {
  const found = dig(value, ...keys);
  return typeof found === 'number' ? found : undefined;
}

export function mapAt(value: Json | undefined, ...keys: string[]): JsonMap {
  const found = dig(value, ...keys);
  return isMap(found) ? found : {};
}

/** The maps in the list under `keys`; empty when there is no such list. */
export function mapsAt(value: Json | undefined, ...keys: string[]): JsonMap[] {
  const found = dig(value, ...keys);
  return Array.isArray(found) ? found.filter(isMap) : [];
}

/** The strings in the list under `keys`; empty when there is no such list. */
export function stringsAt(value: Json | undefined, ...keys: string[]): string[] {
  const found = dig(value, ...keys);
  return Array.isArray(found) ? found.filter((item) => typeof item === 'string') : [];
}

/** Unlike assignment, this is safe for a key named `__proto__`. */
export function setField(map: JsonMap, key: string, value: Json | undefined): void {
  if (key !== '__proto__') map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

const LONG_INTEGER = /[:,[]\s*-?\d{16}/;

export function parseJson(text: string): Json {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text) as Json;
  const parseNumber = (digits: string): number | bigint =>
    isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits);
  return parseLossless(text, undefined, parseNumber) as Json;
}

/** Undefined unless the text is a JSON object. The parser's error is dropped, since it quotes the text. */
export function parseJsonMap(text: string): JsonMap | undefined {
  const [, parsed] = attempt(() => parseJson(text));
  return isMap(parsed) ? parsed : undefined;
}

/** One UTF-16 unit as JSON and YAML escape it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // The native serialiser is several times faster, but refuses a bigint.
    return stringifyLossless(value, undefined, indent) ?? 'null';
  }
}

/** JSON with sorted keys: equal values give equal text. Stored hashes depend on this exact form. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isMap(value)) return typeof value === 'bigint' ? String(value) : (JSON.stringify(value) ?? 'null');
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join(',')}}`;
}

/** 128 bits of the SHA-256 of a value's canonical JSON, in hex. */
export function hashJson(value: unknown): string {
  // Loaded on use: every command imports this file, and node:crypto would add 15 ms to the start of `check`.
  const { createHash } = process.getBuiltinModule('node:crypto');
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}

export function jsonEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => jsonEqual(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  return (
    Object.keys(a).every((key) => jsonEqual(a[key], dig(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || Object.hasOwn(a, key))
  );
}
