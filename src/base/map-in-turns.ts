import { setImmediate } from 'node:timers/promises';

/**
 * Maps the items in order, and lets timers and answers through before each. Heavy work under the lock needs this,
 * since a process that does not renew the lock loses it.
 */
export async function mapInTurns<T, R>(items: T[], transform: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) {
    await setImmediate();
    results.push(await transform(item));
  }
  return results;
}
