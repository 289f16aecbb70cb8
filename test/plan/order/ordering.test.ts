import { describe, expect, test } from 'vitest';
import { describeOperation } from '../../../src/plan/order/operation-graph.ts';
import { orderOperations } from '../../../src/plan/order/ordering.ts';
import type { Loose } from '../../support/api.ts';
import { change, manifestPlan, resource, UNINSTALL, WIDGET_CRD } from '../plans.ts';

const as = (action) => (text, annotations?, body?) => change(action, resource(text, annotations, body));
const [create, unchanged, remove] = [as('create'), as('unchanged'), as('delete')];
const pod = (spec) => ({ spec: { template: { spec } } });
const hook = (event, more = {}) => ({ 'helm.sh/hook': event, ...more });
const needs = (selector) => ({ 'deploy-dependency-x': selector });
const clusterTest = (name) => ({ name, resource: { kind: 'Pod' } });

function order(plans: Loose[], { others = [], healthChecks = [], ...options }: Loose = {}) {
  const project = { manifests: [...others, ...plans.map(({ desired }) => desired.manifest)], healthChecks };
  return orderOperations(plans, { project, tests: [], wait: true, ...options });
}

/** Each operation as early as it can start: `>` separates rounds, and a comma what runs together. */
function printed(plans: Loose[], options?: Loose, hidden = ['begin', 'commit', 'settle']): string {
  const { graph, problems } = order(plans, options);
  expect(problems).toEqual([]);
  const done = new Map();
  const rounds: string[][] = [];
  for (const operation of graph.sorted()) {
    const start = Math.max(0, ...[...operation.after].map((earlier) => done.get(earlier)));
    const isShown = operation.type !== 'milestone' && !hidden.includes(operation.type);
    done.set(operation, start + Number(isShown));
    const label = describeOperation(operation).replace(/\b[A-Z]\w+ (shop\/)?|manifest /, '');
    if (isShown) rounds[start] = [...(rounds[start] ?? []), label.replace(' is ready', ' ready')];
  }
  return rounds.map((round) => round.sort().join(', ')).join(' > ');
}

describe('one manifest', () => {
  const bound = { subjects: [{ kind: 'ServiceAccount', name: 'sa' }] };
  const twice = { 'deploy-on': 'pre-upgrade,post-upgrade' };
  test.each([
    ['unrelated objects go together', [create('ConfigMap a'), create('ConfigMap b')], 'a, b'],
    ['weights rise', [create('ConfigMap a', { weight: '10' }), create('ConfigMap b', { weight: '9' })], 'b > a'],
    ['a Namespace ignores its weight', [create('ConfigMap a'), create('Namespace n', { weight: '5' })], 'n > a'],
    ['a CRD is awaited', [create('ConfigMap a'), create('CustomResourceDefinition c')], 'c > c ready > a'],
    ['an unchanged CRD is not', [create('ConfigMap a'), unchanged('CustomResourceDefinition c')], 'a'],
    [
      'stages',
      [create('ConfigMap z', hook('post-upgrade')), create('ConfigMap m'), create('ConfigMap a', hook('pre-upgrade'))],
      'a > m > z',
    ],
    [
      'hooks run singly by name',
      [create('Job b', hook('pre-upgrade')), create('Job a', hook('pre-upgrade'))],
      'a > a ready > b > b ready',
    ],
    [
      'a hook follows the hooks that it needs',
      [
        create('Job a', hook('pre-upgrade'), pod({ serviceAccountName: 'sa' })),
        create('RoleBinding z', hook('pre-upgrade'), bound),
        create('ServiceAccount sa', hook('pre-upgrade')),
      ],
      'sa > z > a > a ready',
    ],
    [
      'a workload follows its permissions',
      [
        create('Job j', {}, pod({ serviceAccountName: 'sa' })),
        create('RoleBinding b', {}, bound),
        create('ServiceAccount sa'),
      ],
      'sa > b > j > j ready',
    ],
    [
      'a weight beats a reference',
      [create('Job j', {}, pod({ serviceAccountName: 'sa' })), create('ServiceAccount sa', { weight: '1' })],
      'j > j ready > sa',
    ],
    [
      'a webhook follows built-in objects and precedes custom ones',
      [create('Widget w'), create('ValidatingWebhookConfiguration h'), create('ConfigMap a')],
      'a > h > w > w ready',
    ],
    [
      'a dependency on presence',
      [create('ConfigMap a', needs('state=present,name=d')), create('Deployment d')],
      'd > a, d ready',
    ],
    [
      'a dependency on readiness',
      [create('ConfigMap a', needs('state=ready,name=d')), create('Deployment d')],
      'd > d ready > a',
    ],
    [
      'an unchanged dependency is awaited',
      [create('ConfigMap a', needs('state=ready,name=d')), unchanged('Deployment d')],
      'd ready > a',
    ],
    [
      'but not for an unchanged object',
      [unchanged('ConfigMap a', needs('state=ready,name=d')), unchanged('Deployment d')],
      '',
    ],
    ['nor for its presence', [create('ConfigMap a', needs('state=present,name=d')), unchanged('Deployment d')], 'a'],
    [
      'a dependency replaces the weight',
      [
        create('ConfigMap a', { weight: '9', ...needs('state=present,name=b') }),
        create('ConfigMap b'),
        create('ConfigMap c', { weight: '1' }),
      ],
      'b > a, c',
    ],
    [
      'one on an earlier stage does not',
      [
        create('ConfigMap a', { weight: '9', ...needs('state=present,name=b') }),
        create('ConfigMap b', hook('pre-upgrade')),
        create('ConfigMap c'),
      ],
      'b > c > a',
    ],
    [
      'a name may lack its release',
      [create('ConfigMap a', needs('state=present,name=b')), create('ConfigMap app-b')],
      'app-b > a',
    ],
    [
      'an object never depends on itself',
      [create('ConfigMap a', needs('state=present,kind=ConfigMap')), create('ConfigMap b')],
      'b > a',
    ],
    [
      'an external dependency',
      [create('ConfigMap a', { 'x.external-dependency.werf.io/resource': 'Secret/s' })],
      'wait for s > a',
    ],
    [
      'is not awaited without a write',
      [unchanged('ConfigMap a', { 'x.external-dependency.werf.io/resource': 'Secret/s' })],
      '',
    ],
    ['a non-blocking object', [create('Deployment d', { 'track-termination-mode': 'NonBlocking' })], 'd'],
    [
      'cleanup ends the stage',
      [create('Job j', { 'delete-policy': 'succeeded' }), create('ConfigMap a', { weight: '1' })],
      'j > j ready > a > delete j',
    ],
    [
      'a Namespace is cleaned up last',
      [create('Namespace n', { 'delete-policy': 'succeeded' }), create('ConfigMap z', hook('post-upgrade'))],
      'n > z > delete n',
    ],
    ['an object of two stages is written once', [create('ConfigMap a', twice)], 'a'],
    [
      'unless it is cleaned up',
      [change('update', resource('ConfigMap a', { ...twice, 'delete-policy': 'succeeded' }))],
      'a > delete a > a > delete a',
    ],
    [
      'a leftover is cleaned up once',
      [unchanged('ConfigMap a', { ...twice, 'delete-policy': 'succeeded' })],
      'delete a',
    ],
    [
      'bindings of one account go together',
      [create('RoleBinding a', {}, bound), create('RoleBinding b', {}, bound)],
      'a, b',
    ],
    [
      'an unchanged object passes on no reference',
      [
        create('Job j', {}, pod({ serviceAccountName: 'sa' })),
        unchanged('ServiceAccount sa', {}, { imagePullSecrets: [{ name: 's' }] }),
        create('Secret s'),
      ],
      'j, s > j ready',
    ],
    ['a hook of two stages runs twice', [create('ConfigMap a', hook('pre-upgrade,post-upgrade'))], 'a > a'],
    ['definitions of one name take turns', [0, 1].map(() => ({ ...create('ConfigMap a'), sharesName: true })), 'a > a'],
    ['pruning follows readiness', [remove('ConfigMap old'), create('Deployment d')], 'd > d ready > delete old'],
    [
      'deletions go by kind',
      [
        'Namespace n',
        'ConfigMap c',
        'RoleBinding b',
        'Deployment d',
        'APIService a',
        'ValidatingWebhookConfiguration h',
        'Widget w',
      ].map((text) => remove(text)),
      'delete w > delete a, delete h > delete d > delete b > delete c > delete n',
    ],
    [
      'a higher weight is deleted first',
      [remove('Widget w'), remove('ConfigMap c', { weight: '1' })],
      'delete c > delete w',
    ],
    [
      'a delete dependency beats the kind',
      [remove('Widget w', { 'delete-dependency-x': 'state=absent,name=c' }), remove('ConfigMap c')],
      'delete c > delete w',
    ],
  ])('%s', (_title, changes, expected) => {
    expect(printed([manifestPlan(changes)])).toBe(expected);
  });

  test.each([
    ['the last group is not awaited', [create('Deployment d')], 'd'],
    ['an earlier weight is', [create('Deployment d'), create('Deployment e', { weight: '1' })], 'd > d ready > e'],
    ['but not for an unchanged one', [create('Deployment d'), unchanged('Deployment e', { weight: '1' })], 'd'],
    [
      'an earlier stage is',
      [create('Deployment d'), create('Job z', hook('post-upgrade'))],
      'd > d ready > z > z ready',
    ],
    ['what is cleaned up is', [create('Job j', { 'delete-policy': 'succeeded' })], 'j > j ready > delete j'],
  ])('with --no-wait, %s', (_title, changes, expected) => {
    expect(printed([manifestPlan(changes)], { wait: false })).toBe(expected);
  });

  test('an unchanged workload is awaited only after a failed run', () => {
    const after = (status) =>
      manifestPlan([unchanged('Deployment d')], { history: { record: { revisions: [{ status }], dependsOn: [] } } });
    expect([printed([after('failed')]), printed([after('succeeded')])]).toEqual(['d ready', '']);
  });

  test('operations carry what the executor needs', () => {
    const cleaned = create('Job a', hook('pre-upgrade', { 'delete-policy': 'succeeded' }));
    const waiting = create('Deployment d', { 'x.external-dependency.werf.io/resource': 'Secret/s' });
    const plan = manifestPlan([cleaned, create('Job b', hook('pre-upgrade')), waiting], {
      settings: { wait: 'deferred' },
    });
    expect(order([plan]).graph.operations.filter(({ type }) => type === 'ready' || type === 'external')).toMatchObject([
      { deferred: false, succeededHooks: [] },
      { deferred: false, succeededHooks: [{ id: cleaned.id }] },
      { target: { kind: 'Secret', namespace: 'shop', name: 's' } },
      { deferred: true },
    ]);
  });

  test('an uninstall deletes between its hooks', () => {
    const changes = [
      create('Job a', hook('pre-delete')),
      create('Job z', hook('post-delete')),
      remove('ConfigMap c'),
      remove('Namespace n'),
    ];
    expect(printed([manifestPlan(changes, UNINSTALL)])).toBe('a > a ready > delete c > z > z ready > delete n');
  });

  test('an uninstall deletes what it deploys once, after its stage', () => {
    const annotations = { 'deploy-on': 'post-delete' };
    const changes = [
      change('update', resource('ConfigMap a', annotations)),
      remove('ConfigMap a', annotations),
      remove('ConfigMap c'),
    ];
    expect(printed([manifestPlan(changes, UNINSTALL)])).toBe('delete c > a > delete a');
  });
});

describe('several manifests', () => {
  const plan = (name, changes, settings = {}, more = {}) => manifestPlan(changes, { name, settings, ...more });
  const config = (name, settings?, more?) => plan(name, [create(`ConfigMap ${name}`)], settings, more);
  const uninstalled = (name, dependsOn) =>
    plan(name, [remove(`ConfigMap ${name}`)], {}, { ...UNINSTALL, history: { record: { dependsOn } } });
  const unchecked = (text) => change('create', resource(text), { dryRun: 'unchecked' });
  const outside = { others: [{ name: 'x', dependsOn: ['a'] }] };
  test.each([
    ['follow the file', [config('b'), config('a')], {}, 'b > a'],
    ['follow dependsOn', [config('a', { dependsOn: ['b'] }), config('b'), config('c')], {}, 'b, c > a'],
    ['follow it through one outside the run', [config('b', { dependsOn: ['x'] }), config('a')], outside, 'a > b'],
    [
      'wait for a namespace',
      [plan('a', [unchecked('ConfigMap a')]), plan('b', [create('Namespace shop')])],
      outside,
      'shop > a',
    ],
    ['unless it exists', [config('a'), plan('b', [create('Namespace shop')])], outside, 'a, shop'],
    [
      'wait for a CRD',
      [plan('a', [unchecked('Widget w')]), plan('b', [create('CustomResourceDefinition c', {}, WIDGET_CRD)])],
      outside,
      'c > c ready > w > w ready',
    ],
    [
      'defer a wait to the end',
      [plan('a', [create('Deployment d')], { wait: 'deferred' }), config('b')],
      {},
      'd > b > d ready',
    ],
    ['skip a suspended one', [config('a', {}, { status: 'held' }), config('b')], {}, 'b'],
    [
      'are tested before pruning',
      [plan('a', [create('ConfigMap a'), remove('Secret s')], { tests: [clusterTest('own')] }), config('b')],
      { tests: [clusterTest('all')] },
      'a > test own > b > test all > delete s',
    ],
    [
      'are pruned in reverse, Namespaces last',
      [plan('a', [remove('ConfigMap a')]), plan('b', [remove('ConfigMap b'), remove('Namespace n')])],
      {},
      'delete b > delete a > delete n',
    ],
    [
      'are pruned by the dependsOn in state',
      [uninstalled('a', []), uninstalled('b', ['a'])],
      outside,
      'delete b > delete a',
    ],
  ])('%s', (_title, plans, options, expected) => {
    expect(printed(plans, options)).toBe(expected);
  });

  test.each([
    [false, 'begin a > a > begin b, commit a > b > commit b > settle a, settle b'],
    [true, 'begin a > a > begin b > b > commit a, commit b > settle a, settle b'],
  ])('are recorded, with atomic %s', (atomic, expected) => {
    expect(printed([config('a'), config('b')], { atomic }, [])).toBe(expected);
  });

  test.each([
    [false, 'settle a'],
    [true, 'commit a > settle a'],
  ])('an unchanged one is recorded if it needs that: %s', (needsRecording, expected) => {
    expect(printed([plan('a', [], {}, { status: 'unchanged', needsRecording })], {}, [])).toBe(expected);
  });

  const external = (type) => create('ConfigMap a', { 'x.external-dependency.werf.io/resource': `${type}/w` });
  const cycle = [create('Job a', needs('state=ready,name=b')), create('Job b', needs('state=ready,name=a'))];
  test.each([
    [[plan('a', cycle)], ['dependency cycle, each waiting for the next: Job shop/a -> Job shop/b -> Job shop/a']],
    [
      [plan('a', [unchecked('ConfigMap a')]), plan('b', [create('Namespace shop')])],
      ['it needs Namespace shop, but manifest b applies that later'],
    ],
    [[plan('a', [unchecked('ConfigMap a'), create('Namespace shop')]), plan('b', [create('Namespace shop')])], []],
    [[plan('a', [external('widgets')])], ['names the type "widgets", which the cluster does not serve']],
    [[plan('a', [external('widgets'), create('CustomResourceDefinition c', {}, WIDGET_CRD)])], []],
  ])('problems %#', (plans, expected) => {
    const { problems } = order(plans, { discovery: { resolve: () => undefined } });
    expect(problems.map(({ message }) => message)).toEqual(expected.map((part) => expect.stringContaining(part)));
  });
});

test.each([
  ['late', ['names an object of a later stage']],
  ['lat', ['matches no object of this manifest, so nothing is awaited. Did you mean']],
  ['b', []],
])('a dependency on %s returns the notes %j, and leaves the plan alone', (name, expected) => {
  const plan = manifestPlan([
    create('ConfigMap a', needs(`state=present,name=${name}`)),
    create('ConfigMap b'),
    create('ConfigMap late', hook('post-upgrade')),
  ]);
  const before = structuredClone(plan);
  expect(
    order([plan])
      .notes.get(plan)
      ?.map(({ message }) => message),
  ).toEqual(expected.map((part) => expect.stringContaining(part)));
  expect(plan).toEqual(before);
});
