import { expect, test } from 'vitest';
import { hasReadiness, readinessOf } from '../../../src/objects/health/readiness.ts';

function stateOf(type: string, spec: object, status: object, metadata: object = {}) {
  const [apiVersion, kind] = type.split(' ');
  return readinessOf({ apiVersion, kind, metadata: { name: 'x', generation: 2, ...metadata }, spec, status }).state;
}

const conditions = (type: string, status: string, more: object = {}) => ({ conditions: [{ type, status, ...more }] });
const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };
const missedDeadline = {
  ...rolledOut,
  updatedReplicas: 1,
  ...conditions('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' }),
};

test.each([
  ['rolled out', 'ready', {}, rolledOut],
  ['with the status of its previous spec', 'waiting', {}, { ...rolledOut, observedGeneration: 1 }],
  ['with an old replica', 'waiting', {}, { ...rolledOut, replicas: 3 }],
  ['partly available', 'waiting', {}, { ...rolledOut, availableReplicas: 1 }],
  ['past its deadline', 'failed', {}, missedDeadline],
  ["past its previous spec's deadline", 'waiting', {}, { ...missedDeadline, observedGeneration: 1 }],
  ['paused', 'ready', { paused: true }, {}],
  ['scaling to zero', 'waiting', { replicas: 0 }, rolledOut],
  ['scaled to zero', 'ready', { replicas: 0 }, { observedGeneration: 2 }],
])('a Deployment %s is %s', (_, state, spec, status) => {
  expect(stateOf('apps/v1 Deployment', { replicas: 2, ...spec }, status)).toBe(state);
});

const midway = { ...rolledOut, updatedReplicas: 1, currentRevision: 'a', updateRevision: 'b' };
test.each([
  ['rolled out', 'ready', {}, { ...rolledOut, currentRevision: 'b', updateRevision: 'b' }],
  ['midway', 'waiting', {}, midway],
  ['before its revision switches', 'waiting', {}, { ...midway, updatedReplicas: 2 }],
  ['updated down to its partition', 'ready', { rollingUpdate: { partition: 1 } }, midway],
  ['short of its partition', 'waiting', { rollingUpdate: { partition: 1 } }, { ...midway, updatedReplicas: 0 }],
  ['that updates on delete', 'ready', { type: 'OnDelete' }, midway],
  ['that updates on delete, with a pod down', 'waiting', { type: 'OnDelete' }, { ...midway, readyReplicas: 1 }],
])('a StatefulSet %s is %s', (_, state, updateStrategy, status) => {
  expect(stateOf('apps/v1 StatefulSet', { replicas: 2, updateStrategy }, status)).toBe(state);
});

test.each([
  [0, undefined, 'ready'],
  [30, 1, 'waiting'],
  [30, 2, 'ready'],
])(
  'a StatefulSet with minReadySeconds %d and %s of 2 replicas available is %s',
  (minReadySeconds, available, state) => {
    const status = { ...rolledOut, availableReplicas: available };
    expect(stateOf('apps/v1 StatefulSet', { replicas: 2, minReadySeconds }, status)).toBe(state);
  },
);

const onNodes = { observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 };
const CRD = 'apiextensions.k8s.io/v1 CustomResourceDefinition';
const WIDGET = 'example.com/v1 Widget';
test.each([
  ['apps/v1 DaemonSet', {}, onNodes, 'ready'],
  ['apps/v1 DaemonSet', {}, { ...onNodes, updatedNumberScheduled: 1 }, 'waiting'],
  ['apps/v1 DaemonSet', {}, { observedGeneration: 2, desiredNumberScheduled: 0 }, 'ready'],
  ['apps/v1 DaemonSet', { updateStrategy: { type: 'OnDelete' } }, {}, 'ready'],
  ['apps/v1 ReplicaSet', { replicas: 3 }, rolledOut, 'waiting'],
  ['batch/v1 Job', {}, { failed: 2, active: 1 }, 'waiting'],
  ['batch/v1 Job', {}, conditions('Complete', 'True'), 'ready'],
  ['batch/v1 Job', {}, conditions('Failed', 'True'), 'failed'],
  ['batch/v1 Job', { suspend: true }, {}, 'ready'],
  ['v1 Pod', {}, { phase: 'Running', ...conditions('Ready', 'True') }, 'ready'],
  ['v1 Pod', {}, { phase: 'Running', ...conditions('Ready', 'False') }, 'waiting'],
  ['v1 Pod', {}, { phase: 'Failed' }, 'failed'],
  ['v1 PersistentVolumeClaim', {}, { phase: 'Lost' }, 'failed'],
  ['v1 PersistentVolume', {}, { phase: 'Pending' }, 'ready'],
  ['v1 Service', { type: 'LoadBalancer' }, {}, 'ready'],
  [CRD, {}, conditions('NamesAccepted', 'True'), 'waiting'],
  [CRD, {}, conditions('NamesAccepted', 'False'), 'failed'],
  [CRD, {}, conditions('Established', 'True'), 'ready'],
  [WIDGET, {}, {}, 'ready'],
  [WIDGET, {}, { phase: 'Whatever' }, 'ready'],
  [WIDGET, {}, { phase: 'Running', ...conditions('Ready', 'False') }, 'waiting'],
  [WIDGET, {}, { observedGeneration: 1, ...conditions('Ready', 'True') }, 'waiting'],
  [WIDGET, {}, conditions('Ready', 'True', { observedGeneration: 1 }), 'waiting'],
  [
    WIDGET,
    {},
    {
      conditions: [
        { type: 'Active', status: 'False' },
        { type: 'Ready', status: 'True' },
      ],
    },
    'ready',
  ],
  [WIDGET, {}, conditions('Stalled', 'True'), 'failed'],
  [WIDGET, { suspend: true }, { observedGeneration: -1 }, 'ready'],
  [WIDGET, {}, { state: 'IN_PROGRESS' }, 'waiting'],
  [WIDGET, {}, { currentPhase: 'Rejected' }, 'failed'],
  [WIDGET, {}, { health: 'yellow' }, 'waiting'],
  [WIDGET, {}, { health: 'red', phase: 'Ready' }, 'waiting'],
  ['example.com/v1 Job', {}, {}, 'ready'],
  ['cert-manager.io/v1 Certificate', {}, {}, 'waiting'],
  ['external-secrets.io/v1 ExternalSecret', {}, conditions('Ready', 'False'), 'waiting'],
  ['argoproj.io/v1alpha1 Application', {}, { health: { status: 'Degraded' } }, 'failed'],
  ['flagger.app/v1beta1 Canary', {}, { phase: 'Initialized' }, 'ready'],
])('%s with spec %j and status %j is %s', (type, spec, status, state) => {
  expect(stateOf(type, spec, status)).toBe(state);
});

test('a hook Pod must finish, and nothing is ready while it is being deleted', () => {
  const running = { phase: 'Running', ...conditions('Ready', 'True') };
  const hook = { annotations: { 'helm.sh/hook': 'pre-install' } };
  expect(stateOf('v1 Pod', { restartPolicy: 'Never' }, running, hook)).toBe('waiting');
  expect(stateOf('v1 Pod', { restartPolicy: 'Never' }, { phase: 'Succeeded' }, hook)).toBe('ready');
  expect(stateOf('v1 Secret', {}, {}, { deletionTimestamp: '2026-01-01T00:00:00Z' })).toBe('waiting');
});

test.each([
  ['v1', 'ConfigMap', false],
  ['batch/v1', 'CronJob', false],
  ['networking.k8s.io/v1', 'Ingress', false],
  ['rbac.authorization.k8s.io/v1', 'Role', false],
  ['apps/v1', 'Deployment', true],
  ['gateway.networking.k8s.io/v1', 'Gateway', true],
])('%s %s needs a wait: %s', (apiVersion, kind, expected) => {
  expect(hasReadiness({ apiVersion, kind })).toBe(expected);
});
