import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` returns a truthy value, and returns that. An error from `probe` ends the wait. */
export async function eventually<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 20; Date.now() < deadline; pause = Math.min(pause * 1.5, 200)) {
    const value = await probe();
    if (value) return value as Exclude<NonNullable<T>, false>;
    await sleep(pause);
  }
  throw new Error(`Timed out waiting for ${what}`);
}
