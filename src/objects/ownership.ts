// Whose an object is, and how it becomes ours.

import { groupBy } from '../base/group-by.ts';
import { canonicalJson, type JsonMap, mapAt, mapsAt } from '../base/json.ts';
import { leavesOf, valueAt } from './field-path.ts';
import { appliedFields, type FieldSet, holdsPath, managersOf, unionOf } from './managed-fields.ts';
import { ANNOTATION_PREFIX, type KubeObject } from './object.ts';
import type { ReleaseName } from './rendered.ts';

const OWNER_ANNOTATION = `${ANNOTATION_PREFIX}owner`;
const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export function ownerOf(live: KubeObject): string | undefined {
  return live.metadata.annotations?.[OWNER_ANNOTATION];
}

/** With `release`, adds the marks that Helm looks for, too. */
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

/** Managers that deploy whole manifests, as we do. Any other keeps its fields. */
const DEPLOY_TOOLS = /^(kubectl|kubectl-client-side-apply|helm|tazuna|werf.*)$/;

/** Flux and Argo CD deploy manifests too. On the listed kinds, which they reconcile, their updates are a controller's. */
const GITOPS_TOOLS = new Map([
  ['kustomize-controller', ['Kustomization']],
  ['helm-controller', ['HelmRelease', 'HelmChart']],
  ['argocd-controller', []],
  ['argocd-application-controller', ['Application', 'AppProject']],
  ['argocd', ['Application', 'AppProject']],
]);

function isPredecessor(entry: JsonMap, manager: string, { kind }: KubeObject): boolean {
  if (entry.subresource || (entry.manager === manager && entry.operation === 'Apply')) return false;
  const reconciled = GITOPS_TOOLS.get(String(entry.manager));
  if (reconciled) return entry.operation === 'Apply' || !reconciled.includes(kind);
  return DEPLOY_TOOLS.test(String(entry.manager));
}

/** Whether Flux or Argo CD holds a field that left the source, which then goes only with a takeover. */
export function gitOpsToolBlocksRemoval(
  live: KubeObject,
  earlier: (KubeObject | undefined)[],
  body: KubeObject,
): boolean {
  const entries = managersOf(live).filter(
    (entry) => GITOPS_TOOLS.has(entry.manager) && isPredecessor({ ...entry }, '', live),
  );
  if (entries.length === 0) return false;
  const fields = unionOf(entries.map((entry) => entry.fields));
  return earlier
    .flatMap((source) => [...leavesOf(source).values()])
    .some(({ path }) => valueAt(body, path) === undefined && holdsPath(fields, live, path));
}

/** The deploy tools other than us that hold fields of the object. */
export function predecessorsOf(live: KubeObject, manager: string): { names: string[]; fields: FieldSet } {
  const entries = managersOf(live).filter((entry) => isPredecessor({ ...entry }, manager, live));
  return {
    names: [...new Set(entries.map((entry) => entry.manager))],
    fields: unionOf(entries.map((entry) => entry.fields)),
  };
}

/** Whether we wrote the object under our other field manager, before its manifest became or ceased to be a chart. */
export function hasChangedManager(live: KubeObject, manager: string): boolean {
  const other = appliedFields(live, manager === 'helm' ? 'tazuna' : 'helm');
  return holdsPath(other, live, ['metadata', 'annotations', OWNER_ANNOTATION]);
}

/**
 * `managedFields` with the fields of our own updates, and in a takeover the predecessors', as applied by us.
 * Our next apply then removes those that the source lacks: https://github.com/kubernetes/kubernetes/issues/99003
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
