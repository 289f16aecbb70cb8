import type { Diagnosis } from '../../model/documents.ts';
import { TazunaError } from '../../model/errors.ts';

/** An object failed, or did not reach the awaited state in time. */
export class WaitError extends TazunaError {
  readonly diagnosis: Diagnosis | undefined;

  constructor(message: string, { diagnosis, remedy }: { diagnosis?: Diagnosis; remedy?: string } = {}) {
    super('apply', message, { remedy });
    this.diagnosis = diagnosis;
  }
}
