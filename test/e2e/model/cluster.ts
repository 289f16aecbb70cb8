// Reads a target's objects, state and Helm records with the tests' own client, in the formats of docs/state.md.
import { gunzipSync } from 'node:zlib';
import type { Api, Loose } from '../../support/api.ts';
import { CANARY, ITEM_LABEL, isWorkload, KEEP, KEYS, type Place, type Values } from './project.ts';

export interface LiveObject {
  name: string;
  item: string;
  uid: string;
  /** Differs after any write that changed the object, apart from its status. */
  version: string;
  /** The item's values, and for a workload its `image`. */
  values: Values;
  keep?: boolean;
  checksum?: string;
  /** The ConfigMap that a workload takes its environment from. */
  reads?: string;
  /** A workload or Job that has not rolled out. */
  unhealthy?: boolean;
}

export interface Revision {
  number: number;
  type: string;
  status: string;
  description?: string;
  content: string;
  commit?: string;
}

/** Whether it is a deploy that had something to write. */
export function isChange({ type, description }: Revision): boolean {
  return type !== 'rollback' && !description?.endsWith('recorded without changes');
}

export interface StoredManifest {
  name: string;
  revisions: Revision[];
  /** The names of the objects that it lists. */
  inventory: string[];
  /** A destroy or a prune has begun to delete its objects. */
  uninstalling?: boolean;
}

export interface Cluster {
  objects: LiveObject[];
  manifests: StoredManifest[];
  /** The id of each chunk of state. */
  chunks: string[];
  releases: string[];
  lockHolder?: string;
  /** By manifest, the commit that it was last deployed at, unless a later deploy is unfinished. */
  commits?: Record<string, string>;
}

export const EMPTY_CLUSTER: Cluster = { objects: [], manifests: [], chunks: [], releases: [] };

function valuesOf({ kind, data = {}, spec }: Loose): Values {
  const variables = spec?.template.spec.containers[0].env ?? [];
  const read = (key: string) => data[key] ?? variables.find(({ name }) => name === key)?.value;
  const decode = (value?: string) => (value && kind === 'Secret' ? atob(value).replace(CANARY, '') : value);
  return Object.fromEntries(KEYS.map((key) => [key, decode(read(key))]));
}

function liveObjectOf(object: Loose): LiveObject {
  const { kind, metadata, spec, status } = object;
  const { name, uid, labels, annotations = {} } = metadata;
  const { 'deployment.kubernetes.io/revision': _, ...ownAnnotations } = annotations;
  const item = labels[ITEM_LABEL];
  const container = spec?.template.spec.containers[0];
  return {
    name,
    item,
    uid,
    version: spec ? JSON.stringify([labels, ownAnnotations, spec]) : metadata.resourceVersion,
    values: { ...valuesOf(object), ...(isWorkload(item) && { image: container.image }) },
    keep: annotations[KEEP] === 'keep',
    checksum: spec?.template.metadata.annotations?.checksum,
    reads: container?.envFrom?.[0].configMapRef.name,
    unhealthy: kind === 'Job' ? !status.succeeded : status?.unavailableReplicas > 0,
  };
}

const recordIn = ({ data }: Loose) => JSON.parse(gunzipSync(Buffer.from(data.record, 'base64')).toString());

function commitsOf(secret?: Loose): Cluster['commits'] {
  const { deployedCommits = {}, unfinishedCommits = {} } = secret ? recordIn(secret) : {};
  return Object.fromEntries(Object.entries<string>(deployedCommits).filter(([name]) => !unfinishedCommits[name]));
}

function storedManifestOf(secret: Loose): StoredManifest {
  const { name, revisions, inventory, uninstalling } = recordIn(secret);
  return { name, revisions, uninstalling, inventory: inventory.map((entry: Loose) => entry.name) };
}

export async function readCluster(api: Api, { namespace, stateNamespace }: Place): Promise<Cluster> {
  const [state, lease, ...lists] = await Promise.all([
    api.list({ apiVersion: 'v1', kind: 'Secret', namespace: stateNamespace }),
    api.get({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace: stateNamespace, name: 'tazuna-lock' }),
    api.list({ apiVersion: 'v1', kind: 'ConfigMap', namespace }),
    api.list({ apiVersion: 'v1', kind: 'Secret', namespace }),
    api.list({ apiVersion: 'apps/v1', kind: 'Deployment', namespace }),
    api.list({ apiVersion: 'batch/v1', kind: 'Job', namespace }),
  ]);
  const objects = lists.flat().filter(({ metadata }) => metadata.labels && !metadata.deletionTimestamp);
  const stateOf = (role: string) => state.filter(({ metadata }) => metadata.labels['tazuna.pepabo.com/state'] === role);
  const releases = objects.flatMap(({ metadata: { labels } }) => (labels.owner === 'helm' ? labels.name : []));
  return {
    objects: objects.filter(({ metadata }) => metadata.labels[ITEM_LABEL]).map(liveObjectOf),
    manifests: stateOf('manifest').map(storedManifestOf),
    chunks: stateOf('chunk').map(({ metadata }) => metadata.name.split('.')[2]),
    releases: [...new Set(releases)].sort(),
    lockHolder: lease?.spec.holderIdentity || undefined,
    commits: commitsOf(stateOf('project')[0]),
  };
}

export interface Change {
  action: 'create' | 'update' | 'recreate' | 'delete';
  /** As it is afterwards or, if it was deleted, as it was before. */
  object: LiveObject;
}

export function changesBetween(before: Cluster, after: Cluster): Change[] {
  const named = ({ objects }: Cluster, name: string) => objects.find((object) => object.name === name);
  const written = after.objects.flatMap((object): Change[] => {
    const was = named(before, object.name);
    if (!was) return [{ action: 'create', object }];
    if (was.uid !== object.uid) return [{ action: 'recreate', object }];
    return was.version === object.version ? [] : [{ action: 'update', object }];
  });
  const deleted = before.objects.filter(({ name }) => !named(after, name));
  return [...written, ...deleted.map((object): Change => ({ action: 'delete', object }))];
}

/** The revisions that began between the two readings. */
export function revisionsBetween(before: Cluster, after: Cluster): (Revision & { manifest: string })[] {
  const all = ({ manifests }: Cluster) =>
    manifests.flatMap(({ name, revisions }) => revisions.map((revision) => ({ manifest: name, ...revision })));
  const known = new Set(all(before).map(({ manifest, number, content }) => `${manifest} ${number} ${content}`));
  return all(after).filter(({ manifest, number, content }) => !known.has(`${manifest} ${number} ${content}`));
}

/** Removes what the controllers and the kubelet would go on working for, so that later histories are not slowed. */
export async function deleteWorkloads(api: Api, namespace: string): Promise<void> {
  for (const type of [
    { apiVersion: 'apps/v1', kind: 'Deployment' },
    { apiVersion: 'batch/v1', kind: 'Job' },
  ]) {
    await api.request('DELETE', await api.collectionPath({ ...type, namespace }), { propagationPolicy: 'Background' });
  }
}
