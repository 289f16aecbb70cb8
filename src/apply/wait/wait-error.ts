import { TazunaError } from '../../base/errors.ts';
import type { Diagnosis } from '../../contract/documents.ts';

/** An object failed, or did not reach the awaited state in time. */
export class WaitError extends TazunaError {
  readonly diagnosis: Diagnosis | undefined;

  constructor(message: string, { diagnosis, remedy }: { diagnosis?: Diagnosis; remedy?: string } = {}) {
    super('apply', message, { remedy });
    this.diagnosis = diagnosis;
  }
}
