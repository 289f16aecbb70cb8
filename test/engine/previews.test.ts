import { expect, it } from 'vitest';
import { hostFindings } from '../../src/engine/checks/preview-hosts.ts';
import { admissionOf, isOfRepository, relationOf, storedPreviewOf } from '../../src/engine/preview/inventory.ts';
import { recordAnnotation } from '../../src/state/preview-record.ts';
import { folderWith } from '../config/folder.ts';
import type { Loose } from '../support/api.ts';
import { namespace, object, service } from '../support/objects.ts';

const PREVIEW = { name: 'pr-1', namespace: 'shop-pr-1' };
const kindOf = (apiVersion: string, kind: string) => (spec: object) => object(apiVersion, kind, 'web', {}, { spec });
const ingress = (host?: string) => kindOf('networking.k8s.io/v1', 'Ingress')({ rules: [{ host }] });
const route = kindOf('gateway.networking.k8s.io/v1', 'HTTPRoute');
const openShift = kindOf('route.openshift.io/v1', 'Route');

it.each([
  ['the same host', ingress('a.com'), ingress('a.com'), true],
  ['another host', ingress('pr-1.a.com'), ingress('a.com'), false],
  ['a wildcard over a host', ingress('*.a.com'), ingress('www.a.com'), true],
  ['a wildcard beside a host', ingress('*.a.com'), ingress('wwwa.com'), false],
  ['no host', ingress(), ingress('a.com'), true],
  ['a default backend', kindOf('networking.k8s.io/v1', 'Ingress')({ defaultBackend: {} }), ingress('a.com'), true],
  ['a host under a wildcard', ingress('www.a.com'), ingress('*.a.com'), true],
  ['a host under a catch-all', ingress('www.a.com'), ingress(), true],
  ["the preview's host under a wildcard", ingress('api-pr-1.a.com'), ingress('*.a.com'), false],
  ["another preview's host under a wildcard", ingress('pr-12.a.com'), ingress('*.a.com'), true],
  ["the preview's host in use", ingress('pr-1.a.com'), ingress('pr-1.a.com'), true],
  ['a route and an Ingress', route({ hostnames: ['a.com'] }), ingress('a.com'), true],
  ["all of a gateway's hosts", route({ parentRefs: [{ name: 'shared' }] }), route({ hostnames: ['a.com'] }), true],
  ['a mesh route', route({ parentRefs: [{ kind: 'Service' }] }), route({ hostnames: ['a.com'] }), false],
  [
    "OpenShift's wildcard",
    openShift({ host: 'x.a.com', wildcardPolicy: 'Subdomain' }),
    openShift({ host: 'y.a.com' }),
    true,
  ],
  ["OpenShift's generated hosts", openShift({}), openShift({}), false],
  [
    'a DNS record',
    service('a', { annotations: { 'external-dns.alpha.kubernetes.io/hostname': 'b.com, A.com.' } }),
    ingress('a.com'),
    true,
  ],
])('judges %s', (_, own, other, denied) => {
  const placed = (namespace: string) => ({ ...other, metadata: { ...other.metadata, namespace } });
  expect(hostFindings([own], [placed('shop')], PREVIEW).some(({ denies }) => denies)).toBe(denied);
  expect(hostFindings([own], [placed(PREVIEW.namespace)], PREVIEW)).toEqual([]);
});

const RECORD: Loose = {
  ...{
    name: 'pr-1',
    project: 'shop',
    environment: 'preview',
    repository: 'acme/shop',
    repositoryId: '7',
    file: 'a.yaml',
  },
  guard: { patterns: [], mode: 'or', clusterUids: [] },
};

it('takes for a preview only a namespace whose name, label and record agree', () => {
  const marks = { labels: { 'tazuna.pepabo.com/preview': 'pr-1' }, annotations: recordAnnotation(RECORD) };
  expect(storedPreviewOf(namespace('shop-pr-1', marks))?.record).toEqual(RECORD);
  const others = [
    namespace('shop', marks),
    namespace('shop-pr-1', { labels: marks.labels }),
    namespace('shop-pr-1', { annotations: marks.annotations }),
  ];
  expect(others.map(storedPreviewOf)).toEqual([undefined, undefined, undefined]);
});

it.each([
  [['acme/shop'], undefined, true],
  [['me/fork', 'acme/shop'], undefined, true],
  [['acme/renamed'], '7', true],
  [['acme/shop'], '8', false],
  [[], undefined, false],
])('knows the repository among %j with ID %s: %s', (remotes, repositoryId, expected) => {
  expect(isOfRepository(RECORD, { remotes, location: { path: '', repositoryId } })).toBe(expected);
});

it.each([
  ['shop', 'b.yaml', {}, 'own'],
  ['renamed', 'a.yaml', {}, 'own'],
  ['billing', 'b.yaml', { 'a.yaml': '' }, 'other'],
  ['renamed', 'b.yaml', {}, 'stray'],
])('relates project %s in %s beside %j: %s', (project, path, files, expected) => {
  expect(relationOf(RECORD, project, { root: folderWith(files), remotes: [], location: { path } })).toBe(expected);
});

it('admits a namespace only when all fit, and never asks a deployed one to leave', () => {
  const stored = (namespace: string, deployedAt?: string): Loose => ({
    namespace,
    createdAt: '',
    record: { deployedAt },
  });
  const all = [stored('a'), stored('b'), stored('z', 'then')];
  const decisions = (max: number) => ['a', 'b'].map((name) => admissionOf(name, all, max)).join();
  expect([3, 2, 1].map(decisions)).toEqual(['stay,stay', 'wait,leave', 'leave,leave']);
});
