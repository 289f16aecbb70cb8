import { setImmediate as settled } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Throttle } from '../../../src/kube/http/throttle.ts';

/** Queues requests that run until the test calls their entry in `started`. */
function queue(throttle, count, signal = new AbortController().signal) {
  const started = [];
  const work = () => new Promise((resolve) => started.push(resolve));
  const results = Array.from({ length: count }, () => throttle.run(work, signal).catch((error) => error));
  return { started, results };
}

it('halves its limit when told to, and raises it again as requests end', async () => {
  const throttle = new Throttle(4);
  throttle.slowDown();
  const { started } = queue(throttle, 20);
  const inFlight = [];
  for (let ended = 0; ended < 10; ended++) {
    await settled();
    inFlight.push(started.length - ended);
    started[ended]();
  }
  expect(inFlight).toEqual([2, 2, 2, 3, 3, 3, 4, 4, 4, 4]);
});

it('cancels only the waiting requests of the aborted signal', async () => {
  const throttle = new Throttle(1);
  const abort = new AbortController();
  const cancelled = queue(throttle, 2, abort.signal);
  const other = queue(throttle, 1);
  await settled();
  abort.abort();
  expect(await cancelled.results[1]).toMatchObject({ code: 'cancelled' });
  cancelled.started[0]('done');
  expect(await cancelled.results[0]).toBe('done');
  await settled();
  expect([cancelled.started.length, other.started.length]).toEqual([1, 1]);
});
