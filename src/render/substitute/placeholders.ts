import { TazunaError } from '../../base/errors.ts';

/** An optional `$` that escapes it, the name, and what follows the name, which may hold one more placeholder. */
const PLACEHOLDER = /(\$?)\$\{([A-Za-z_]\w*)(?!\w)((?:[^{}]|\{[^{}]*\}){0,4096})\}/g;
const DEFAULT = /^:[=-]/;

export function isOnePlaceholder(text: string): boolean {
  return text.startsWith('${') && text.match(PLACEHOLDER)?.[0] === text;
}

/** Replaces the placeholders of the listed names in text, and remembers what it met. */
export class Placeholders {
  readonly unused: Set<string>;
  /** Names that are not listed, but have an escape or a default, which Flux would have replaced. */
  readonly leftAlone = new Set<string>();
  readonly #values: Map<string, string>;

  constructor(values: Record<string, string>) {
    this.#values = new Map(Object.entries(values));
    this.unused = new Set(this.#values.keys());
  }

  /** A value is inserted as it is: placeholders inside it are not replaced. */
  replace(text: string): string {
    return text.replace(PLACEHOLDER, (whole, escaped: string, name: string, rest: string) => {
      const value = this.#values.get(name);
      if (value === undefined) {
        if (escaped || rest.startsWith(':=')) this.leftAlone.add(name);
        return `${escaped}\${${name}${this.replace(rest)}}`;
      }
      this.unused.delete(name);
      if (escaped) return whole.slice(1);
      if (rest === '') return value;
      if (DEFAULT.test(rest)) return value || this.replace(rest.slice(2));
      throw new TazunaError('render', `a placeholder for ${name} has a form that is not supported`, {
        remedy: `Write \${${name}} or \${${name}:=default}. To keep it for a shell, start it with "$$".`,
      });
    });
  }
}
