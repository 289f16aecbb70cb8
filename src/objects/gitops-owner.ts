// Whether Flux or Argo CD still manages a live object.

import { dig, mapsAt, stringAt } from '../base/json.ts';
import { groupOf, type KubeObject, type ObjectRef } from './object.ts';

const RECENT_WRITE_MS = 24 * 3_600_000;
const ARGO_MANAGERS = ['argocd-controller', 'argocd-application-controller', 'argocd'];
const FLUX_OWNERS = [
  { group: 'kustomize.toolkit.fluxcd.io', version: 'v1', kind: 'Kustomization', manager: 'kustomize-controller' },
  { group: 'helm.toolkit.fluxcd.io', version: 'v2', kind: 'HelmRelease', manager: 'helm-controller' },
];

/** The Kustomization, HelmRelease or Application that an object's labels or tracking annotation name. */
export interface GitOpsOwner {
  tool: 'Flux' | 'Argo CD';
  ref: ObjectRef;
  /** The field managers under which the tool writes. */
  managers: string[];
}

function writesOf(live: KubeObject, managers: string[]): number[] {
  return mapsAt(live.metadata, 'managedFields')
    .filter((entry) => !entry.subresource && managers.includes(String(entry.manager)))
    .map((entry) => Date.parse(String(entry.time)));
}

/** A tracking annotation counts only if it names its own object, because controllers copy annotations to children. */
function argoApplicationOf(live: KubeObject): string | undefined {
  const { name, annotations, labels } = live.metadata;
  const id = annotations?.['argocd.argoproj.io/tracking-id'];
  if (id !== undefined) {
    const [, application, type, trackedName] = /^([^:]+):([^:]+):[^/]*\/(.+)$/.exec(id) ?? [];
    return type === `${groupOf(live)}/${live.kind}` && trackedName === name ? application : undefined;
  }
  // Argo CD 2 tracks by a label that charts set too, so it counts only if Argo CD has written the object.
  if (writesOf(live, ARGO_MANAGERS).length === 0) return undefined;
  return labels?.['argocd.argoproj.io/instance'] ?? labels?.['app.kubernetes.io/instance'];
}

export function gitOpsOwnersOf(live: KubeObject): GitOpsOwner[] {
  const { labels = {} } = live.metadata;
  const flux = FLUX_OWNERS.flatMap(({ group, version, kind, manager }): GitOpsOwner[] => {
    const [name, namespace] = [labels[`${group}/name`], labels[`${group}/namespace`]];
    if (!name || !namespace) return [];
    return [{ tool: 'Flux', ref: { apiVersion: `${group}/${version}`, kind, namespace, name }, managers: [manager] }];
  });
  const application = argoApplicationOf(live);
  if (!application) return flux;
  // An Application outside Argo CD's own namespace is written as NAMESPACE_NAME.
  const [name = '', namespace = 'argocd'] = application.split('_').reverse();
  const ref = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', namespace, name };
  return [...flux, { tool: 'Argo CD', ref, managers: ARGO_MANAGERS }];
}

/** Whether the owner's status lists the object. An owner without such a list is taken to include it. */
function lists(owner: KubeObject, live: KubeObject): boolean {
  const { name, namespace = '' } = live.metadata;
  // Flux writes the colon in an RBAC object's name as two underscores.
  const id = [namespace, name.replaceAll(':', '__'), groupOf(live), live.kind].join('_');
  if (dig(owner, 'status', 'inventory'))
    return mapsAt(owner, 'status', 'inventory', 'entries').some((entry) => entry.id === id);
  if (!dig(owner, 'status', 'resources')) return true;
  return mapsAt(owner, 'status', 'resources').some(
    (entry) => entry.kind === live.kind && entry.name === name && (stringAt(entry, 'namespace') ?? '') === namespace,
  );
}

/**
 * Why the owner seems to manage the object still, if it does. `found` is the owner as read from the cluster, `gone` if
 * it is known to be deleted, and undefined if it could not be read. Only then does the time of its last write decide.
 */
export function evidenceOfManagement(
  live: KubeObject,
  { managers }: GitOpsOwner,
  found: KubeObject | 'gone' | undefined,
  now: number,
): 'active' | 'recent-write' | undefined {
  if (found === 'gone') return undefined;
  if (found) return dig(found, 'spec', 'suspend') !== true && lists(found, live) ? 'active' : undefined;
  return writesOf(live, managers).some((time) => now - time < RECENT_WRITE_MS) ? 'recent-write' : undefined;
}
