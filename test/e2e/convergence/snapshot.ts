// Reads what a case left in the cluster, in a form that is the same in every sandbox. See docs/state.md for the formats.
import { gunzipSync } from 'node:zlib';
import type { Loose } from '../../support/api.ts';
import { configMap, deployment, job, namespace, object, pod, secret, service } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { addressOfObject } from './requests.ts';

/** Every map is by address. */
export interface Snapshot {
  namespaces: Record<string, string>;
  objects: Record<string, Loose>;
  uids: Record<string, string>;
  /** What the heads say, without the history. */
  records: Record<string, Loose>;
  /** Each entry of a head's inventory, with the UID that it lists. */
  inventory: { address: string; uid?: string }[];
  chunks: { stored: string[]; named: string[] };
  /** By release: the content of each revision that is `deployed`, and the status of the latest. */
  helm: Record<string, { deployed: string[]; latest: string }>;
  /** The keys of each of Go Tazuna's ConfigMaps. */
  exports: Record<string, string[]>;
  locks: string[];
}

const LEASE = object('coordination.k8s.io/v1', 'Lease', '');
const TYPES = [configMap(''), secret('', {}), service(''), deployment(''), job(''), pod(''), LEASE];
/** What the server or a controller chooses. */
const ASSIGNED = /^(clusterIPs?|nodeName|(batch.kubernetes.io\/)?controller-uid|deployment.kubernetes.io\/revision)$/;

const addressOf = ({ kind, metadata }: Loose) => addressOfObject({ kind, ...metadata });
const unzip = (base64: string) => JSON.parse(gunzipSync(Buffer.from(base64, 'base64')).toString());
const byAddress = (objects: Loose[], read: (each: Loose) => Loose) =>
  Object.fromEntries(objects.map((each) => [addressOf(each), read(each)]));

export function isReady({ kind, metadata, spec, status }: Loose): boolean {
  if (kind === 'Job') return status.succeeded === 1;
  if (kind === 'Pod') return status.phase === 'Succeeded';
  if (kind !== 'Deployment') return true;
  const counts = [status.updatedReplicas, status.availableReplicas, status.replicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => count === spec.replicas);
}

function contentOf(live: Loose): Loose {
  const { metadata, status: _, ...body } = live;
  const { name, namespace, labels, annotations, deletionTimestamp } = metadata;
  // A Pod's volume for its token has a random name.
  const spec =
    live.kind === 'Pod' ? { containers: body.spec.containers.map(({ name, image }) => ({ name, image })) } : body.spec;
  const content = { ...body, spec, metadata: { name, namespace, labels, annotations, deletionTimestamp } };
  return JSON.parse(
    JSON.stringify({ ...content, ready: isReady(live) }, (key, value) => (ASSIGNED.test(key) ? undefined : value)),
  );
}

export function recordIn({ data }: Loose): Loose {
  return unzip(data.record);
}

function summaryOf(head: Loose): Loose {
  const {
    revisions,
    heldSource,
    uninstalling,
    releases,
    deployedCommits,
    unfinishedCommits = {},
    green,
  } = recordIn(head);
  if (!revisions) return { deployedCommits, unfinishedCommits, green: green?.commit };
  return {
    status: revisions.at(-1).status,
    held: heldSource !== undefined,
    uninstalling,
    releases: releases?.map(({ name, status }: Loose) => `${name} ${status}`).sort(),
  };
}

function helmReleasesOf(secrets: Loose[]): Snapshot['helm'] {
  const releases: Snapshot['helm'] = {};
  for (const { metadata, data } of secrets.toSorted((a, b) => a.metadata.labels.version - b.metadata.labels.version)) {
    const { name, status } = metadata.labels;
    const key = `${metadata.namespace}/${name}`;
    const content = status === 'deployed' ? [unzip(atob(data.release)).manifest] : [];
    releases[key] = { deployed: [...(releases[key]?.deployed ?? []), ...content], latest: status };
  }
  return releases;
}

function roleOf({ kind, metadata: { name, labels = {}, ownerReferences } }: Loose): string {
  if (ownerReferences || name === 'kube-root-ca.crt') return 'ignored';
  if (kind === 'Lease') return 'lock';
  if (name.startsWith('tazuna-state-')) return 'export';
  return labels.owner === 'helm' ? 'helm' : (labels['tazuna.pepabo.com/state'] ?? 'object');
}

/** Replaces the sandbox's id, and the commit that is being deployed. */
export function portable<T>(value: T, { id }: Sandbox, commit = id): T {
  return JSON.parse(JSON.stringify(value).replaceAll(id, 'ID').replaceAll(commit, 'COMMIT'));
}

export async function takeSnapshot({ api }: Sandbox, names: string[]): Promise<Snapshot> {
  const namespaces = (await Promise.all(names.map((name) => api.get(namespace(name))))).filter(Boolean);
  const lists = namespaces.flatMap(({ metadata }) =>
    TYPES.map(({ apiVersion, kind }) => api.list({ apiVersion, kind, namespace: metadata.name })),
  );
  const all = (await Promise.all(lists)).flat();
  const withRole = (...roles: string[]) => all.filter((each) => roles.includes(roleOf(each)));
  const manifests = withRole('manifest').map(recordIn);
  const entries = manifests.flatMap(({ inventory }) => inventory);
  return {
    namespaces: Object.fromEntries(namespaces.map(({ metadata, status }) => [metadata.name, status.phase])),
    objects: byAddress(withRole('object'), contentOf),
    uids: byAddress(withRole('object'), ({ metadata }) => metadata.uid),
    records: byAddress(withRole('manifest', 'project'), summaryOf),
    inventory: entries.map((entry) => ({ address: addressOfObject(entry), uid: entry.uid })),
    chunks: {
      stored: withRole('chunk').map(({ metadata }) => metadata.name.split('.')[2]),
      named: manifests.flatMap(({ revisions }) => revisions.map(({ content }: Loose) => content)),
    },
    helm: helmReleasesOf(withRole('helm')),
    exports: byAddress(withRole('export'), ({ data }) => Object.keys(data).sort()),
    locks: withRole('lock').flatMap((lease) => (lease.spec.holderIdentity ? addressOf(lease) : [])),
  };
}
