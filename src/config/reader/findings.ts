import { type Problem, reportOf, TazunaError } from '../../base/errors.ts';
import { type Place, type Position, positionOf } from './source-file.ts';

/** A map or list that `SchemaReader` returned, and optionally one of its keys or indexes. */
export type Field = readonly [owner: object, key?: string | number];
export type Where = Field | Place | Position;

/** Where each field was written. A `rejected` value was already reported, so later problems with it are dropped. */
export type FieldPlaces = Map<string | number, Place | 'rejected' | undefined>;

/** The limit for each severity. More problems suggest the wrong file, and locating each one takes time. */
const MAX_PROBLEMS = 200;

/** Collects problems, and remembers where each value was written so that later checks can point at it. */
export class Findings {
  readonly #found = { error: new Map<string, Problem>(), warning: new Map<string, Problem>() };
  readonly #places = new WeakMap<object, { whole: Place; fields: FieldPlaces }>();

  remember<T extends object>(owner: T, whole: Place, fields: FieldPlaces = new Map()): T {
    this.#places.set(owner, { whole, fields });
    return owner;
  }

  wasRejected([owner, key = '']: Field): boolean {
    return this.#places.get(owner)?.fields.get(key) === 'rejected';
  }

  /** A field that is absent has the place of its owner. */
  placeOf([owner, key = '']: Field): Place | undefined {
    const places = this.#places.get(owner);
    const place = places?.fields.get(key);
    return typeof place === 'object' ? place : places?.whole;
  }

  error(where: Where, message: string, remedy: string | undefined): void {
    this.add('error', where, message, remedy);
  }

  warn(where: Where, message: string, remedy: string | undefined): void {
    this.add('warning', where, message, remedy);
  }

  add(severity: Problem['severity'], where: Where, message: string, remedy: string | undefined): void {
    const found = this.#found[severity];
    if (found.size >= MAX_PROBLEMS || (0 in where && this.wasRejected(where))) return;
    const place = 0 in where ? this.placeOf(where) : where;
    if (place && 'unread' in place) return;
    const position = place && 'source' in place ? positionOf(place) : place;
    const problem: Problem = { severity, message, ...(remedy ? { remedy } : {}), ...position };
    // Keyed by content, because an alias or a loop repeats a mistake that was written once.
    found.set(JSON.stringify(problem), problem);
  }

  /** Returns the result of `step`. If it throws, reports that at `where` and returns undefined. */
  attempt<T>(where: Where, step: () => T): T | undefined {
    try {
      return step();
    } catch (thrown) {
      const { message, remedy } = reportOf(thrown);
      this.error(where, message, remedy);
      return undefined;
    }
  }

  get hasErrors(): boolean {
    return this.#found.error.size > 0;
  }

  /** True once further errors are dropped, so that a costly check can stop. */
  get isFull(): boolean {
    return this.#found.error.size >= MAX_PROBLEMS;
  }

  /** Sorted by file and position. */
  get problems(): Problem[] {
    return [...this.#found.error.values(), ...this.#found.warning.values()].sort(
      ({ file = '', line = 0, column = 0 }, other) =>
        file.localeCompare(other.file ?? '') || line - (other.line ?? 0) || column - (other.column ?? 0),
    );
  }
}

export function invalidFileError(file: string, problems: Problem[]): TazunaError {
  const errors = problems.filter((problem) => problem.severity === 'error').length;
  return new TazunaError('config', `${file} has ${errors === 1 ? 'an error' : `${errors} errors`}`, { problems });
}
