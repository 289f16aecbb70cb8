import { expect, test } from 'vitest';
import { mapInTurns } from '../../src/base/map-in-turns.ts';

test('a timer that falls due during one item runs before the next', async () => {
  const events: string[] = [];
  const results = await mapInTurns([1, 2, 3], (item) => {
    events.push(`item ${item}`);
    if (item < 3) setTimeout(() => events.push('timer'), 1);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    return item * 2;
  });

  expect(results).toEqual([2, 4, 6]);
  expect(events).toEqual(['item 1', 'timer', 'item 2', 'timer', 'item 3']);
});
