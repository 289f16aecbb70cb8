import { expect, test } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { daemonSet, deployment, job, namespace, object, statefulSet } from '../../support/objects.ts';
import { create, keep, node, remove, requesting, runPreflight, type Scene, update, web } from './scene.ts';

const quota = (hard: object, used: object = {}, spec = {}) =>
  object('v1', 'ResourceQuota', 'team', {}, { spec: { hard, ...spec }, status: { used } });
const cpu = (hard: string, used = '0', spec = {}) => quota({ 'requests.cpu': hard }, { 'requests.cpu': used }, spec);
const defaults = (limit: object) =>
  object('v1', 'LimitRange', 'defaults', {}, { spec: { limits: [{ type: 'Container', ...limit }] } });
const sized = (amount: string, replicas: number, more: Loose = {}) =>
  web({ ...requesting({ cpu: amount }), ...more.podSpec }, { replicas, spec: more.spec, image: more.image });
/** A new pod template, with pods of one CPU. */
const restart = (replicas: number, strategy?: object) =>
  update(sized('1', replicas), sized('1', replicas, { spec: { strategy }, podSpec: { hostname: 'new' } }));
const init = (amount: string, more = {}) => ({
  podSpec: { initContainers: [{ ...requesting({ cpu: amount }).containers[0], ...more }] },
});
const ofClass = {
  scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] },
};
const high = object('scheduling.k8s.io/v1', 'PriorityClass', 'high');
const other = (replicas: number) => deployment('other', { replicas, podSpec: requesting({ cpu: '1' }) });
const task = (name: string, spec = {}) => create(job(name, { spec, podSpec: requesting({ cpu: '2' }) }));
const nodes = ['a', 'b', 'c'].map((name) => node(name, { labels: { name } }));

test.for<[string, Scene, string]>([
  [
    'too many replicas',
    { plan: [create(sized('500m', 3))], live: [cpu('2', '1')] },
    'Deployment shop/web: It would exceed ResourceQuota shop/team: requests.cpu would reach 2500m, and the limit is 2. Raise',
  ],
  ['scaling up', { plan: [update(sized('1', 1), sized('1', 3))], live: [cpu('2', '1')] }, 'would reach 3'],
  ['larger pods', { plan: [update(sized('1', 2), sized('2', 2))], live: [cpu('3', '2')] }, 'would reach 4'],
  [
    'no room for the surge',
    { plan: [restart(2)], live: [cpu('2', '2')] },
    'cannot start a new pod beside the old ones',
  ],
  [
    'no room for the last step',
    { plan: [update(sized('1', 2), sized('2', 2))], live: [cpu('4', '2')] },
    'would reach 5',
  ],
  [
    'two workloads together',
    { plan: [create(sized('1', 2)), create(other(1))], live: [cpu('2')] },
    'Together with Deployment shop/other',
  ],
  [
    'a deletion that comes too late',
    { plan: [create(sized('1', 2))], later: [remove(other(2))], live: [cpu('2', '2')] },
    'would reach 4',
  ],
  [
    'the number of pods',
    { plan: [create(web({}, { replicas: 3 }))], live: [quota({ pods: '2' })] },
    'pods would reach 3',
  ],
  [
    'limits',
    { plan: [create(web(requesting({}, { memory: '2Gi' })))], live: [quota({ 'limits.memory': '1536Mi' })] },
    'would reach 2Gi, and the limit is 1536Mi',
  ],
  [
    'a limit that sets the request',
    { plan: [create(namespace('shop')), create(cpu('1')), create(web(requesting({}, { cpu: '2' })))] },
    'would reach 2',
  ],
  [
    "a new LimitRange's defaults",
    { plan: [create(defaults({ default: { cpu: '2' } })), create(web())], live: [cpu('1')] },
    'would reach 2',
  ],
  ['a large init container', { plan: [create(sized('1', 1, init('3')))], live: [cpu('2')] }, 'would reach 3'],
  [
    'a sidecar',
    { plan: [create(sized('1', 1, init('1500m', { restartPolicy: 'Always' })))], live: [cpu('2')] },
    'would reach 2500m',
  ],
  [
    'a scope that matches',
    { plan: [create(sized('2', 1, { podSpec: { priorityClassName: 'high' } }))], live: [high, cpu('1', '0', ofClass)] },
    'would reach 2',
  ],
  [
    'a quota that the plan lowers',
    { plan: [update(cpu('9', '1'), cpu('2', '1')), create(sized('2', 1))] },
    'would reach 3',
  ],
  [
    'a new quota over running pods',
    { plan: [create(quota({ pods: '2' })), keep(other(2)), create(web())] },
    'pods would reach 3',
  ],
  ['a Job', { plan: [task('migrate')], live: [cpu('1')] }, 'Job shop/migrate: It would exceed'],
  ['a DaemonSet', { plan: [create(daemonSet('d'))], live: [...nodes, quota({ pods: '2' })] }, 'pods would reach 3'],
  [
    'a request that is not set',
    { plan: [create(web())], live: [cpu('1')], refusal: 'failed quota: team: must specify requests.cpu' },
    'each container to set requests.cpu',
  ],
])('warns of %s', async ([, scene, message]) => {
  const { notes } = await runPreflight(scene);
  expect(notes).toMatchObject([{ severity: 'warning', message: expect.stringContaining(message) }]);
});

test.for<[string, Scene]>([
  ['an exact fit', { plan: [create(sized('100m', 3))], live: [cpu('0.3')] }],
  ['room for the surge', { plan: [restart(2)], live: [cpu('3', '2')] }],
  ['Recreate', { plan: [restart(2, { type: 'Recreate' })], live: [cpu('2', '2')], refusal: 'exceeded quota: team' }],
  ['no surge', { plan: [restart(2, { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } })], live: [cpu('2', '2')] }],
  [
    'a StatefulSet',
    {
      plan: [update(statefulSet('s'), statefulSet('s', { image: 'app:2' }))],
      live: [quota({ pods: '1' }, { pods: '1' })],
    },
  ],
  ['scaling up to the limit', { plan: [update(sized('1', 1), sized('1', 2))], live: [cpu('2', '1')] }],
  [
    'a quota that the plan raises',
    { plan: [update(cpu('1'), cpu('4')), create(sized('2', 2))], refusal: 'exceeded quota: team' },
  ],
  ['a quota that the plan deletes', { plan: [remove(cpu('1')), create(sized('2', 2))] }],
  [
    'room that another workload frees',
    { plan: [update(other(2), other(0)), create(sized('1', 2))], live: [cpu('2', '2')] },
  ],
  [
    'room that an earlier manifest frees',
    { plan: [update(other(2), other(1))], later: [create(sized('1', 1))], live: [cpu('2', '2')] },
  ],
  ['an init container that runs alone', { plan: [create(sized('2', 1, init('2')))], live: [cpu('2')] }],
  ['another PriorityClass', { plan: [create(sized('2', 1))], live: [cpu('1', '0', ofClass)] }],
  [
    'a quota for terminating pods',
    { plan: [create(sized('2', 1))], live: [cpu('1', '0', { scopes: ['Terminating'] })] },
  ],
  [
    'a quota for BestEffort pods',
    { plan: [create(sized('2', 2))], live: [quota({ pods: '1' }, {}, { scopes: ['BestEffort'] })] },
  ],
  [
    'a full quota on something else',
    { plan: [create(sized('2', 2))], live: [quota({ services: '1' }, { services: '2' })] },
  ],
  ['Jobs that can take turns', { plan: [task('a', { parallelism: 3 }), task('b')], live: [cpu('2')] }],
  [
    'a DaemonSet on few nodes',
    {
      plan: [create(daemonSet('d', { podSpec: { nodeSelector: { name: 'a' } } }))],
      live: [...nodes, quota({ pods: '2' })],
    },
  ],
  [
    'a request that a new LimitRange sets',
    {
      plan: [create(defaults({ defaultRequest: { cpu: '1' } })), create(web())],
      live: [cpu('1')],
      refusal: 'failed quota: team: must specify requests.cpu',
    },
  ],
])('is silent on %s', async ([, scene]) => {
  expect((await runPreflight(scene)).messages).toEqual([]);
});

test('a surge that only slows the rollout is a note, even under deny', async () => {
  const { notes } = await runPreflight({ plan: [restart(4)], live: [cpu('4', '4')], mode: 'deny' });
  expect(notes).toEqual([
    { severity: 'info', topic: 'preflight', message: expect.stringMatching(/more slowly.*would reach 5/) },
  ]);
});
