import type { ParsedNode, YAMLError, YAMLMap } from 'yaml';
import { isAlias, isScalar, isSeq, Lexer, parseAllDocuments } from 'yaml';
import type { Findings } from './findings.ts';
import { describePlace, type Place, SourceError, type SourceFile } from './source-file.ts';

/** A scalar stays text until the schema gives it a type. `plain` means neither quoted nor tagged as a string. */
export interface YamlScalar {
  kind: 'scalar';
  text: string;
  plain: boolean;
  place: Place;
  end: number;
}

export interface YamlEntry {
  key: string;
  place: Place;
  value: YamlNode;
  /** The value defines an anchor, so the entry may exist only for aliases to refer to. */
  hasAnchor: boolean;
}

type YamlList = { kind: 'list'; items: YamlNode[]; place: Place };
export type YamlMap = { kind: 'map'; entries: YamlEntry[]; place: Place };

/** YAML with its aliases and merge keys resolved. */
export type YamlNode = YamlScalar | YamlList | YamlMap;

/** Puts the values of a Terraform state into the scalars that hold their tokens. */
export interface ScalarFiller {
  fill(scalar: YamlScalar, inDoubleQuotes: boolean): YamlNode;
}

const MAX_NESTING = 64;
const MAX_TOKENS = 200_000;
const MAX_VALUES = 200_000;
/** Text that an alias repeats counts as one more value for each this many characters. */
const CHARACTERS_PER_VALUE = 64;
const NULL = /^(|~|null|Null|NULL)$/;

export function isEmpty(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.plain && NULL.test(node.text);
}

function tooDeep(offset: number): SourceError {
  return new SourceError(`YAML is nested deeper than the limit of ${MAX_NESTING} levels`, offset, 'Flatten it.');
}

class TreeBuilder {
  readonly #source: SourceFile;
  readonly #findings: Findings;
  readonly #filler: ScalarFiller | undefined;
  readonly #anchors = new Map<string, YamlNode>();
  #anchorCount = 0;
  #values = 0;

  constructor(source: SourceFile, findings: Findings, filler: ScalarFiller | undefined) {
    this.#filler = filler;
    this.#source = source;
    this.#findings = findings;
  }

  build(node: ParsedNode | null, near: number, depth: number): YamlNode {
    const place = { source: this.#source, offset: node?.range[0] ?? near };
    this.#count(place.offset, depth);
    if (!node) return { kind: 'scalar', text: '', plain: true, place, end: near };
    if (isAlias(node)) return this.#expand(node.source, place.offset, depth);
    let built: YamlNode;
    if (isScalar(node)) {
      const plain = node.type === 'PLAIN' && node.tag !== 'tag:yaml.org,2002:str';
      const scalar: YamlScalar = { kind: 'scalar', text: node.source, plain, place, end: node.range[1] };
      built = this.#filler?.fill(scalar, node.type === 'QUOTE_DOUBLE') ?? scalar;
      if (built !== scalar) this.#countAll(built, place.offset, depth);
    } else if (isSeq(node)) {
      built = { kind: 'list', items: node.items.map((item) => this.build(item, place.offset, depth + 1)), place };
    } else built = { kind: 'map', entries: this.#entries(node, depth + 1), place };
    if (node.anchor) {
      this.#anchors.set(node.anchor, built);
      this.#anchorCount++;
    }
    return built;
  }

  #count(offset: number, depth: number, text = ''): void {
    if (depth > MAX_NESTING) throw tooDeep(offset);
    this.#values += 1 + Math.floor(text.length / CHARACTERS_PER_VALUE);
    if (this.#values <= MAX_VALUES) return;
    const message = `YAML holds more than the limit of ${MAX_VALUES} values, counting what its aliases repeat`;
    throw new SourceError(message, offset, 'Look for aliases that repeat other aliases.');
  }

  /** Returns the anchored node itself. Each alias counts against the limits, as readers walk the node again. */
  #expand(anchor: string, offset: number, depth: number): YamlNode {
    const target = this.#anchors.get(anchor);
    if (!target) {
      const remedy = 'Define the anchor earlier, or put quotes around text that starts with "*".';
      throw new SourceError(`alias *${anchor} has no finished anchor before it`, offset, remedy);
    }
    this.#countAll(target, offset, depth);
    return target;
  }

  #countAll(node: YamlNode, offset: number, depth: number, key = ''): void {
    this.#count(offset, depth, node.kind === 'scalar' ? key + node.text : key);
    if (node.kind === 'list') for (const item of node.items) this.#countAll(item, offset, depth + 1);
    if (node.kind === 'map')
      for (const entry of node.entries) this.#countAll(entry.value, offset, depth + 1, entry.key);
  }

  #entries(map: YAMLMap.Parsed, depth: number): YamlEntry[] {
    const entries = new Map<string, YamlEntry>();
    const written = new Set<string>();
    for (const pair of map.items) {
      const key = this.build(pair.key, map.range[0], depth);
      const { place } = key;
      if (key.kind !== 'scalar') throw new SourceError('a key must be text', place.offset, 'Put quotes around it.');
      const anchorsBefore = this.#anchorCount;
      const value = this.build(pair.value, key.end, depth);
      if (key.plain && key.text === '<<') {
        this.#merge(mergedEntries(value, place), place, entries, written);
        continue;
      }
      const earlier = written.has(key.text) && entries.get(key.text);
      if (earlier) {
        const message = `"${key.text}" is set twice, so its value at ${describePlace(earlier.place)} is ignored`;
        this.#findings.warn(place, message, 'Keep one of them.');
      }
      written.add(key.text);
      entries.set(key.text, { key: key.text, place, value, hasAnchor: this.#anchorCount > anchorsBefore });
    }
    return [...entries.values()];
  }

  /** Adds the entries of a `<<` key that the map lacks. `written` are the keys that the map sets itself. */
  #merge(merged: YamlEntry[], place: Place, entries: Map<string, YamlEntry>, written: Set<string>): void {
    for (const entry of merged) {
      if (!entries.has(entry.key)) entries.set(entry.key, entry);
      if (!written.has(entry.key)) continue;
      const message = `"${entry.key}" keeps the value written above "<<", which Go's YAML reader would replace`;
      this.#findings.warn(place, message, 'Put "<<" first, so that every tool reads the same.');
    }
  }
}

function mergedEntries(value: YamlNode, place: Place): YamlEntry[] {
  return (value.kind === 'list' ? value.items : [value]).flatMap((node) => {
    if (node.kind === 'map') return node.entries;
    if (node.place.unread) return [{ key: '<<', place: node.place, value: node, hasAnchor: false }];
    throw new SourceError('the merge key "<<" takes a map or a list of maps', place.offset, 'Write "<<: *anchor".');
  });
}

function syntaxRemedy(code: YAMLError['code'], line: string): string {
  if (code === 'TAB_AS_INDENT') return 'Indent with spaces.';
  if (line.startsWith('```')) return 'Remove the Markdown fence around the YAML.';
  if (/[^\S \t]/.test(line)) return 'This line has a no-break or wide space. Replace it with an ordinary one.';
  return 'Check the indentation here, and put quotes around a value that holds ": " or starts with a symbol.';
}

function syntaxError({ code, message, pos: [offset] }: YAMLError, yaml: string): SourceError {
  if (code === 'RESOURCE_EXHAUSTION') return tooDeep(offset);
  const [line = ''] = yaml.slice(yaml.lastIndexOf('\n', offset) + 1).split('\n', 1);
  return new SourceError(`invalid YAML: ${message}`, offset, syntaxRemedy(code, line));
}

/** The parser needs up to 1.5 KB of memory for each token, so they are counted first. */
function checkTokenCount(yaml: string): void {
  if (yaml.length < MAX_TOKENS / 2) return;
  let count = 0;
  for (const _ of new Lexer().lex(yaml)) {
    if (++count <= MAX_TOKENS) continue;
    throw new SourceError(`YAML has more than the limit of ${MAX_TOKENS} tokens`, 0, 'Split the file with "includes".');
  }
}

function firstDocument(source: SourceFile, findings: Findings): ParsedNode | null {
  checkTokenCount(source.yaml);
  // prettyErrors would quote the line, which may contain a password.
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'silent' } as const;
  const [document, ignored] = parseAllDocuments(source.yaml, options).filter(
    ({ contents, errors }) => errors.length > 0 || (contents && !(isScalar(contents) && contents.source === '')),
  );
  // Only the first error is reported: the later ones usually follow from it.
  if (document?.errors[0]) throw syntaxError(document.errors[0], source.yaml);
  if (ignored) {
    const remedy = 'Remove the "---" line before this, or move the rest into a file of its own.';
    findings.warn({ source, offset: ignored.range[0] }, 'only the first YAML document is read', remedy);
  }
  return document?.contents ?? null;
}

/** The file's first document that is not empty; undefined, with an error in `findings`, when it cannot be read. */
export function parseYamlTree(source: SourceFile, findings: Findings, filler?: ScalarFiller): YamlNode | undefined {
  try {
    return new TreeBuilder(source, findings, filler).build(firstDocument(source, findings), 0, 0);
  } catch (thrown) {
    if (!(thrown instanceof SourceError)) throw thrown;
    findings.error({ source, offset: thrown.offset ?? 0 }, thrown.message, thrown.remedy);
    return undefined;
  }
}
