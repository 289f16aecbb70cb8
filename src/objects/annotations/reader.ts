import { suggestion } from '../../base/nearest.ts';
import { InvalidValue, type ValueParser } from './values.ts';

/** Reads one object's annotations. It collects invalid values, and tracks which keys were read. */
export class AnnotationReader {
  readonly errors: string[] = [];
  readonly warnings: string[] = [];
  readonly #annotations: Record<string, string>;
  readonly #asked = new Set<string>();
  readonly #families: string[] = [];

  constructor(annotations: Record<string, string>) {
    this.#annotations = annotations;
  }

  has(key: string): boolean {
    return Object.hasOwn(this.#annotations, key);
  }

  untrimmed(key: string): string | undefined {
    return this.has(key) ? String(this.#annotations[key]) : undefined;
  }

  /** Records that a value is accepted, but does not do what it seems to say. */
  warn(key: string, consequence: string): void {
    this.warnings.push(`annotation ${key} is ${JSON.stringify(this.untrimmed(key))}: ${consequence}.`);
  }

  /** Undefined when the annotation is absent or invalid. */
  read<T>(key: string, parse: ValueParser<T>): T | undefined {
    this.#asked.add(key);
    if (!this.has(key)) return undefined;
    const text = String(this.#annotations[key]).trim();
    try {
      return parse(text);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      this.errors.push(`annotation ${key} is ${JSON.stringify(text)}, but must be ${error.message}`);
      return undefined;
    }
  }

  /** Reads all annotations that match a pattern such as `werf.io/log-regex-for-*`, keyed by the text at the `*`. */
  readAll<T>(family: string, parse: ValueParser<T>): Map<string, T> {
    this.#families.push(family);
    const [prefix = '', suffix = ''] = family.split('*');
    const values = new Map<string, T>();
    for (const key of Object.keys(this.#annotations)) {
      if (key.length < family.length || !key.startsWith(prefix) || !key.endsWith(suffix)) continue;
      const value = this.read(key, parse);
      if (value !== undefined) values.set(key.slice(prefix.length, key.length - suffix.length), value);
    }
    return values;
  }

  /** A warning for each `werf.io` annotation that was never read. */
  unknown(): string[] {
    return Object.keys(this.#annotations)
      .filter((key) => /^werf\.io\/|dependency\.werf\.io(\/|$)/.test(key) && !this.#asked.has(key))
      .map((key) => {
        const idFor = (family: string): string =>
          (family.startsWith('*') ? key.split('.')[0] : key.split('-').at(-1)) ?? '';
        const known = [...this.#asked, ...this.#families.map((family) => family.replace('*', () => idFor(family)))];
        return `annotation ${key} is unknown and has no effect.${suggestion(key, known)}`;
      });
  }
}
