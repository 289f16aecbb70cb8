import * as z from 'zod/mini';
import type { YamlMap, YamlNode } from './yaml-tree.ts';

/** What the reader and the JSON Schema know about a field, beyond its type. */
export interface FieldNotes {
  description?: string;
  /** Where a key with no value could mean two things, writing it so is an error, with this remedy. */
  ifEmpty?: string;
  /** Keys of a map, or values of an enum, that upstream knows and we refuse, each with its remedy. */
  unsupported?: Record<string, string>;
  /** Why a key of this map has no effect, given the rest of the map. Its value is not read; `''` says nothing. */
  ignores?: (key: string, map: YamlMap) => string | undefined;
}

const NOTES = new WeakMap<z.core.$ZodType, FieldNotes>();

export function noted<T extends z.core.$ZodType>(schema: T, notes: FieldNotes): T {
  NOTES.set(schema, { ...NOTES.get(schema), ...notes });
  return schema;
}

export function notesOf(schema: z.core.$ZodType): FieldNotes {
  return NOTES.get(schema) ?? {};
}

export function optional<T extends z.core.$ZodType>(
  schema: T,
  description: string,
  notes?: FieldNotes,
): z.ZodMiniOptional<T> {
  return noted(z.optional(schema), { description, ...notes });
}

/** Text that may not be empty. */
export function required(description: string): z.ZodMiniString<string> {
  return noted(z.string().check(z.minLength(1, 'some text')), { description });
}

/** Text of a given form. `form` completes "must be". */
export function matching(pattern: RegExp, form: string): z.ZodMiniString<string> {
  return z.string().check(z.regex(pattern, form));
}

export function fieldOf(map: YamlMap, name: string): YamlNode | undefined {
  return map.entries.findLast(({ key }) => key.toLowerCase() === name.toLowerCase())?.value;
}

/** An `ignores` rule for maps in which one field chooses among blocks: `owners` has the choice that reads each. */
export function blocksChosenBy(selector: string, owners: Record<string, string>): NonNullable<FieldNotes['ignores']> {
  return (key, map) => {
    const choice = fieldOf(map, selector);
    if (!Object.hasOwn(owners, key) || (choice?.kind === 'scalar' && choice.text === owners[key])) return undefined;
    return `it is read only with "${selector}: ${owners[key]}"`;
  };
}

/** An `ignores` rule for a file whose Kubernetes-style header means nothing. */
export function ignoresHeader(key: string): string | undefined {
  return /^(apiVersion|kind|metadata)$/i.test(key) ? '' : undefined;
}
