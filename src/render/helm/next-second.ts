import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until the clock shows a later second than it did at `since`, so that a rendered time must differ. */
export async function untilNextSecond(since: number): Promise<void> {
  const remaining = 1005 - (since % 1000) - (Date.now() - since);
  if (remaining > 0) await sleep(Math.min(remaining, 1005));
}
