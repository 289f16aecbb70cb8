/** A fault in a template. A function throws it without an offset, and its caller adds that of the call. */
export class TemplateError extends Error {
  offset: number | undefined;
  readonly remedy: string | undefined;

  constructor(message: string, offset?: number, remedy?: string) {
    super(message);
    this.offset = offset;
    this.remedy = remedy;
  }
}

export const MAX_NESTING = 100;
export const MAX_STEPS = 1_000_000;
const MAX_OUTPUT = 2 ** 19;

export function pastLimit(what: string, offset?: number): TemplateError {
  return new TemplateError(what, offset, 'Look for a loop that is too long, or a template that calls itself.');
}

export function checkLength(length: number, offset?: number): void {
  if (length > MAX_OUTPUT) throw pastLimit(`the output is longer than the limit of ${MAX_OUTPUT} characters`, offset);
}
