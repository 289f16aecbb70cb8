import { expect, onTestFinished, test, vi } from 'vitest';
import { FailureBudget } from '../../../src/apply/wait/failure-budget.ts';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';

const DEPLOYED_AT = Date.parse('2026-01-02T00:00:00Z');
const [OLD, NEW] = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'];

function budgetOf(kind: string) {
  const type = { apiVersion: 'apps/v1', kind };
  return new FailureBudget(type, parseAnnotations(type).directives.tracking, DEPLOYED_AT);
}

function podWith(creationTimestamp: string, restartCount: number, reason?: string, container: object = {}) {
  const state = reason ? { waiting: { reason } } : { running: { startedAt: NEW } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p', uid: 'p', creationTimestamp },
    spec: { containers: [{ name: 'main', ...container }] },
    status: { containerStatuses: [{ name: 'main', ready: false, restartCount, state }] },
  };
}

const LOOP = 'CrashLoopBackOff';
test.each([
  ['a second restart', 'Deployment', NEW, [[0], [1], [1, LOOP], [2]]],
  ['restarts from before the wait began', 'Deployment', NEW, [[5, LOOP]]],
  ['only new restarts of an older pod', 'Deployment', OLD, [[50, LOOP], [51], [51, LOOP], [52]]],
  [
    'a pull that is retried',
    'Deployment',
    NEW,
    [
      [0, 'ErrImagePull'],
      [0, 'ErrImagePull'],
      [0, 'ImagePullBackOff'],
    ],
  ],
  ['a new pod found backing off', 'Deployment', NEW, [[0, 'ImagePullBackOff']]],
  [
    'the next pull of an older pod',
    'Deployment',
    OLD,
    [
      [0, 'ImagePullBackOff'],
      [0, 'ErrImagePull'],
    ],
  ],
  ['an image that can never be pulled', 'Deployment', OLD, [[0, 'InvalidImageName']]],
  ['a crash loop, but not a retry', 'Job', NEW, [[1], [1, LOOP]]],
])('%s spends the budget of a %s', (_, kind, createdAt, states) => {
  const budget = budgetOf(kind);
  const spent = states.map(([restarts, reason]) => budget.notePod(podWith(createdAt, restarts, reason)) !== undefined);
  expect(spent.indexOf(true)).toBe(states.length - 1);
});

test.each([
  [{ readinessProbe: {} }, 27],
  [{ readinessProbe: { initialDelaySeconds: 30, periodSeconds: 2 } }, 37],
  [{ readinessProbe: {}, startupProbe: { failureThreshold: 30, periodSeconds: 10 } }, 327],
])('the probes %j give %d seconds of grace', (probes, seconds) => {
  const budget = budgetOf('Pod');
  const failAt = (elapsed: number) =>
    budget.notePodEvent(podWith(NEW, 0, undefined, probes), {
      container: 'main',
      message: 'Readiness probe failed',
      at: DEPLOYED_AT + elapsed * 1000,
    });
  expect([failAt(seconds - 1), failAt(seconds)?.reason]).toEqual([undefined, 'Readiness probe failed']);
});

test.each([
  ['FailedCreate', 'pods "x" is forbidden: violates PodSecurity', true],
  ['FailedCreate', 'error looking up service account x/default: serviceaccount "default" not found', false],
  ['FailedCreate', 'pods "x" is forbidden: exceeded quota: compute', false],
  ['FailedDelete', 'any', false],
  ['SuccessfulCreate', 'any', false],
])('the event %s (%s) is a failure: %s', (reason, message, counts) => {
  expect(budgetOf('Job').noteOwnerEvent({ reason, message }) !== undefined).toBe(counts);
});

test.each([
  ['a first run', podWith(NEW, 0), [false, false]],
  ['a restart', podWith(NEW, 1), [true, false]],
  ['a restart with a readiness probe', podWith(NEW, 1, undefined, { readinessProbe: {} }), [false, false]],
  ['a restart from before the wait', podWith(OLD, 1), [false, false]],
])('whether %s is a recent crash, just before and at ten seconds', (_, pod, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const budget = budgetOf('Deployment');
  pod.status.containerStatuses[0].ready = true;
  budget.notePod(pod);
  const after = (ms: number) => vi.advanceTimersByTime(ms) && budget.hasRecentCrash(pod);
  expect([after(9999), after(1)]).toEqual(expected);
});

test.each([
  ['Running', true],
  ['Failed', false],
])('an ended container of a %s pod is a recent crash: %s', (phase, expected) => {
  const containerStatuses = [{ name: 'main', restartCount: 0, state: { terminated: { exitCode: 137 } } }];
  const pod = { ...podWith(NEW, 0), status: { phase, containerStatuses } };
  expect(budgetOf('Deployment').hasRecentCrash(pod)).toBe(expected);
});
