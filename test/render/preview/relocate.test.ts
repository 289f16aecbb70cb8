import { expect, it } from 'vitest';
import { relocate } from '../../../src/render/preview/relocate.ts';
import type { Loose } from '../../support/api.ts';
import { configMap, object, secret, service } from '../../support/objects.ts';

const TO = 'shop-pr-1';
const IN_SHOP = { namespace: 'shop' };
const render = (objects: Loose[], more = {}) => ({
  objects: objects.map((object) => ({ object })),
  createNamespaces: ['shop'],
  warnings: [],
  ...more,
});
const move = (...renders: Loose[]) => [
  ...relocate(new Map(renders.map((one, index) => [{ name: `m${index}` }, one])), {
    namespace: TO,
    manifests: [],
  }).values(),
];
const moved = (source: Loose) => {
  const [, result] = move(render([service('api', IN_SHOP), service('db', { namespace: 'data' })]), render([source]));
  return { object: result?.objects[0]?.object as Loose, warnings: result?.warnings.join('\n') };
};
const problemsOf = (...renders: Loose[]) => {
  try {
    move(...renders);
    return '';
  } catch (error) {
    return (error as Loose).problems.map(({ message }) => message).join('\n');
  }
};

it.each([
  [
    'werf.io/deploy-dependency-a',
    'state=ready,kind=Job,namespace=data,name=a',
    `state=ready,kind=Job,namespace=${TO},name=a`,
  ],
  ['werf.io/delete-dependency-a', 'state=absent,name=namespace', 'state=absent,name=namespace'],
  ['a.dependency.werf.io', 'apps/v1:Deployment:data:db', `apps/v1:Deployment:${TO}:db`],
  ['a.external-dependency.werf.io', 'v1:Secret:tls', 'v1:Secret:tls'],
  ['a.external-dependency.werf.io', 'v1:Secret:infra:tls', `v1:Secret:${TO}:tls`],
  ['a.external-dependency.werf.io/name', 'infra', TO],
  ['a.external-dependency.werf.io/resource', 'secret/shop', 'secret/shop'],
])('makes %s: %s wait inside the preview', (key, value, expected) => {
  expect(moved(configMap('a', {}, { annotations: { [key]: value } })).object.metadata.annotations).toEqual({
    [key]: expected,
  });
});

it("makes subjects in any manifest's namespace follow, and no others", () => {
  const subjects = (own: string) => [
    { kind: 'ServiceAccount', name: 'db', namespace: own },
    { kind: 'User', name: `system:serviceaccount:${own}:db` },
    { kind: 'Group', name: `system:serviceaccounts:${own}` },
    { kind: 'ServiceAccount', name: 'prometheus', namespace: 'monitoring' },
  ];
  const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'a', IN_SHOP, { subjects: subjects('data') });
  expect(moved(binding).object.subjects).toEqual(subjects(TO));
});

it('makes a reference to a moved object follow, and warns of the others without their values', () => {
  const spec = {
    parentRefs: [{ name: 'shared', ...IN_SHOP }],
    rules: [{ backendRefs: [{ name: 'db', namespace: 'data' }] }],
  };
  const route = moved(object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'a', IN_SHOP, { spec }));
  expect(route.object.spec).toEqual({ ...spec, rules: [{ backendRefs: [{ name: 'db', namespace: TO }] }] });
  expect(route.warnings).toContain('spec.parentRefs');
  const { warnings } = moved(
    secret('a', { url: 'postgres://me:hunter2@db.data.svc/shop', other: 'dns.kube-system.svc' }),
  );
  expect(warnings).toMatch(/outside the preview, in data\.url\. /);
  expect(warnings).not.toContain('hunter2');
  expect(moved(configMap('a', { api: 'kubernetes.default.svc' }, { namespace: 'default' })).warnings).toBe('');
});

it.each([
  ['v1', 'Service', { clusterIP: 'None', clusterIPs: ['None'] }, { clusterIP: 'None', clusterIPs: ['None'] }],
  [
    'v1',
    'Service',
    { clusterIP: '10.0.0.9', loadBalancerIP: '192.0.2.1', ports: [{ port: 1, nodePort: 2 }] },
    { ports: [{ port: 1 }] },
  ],
  ['v1', 'PersistentVolumeClaim', { volumeName: 'uploads', selector: { matchLabels: {} } }, {}],
  [
    'apps/v1',
    'StatefulSet',
    { selector: {}, volumeClaimTemplates: [{ spec: { volumeName: 'a' } }] },
    { selector: {}, volumeClaimTemplates: [{ spec: {} }] },
  ],
])('leaves out what only one %s %s can have', (apiVersion, kind, spec, expected) => {
  const result = moved(object(apiVersion, kind, 'a', IN_SHOP, { spec }));
  expect(result.object.spec).toEqual(expected);
  expect(result.warnings === '').toBe('clusterIPs' in spec);
});

it('refuses objects and releases that would become one, unless the objects are equal', () => {
  const [here, there] = [configMap('a', { v: '1' }, IN_SHOP), configMap('a', { v: '2' }, { namespace: 'data' })];
  expect(problemsOf(render([here, there]))).toMatch(/ConfigMap a in namespace data.* in shop/);
  expect(problemsOf(render([here]), render([there]))).toContain('manifest m1');
  expect(problemsOf(render([here, { ...there, data: here.data }]))).toBe('');
  expect(problemsOf(render([], { chart: { name: 'web' } }), render([], { releases: [{ name: 'web' }] }))).toContain(
    'two releases',
  );
});

it('moves later renders too', async () => {
  const plain = render([configMap('a', {}, IN_SHOP), object('v1', 'Namespace', 'shop')]);
  const [result] = move({ ...plain, again: async () => plain.objects, withValues: async () => plain });
  const other = await result?.withValues?.({ isUpgrade: true, revision: 2 });
  const expected = [{ object: configMap('a', {}, { namespace: TO }) }];
  expect([result?.objects, await result?.again?.(), other?.objects, other?.createNamespaces]).toEqual([
    expected,
    expected,
    expected,
    [],
  ]);
});
