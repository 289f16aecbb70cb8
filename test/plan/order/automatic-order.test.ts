import { expect, it } from 'vitest';
import { refOf } from '../../../src/objects/object.ts';
import { addAutomaticOrder } from '../../../src/plan/order/automatic-order.ts';
import { OperationGraph } from '../../../src/plan/order/operation-graph.ts';
import { claim, configMap, deployment, object, pod, secret, service, statefulSet } from '../../support/objects.ts';

const here = { namespace: 'shop' };
const of = (group, kind, name, meta = {}, spec?) => object(group ? `${group}/v1` : 'v1', kind, name, meta, { spec });
const ADMISSION = 'admissionregistration.k8s.io';
const binding = (paramRef) => of(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'b', {}, { policyName: 'p', paramRef });
const policy = of(ADMISSION, 'ValidatingAdmissionPolicy', 'p', {}, { paramKind: { kind: 'ConfigMap' } });
const optional = { volumes: [{ name: 'v', configMap: { name: 'c', optional: true } }] };

/** Whether the write of `later`, which the source lists first, waits for that of `first`. */
function waits(later, first, ...others) {
  const graph = new OperationGraph();
  const chains = [later, first, ...others].map((source) => [
    { stage: 'main', writes: true, ref: refOf(source), object: { source } },
    { present: graph.milestone(source.kind, undefined) },
  ]);
  addAutomaticOrder(graph, new Map(chains as never));
  return graph.operations[0]?.after.has(graph.operations[1] as never);
}

it.each(
  [
    [
      secret('t', {}, { ...here, annotations: { 'kubernetes.io/service-account.name': 'a' } }),
      of('', 'ServiceAccount', 'a', here),
    ],
    [pod('p', here), of('', 'ServiceAccount', 'default', here)],
    [pod('p', { ...here, podSpec: optional }), configMap('c', {}, here)],
    [deployment('d', here), of('', 'LimitRange', 'l', here)],
    [claim('c', here), of('', 'ResourceQuota', 'q', here)],
    [of('example.com', 'Database', 'd', here), of('networking.k8s.io', 'NetworkPolicy', 'n', here)],
    [pod('p', here), of('scheduling.k8s.io', 'PriorityClass', 'usual')],
    [statefulSet('s', here), of('storage.k8s.io', 'StorageClass', 'usual')],
    [service('s', here), of('', 'ResourceQuota', 'q', here)],
    [claim('c', here), of('', 'PersistentVolume', 'v')],
    [of('networking.k8s.io', 'Ingress', 'i', here), of('networking.k8s.io', 'IngressClass', 'usual')],
    [binding(undefined), policy],
    [binding({ name: 'c', namespace: 'shop' }), configMap('c', {}, here)],
    [binding({ selector: {} }), configMap('c', {}, here), policy],
    [of('apiregistration.k8s.io', 'APIService', 'a', {}, { service: { name: 's', ...here } }), service('s', here)],
    [of('autoscaling', 'HorizontalPodAutoscaler', 'h', here, { scaleTargetRef: { name: 'd' } }), deployment('d', here)],
    [
      { ...of('rbac.authorization.k8s.io', 'RoleBinding', 'b', here), roleRef: { kind: 'ClusterRole', name: 'r' } },
      of('rbac.authorization.k8s.io', 'ClusterRole', 'r'),
    ],
  ].map((objects) => [objects[0].kind, objects[1].kind, objects]),
)('a %s follows the %s', (_later, _first, [later, first, ...others]) => {
  expect(waits(later, first, ...others)).toBe(true);
});

it.each([
  ['a limit in another namespace', pod('p', here), of('', 'LimitRange', 'l', { namespace: 'other' })],
  ['a parameter of another name', binding({ name: 'x' }), configMap('c', {}, here)],
  ['a parameter in another namespace', binding({ name: 'c', namespace: 'other' }), configMap('c', {}, here)],
  ['a parameter of another kind', binding({ name: 'c' }), secret('c', {}, here), policy],
  ['a selector without a known kind', binding({ selector: {} }), configMap('c', {}, here)],
  [
    "another policy's parameter",
    binding({ selector: {} }),
    configMap('c', {}, here),
    { ...policy, metadata: { name: 'q' } },
  ],
  ['an object beside an admission policy', policy, configMap('c', {}, here)],
])('%s delays nothing', (_title, later, first, ...others) => {
  expect(waits(later, first, ...others)).toBe(false);
});
