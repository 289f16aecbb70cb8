import type { Event, MappingEvent, ScalarEvent, SequenceEvent } from 'js-yaml';
import { EVENT_ID, getScalarValue, parseEvents, SCALAR_STYLE, YAMLException } from 'js-yaml';
import { TazunaError } from '../errors.ts';
import { isMap, type Json, type JsonMap, setField } from '../json.ts';
import { resolvePlainScalar, type Scalar } from './scalar.ts';

const MAX_DEPTH = 200;
const MAX_ALIASED_NODES = 1_000_000;
const MAX_ALIASED_CHARACTERS = 64 * 1024 * 1024;
const TAG_TYPES: Record<string, string[]> = {
  '!!int': ['number', 'bigint'],
  '!!float': ['number', 'bigint'],
  '!!bool': ['boolean'],
  '!!null': ['object'],
};

/** A fault at a line and column, both counted from 0. */
class YamlFault extends Error {
  readonly line: number;
  readonly column: number;

  constructor(reason: string, line: number, column: number) {
    super(reason);
    this.line = line;
    this.column = column;
  }
}

/** Builds values from parser events. js-yaml's own constructor differs from kubectl on merges, tags and keys. */
class ValueBuilder {
  readonly #text: string;
  readonly #events: Event[];
  readonly #anchors = new Map<string, Json>();
  readonly #aliased: { nodes: number; characters: number };
  #next = 0;

  constructor(text: string, events: Event[], aliased: { nodes: number; characters: number }) {
    this.#text = text;
    this.#events = events;
    this.#aliased = aliased;
  }

  documents(): Json[] {
    const documents: Json[] = [];
    while (this.#events[this.#next++]) {
      this.#anchors.clear();
      while (!this.#closes()) documents.push(this.#node(0));
    }
    return documents;
  }

  #closes(): boolean {
    const closes = this.#events[this.#next]?.type === EVENT_ID.POP;
    if (closes) this.#next++;
    return closes;
  }

  #fail(reason: string, offset: number): never {
    const lines = this.#text.slice(0, Math.max(offset, 0)).split('\n');
    throw new YamlFault(reason, lines.length - 1, lines.at(-1)?.length ?? 0);
  }

  #node(depth: number): Json {
    const event = this.#events[this.#next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return null;
    const anchor = event.anchorStart < 0 ? undefined : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const value = this.#anchors.get(anchor ?? '');
      if (value === undefined) this.#fail('an alias has no finished anchor before it', event.anchorStart - 1);
      return this.#copy(value, depth, event.anchorStart - 1);
    }
    const value = event.type === EVENT_ID.SCALAR ? this.#scalar(event) : this.#collection(event, depth + 1);
    if (anchor !== undefined) this.#anchors.set(anchor, value);
    return value;
  }

  /** Aliases are copied, so that editing one place never edits another. */
  #copy(value: Json, depth: number, offset: number): Json {
    const aliased = this.#aliased;
    aliased.characters += typeof value === 'string' ? value.length : 0;
    if (++aliased.nodes > MAX_ALIASED_NODES || aliased.characters > MAX_ALIASED_CHARACTERS || depth > MAX_DEPTH) {
      this.#fail('aliases expand to too much data', offset);
    }
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1, offset));
    if (!isMap(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.#copy(item ?? null, depth + 1, offset)]),
    );
  }

  #scalar(event: ScalarEvent): Scalar {
    const source = getScalarValue(this.#text, event);
    const tag = event.tagStart < 0 ? undefined : this.#text.slice(event.tagStart, event.tagEnd);
    if (tag === '!!binary') return Buffer.from(source, 'base64').toString();
    const types = tag === undefined ? undefined : TAG_TYPES[tag];
    if (!types && (tag !== undefined || event.style !== SCALAR_STYLE.PLAIN)) return source;
    const value = resolvePlainScalar(source);
    if (types && !types.includes(typeof value)) this.#fail('a value does not fit its tag', event.tagStart);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      this.#fail('JSON has no infinite or undefined number', event.valueStart);
    }
    return value;
  }

  #collection(event: SequenceEvent | MappingEvent, depth: number): Json {
    if (event.type === EVENT_ID.SEQUENCE) {
      const items: Json[] = [];
      while (!this.#closes()) items.push(this.#node(depth));
      return items;
    }
    const map: JsonMap = {};
    while (!this.#closes()) {
      const keyEvent = this.#events[this.#next];
      const key = this.#node(depth);
      const value = this.#node(depth);
      if (typeof key === 'object') this.#fail('a key must be a string, a number or a boolean', event.start);
      if (key === '<<' && keyEvent?.type === EVENT_ID.SCALAR && keyEvent.style === SCALAR_STYLE.PLAIN) {
        this.#merge(map, value, keyEvent.valueStart);
      } else setField(map, String(key), value);
    }
    return map;
  }

  /** As in kubectl, a merge overrides the keys written before it. Within a list, the first map wins. */
  #merge(map: JsonMap, value: Json, offset: number): void {
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isMap(source)) this.#fail('a merge key needs a map or a list of maps', offset);
      for (const [key, item] of Object.entries(source)) setField(map, key, item);
    }
  }
}

/**
 * kubectl lets a quoted string or a bracketed collection continue at any indentation, and charts rely on that.
 * js-yaml does not, so such a line is moved right, which cannot change its meaning.
 */
function parseLeniently(original: string): { text: string; events: Event[] } {
  let lines: string[] | undefined;
  const shifts = new Map<number, number>();
  for (let text = original; ; text = lines.join('\n')) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MAX_DEPTH }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { line = 0, column = 0 } = error.mark ?? {};
      const shift = shifts.get(line) ?? 0;
      lines ??= original.split('\n');
      if (error.reason !== 'deficient indentation' || shift > 4 * MAX_DEPTH || !lines[line]?.trim()) {
        // Drop the parts of js-yaml's reason that quote the input, which may be secret.
        const reason = error.reason.replace(/: .*| "[^"]*"/gs, '');
        throw new YamlFault(reason, line, Math.max(column - shift, 0));
      }
      lines[line] = ' '.repeat(shift + 32) + lines[line];
      shifts.set(line, 2 * shift + 32);
    }
  }
}

/** A remedy for the hard-to-see faults of text that was pasted from a web page. */
function pastingRemedy(text: string, line: number): string | undefined {
  const near = text
    .split('\n')
    .slice(Math.max(line - 1, 0), line + 1)
    .join('\n');
  if (near.includes('\u00a0')) return 'Replace the no-break space on that line, or the one before, with a plain space.';
  return /^```/m.test(near) ? 'Remove the Markdown fence.' : undefined;
}

/**
 * The documents of a YAML stream, read as kubectl reads them; an empty one is `null`. Of duplicate keys the last wins.
 * An error gives the position and never quotes the text, which may be secret.
 */
export function parseYamlDocuments(text: string, sourceName: string): Json[] {
  return parseLocatedDocuments(text, sourceName).map(({ document }) => document);
}

/** As `parseYamlDocuments`, with the line of the `---` before each document, or 1 for a first document without one. */
export function parseLocatedDocuments(text: string, sourceName: string): { document: Json; line: number }[] {
  const aliased = { nodes: 0, characters: 0 };
  // Parse each document alone, so a retry in `parseLeniently` is cheap. A stream with a %YAML or %TAG directive stays
  // whole, as the directive belongs to the next document.
  const parts = /^%(YAML|TAG) /m.test(text) ? [text] : text.split(/(?<=\n)(?=---\s)/);
  let nextLine = 1;
  return parts.flatMap((part) => {
    const start = nextLine;
    nextLine += part.split('\n').length - 1;
    try {
      const parsed = parseLeniently(part);
      return new ValueBuilder(parsed.text, parsed.events, aliased)
        .documents()
        .map((document) => ({ document, line: start }));
    } catch (error) {
      if (!(error instanceof YamlFault)) throw error;
      const position = `line ${start + error.line}, column ${error.column + 1}`;
      throw new TazunaError('render', `${sourceName} is not valid YAML at ${position}: ${error.message}`, {
        remedy: pastingRemedy(part, error.line),
      });
    }
  });
}
