import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectTimer } from '../../../src/kube/http/channel.ts';

test('a connection has eight seconds to open', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const giveUp = vi.fn();
  connectTimer(giveUp);

  vi.advanceTimersByTime(7999);
  expect(giveUp).not.toHaveBeenCalled();
  vi.advanceTimersByTime(60_000);
  expect(giveUp.mock.calls.map(([error]) => error.message)).toEqual(['no connection within 8s']);
});

test('time in which the process is busy does not count', async () => {
  const giveUp = vi.fn();
  const timer = connectTimer(giveUp);
  onTestFinished(() => clearInterval(timer));

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8100);
  await sleep(600);

  expect(giveUp).not.toHaveBeenCalled();
});
