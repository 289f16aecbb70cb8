// Reads YAML by a zod schema. zod checks only the scalars, one at a time, so that one mistake hides no other
// and each is reported at its own line.
import * as z from 'zod/mini';
import type { Json } from '../../base/json.ts';
import { suggestion } from '../../base/nearest.ts';
import { resolvePlainScalar } from '../../base/yaml/scalar.ts';
import { fieldOf, notesOf, type Schema } from './field-notes.ts';
import type { FieldPlaces, Findings } from './findings.ts';
import type { Place } from './source-file.ts';
import { reportUnknownKey } from './unknown-key.ts';
import { isEmpty, type YamlEntry, type YamlMap, type YamlNode, type YamlScalar } from './yaml-tree.ts';

type Shape = z.core.$ZodShape;

/** A value to read, with what messages call it and where they point. */
interface Subject {
  node: YamlNode;
  label: string;
  place: Place;
}

const TRUE = /^(y|yes|true|on)$/i;
const FALSE = /^(n|no|false|off)$/i;
const SCALAR_FORMS: Record<string, string> = { boolean: 'true or false', number: 'a whole number' };
const KIND_NAMES = { scalar: 'a single value', list: 'a list', map: 'a map' };

function definitionOf(schema: Schema): z.core.$ZodTypes['_zod']['def'] {
  return (schema as z.core.$ZodTypes)._zod.def;
}

function withoutOptional(schema: Schema): Schema {
  const definition = definitionOf(schema);
  return definition.type === 'optional' ? definition.innerType : schema;
}

function kindFor(schema: Schema): YamlNode['kind'] {
  const { type } = definitionOf(schema);
  if (type === 'array') return 'list';
  return type === 'object' || type === 'record' ? 'map' : 'scalar';
}

function kindRemedy(schema: Schema): string {
  const definition = definitionOf(schema);
  if (definition.type === 'array') return 'Start each item with "- " on a line of its own, or write [a, b].';
  if (kindFor(schema) === 'scalar') return 'Write one value, in quotes if it starts with "[" or "{" or holds ": ".';
  const keys = definition.type === 'object' && (Object.keys(definition.shape).join(', ') || 'no keys');
  return `Write "key: value" lines, indented under it.${keys ? ` Known there: ${keys}.` : ''}`;
}

function scalarRemedy(schema: Schema, text: string, issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code !== 'invalid_value') return `Write ${SCALAR_FORMS[definitionOf(schema).type] ?? issue?.message}.`;
  const choices = issue.values.map(String);
  return choices.length > 1 ? `Use one of: ${choices.join(', ')}.${suggestion(text, choices)}` : `Use ${choices[0]}.`;
}

function unsupportedRemedy(schema: Schema, word: string): string | undefined {
  const remedies = notesOf(schema).unsupported ?? {};
  return Object.hasOwn(remedies, word) ? remedies[word] : undefined;
}

function subjectOf({ key, value, place }: YamlEntry): Subject {
  return { node: value, label: `"${key}"`, place: value.kind === 'scalar' ? value.place : place };
}

function isBlank(node: YamlNode): boolean {
  return isEmpty(node) || (node.kind === 'scalar' && node.text === '');
}

/** As in Go, "" means unset, unless the field's schema accepts "" as a value. */
function isSet(node: YamlNode, schema: Schema): boolean {
  return !isBlank(node) || (!isEmpty(node) && z.safeParse(schema, '').success);
}

/** Converts the text to the boolean or number that the schema expects. Text that does not fit is returned as it is. */
function coerce(schema: Schema, node: YamlScalar): unknown {
  const { type } = definitionOf(schema);
  const text = isEmpty(node) ? '' : node.text;
  if (type === 'boolean') return TRUE.test(text) || (FALSE.test(text) ? false : text);
  if (type === 'number') return /^[-+]?\d/.test(text) ? Number(text.replaceAll('_', '')) : text;
  return text;
}

/** The fields of `shape` under which `key` is valid. An unknown key may be one of theirs, indented too little. */
function parentsOf(key: string, schema: Schema, shape: Shape, map: YamlMap): string[] {
  return Object.entries(shape).flatMap(([name, field]) => {
    const inner = definitionOf(withoutOptional(field));
    const isRead = notesOf(schema).ignores?.(name, map) === undefined;
    return isRead && inner.type === 'object' && Object.hasOwn(inner.shape, key) ? [name] : [];
  });
}

export class SchemaReader {
  readonly #findings: Findings;
  readonly #guarded: boolean;

  /** `guarded`: this kind of file can have a cluster guard, so a misspelt guard key is an error. */
  constructor(findings: Findings, { guarded }: { guarded: boolean }) {
    this.#findings = findings;
    this.#guarded = guarded;
  }

  /**
   * Returns what is valid in `node`. An invalid value is reported and left out, and so is a map that then lacks a
   * required field. A scalar in a text field keeps its written form, so `1.10` and `no` stay as they are.
   */
  read<T extends Schema>(schema: T, node: YamlNode): z.infer<T> | undefined {
    return this.#value(schema, { node, label: 'the file', place: node.place }) as z.infer<T> | undefined;
  }

  #value(schema: Schema, subject: Subject): unknown {
    const definition = definitionOf(schema);
    const { node, label, place } = subject;
    if (definition.type === 'unknown') return this.#untyped(node);
    if (definition.type === 'union') {
      const option = definition.options.find((candidate) => kindFor(candidate) === node.kind) ?? definition.options[0];
      return option && this.#value(option, subject);
    }
    if (node.kind !== kindFor(schema) && !isEmpty(node)) {
      const message = `${label} must be ${KIND_NAMES[kindFor(schema)]}, not ${KIND_NAMES[node.kind]}`;
      this.#findings.error(place, message, kindRemedy(schema));
      return undefined;
    }
    const map: YamlMap = node.kind === 'map' ? node : { kind: 'map', entries: [], place };
    if (definition.type === 'object') return this.#object(schema, definition.shape, map, subject);
    if (definition.type === 'record') return this.#record(definition.keyType, definition.valueType, map, subject);
    if (definition.type === 'array') return this.#list(definition.element, subject);
    return node.kind === 'scalar' ? this.#scalar(schema, node, subject) : undefined;
  }

  /** Reads data that has no schema, such as a chart's values, with the types that Helm gives a values file. */
  #untyped(node: YamlNode): Json {
    if (node.kind === 'list') return node.items.map((item) => this.#untyped(item));
    if (node.kind === 'map')
      return Object.fromEntries(node.entries.map(({ key, value }) => [key, this.#untyped(value)]));
    const { text, place } = node;
    const value = node.plain ? resolvePlainScalar(text) : text;
    const isPrinted = place.source.originOf(place.offset).printed;
    if (isPrinted && value !== null && String(value) !== text) {
      const remedy = 'If it is text, put quotes around the template action.';
      this.#findings.warn(place, `the template prints ${text}, which is read as ${value}`, remedy);
    }
    if (typeof value !== 'number') return value;
    if (!Number.isFinite(value)) this.#findings.error(place, `${text} is not a number in JSON`, 'Put it in quotes.');
    else if (!isPrinted && /^\d+\.\d+0$/.test(text)) {
      this.#findings.warn(place, `${text} is read as the number ${value}`, 'If it is a version, put it in quotes.');
    }
    return value;
  }

  #scalar(schema: Schema, node: YamlScalar, { label, place }: Subject): unknown {
    const { text } = node;
    const { data, error } = z.safeParse(schema, coerce(schema, node));
    if (!error) return data;
    const unsupported = unsupportedRemedy(schema, text);
    const message = unsupported ? `${label} is "${text}", which is not supported` : `${label} cannot be "${text}"`;
    this.#findings.error(place, message, unsupported ?? scalarRemedy(schema, text, error.issues[0]));
    return undefined;
  }

  #list(element: Schema, { node: list, label, place }: Subject): unknown[] {
    const items: unknown[] = [];
    const fields: FieldPlaces = new Map();
    for (const node of list.kind === 'list' ? list.items : []) {
      const item = this.#value(element, { node, label: `an item of ${label}`, place: node.place });
      if (item !== undefined) fields.set(items.push(item) - 1, node.place);
    }
    return this.#findings.remember(items, place, fields);
  }

  #record(keys: Schema, values: Schema, map: YamlMap, subject: Subject): object {
    const { ifEmpty } = notesOf(values);
    const fields: FieldPlaces = new Map();
    const pairs = map.entries.flatMap((entry) => {
      const { key, place } = entry;
      const node: YamlScalar = { kind: 'scalar', text: key, plain: false, place, end: place.offset };
      const isValidKey = this.#value(keys, { node, label: `a key of ${subject.label}`, place }) !== undefined;
      if (ifEmpty && isEmpty(entry.value)) this.#findings.error(place, `"${key}" has no value`, ifEmpty);
      const value = this.#value(values, subjectOf(entry));
      const isValid = isValidKey && value !== undefined;
      fields.set(key, isValid ? place : 'rejected');
      return isValid ? [[key, value] as const] : [];
    });
    return this.#findings.remember(Object.fromEntries(pairs), subject.place, fields);
  }

  #object(schema: Schema, shape: Shape, map: YamlMap, subject: Subject): object | undefined {
    const entries = this.#knownEntries(schema, shape, map);
    const object: Record<string, unknown> = {};
    const fields: FieldPlaces = new Map();
    for (const [name, field] of Object.entries(shape)) {
      const entry = entries.get(name);
      if (!entry || !isSet(entry.value, withoutOptional(field))) {
        fields.set(name, this.#unsetField(name, field, entry, subject));
        continue;
      }
      const value = this.#value(withoutOptional(field), subjectOf(entry));
      fields.set(name, value === undefined ? 'rejected' : subjectOf(entry).place);
      if (value !== undefined) object[name] = value;
    }
    this.#findings.remember(object, subject.place, fields);
    const isComplete = Object.entries(shape).every(
      ([name, field]) => name in object || withoutOptional(field) !== field,
    );
    return isComplete ? object : undefined;
  }

  /** Reports a field that is absent or blank but must have a value. Returns the place of an allowed blank. */
  #unsetField(name: string, field: Schema, entry: YamlEntry | undefined, parent: Subject): Place | undefined {
    const { description, ifEmpty } = notesOf(field);
    if (withoutOptional(field) === field) {
      this.#findings.error(entry?.place ?? parent.place, `${parent.label} has no "${name}"`, `Add it. ${description}`);
    } else if (entry && ifEmpty) this.#findings.error(entry.place, `"${name}" has no value`, ifEmpty);
    else return entry?.value.place;
    return undefined;
  }

  /** The entries to read, keyed by the schema's spelling. As in Go, a key matches its field in any letter case. */
  #knownEntries(schema: Schema, shape: Shape, map: YamlMap): Map<string, YamlEntry> {
    const known = Object.keys(shape);
    const { strict: rule } = notesOf(schema);
    const strict = Array.isArray(rule) ? rule.some((name) => fieldOf(map, name)) : rule;
    const entries = new Map<string, YamlEntry>();
    for (const entry of map.entries) {
      const { key, place } = entry;
      const name = known.find((candidate) => candidate.toLowerCase() === key.toLowerCase());
      if (this.#skips(schema, name ?? key, entry, map)) continue;
      if (!name) {
        reportUnknownKey(
          entry,
          { known, parents: parentsOf(key, schema, shape, map), strict },
          this.#findings,
          this.#guarded,
        );
        continue;
      }
      if (entries.has(name))
        this.#findings.warn(place, `"${name}" is set twice, in different case`, 'Keep one of them.');
      entries.set(name, entry);
    }
    return entries;
  }

  /** Whether the schema ignores the entry or does not support it. That is reported, unless the entry is blank. */
  #skips(schema: Schema, name: string, { key, place, value }: YamlEntry, map: YamlMap): boolean {
    const reason = notesOf(schema).ignores?.(name, map);
    const unsupported = unsupportedRemedy(schema, key.toLowerCase());
    if (reason === undefined && !unsupported) return false;
    if (reason === '' || isBlank(value) || (value.kind === 'list' && value.items.length === 0)) return true;
    if (reason)
      this.#findings.warn(place, `"${key}" is ignored: ${reason}`, 'Remove it, or move it to where it applies.');
    else this.#findings.error(place, `"${key}" is not supported`, unsupported);
    return true;
  }
}
