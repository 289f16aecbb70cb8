import { expect, test } from 'vitest';
import { probeProblemOf, setupProblemOf, withProbeKill } from '../../../src/apply/wait/event-causes.ts';
import { podProblemOf } from '../../../src/apply/wait/pod-status.ts';

const CREATING = { state: { waiting: { reason: 'ContainerCreating' } } };
const RUNNING = { state: { running: { startedAt: '2026-01-02T00:00:00Z' } } };
const podWith = (status: object) => ({ status: { containerStatuses: [{ name: 'main', ready: false, ...status }] } });

const MOUNT = { reason: 'FailedMount', message: 'secret "db" not found' };
const unhealthy = (probe: string) => ({
  container: 'main',
  reason: 'Unhealthy',
  message: `${probe} probe failed: 404`,
});
const killing = (message: string, container = 'main') => ({ container, reason: 'Killing', message });
const killedBy = (probe: string) => killing(`Container main failed ${probe} probe, will be restarted`);

test.each([
  ['a volume', CREATING, [MOUNT], 'FailedMount: secret "db" not found'],
  [
    'the latest cause',
    CREATING,
    [MOUNT, { reason: 'FailedCreatePodSandBox', message: 'no IP' }],
    'FailedCreatePodSandBox: no IP',
  ],
  ['no scheduling that has since succeeded', CREATING, [{ reason: 'FailedScheduling', message: 'full' }], undefined],
  ['nothing once an image is pulled', CREATING, [MOUNT, { reason: 'Pulling', container: 'main' }], undefined],
  ['nothing once a container runs', RUNNING, [MOUNT], undefined],
])("a pod's setup problem is %s", (_, status, events, reason) => {
  expect(setupProblemOf(podWith(status), events)?.reason).toBe(reason);
});

test.each([
  ['running', RUNNING, 'Readiness probe failed: 404'],
  ['ready', { ...RUNNING, ready: true }, undefined],
  ['waiting', CREATING, undefined],
])('the probe problem of a %s container', (_, status, reason) => {
  expect(probeProblemOf(podWith(status), [unhealthy('Startup'), unhealthy('Readiness')])?.reason).toBe(reason);
});

test.each([
  [
    [unhealthy('Liveness'), killedBy('liveness'), unhealthy('Readiness')],
    'Error, killed after: Liveness probe failed: 404',
  ],
  [[unhealthy('Startup'), killedBy('startup')], 'Error, killed after: Startup probe failed: 404'],
  [[killedBy('startup')], 'Error, killed after: its startup probe failed'],
  [[unhealthy('Liveness'), killing('Stopping container main')], 'Error'],
  [[killing('Container proxy failed liveness probe, will be restarted', 'proxy')], 'Error'],
])('only a kill for a probe is added to a reason: %#', (events, reason) => {
  expect(withProbeKill({ container: 'main', reason: 'Error' }, events).reason).toBe(reason);
});

test.each([
  ['StartError', 'StartError: the message'],
  ['Error', 'Error, exit code 128'],
])('of the exit %s, the reason is "%s"', (reason, expected) => {
  const pod = podWith({ state: { terminated: { reason, exitCode: 128, message: 'the message' } } });
  expect(podProblemOf(pod)?.reason).toBe(expected);
});
