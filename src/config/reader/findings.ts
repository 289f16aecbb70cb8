import { type Problem, TazunaError } from '../../base/errors.ts';
import { type Place, type Position, positionOf } from './source-file.ts';

/** A map or list that `conform` returned, and optionally one of its keys or indexes. */
export type Field = readonly [owner: object, key?: string | number];
export type Where = Field | Place | Position;

interface Places {
  whole: Place;
  /** `rejected`: the value was reported and left out, so nothing more is said about it. */
  fields: Map<string | number, Place | 'rejected'>;
}

/** For each severity. A file that passes this is the wrong file, and finding each position costs time. */
const MAX_PROBLEMS = 200;

/** Collects problems, and remembers where each value was written so that later checks can point at it. */
export class Findings {
  readonly #found = { error: new Map<string, Problem>(), warning: new Map<string, Problem>() };
  readonly #places = new WeakMap<object, Places>();

  remember(owner: object, places: Places): void {
    this.#places.set(owner, places);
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
    const position = place && 'source' in place ? positionOf(place) : place;
    const problem: Problem = { severity, message, ...(remedy ? { remedy } : {}), ...position };
    // An alias or a loop repeats a mistake that was written once.
    found.set(JSON.stringify(problem), problem);
  }

  get hasErrors(): boolean {
    return this.#found.error.size > 0;
  }

  /** Whether further errors are dropped, for checks that work hard to describe one. */
  get isFull(): boolean {
    return this.#found.error.size >= MAX_PROBLEMS;
  }

  /** By file and position. */
  get problems(): Problem[] {
    return [...this.#found.error.values(), ...this.#found.warning.values()].sort(
      (a, b) =>
        (a.file ?? '').localeCompare(b.file ?? '') ||
        (a.line ?? 0) - (b.line ?? 0) ||
        (a.column ?? 0) - (b.column ?? 0),
    );
  }
}

export function invalidFileError(file: string, problems: Problem[]): TazunaError {
  const errors = problems.filter((problem) => problem.severity === 'error').length;
  return new TazunaError('config', `${file} has ${errors === 1 ? 'an error' : `${errors} errors`}`, { problems });
}
