import { expect, test } from 'vitest';
import { isRunning } from '../../../src/apply/wait/pod-status.ts';
import { pod } from '../../support/objects.ts';

const running = [{ name: 'main', state: { running: { startedAt: '2026-01-02T00:00:00Z' } } }];
const waiting = [{ name: 'main', state: { waiting: { reason: 'CrashLoopBackOff' } } }];

test.each([
  ['its container runs', { phase: 'Running', containerStatuses: running }, true],
  ['its init container runs', { phase: 'Pending', initContainerStatuses: running }, true],
  ['its node reports only the phase', { phase: 'Running' }, true],
  ['its container waits for a restart', { phase: 'Running', containerStatuses: waiting }, false],
  ['it has no node', { phase: 'Pending' }, false],
])('whether a pod is running if %s', (_, status, expected) => {
  expect(isRunning({ ...pod('app'), status })).toBe(expected);
});
