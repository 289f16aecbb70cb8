// Whose an object is, and how it becomes ours.
import { appliedFields, type FieldSet, holdsPath, managersOf, unionOf } from '../../kube/managed-fields.ts';
import { type JsonMap, mapsAt } from '../../model/json.ts';
import { ANNOTATION_PREFIX, type KubeObject } from '../../model/object.ts';
import type { ReleaseName } from '../../model/rendered.ts';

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

function isPredecessor(entry: JsonMap, manager: string): boolean {
  const isOurs = entry.manager === manager && entry.operation === 'Apply';
  return !isOurs && !entry.subresource && DEPLOY_TOOLS.test(String(entry.manager));
}

/** The deploy tools other than us that hold fields of the object. */
export function predecessorsOf(live: KubeObject, manager: string): { names: string[]; fields: FieldSet } {
  const entries = managersOf(live).filter((entry) => isPredecessor({ ...entry }, manager));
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
 * `managedFields` with the predecessors' fields as ours, so that our next apply removes those that the
 * source lacks: https://github.com/kubernetes/kubernetes/issues/99003
 */
export function managedFieldsAfterTakeover(live: KubeObject, manager: string): JsonMap[] {
  const others = mapsAt(live.metadata, 'managedFields').filter(
    (entry) => entry.subresource || (entry.manager !== manager && !isPredecessor(entry, manager)),
  );
  const fieldsV1 = unionOf([appliedFields(live, manager), predecessorsOf(live, manager).fields]);
  return [...others, { manager, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 }];
}
