import { execSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { hostFindings } from '../../src/engine/checks/preview-hosts.ts';
import {
  admissionOf,
  isOfRepository,
  listPreviews,
  relationOf,
  storedPreviewOf,
} from '../../src/engine/preview/inventory.ts';
import { PREVIEW_KEY, recordAnnotation } from '../../src/state/preview-record.ts';
import { folderWith } from '../config/folder.ts';
import type { Loose } from '../support/api.ts';
import { namespace, object, service } from '../support/objects.ts';

const PREVIEW = { name: 'pr-1', namespace: 'shop-pr-1' };
const kindOf = (apiVersion: string, kind: string) => (spec: object) => object(apiVersion, kind, 'web', {}, { spec });
const ingress = (host?: string) => kindOf('networking.k8s.io/v1', 'Ingress')({ rules: [{ host }] });
const route = kindOf('gateway.networking.k8s.io/v1', 'HTTPRoute');
const openShift = kindOf('route.openshift.io/v1', 'Route');
const istio = kindOf('networking.istio.io/v1', 'VirtualService');
const traefik = (match: string) => kindOf('traefik.io/v1alpha1', 'IngressRoute')({ routes: [{ match }] });
const contour = kindOf('projectcontour.io/v1', 'HTTPProxy');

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
  ["Istio's host on a gateway", istio({ hosts: ['a.com'], gateways: ['shared'] }), ingress('a.com'), true],
  ["Istio's short names, which follow the namespace", istio({ hosts: ['web'] }), istio({ hosts: ['web'] }), false],
  ["Istio's full name in the mesh", istio({ hosts: ['web.shop.svc'] }), istio({ hosts: ['web.shop.svc'] }), true],
  ['a mesh rule for its own namespace', istio({ hosts: ['a.com'], exportTo: ['.'] }), ingress('a.com'), false],
  ["Traefik's second host", traefik('Host(`pr-1.a.com`) || Host(`b.com`, "a.com")'), ingress('a.com'), true],
  ["Traefik's own host", traefik('Host(`pr-1.a.com`) && Path(`/a.com`)'), traefik('Host(`a.com`)'), false],
  ["Traefik's rule without a host", traefik('PathPrefix(`/`)'), ingress('a.com'), true],
  ["Contour's host", contour({ virtualhost: { fqdn: 'a.com' } }), contour({ virtualhost: { fqdn: 'a.com' } }), true],
  ["Contour's included proxies", contour({}), contour({}), false],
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

it.each([
  ['shop.a.com', true],
  [undefined, true],
  ['pr-12.a.com', true],
  ['pr-1.a.com', false],
  ['*.shop-pr-1.a.com', false],
])('judges the host %s when Ingresses elsewhere cannot be listed', (host, denied) => {
  const notes = hostFindings([ingress(host)], [], PREVIEW, ['Ingress']);
  expect(notes.map(({ denies = false }) => denies)).toEqual([denied]);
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
  expect(others.map((one) => storedPreviewOf(one))).toEqual([undefined, undefined, undefined]);
});

it("a newer release's preview stops only its own repository's listing", async () => {
  const annotations = { [PREVIEW_KEY]: JSON.stringify({ ...RECORD, format: 2 }) };
  const live = namespace('shop-pr-1', { labels: { [PREVIEW_KEY]: 'pr-1' }, annotations });
  const cluster: Loose = { listMetadata: async () => [live] };
  const listOf = (name: string) => listPreviews(cluster, { remotes: [name], location: { path: '' } }, 'preview');
  expect(await listOf('acme/other')).toEqual([]);
  await expect(listOf('acme/shop')).rejects.toThrow('newer tazuna');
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

const relation = (record: Loose, project: string, checkout: Loose) =>
  relationOf(record, project, checkout, { env: process.env, signal: new AbortController().signal });

it.each([
  ['shop', 'b.yaml', {}, 'acme/shop', 'own'],
  ['renamed', 'a.yaml', {}, 'acme/shop', 'own'],
  ['billing', 'b.yaml', { 'a.yaml': '' }, 'acme/shop', 'other'],
  ['renamed', 'b.yaml', {}, 'acme/shop', 'stray'],
  ['shop', 'a.yaml', {}, 'me/fork', 'own'],
  ['billing', 'a.yaml', {}, 'acme/made-from-shop', 'other'],
  ['billing', 'b.yaml', {}, 'acme/made-from-shop', 'other'],
])('relates project %s in %s beside %j of %s: %s', async (project, path, files, repository, expected) => {
  const checkout = { root: folderWith(files), remotes: [repository, 'acme/shop'], location: { path, repository } };
  expect(await relation(RECORD, project, checkout)).toBe(expected);
});

it('does not take two repositories without a remote for one', async () => {
  const record = { ...RECORD, repository: undefined, repositoryId: undefined };
  const checkout = { root: folderWith({}), remotes: [], location: { path: 'a.yaml' } };
  expect(await relation(record, 'billing', checkout)).toBe('other');
});

it('leaves alone a project that a sparse checkout leaves out', async () => {
  const root = folderWith({ 'a.yaml': '' });
  execSync('git init -q && git add . && git update-index --skip-worktree a.yaml && rm a.yaml', { cwd: root });
  const checkout = { root, remotes: [], location: { path: 'b.yaml', repositoryId: '7' } };
  expect(await relation(RECORD, 'billing', checkout)).toBe('other');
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
