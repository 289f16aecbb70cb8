import { isMap, type Json, type JsonMap } from '../../base/json.ts';
import type { SecretRegistry } from '../../base/log.ts';
import { formsOf, type Match } from './secret-forms.ts';
import { SubstringIndex } from './substring-index.ts';

export const HIDDEN = '(hidden)';

/** Document fields that are never redacted: the engine generates their values, and programs depend on them. */
const VERBATIM_FIELDS = new Set(
  `action code command deployType drift outcome row severity status tools topic type verb id from to clusterUid
  deployedCommits digest facts fingerprint fingerprints sharedFingerprints unfinishedCommits
  at commit commits lastRollbackAt undoneBy`.split(/\s+/),
);

/**
 * Names, in which only long secrets are hidden: a database user called `postgres` must not hide a StatefulSet's name.
 */
const IDENTITY_FIELDS = new Set(
  `apiVersion kind manifest name namespace renamedFrom renamedTo subject label context environment project
  stateNamespace held file pod container managers tags`.split(/\s+/),
);
const SHORTEST_IN_IDENTITY = 12;

const JOINED_BEFORE = /[A-Za-z\d][_-]?$/;
const JOINED_AFTER = /^[_-]?[A-Za-z\d]/;
const ESCAPE_BEFORE = /(?:\\[nrt]|\\u[\da-f]{4}|%[\dA-F]{2})$/;

/** `admin` is a token in `user=admin`, and none in `cluster-admin`. */
function isToken(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 6), start);
  return (!JOINED_BEFORE.test(before) || ESCAPE_BEFORE.test(before)) && !JOINED_AFTER.test(text.slice(end, end + 2));
}

/** Extends a base64 match by its neighbouring characters and padding, which reveal some bits and the length. */
function widenOverBase64(text: string, start: number, end: number): [number, number] {
  const tail = /^[\w+/-]{0,3}={1,2}|^[\w+/-]?/.exec(text.slice(end, end + 5))?.[0] ?? '';
  return [/[\w+/-]/.test(text.charAt(start - 1)) ? start - 1 : start, end + tail.length];
}

/** Knows every secret of a run, and hides them in whatever is about to be shown. */
export class Redactor implements SecretRegistry {
  readonly #values = new Set<string>();
  readonly #forms = new Set<string>();
  readonly #index = new SubstringIndex<Match>();

  add(value: string): void {
    if (this.#values.has(value)) return;
    this.#values.add(value);
    for (const [form, match] of formsOf(value)) {
      const key = `${match} ${form}`;
      if (!this.#forms.has(key)) this.#index.add(form, match);
      this.#forms.add(key);
    }
  }

  /** `placeholderFor` chooses what stands for each stretch of secret text. */
  text(text: string, placeholderFor?: (secret: string) => string): string {
    return this.#hide(text, 0, placeholderFor);
  }

  holdsSecret(value: Json): boolean {
    if (this.#forms.size === 0 || value === null) return false;
    if (Array.isArray(value)) return value.some((item) => this.holdsSecret(item));
    if (!isMap(value)) return this.#find(String(value), 0).length > 0;
    return Object.entries(value).some(
      ([key, child]) => this.#find(key, SHORTEST_IN_IDENTITY).length > 0 || this.holdsSecret(child ?? null),
    );
  }

  /** The same shape with secrets replaced. A number that is a secret becomes a string. */
  value(value: Json): Json {
    if (this.#forms.size === 0 || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (typeof value === 'string') return this.text(value);
    if (!isMap(value)) return this.holdsSecret(value) ? HIDDEN : value;
    const entries = Object.entries(value).map(([key, child]) => [this.name(key), child && this.value(child)]);
    return Object.fromEntries(entries) as JsonMap;
  }

  /** Redacts a name or a key. Short secrets are ignored, because a match is probably a coincidence. */
  name(name: string): string {
    return this.#hide(name, SHORTEST_IN_IDENTITY);
  }

  /** Redacts a document before it is printed or stored. It stays valid, and keeps its fingerprints. */
  document<T>(document: T): T {
    const visit = (value: unknown, field: string): unknown => {
      if (Array.isArray(value)) return value.map((item) => visit(item, field));
      if (isMap(value)) {
        return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, visit(child, key)]));
      }
      if (typeof value !== 'string' || VERBATIM_FIELDS.has(field)) return value;
      return IDENTITY_FIELDS.has(field) ? this.name(value) : this.text(value);
    };
    return this.#forms.size === 0 ? document : (visit(document, '') as T);
  }

  #find(text: string, shortest: number): [number, number][] {
    const ranges: [number, number][] = [];
    this.#index.search(text, (start, end, match) => {
      if (end - start < shortest || (match === 'token' && !isToken(text, start, end))) return;
      ranges.push(match === 'base64' ? widenOverBase64(text, start, end) : [start, end]);
    });
    return ranges;
  }

  #hide(text: string, shortest: number, placeholderFor: (secret: string) => string = () => HIDDEN): string {
    const stretches: [number, number][] = [];
    for (const [start, end] of this.#find(text, shortest).sort((a, b) => a[0] - b[0])) {
      const last = stretches.at(-1);
      if (last && start <= last[1]) last[1] = Math.max(last[1], end);
      else stretches.push([start, end]);
    }
    let shown = '';
    let position = 0;
    for (const [start, end] of stretches) {
      shown += text.slice(position, start) + placeholderFor(text.slice(start, end));
      position = end;
    }
    return shown + text.slice(position);
  }
}
