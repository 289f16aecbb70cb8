import * as z from 'zod/mini';
import type { YamlMap, YamlNode } from './yaml-tree.ts';

export type Schema = z.core.$ZodType;

/** What the reader and the JSON Schema know about a field, beyond its type. */
interface FieldNotes {
  description?: string;
  /** Makes a key without a value an error, with this remedy. For fields where that could mean two things. */
  ifEmpty?: string;
  /** Makes an unknown key of this map an error: always, or if the map has one of the listed keys. */
  strict?: boolean | string[];
  /** Keys of a map, or values of an enum, that Go Tazuna accepts and we refuse, each with its remedy. */
  unsupported?: Record<string, string>;
  /** Returns why a key of this map has no effect. Its value is then not read. `''` skips it without a warning. */
  ignores?: (key: string, map: YamlMap) => string | undefined;
}

const NOTES = new WeakMap<Schema, FieldNotes>();

export function noted<T extends Schema>(schema: T, notes: FieldNotes): T {
  NOTES.set(schema, { ...NOTES.get(schema), ...notes });
  return schema;
}

export function notesOf(schema: Schema): FieldNotes {
  return NOTES.get(schema) ?? {};
}

export function optional<T extends Schema>(schema: T, description: string, notes?: FieldNotes): z.ZodMiniOptional<T> {
  return noted(z.optional(schema), { description, ...notes });
}

/** Text that may not be empty. */
export function required(description: string): z.ZodMiniString<string> {
  return noted(z.string().check(z.minLength(1, 'some text')), { description });
}

/** Text that matches `pattern`. `form` describes it in the remedy, after "Write". */
export function matching(pattern: RegExp, form: string): z.ZodMiniString<string> {
  return z.string().check(z.regex(pattern, form));
}

export function fieldOf(map: YamlMap, name: string): YamlNode | undefined {
  return map.entries.findLast(({ key }) => key.toLowerCase() === name.toLowerCase())?.value;
}

/** An `ignores` rule for a map whose `selector` field decides which keys are read. `keys` lists them by choice. */
export function blocksChosenBy(selector: string, keys: Record<string, string[]>): NonNullable<FieldNotes['ignores']> {
  return (key, map) => {
    const needed = Object.keys(keys).find((choice) => keys[choice]?.includes(key));
    const chosen = fieldOf(map, selector);
    if (!needed || (chosen?.kind === 'scalar' && chosen.text === needed)) return undefined;
    return `it is read only with "${selector}: ${needed}"`;
  };
}

/** An `ignores` rule that silently skips apiVersion, kind and metadata. */
export function ignoresHeader(key: string): string | undefined {
  return /^(apiVersion|kind|metadata)$/i.test(key) ? '' : undefined;
}

/** Names that a template or a placeholder can spell, each with its text. */
export const textByName = z.record(
  matching(/^[A-Za-z_]\w*$/, 'a name of letters, digits and "_" that does not start with a digit'),
  noted(z.string(), { ifEmpty: 'Give it a value, or write "" for empty text.' }),
);
