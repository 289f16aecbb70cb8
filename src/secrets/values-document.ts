// A values file as a syntax tree, so that its values can be replaced while comments and anchors stay.
import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments, Scalar } from 'yaml';
import { TazunaError } from '../model/errors.ts';
import { isMap as isJsonMap, type JsonMap } from '../model/json.ts';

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
    remedy: 'Write one YAML map, and quote any value that starts with a symbol or contains ": ".',
  });
}

function slotOf(node: Scalar, id: string, place: string): ValueSlot {
  return {
    id,
    place,
    text: node.source ?? String(node.value),
    replace(text: string): void {
      node.value = text;
      node.type = text.includes('\n') ? undefined : Scalar.PLAIN;
      node.tag = undefined;
      node.format = undefined;
    },
  };
}

function collectSlots(document: Document, placeAt: (offset: number) => string): ValueSlot[] {
  const slots: ValueSlot[] = [];
  const walk = (node: unknown, path: (string | number)[]): void => {
    if (isMap(node)) {
      for (const { key, value } of node.items) walk(value, [...path, String(key)]);
    } else if (isSeq(node)) {
      for (const [index, item] of node.items.entries()) walk(item, [...path, index]);
    } else if (isAlias(node)) {
      if (!node.resolve(document)) throw invalid(placeAt(node.range?.[0] ?? 0), 'an alias without its anchor');
    } else if (isScalar(node)) {
      const place = placeAt(node.range?.[0] ?? 0);
      // An unquoted password that starts with "&" reads as an anchor, and would stay in the clear.
      if (node.anchor && node.value === null && !node.source) throw invalid(place, 'an anchor without a value');
      if (node.value !== null) slots.push(slotOf(node, JSON.stringify(path), place));
    }
  };
  walk(document.contents, []);
  return slots;
}

function isEmpty({ contents }: Document): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}

export function parseValuesDocument(text: string, fileName: string): ValuesDocument {
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): string => `${fileName}, line ${lineCounter.linePos(offset).line}`;
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false });
  const [fault] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (fault) throw invalid(placeAt(fault.pos[0]), fault.code.toLowerCase().replaceAll('_', ' '));

  const [document, second] = documents.filter((candidate) => !isEmpty(candidate));
  if (!document) return { slots: [], toText: () => text, toData: () => ({}) };
  if (second) throw invalid(placeAt(second.range[0]), 'a second document');
  if (!isMap(document.contents)) throw invalid(fileName, 'the top level is not a map');

  return {
    slots: collectSlots(document, placeAt),
    toText(): string {
      // Helm reads YAML 1.1, where an unquoted "yes" is not a string.
      document.setSchema('1.2', { merge: true, compat: 'yaml-1.1' });
      return document.toString({ lineWidth: 0, flowCollectionPadding: false });
    },
    toData(): JsonMap {
      try {
        const data: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
        JSON.stringify(data); // Throws where an alias lies inside its own anchor.
        return isJsonMap(data) ? data : {};
      } catch {
        throw invalid(fileName, `aliases are circular, merge what is not a map, or expand over ${MAX_ALIASES} times`);
      }
    },
  };
}
