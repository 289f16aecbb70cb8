import { SourceError } from '../reader/source-file.ts';

const MAX_NESTING = 100;
export const MAX_STEPS = 1_000_000;
export const MAX_OUTPUT = 2 ** 19;

export function pastLimit(what: string, offset?: number): SourceError {
  return new SourceError(what, offset, 'Look for a loop that is too long, or a template that calls itself.');
}

export function checkNesting(depth: number, offset: number): void {
  if (depth > MAX_NESTING) throw pastLimit(`nesting is deeper than the limit of ${MAX_NESTING}`, offset);
}

export function checkLength(length: number, offset?: number): void {
  if (length > MAX_OUTPUT) throw pastLimit(`the output is longer than the limit of ${MAX_OUTPUT} characters`, offset);
}
