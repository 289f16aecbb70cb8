// Which project or tool owns a live object, and how we take it over.

import { groupBy } from '../base/group-by.ts';
import { canonicalJson, type JsonMap, mapAt, mapsAt } from '../base/json.ts';
import { listLeaves, valueAt } from './field-path.ts';
import { appliedFields, type FieldSet, holdsPath, type ManagerEntry, managersOf, unionOf } from './managed-fields.ts';
import { ANNOTATION_PREFIX, type KubeObject } from './object.ts';
import type { ReleaseName } from './rendered.ts';

export const OWNER_ANNOTATION = `${ANNOTATION_PREFIX}owner`;
export const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export function ownerOf(live: KubeObject): string | undefined {
  return live.metadata.annotations?.[OWNER_ANNOTATION];
}

/** Adds our owner annotation. With `release`, also adds the label and annotations that Helm checks. */
export function markAsOurs(source: KubeObject, owner: string, release: ReleaseName | undefined): KubeObject {
  const { labels, annotations } = source.metadata;
  const metadata = { ...source.metadata, annotations: { ...annotations, [OWNER_ANNOTATION]: owner } };
  if (!release) return { ...source, metadata };
  const releaseMarks = { [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace };
  return {
    ...source,
    metadata: {
      ...metadata,
      labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { ...metadata.annotations, ...releaseMarks },
    },
  };
}

/** Names the other project or Helm release that a live object belongs to, if any. */
export function foreignOwnerOf(live: KubeObject, owner: string, release: ReleaseName | undefined): string | undefined {
  const marked = ownerOf(live);
  if (marked) return marked === owner ? undefined : `the project whose state is in namespace ${marked}`;
  const { [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace } = live.metadata.annotations ?? {};
  const isSameRelease = name === release?.name && namespace === release?.namespace;
  return name && !isSameRelease ? `Helm release ${namespace}/${name}` : undefined;
}

/** Field managers that deploy whole manifests. A takeover takes their fields, and leaves those of any other. */
const DEPLOY_TOOLS = /^(kubectl|kubectl-client-side-apply|helm|tazuna|werf.*)$/;

/** Flux's and Argo CD's managers, with the kinds that each controls. Its updates to those are not deploys. */
const GITOPS_TOOLS = new Map([
  ['kustomize-controller', ['Kustomization']],
  ['helm-controller', ['HelmRelease', 'HelmChart']],
  ['argocd-controller', []],
  ['argocd-application-controller', ['Application', 'AppProject']],
  ['argocd', ['Application', 'AppProject']],
]);

function isPredecessor(entry: JsonMap | ManagerEntry, manager: string, { kind }: KubeObject): boolean {
  if (entry.subresource || (entry.manager === manager && entry.operation === 'Apply')) return false;
  const reconciled = GITOPS_TOOLS.get(String(entry.manager));
  if (reconciled) return entry.operation === 'Apply' || !reconciled.includes(kind);
  return DEPLOY_TOOLS.test(String(entry.manager));
}

/** Whether Flux or Argo CD owns a field that was removed from the source. Only a takeover can delete it. */
export function gitOpsToolBlocksRemoval(
  live: KubeObject,
  earlier: (KubeObject | undefined)[],
  body: KubeObject,
): boolean {
  const entries = managersOf(live).filter((entry) => GITOPS_TOOLS.has(entry.manager) && isPredecessor(entry, '', live));
  if (entries.length === 0) return false;
  const fields = unionOf(entries.map((entry) => entry.fields));
  return earlier
    .flatMap((source) => listLeaves(source))
    .some(({ path }) => valueAt(body, path) === undefined && holdsPath(fields, live, path));
}

/** The other deploy tools that own fields of the object, and those fields. */
export function predecessorsOf(live: KubeObject, manager: string): { names: string[]; fields: FieldSet } {
  const entries = managersOf(live).filter((entry) => isPredecessor(entry, manager, live));
  return {
    names: [...new Set(entries.map((entry) => entry.manager))],
    fields: unionOf(entries.map((entry) => entry.fields)),
  };
}

/** Whether our other field manager wrote the object, because its manifest's type changed to or from helm. */
export function hasChangedManager(live: KubeObject, manager: string): boolean {
  const other = appliedFields(live, manager === 'helm' ? 'tazuna' : 'helm');
  return holdsPath(other, live, ['metadata', 'annotations', OWNER_ANNOTATION]);
}

/**
 * Merges our Update entries, and in a takeover the other deploy tools' entries, into our Apply entry. Our next apply
 * then removes fields that the source lacks: https://github.com/kubernetes/kubernetes/issues/99003
 */
export function consolidatedManagedFields(live: KubeObject, manager: string, { takeover = false }): JsonMap[] {
  const becomesOurs = (entry: JsonMap): boolean =>
    (!entry.subresource && entry.manager === manager) || (takeover && isPredecessor(entry, manager, live));
  const entries = mapsAt(live.metadata, 'managedFields');
  const fieldsV1 = unionOf(entries.filter(becomesOurs).map((entry) => mapAt(entry, 'fieldsV1')));
  const ours = { manager, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  return [...entries.filter((entry) => !becomesOurs(entry)), ours];
}

/** `managedFields` with every entry at the object's API version, so that an apply converts nothing. */
export function managedFieldsAtCurrentVersion(live: KubeObject): JsonMap[] {
  const identityOf = ({ manager, operation, subresource }: JsonMap): string =>
    canonicalJson([manager, operation, subresource]);
  return [...groupBy(mapsAt(live.metadata, 'managedFields'), identityOf).values()].map((entries) => ({
    ...entries.at(-1),
    apiVersion: live.apiVersion,
    fieldsV1: unionOf(entries.map((entry) => mapAt(entry, 'fieldsV1'))),
  }));
}
