// A template prints a token for each value from a Terraform state. The value takes the token's place only after the
// YAML is parsed, so nothing in it can be read as YAML.
import type { TazunaError } from '../../base/errors.ts';
import { isStateMap, jsonText, type StateValue, valueData } from '../../tfstate/value.ts';
import type { Place } from '../reader/source-file.ts';
import type { YamlNode, YamlScalar } from '../reader/yaml-tree.ts';

/** Stands for a value that could not be read. It is valid as a name, a namespace and a path. */
export const UNREAD = 'unread-tfstate';

export interface Insert {
  /** What Go's template would have printed. */
  text: string;
  /** What it means as a whole unquoted scalar, such as the list that `text` is the JSON of. Default: the text. */
  value?: StateValue;
  /** What it means inside double quotes, if `text` was escaped for them. */
  unescaped?: string;
  sensitive?: boolean;
  /** Why there is no value. */
  unread?: TazunaError;
}

/** Characters for private use, which YAML takes as part of any scalar. */
const TOKEN = /\ue000(\d+)\ue001/g;

export class Tokens {
  readonly #inserts: Insert[] = [];
  /** Equal inserts share a token, so that running a template again prints the same. */
  readonly #tokens = new Map<string, string>();
  /** By the text of each scalar that was filled: a token that stands for all of it. */
  readonly #filled = new Map<string, string>();

  add(insert: Insert): string {
    const { text, value, unescaped, sensitive, unread } = insert;
    const key = JSON.stringify([text, value === undefined || jsonText(value), unescaped, sensitive, unread?.message]);
    const token = this.#tokens.get(key) ?? `\ue000${this.#inserts.push(insert) - 1}\ue001`;
    this.#tokens.set(key, token);
    return token;
  }

  /** A token for text that was made from `sources`. */
  derive(insert: Insert, sources: Insert[]): string {
    const unread = sources.find((source) => source.unread)?.unread;
    const sensitive = sources.some((source) => source.sensitive);
    return this.add(unread ? { text: UNREAD, unread } : { ...insert, sensitive });
  }

  insertsIn(text: string): Insert[] {
    return [...text.matchAll(TOKEN)].flatMap(([, index]) => this.#inserts[Number(index)] ?? []);
  }

  reveal(text: string, inDoubleQuotes = false): string {
    return text.replace(TOKEN, (token, index: string) => {
      const insert = this.#inserts[Number(index)];
      return (inDoubleQuotes ? insert?.unescaped : undefined) ?? insert?.text ?? token;
    });
  }

  /** For a var: the token of a scalar that held a state's value, so that it stays one where the var is printed. */
  conceal(text: string): string {
    return this.#filled.get(text) ?? text;
  }

  /** The node that a parsed scalar stands for. Only a token that is the whole unquoted scalar can be more than text. */
  fill(scalar: YamlScalar, inDoubleQuotes: boolean): YamlNode {
    const inserts = this.insertsIn(scalar.text);
    const [first] = inserts;
    if (!first) return scalar;
    const unread = inserts.find((insert) => insert.unread)?.unread;
    const place = unread ? { ...scalar.place, unread } : scalar.place;
    const isAlone = scalar.plain && scalar.text === this.add(first);
    const value = isAlone && first.value !== undefined ? first.value : this.reveal(scalar.text, inDoubleQuotes);
    return this.#nodeOf(value, place, inserts);
  }

  #nodeOf(value: StateValue, place: Place, sources: Insert[]): YamlNode {
    const child = (item: StateValue): YamlNode => this.#nodeOf(item, place, sources);
    if (Array.isArray(value)) return { kind: 'list', items: value.map(child), place };
    if (isStateMap(value)) {
      const entries = Object.entries(value).map(([key, item]) => ({
        key,
        place,
        value: child(item),
        hasAnchor: false,
      }));
      return { kind: 'map', entries, place };
    }
    const text = String(value);
    if (value !== null) this.#filled.set(text, this.derive({ text, value }, sources));
    return { kind: 'scalar', text, plain: typeof valueData(value) !== 'string', place, end: place.offset };
  }
}
