import { isInteger, isSafeNumber, LosslessNumber } from 'lossless-json';
import { type Json, unicodeEscape } from '../base/json.ts';

/** Terraform's numbers have any precision, so one that a float would print differently keeps its digits. */
export type StateValue = null | boolean | number | LosslessNumber | string | StateValue[] | StateMap;
export interface StateMap {
  [key: string]: StateValue;
}

export function parseNumber(digits: string): number | LosslessNumber {
  return String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits);
}

export function isStateMap(value: StateValue | undefined): value is StateMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

/** JSON as Go writes it, so that a Secret that Go Tazuna made from a list or a map plans as unchanged. */
export function jsonText(value: StateValue): string {
  if (Array.isArray(value)) return `[${value.map(jsonText).join(',')}]`;
  if (typeof value === 'string') return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  if (!isStateMap(value)) return String(value);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${jsonText(key)}:${jsonText(item)}`).join(',')}}`;
}

/** A string as it is, and anything else as JSON. */
export function valueText(value: StateValue): string {
  return typeof value === 'string' ? value : jsonText(value);
}

/** The value for Helm and helmfile. A number that fits neither an int64 nor a float becomes text, and is not rounded. */
export function valueData(value: StateValue): Json {
  if (Array.isArray(value)) return value.map(valueData);
  if (isStateMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, valueData(item)]));
  if (typeof value !== 'number' && !(value instanceof LosslessNumber)) return value;
  const digits = String(value);
  if (!isInteger(digits)) return isSafeNumber(digits) ? Number(digits) : digits;
  if (Number.isSafeInteger(Number(digits))) return Number(digits);
  return BigInt.asIntN(64, BigInt(digits)) === BigInt(digits) ? BigInt(digits) : digits;
}

/** The text of each string, number and boolean in the value. */
export function leafTexts(value: StateValue | undefined): string[] {
  if (Array.isArray(value) || isStateMap(value)) return Object.values(value).flatMap(leafTexts);
  return value === null || value === undefined ? [] : [String(value)];
}
