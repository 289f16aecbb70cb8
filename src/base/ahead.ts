/**
 * Marks work that is started before it is known to be needed. Its failure is reported only to whoever awaits it, and
 * does not end the process if nobody does.
 */
export function ahead<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
