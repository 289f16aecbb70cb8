// Reads YAML by a zod schema, one value at a time, so that one mistake hides no other and each has its position.
import * as z from 'zod/mini';
import { suggestion } from '../../base/nearest.ts';
import { notesOf } from './field-notes.ts';
import type { Findings } from './findings.ts';
import { freeValue } from './free-value.ts';
import type { Place } from './source-file.ts';
import { reportUnknownKey } from './unknown-key.ts';
import { isEmpty, type YamlEntry, type YamlMap, type YamlNode, type YamlScalar } from './yaml-tree.ts';

type Schema = z.core.$ZodType;
type Fields = Map<string | number, Place | 'rejected'>;

interface Reading {
  findings: Findings;
  /** Whether this kind of file has a cluster guard that a misspelling could switch off. */
  guarded: boolean;
}

/** A value to read, what messages call it, and where they point. */
interface Subject {
  node: YamlNode;
  label: string;
  place: Place;
}

const TRUE = /^(y|yes|true|on)$/i;
const FALSE = /^(n|no|false|off)$/i;
const KIND_NAMES = { scalar: 'a single value', list: 'a list', map: 'a map' };

function definitionOf(schema: Schema): z.core.$ZodTypes['_zod']['def'] {
  return (schema as z.core.$ZodTypes)._zod.def;
}

function kindFor(schema: Schema): YamlNode['kind'] {
  const { type } = definitionOf(schema);
  if (type === 'array') return 'list';
  return type === 'object' || type === 'record' ? 'map' : 'scalar';
}

function subjectOf({ key, value, place }: YamlEntry): Subject {
  return { node: value, label: `"${key}"`, place: value.kind === 'scalar' ? value.place : place };
}

function isBlank(node: YamlNode): boolean {
  return isEmpty(node) || (node.kind === 'scalar' && node.text === '');
}

function unsupported(schema: Schema, word: string): string | undefined {
  const remedies = notesOf(schema).unsupported ?? {};
  return Object.hasOwn(remedies, word) ? remedies[word] : undefined;
}

function typed(schema: Schema, node: YamlScalar): unknown {
  const { type } = definitionOf(schema);
  const text = isEmpty(node) ? '' : node.text;
  if (type === 'boolean') return TRUE.test(text) || (FALSE.test(text) ? false : text);
  if (type === 'number') return /^[-+]?\d/.test(text) ? Number(text.replaceAll('_', '')) : text;
  return text;
}

function readScalar(schema: Schema, node: YamlScalar, { label, place }: Subject, { findings }: Reading): unknown {
  const result = z.safeParse(schema, typed(schema, node));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const refusal = unsupported(schema, node.text);
  if (refusal) findings.error(place, `${label} is "${node.text}", which is not supported`, refusal);
  else if (issue?.code === 'invalid_value') {
    const choices = issue.values.map(String);
    const several = `Use one of: ${choices.join(', ')}.${suggestion(node.text, choices)}`;
    const remedy = choices.length > 1 ? several : `Use ${choices[0]}.`;
    findings.error(place, `${label} cannot be "${node.text}"`, remedy);
  } else {
    const forms: Record<string, string> = { boolean: 'true or false', number: 'a whole number' };
    const form = forms[definitionOf(schema).type] ?? issue?.message;
    findings.error(place, `${label} cannot be "${node.text}"`, `Write ${form}.`);
  }
  return undefined;
}

function readList(element: Schema, nodes: YamlNode[], subject: Subject, reading: Reading): unknown[] {
  const items: unknown[] = [];
  const fields: Fields = new Map();
  for (const node of nodes) {
    const item = read(element, { node, label: `an item of ${subject.label}`, place: node.place }, reading);
    if (item !== undefined) fields.set(items.push(item) - 1, node.place);
  }
  reading.findings.remember(items, { whole: subject.place, fields });
  return items;
}

function readRecord(keys: Schema, values: Schema, map: YamlMap, subject: Subject, reading: Reading): object {
  const fields: Fields = new Map();
  const pairs = map.entries.flatMap((entry) => {
    const { key, place } = entry;
    const keyNode: YamlScalar = { kind: 'scalar', text: key, plain: false, place, end: place.offset };
    const validKey = read(keys, { node: keyNode, label: `a key of ${subject.label}`, place }, reading) !== undefined;
    const { ifEmpty } = notesOf(values);
    if (ifEmpty && isEmpty(entry.value)) reading.findings.error(place, `"${key}" has no value`, ifEmpty);
    const value = read(values, subjectOf(entry), reading);
    fields.set(key, validKey && value !== undefined ? place : 'rejected');
    return validKey && value !== undefined ? [[key, value] as const] : [];
  });
  const record = Object.fromEntries(pairs);
  reading.findings.remember(record, { whole: subject.place, fields });
  return record;
}

/** The fields that this map may have and that know `key`: a key that is indented too little belongs to one. */
function homesOf(key: string, schema: Schema, shape: z.core.$ZodShape, map: YamlMap): string[] {
  return Object.entries(shape).flatMap(([name, field]) => {
    const outer = definitionOf(field);
    const inner = outer.type === 'optional' ? definitionOf(outer.innerType) : outer;
    const isRead = notesOf(schema).ignores?.(name, map) === undefined;
    return isRead && inner.type === 'object' && Object.hasOwn(inner.shape, key) ? [name] : [];
  });
}

/** The entries that count, by the schema's spelling of their keys. Go matches field names whatever their case. */
function knownEntries(schema: Schema, shape: z.core.$ZodShape, map: YamlMap, reading: Reading): Map<string, YamlEntry> {
  const { findings, guarded } = reading;
  const names = Object.keys(shape);
  const entries = new Map<string, YamlEntry>();
  for (const entry of map.entries) {
    const { key, place, value } = entry;
    const name = names.find((candidate) => candidate.toLowerCase() === key.toLowerCase());
    const reason = notesOf(schema).ignores?.(name ?? key, map);
    const refusal = unsupported(schema, key.toLowerCase());
    if (reason !== undefined || refusal) {
      if (isBlank(value) || (value.kind === 'list' && value.items.length === 0)) continue;
      if (reason) findings.warn(place, `"${key}" is ignored: ${reason}`, 'Remove it, or move it to where it applies.');
      else if (reason === undefined) findings.error(place, `"${key}" is not supported`, refusal);
    } else if (name) {
      if (entries.has(name)) findings.warn(place, `"${name}" is set twice, in different case`, 'Keep one of them.');
      entries.set(name, entry);
    } else reportUnknownKey(entry, { known: names, homes: homesOf(key, schema, shape, map) }, findings, guarded);
  }
  return entries;
}

function readObject(
  schema: Schema,
  shape: z.core.$ZodShape,
  map: YamlMap,
  subject: Subject,
  reading: Reading,
): unknown {
  const { findings } = reading;
  const entries = knownEntries(schema, shape, map, reading);
  const object: Record<string, unknown> = {};
  const fields: Fields = new Map();
  let complete = true;
  for (const [name, field] of Object.entries(shape)) {
    const definition = definitionOf(field);
    const inner = definition.type === 'optional' ? definition.innerType : field;
    const entry = entries.get(name);
    const { description, ifEmpty } = notesOf(field);
    // As in Go, "" means unset, except where it is a value in its own right.
    if (entry && (!isBlank(entry.value) || (!isEmpty(entry.value) && z.safeParse(inner, '').success))) {
      const value = read(inner, subjectOf(entry), reading);
      fields.set(name, value === undefined ? 'rejected' : subjectOf(entry).place);
      if (value !== undefined) object[name] = value;
    } else if (inner === field) {
      findings.error(entry?.place ?? subject.place, `${subject.label} has no "${name}"`, `Add it. ${description}`);
    } else if (entry && ifEmpty) findings.error(entry.place, `"${name}" has no value`, ifEmpty);
    else if (entry) fields.set(name, entry.value.place);
    if (inner === field && !(name in object)) complete = false;
  }
  findings.remember(object, { whole: subject.place, fields });
  return complete ? object : undefined;
}

function read(schema: Schema, subject: Subject, reading: Reading): unknown {
  const definition = definitionOf(schema);
  const { node, label, place } = subject;
  if (definition.type === 'unknown') return freeValue(node, reading.findings);
  if (definition.type === 'union') {
    const option = definition.options.find((candidate) => kindFor(candidate) === node.kind) ?? definition.options[0];
    return option && read(option, subject, reading);
  }
  const kind = kindFor(schema);
  if (node.kind !== kind && !isEmpty(node)) {
    const known =
      definition.type === 'object' ? ` Known there: ${Object.keys(definition.shape).join(', ') || 'no keys'}.` : '';
    const remedies = {
      scalar: 'Write one value, in quotes if it starts with "[" or "{" or holds ": ".',
      list: 'Start each item with "- " on a line of its own, or write [a, b].',
      map: `Write "key: value" lines, indented under it.${known}`,
    };
    reading.findings.error(place, `${label} must be ${KIND_NAMES[kind]}, not ${KIND_NAMES[node.kind]}`, remedies[kind]);
    return undefined;
  }
  const map: YamlMap = node.kind === 'map' ? node : { kind: 'map', entries: [], place };
  if (definition.type === 'object') return readObject(schema, definition.shape, map, subject, reading);
  if (definition.type === 'record') return readRecord(definition.keyType, definition.valueType, map, subject, reading);
  if (definition.type === 'array') {
    return readList(definition.element, node.kind === 'list' ? node.items : [], subject, reading);
  }
  return node.kind === 'scalar' ? readScalar(schema, node, subject, reading) : undefined;
}

/**
 * What is valid in `node`. An invalid value is reported and left out, and so is a map that then lacks a required one.
 * A scalar in a text field keeps its written form, so that `1.10` and `no` stay as they are.
 */
export function conform<T extends Schema>(schema: T, node: YamlNode, reading: Reading): z.infer<T> | undefined {
  return read(schema, { node, label: 'the file', place: node.place }, reading) as z.infer<T> | undefined;
}
