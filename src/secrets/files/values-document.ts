// A values file as a syntax tree, so that its values can be replaced while comments and anchors stay.
import type { Alias, Document, Node, YAMLMap, YAMLSeq } from 'yaml';
import { isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, Scalar } from 'yaml';
import { TazunaError } from '../../base/errors.ts';
import { isMap as isJsonMap, type JsonMap } from '../../base/json.ts';

const MAX_CHARACTERS = 4 * 2 ** 20;
/** A line of `key: value` is about eight tokens, and the parser needs half a kilobyte for each. */
const MAX_TOKENS = 200_000;
const MAX_ALIASES = 10_000;

/** One scalar value that is not null. */
export interface ValueSlot {
  /** Identifies the value within its file. */
  id: string;
  /** Such as `secret-values.yaml, line 3`. */
  place: string;
  /** As written: `007` and `1.10` keep their digits. */
  text: string;
  replace(text: string): void;
}

export interface ValuesDocument {
  slots: ValueSlot[];
  toText(): string;
  toData(): JsonMap;
}

/** The parser's own messages quote the source, which may be a password, so errors give only a line and a cause. */
function invalid(place: string, cause: string): TazunaError {
  return new TazunaError('secret', `${place}: not a valid values file (${cause}).`, {
    remedy: 'Write one YAML map with plain spaces (no tabs or no-break spaces), and quote values that contain symbols.',
  });
}

function tooLarge(place: string): TazunaError {
  const limits = `${MAX_CHARACTERS / 2 ** 20} MiB with its aliases expanded, ${MAX_TOKENS} tokens or ${MAX_ALIASES} aliases`;
  return new TazunaError('secret', `${place}: a secret values file may not exceed ${limits}.`, {
    remedy: "Split the file, or move large values into the chart's secret/ folder.",
  });
}

function exceedsLimits(text: string): boolean {
  if (text.length > MAX_CHARACTERS) return true;
  let tokens = 0;
  for (const _token of new Lexer().lex(text)) if (++tokens > MAX_TOKENS) return true;
  return false;
}

function textOf(node: Scalar): string {
  return node.source ?? String(node.value);
}

function slotOf(node: Scalar, id: string, place: string): ValueSlot {
  return {
    id,
    place,
    text: textOf(node),
    replace(text: string): void {
      node.value = text;
      node.type = text.includes('\n') ? undefined : Scalar.PLAIN;
      node.tag = undefined;
      node.format = undefined;
    },
  };
}

function collectSlots(document: Document, placeOf: (node: Node) => string): ValueSlot[] {
  const slots: ValueSlot[] = [];
  const anchorSizes = new Map<string, number>();
  let expandedSize = 0;
  let aliases = 0;

  const walkMap = (map: YAMLMap, path: string[]): void => {
    const names = new Set<string>();
    for (const { key, value } of map.items) {
      if (!isScalar(key)) throw invalid(placeOf(map), 'a key that is not text');
      const name = textOf(key);
      if (names.has(name) && name !== '<<') throw invalid(placeOf(key), 'duplicate key');
      names.add(name);
      expandedSize += name.length;
      walk(value, [...path, name]);
    }
  };
  const expandAlias = (alias: Alias): void => {
    const size = anchorSizes.get(alias.source);
    if (size === undefined) throw invalid(placeOf(alias), 'an alias that follows no complete anchor');
    expandedSize += size;
    aliases += 1;
    if (aliases > MAX_ALIASES || expandedSize > MAX_CHARACTERS) throw tooLarge(placeOf(alias));
  };
  const addScalar = (node: Scalar, path: string[]): void => {
    if (node.value !== null) {
      expandedSize += textOf(node).length;
      slots.push(slotOf(node, JSON.stringify(path), placeOf(node)));
    } else if (node.anchor && !node.source) {
      // An unquoted password that starts with "&" parses as an anchor, and would not be encrypted.
      throw invalid(placeOf(node), 'an anchor without a value');
    }
  };
  const walkList = ({ items }: YAMLSeq, path: string[]): void => {
    for (const [index, item] of items.entries()) walk(item, [...path, String(index)]);
  };
  const walk = (node: unknown, path: string[]): void => {
    if (!isNode(node)) return;
    const sizeBefore = expandedSize;
    expandedSize += 1;
    if (node.anchor) anchorSizes.delete(node.anchor);
    if (isMap(node)) walkMap(node, path);
    else if (isSeq(node)) walkList(node, path);
    else if (isAlias(node)) expandAlias(node);
    else addScalar(node, path);
    if (node.anchor) anchorSizes.set(node.anchor, expandedSize - sizeBefore);
  };
  walk(document.contents, []);
  return slots;
}

function isEmpty({ contents }: Document): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}

export function parseValuesDocument(text: string, fileName: string): ValuesDocument {
  if (exceedsLimits(text)) throw tooLarge(fileName);
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): string => `${fileName}, line ${lineCounter.linePos(offset).line}`;
  // The parser's own check for duplicate keys takes quadratic time.
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false });
  const [fault] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (fault) throw invalid(placeAt(fault.pos[0]), fault.code.toLowerCase().replaceAll('_', ' '));

  const [document, second] = documents.filter((candidate) => !isEmpty(candidate));
  if (!document) return { slots: [], toText: () => text, toData: () => ({}) };
  if (second) throw invalid(placeAt(second.range[0]), 'a second document');
  if (!isMap(document.contents)) throw invalid(fileName, 'the top level is not a map');

  return {
    slots: collectSlots(document, (node) => placeAt(node.range?.[0] ?? 0)),
    toText(): string {
      // Helm reads YAML 1.1, where an unquoted "yes" is not a string.
      document.setSchema('1.2', { merge: true, compat: 'yaml-1.1' });
      const written = document.toString({ lineWidth: 0, flowCollectionPadding: false });
      if (exceedsLimits(written)) throw tooLarge(fileName);
      return written;
    },
    toData(): JsonMap {
      try {
        const data: unknown = document.toJS({ maxAliasCount: -1 });
        return isJsonMap(data) ? data : {};
      } catch {
        throw invalid(fileName, 'a merge key whose value is not a map');
      }
    },
  };
}
