import { expect, test } from 'vitest';
import { configMap, daemonSet, namespace, object } from '../../support/objects.ts';
import { create, node, requesting, runPreflight, type Scene, update, web } from './scene.ts';

const small = node('small', { labels: { pool: 'web', generation: '3' }, size: { cpu: '2', memory: '4Gi' } });
const large = node('large', {
  labels: { pool: 'batch' },
  taints: [{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }],
  size: { cpu: '16', memory: '64Gi' },
});
const on = (podSpec: object, live = [small, large]): Scene => ({ plan: [create(web(podSpec))], live });
const affinity = (...terms: object[][]) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })),
      },
    },
  },
});
const rule = (key: string, operator: string, ...values: string[]) => ({ key, operator, values });
const batch = (toleration?: object) => ({ nodeSelector: { pool: 'batch' }, tolerations: toleration && [toleration] });
const gpu = { nodeSelector: { pool: 'gpu' } };
const tainted = (key: string, effect: string) => [node('n', { taints: [{ key, effect }] })];
const ranges = object(
  'v1',
  'LimitRange',
  'l',
  {},
  { spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '3' } }] } },
);

test.for<[string, Scene, string]>([
  ['a selector', on(gpu), 'Deployment shop/web: Its pods fit no node: none matches the nodeSelector pool=gpu. Correct'],
  ['a node name', on({ nodeName: 'gone' }), 'there is no node gone'],
  ['In', on(affinity([rule('pool', 'In', 'gpu')])), 'node affinity on pool'],
  ['NotIn', on(affinity([rule('pool', 'NotIn', 'web', 'batch')])), 'node affinity'],
  ['DoesNotExist', on(affinity([rule('pool', 'DoesNotExist')])), 'node affinity'],
  ['Gt', on(affinity([rule('generation', 'Gt', '3')])), 'node affinity'],
  [
    'rules that no one node meets',
    on(affinity([rule('pool', 'In', 'batch'), rule('generation', 'Exists')])),
    'node affinity',
  ],
  ['a taint', on(batch()), 'do not tolerate (dedicated=batch:NoSchedule)'],
  ['a toleration of another value', on(batch({ key: 'dedicated', value: 'web' })), 'do not tolerate'],
  ['a toleration of another effect', on(batch({ operator: 'Exists', effect: 'NoExecute' })), 'do not tolerate'],
  [
    'a size that only a tainted node has',
    on(requesting({ memory: '8Gi' })),
    'requests 8Gi of memory, and the largest node that they could use has 4Gi',
  ],
  ['an init container', on({ initContainers: requesting({ cpu: '2500m' }).containers }), 'requests 2500m of cpu'],
  ['an extended resource', on(requesting({ 'nvidia.com/gpu': 1 })), 'requests 1 of nvidia.com/gpu'],
  [
    'a default request',
    { plan: [create(namespace('shop')), create(ranges), create(web())], live: [small] },
    'requests 3 of cpu',
  ],
  [
    'a DaemonSet that is too large',
    { plan: [create(daemonSet('d', { podSpec: requesting({ cpu: '3' }) }))], live: [small] },
    'requests 3 of cpu',
  ],
  ['an autoscaler that cannot be seen', { ...on(gpu), failures: { ConfigMap: 'forbidden' } }, 'fit no node'],
])('warns of %s', async ([, scene, message]) => {
  expect((await runPreflight(scene)).messages).toEqual([expect.stringContaining(message)]);
});

test.for<[string, Scene]>([
  ['a selector that matches', on({ nodeSelector: { pool: 'web' } })],
  ['one term of two', on(affinity([rule('pool', 'In', 'gpu')], [rule('generation', 'Lt', '4')]))],
  ['NotIn without the label', on(affinity([rule('zone', 'NotIn', 'a')]))],
  ['a toleration', on(batch({ key: 'dedicated', value: 'batch' }))],
  ['a toleration of everything', on(batch({ operator: 'Exists' }))],
  ['a named node with NoSchedule', on({ nodeName: 'large' })],
  ['PreferNoSchedule', on({}, tainted('spot', 'PreferNoSchedule'))],
  ['a cordoned node', on({}, tainted('node.kubernetes.io/unschedulable', 'NoSchedule'))],
  ['an exact fit', on(requesting({ cpu: '2000m', memory: '4096Mi' }))],
  ['a limit above the size', on(requesting({ cpu: '1' }, { cpu: '64' }))],
  ['a node that reports no size', on(requesting({ cpu: '64', 'nvidia.com/gpu': 1 }), [node('n')])],
  ['a cluster without nodes', on(gpu, [])],
  ['another scheduler', on({ ...gpu, schedulerName: 'volcano' })],
  ['a DaemonSet for no node', { plan: [create(daemonSet('d', { podSpec: gpu }))], live: [small] }],
  [
    'a label that the plan sets',
    { plan: [update(small, node('small', { labels: gpu.nodeSelector })), create(web(gpu))] },
  ],
  [
    'a new device plugin',
    { plan: [create(daemonSet('plugin')), create(web(requesting({ 'nvidia.com/gpu': 1 })))], live: [small] },
  ],
  ['Cluster Autoscaler', on(gpu, [small, configMap('cluster-autoscaler-status', {}, { namespace: 'kube-system' })])],
  ['Karpenter', { ...on(gpu), served: [{ apiVersion: 'karpenter.sh/v1', kind: 'NodePool' }] }],
  ['Fargate', on(gpu, [node('n', { labels: { 'eks.amazonaws.com/compute-type': 'fargate' } })])],
])('is silent on %s', async ([, scene]) => {
  expect((await runPreflight(scene)).messages).toEqual([]);
});
