import { expect, it } from 'vitest';
import { evidenceOfManagement, gitOpsOwnersOf } from '../../src/objects/gitops-owner.ts';
import type { Loose } from '../support/api.ts';

const NOW = Date.parse('2026-03-02T12:00:00Z');
const wrote = (manager: string, hoursAgo: number, more = {}) => ({
  managedFields: [{ manager, time: new Date(NOW - hoursAgo * 3_600_000).toISOString(), ...more }],
});
const fluxLabels = (tool: string) => ({
  labels: { [`${tool}.toolkit.fluxcd.io/name`]: 'apps', [`${tool}.toolkit.fluxcd.io/namespace`]: 'flux' },
});
const tracked = (id: string) => ({ annotations: { 'argocd.argoproj.io/tracking-id': id } });
const FLUX = fluxLabels('kustomize');
const ARGO = tracked('shop:apps/Deployment:shop/api');
const INSTANCE = { labels: { 'app.kubernetes.io/instance': 'shop' } };
const inventory = (id: string) => ({ status: { inventory: { entries: [{ id }] } } });
const resources = (name: string) => ({ status: { resources: [{ kind: 'Deployment', namespace: 'shop', name }] } });

it.each<[string, Loose, Loose, string?]>([
  ['a Kustomization that lists it', FLUX, inventory('shop_api_apps_Deployment'), 'flux/apps active'],
  ['a Kustomization that dropped it', FLUX, inventory('shop_web_apps_Deployment')],
  ['a suspended Kustomization', { ...FLUX, ...wrote('kustomize-controller', 1) }, { spec: { suspend: true } }],
  ['a deleted Kustomization', { ...FLUX, ...wrote('kustomize-controller', 1) }, 'gone'],
  ['a HelmRelease', fluxLabels('helm'), {}, 'flux/apps active'],
  ['unread, a recent write', { ...FLUX, ...wrote('kustomize-controller', 1) }, undefined, 'flux/apps recent-write'],
  ['unread, an old write', { ...FLUX, ...wrote('kustomize-controller', 25) }, undefined],
  [
    'unread, a write of the status',
    { ...FLUX, ...wrote('kustomize-controller', 1, { subresource: 'status' }) },
    undefined,
  ],
  ['unread, only our write', { ...FLUX, ...wrote('tazuna', 1) }, undefined],
  ['an Application that lists it', ARGO, resources('api'), 'argocd/shop active'],
  ['an Application that dropped it', ARGO, resources('web')],
  ['an Application in its own namespace', tracked('team_shop:apps/Deployment:shop/api'), {}, 'team/shop active'],
  ['a copied tracking annotation', tracked('shop:apps/Deployment:shop/web'), {}],
  ["a chart's instance label", { ...INSTANCE, ...wrote('helm', 1) }, {}],
  [
    "Argo CD's instance label",
    { ...INSTANCE, ...wrote('argocd-controller', 1) },
    undefined,
    'argocd/shop recent-write',
  ],
])('%s', (_name, metadata, found, expected) => {
  const live = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'api', namespace: 'shop', ...metadata } };
  const results = gitOpsOwnersOf(live).flatMap((owner) => {
    const evidence = evidenceOfManagement(live, owner, found, NOW);
    return evidence ? `${owner.ref.namespace}/${owner.ref.name} ${evidence}` : [];
  });
  expect(results).toEqual(expected ? [expected] : []);
});
