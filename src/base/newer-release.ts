import type * as z from 'zod';
import { TazunaError } from './errors.ts';

/** Only a plain word can be a value from a later release. Anything else is corrupt data, and is never quoted. */
const WORD = /^[A-Za-z][\w./-]{0,62}$/;

export function fromNewerRelease(subject: string, field: string, value: string): TazunaError {
  const message = `${subject} is from a newer tazuna: this version does not know the ${field} "${value}".`;
  return new TazunaError('state', `${message} It was left as it is.`, {
    remedy: 'Upgrade tazuna, or the action, to the release that last deployed this project.',
  });
}

/**
 * Throws if `stored` has an unknown value where the schema lists the choices, such as a manifest type. A later
 * release may add choices. Call this before reporting other faults, because a new choice may come with other fields.
 */
export function assertKnownValues(stored: unknown, schema: z.ZodType, subject: string): void {
  for (const { code, input, path } of schema.safeParse(stored, { reportInput: true }).error?.issues ?? []) {
    if (code === 'invalid_value' && typeof input === 'string' && WORD.test(input)) {
      throw fromNewerRelease(subject, path.join('.'), input);
    }
  }
}
