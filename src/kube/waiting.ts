import { setTimeout as sleep } from 'node:timers/promises';
import { TazunaError } from '../base/errors.ts';

/**
 * The error to throw for an aborted signal: its reason if that is a `TazunaError`, and otherwise a plain cancellation.
 */
export function cancellation({ reason }: AbortSignal): TazunaError {
  return reason instanceof TazunaError ? reason : new TazunaError('cancelled', 'Cancelled.', { cause: reason });
}

export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {
    throw cancellation(signal);
  });
}

/** Rejects when `signal` aborts. `work` is not stopped, because other callers may share it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(cancellation(signal));
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
  });
}
