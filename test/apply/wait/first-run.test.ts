import { expect, test } from 'vitest';
import { describeUnprobed, unprovenContainers } from '../../../src/apply/wait/first-run.ts';
import { daemonSet, deployment, job, pod, statefulSet } from '../../support/objects.ts';

const DEPLOYED_AT = Date.parse('2026-01-02T00:00:00Z');
const at = (seconds: number) => new Date(DEPLOYED_AT + seconds * 1000).toISOString();

/** The times are seconds after the deploy. */
function podWith(
  created: number,
  started: number,
  ready: number,
  { status = 'True', phase = 'Running', restartCount = 0 } = {},
) {
  const { metadata, ...rest } = pod('app');
  return {
    ...rest,
    metadata: { ...metadata, creationTimestamp: at(created) },
    status: {
      phase,
      conditions: [{ type: 'Ready', status, lastTransitionTime: at(ready) }],
      containerStatuses: [{ name: 'main', restartCount, state: { running: { startedAt: at(started) } } }],
    },
  };
}

const FRESH = podWith(0, 2, 2);
const OLD = podWith(-60, -58, -58);
const rolledOut = (options = {}, updatedReplicas = 1) => ({
  ...deployment('app', options),
  status: { updatedReplicas },
});
const withMain = (fields: object) => rolledOut({ podSpec: { containers: [{ name: 'main', ...fields }] } });
const initContainers = [{ name: 'setup' }, { name: 'proxy', restartPolicy: 'Always' }];

test.each([
  ['a Deployment', rolledOut(), ['main']],
  ['a StatefulSet', { ...statefulSet('app'), status: { updatedReplicas: 1 } }, ['main']],
  ['a DaemonSet', { ...daemonSet('app'), status: { updatedNumberScheduled: 1 } }, ['main']],
  ['a ReplicaSet', { ...deployment('app'), kind: 'ReplicaSet', status: { replicas: 1 } }, ['main']],
  ['a running Pod', FRESH, ['main']],
  ['a sidecar and an init container', rolledOut({ podSpec: { initContainers } }), ['proxy', 'main']],
  ['a liveness probe alone', withMain({ livenessProbe: {} }), ['main']],
  ['a readiness probe', withMain({ readinessProbe: {} }), []],
  ['a startup probe', withMain({ startupProbe: {} }), []],
  ['minReadySeconds', rolledOut({ spec: { minReadySeconds: 1 } }), []],
  ['no replicas', rolledOut({}, 0), []],
  ['a partition that updates no pod', { ...statefulSet('app'), status: { replicas: 1, readyReplicas: 1 } }, []],
  ['a Pod that has succeeded', podWith(0, 2, 2, { phase: 'Succeeded' }), []],
  ['a Job', { ...job('app'), status: { ready: 1 } }, []],
])('the unproven containers of %s', (_, workload, expected) => {
  expect(unprovenContainers(workload, [FRESH], DEPLOYED_AT)).toEqual(expected);
});

test.each([
  ['it ran for four seconds before its pod was ready', [podWith(0, 2, 6)], 1, false],
  ['it ran for five', [podWith(0, 2, 7)], 1, true],
  ["the node's clock is an hour behind", [podWith(0, -3600, -3600)], 1, false],
  ["the node's clock is an hour ahead", [podWith(0, 3600, 3600)], 1, false],
  ['its pod was ready before the deploy', [OLD], 1, true],
  ['it restarted a minute before the deploy', [podWith(-900, -60, -60, { restartCount: 3 })], 1, false],
  ['it restarted an hour before', [podWith(-9000, -3600, -3600, { restartCount: 3 })], 1, true],
  ['an older pod became ready only now', [podWith(-60, 2, 2)], 1, false],
  ['a new pod joined an old one', [OLD, FRESH], 2, false],
  ['its pod is not ready', [podWith(0, 2, 60, { status: 'False' })], 1, false],
  ['an evicted pod is listed too', [OLD, podWith(-90, -90, -70, { status: 'False', phase: 'Failed' })], 1, true],
  ['one pod has not been seen yet', [OLD], 2, false],
  ['pods cannot be read', [], 1, false],
])('whether a container is proven if %s', (_, pods, replicas, proven) => {
  expect(unprovenContainers(rolledOut({}, replicas), pods, DEPLOYED_AT)).toEqual(proven ? [] : ['main']);
});

test('several containers are named together', () => {
  expect(describeUnprobed(['a', 'b'])).toMatch(/^containers a\b.* b have no readiness probe$/);
});
