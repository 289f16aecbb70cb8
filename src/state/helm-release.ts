import { type JsonMap, mapAt, stringAt } from '../base/json.ts';
import type { Cluster, Scope } from '../kube/cluster.ts';
import { type KubeObject, type ObjectRef, refOf } from '../objects/object.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { SECRET_TYPE } from './format.ts';
import {
  contentOfHelmRecord,
  decodeHelmRecord,
  encodeHelmRecord,
  type HelmContent,
  type HelmRevision,
  helmRecord,
} from './helm-record.ts';

export interface HelmRelease {
  /** The latest revision, and its status. */
  revision: number;
  status: string;
  /** Helm is changing the release, or was killed while doing so. */
  pending: boolean;
  deployed?: { revision: number } & HelmContent;
}

interface StoredRevision {
  ref: ObjectRef;
  revision: number;
  status: string;
}

const AS_HELM = { manager: 'helm' };
const KEPT_REVISIONS = 10;

function storedRevisionsOf(secrets: KubeObject[]): StoredRevision[] {
  return secrets
    .map((secret) => {
      const { version, status = 'unknown' } = secret.metadata.labels ?? {};
      return { ref: refOf(secret), revision: Number(version), status };
    })
    .filter(({ revision }) => Number.isInteger(revision))
    .sort((a, b) => a.revision - b.revision);
}

function scopeOf({ name, namespace }: ReleaseName, ...selectors: string[]): Scope {
  return { ...SECRET_TYPE, namespace, labelSelector: ['owner=helm', `name=${name}`, ...selectors].join() };
}

/** Oldest first. Reads only labels, so the large records are not downloaded. */
async function historyOf(cluster: Cluster, release: ReleaseName): Promise<StoredRevision[]> {
  return storedRevisionsOf(await cluster.listMetadata(scopeOf(release)));
}

/** Reads the history, and in the same round trip the deployed records. `secretOf` reads any other when asked. */
async function openHistory(
  cluster: Cluster,
  release: ReleaseName,
): Promise<{ history: StoredRevision[]; secretOf(revision: StoredRevision): Promise<KubeObject | undefined> }> {
  const [history, deployed] = await Promise.all([
    historyOf(cluster, release),
    cluster.list(scopeOf(release, 'status=deployed')),
  ]);
  const secretOf = async ({ ref }: StoredRevision): Promise<KubeObject | undefined> =>
    deployed.find(({ metadata }) => metadata.name === ref.name) ?? cluster.get(ref);
  return { history, secretOf };
}

export async function readHelmRelease(cluster: Cluster, release: ReleaseName): Promise<HelmRelease | undefined> {
  const { history, secretOf } = await openHistory(cluster, release);
  const latest = history.at(-1);
  if (!latest) return undefined;
  const { revision, status } = latest;
  const summary = { revision, status, pending: status.startsWith('pending') || status === 'uninstalling' };
  const deployed = history.findLast((each) => each.status === 'deployed');
  const secret = deployed && (await secretOf(deployed));
  if (!secret) return summary;
  return { ...summary, deployed: { revision: deployed.revision, ...contentOfHelmRecord(secret) } };
}

/** The revisions to delete and to mark superseded when one is added. Keeps ten, and always the deployed one. */
export function trimHistory(
  history: StoredRevision[],
  added: HelmRevision['status'],
): Record<'dropped' | 'superseded', StoredRevision[]> {
  const deployed = history.filter(({ status }) => status === 'deployed');
  const stillDeployed = added === 'failed' ? deployed.at(-1) : undefined;
  const surplus = Math.max(0, history.length + 1 - KEPT_REVISIONS);
  const dropped = history.filter((each) => each !== stillDeployed).slice(0, surplus);
  return { dropped, superseded: added === 'deployed' ? deployed.filter((each) => !dropped.includes(each)) : [] };
}

/**
 * Adds a revision to Helm's history and returns its number. `onOlderFailure` takes an error in superseding or dropping
 * the older ones, which comes when the new one is already stored.
 */
export async function writeHelmRevision(
  cluster: Cluster,
  revision: HelmRevision,
  onOlderFailure?: (error: unknown) => void,
): Promise<number> {
  const { chart, status } = revision;
  const { history, secretOf } = await openHistory(cluster, chart);
  const latest = history.at(-1);
  const version = Math.max((latest?.revision ?? 0) + 1, revision.renderedAs ?? 1);
  const previous = latest && (await secretOf(latest));
  const firstDeployed = previous && stringAt(decodeHelmRecord(previous), 'info', 'first_deployed');
  const secret = {
    ...SECRET_TYPE,
    metadata: {
      namespace: chart.namespace,
      name: `sh.helm.release.v1.${chart.name}.v${version}`,
      labels: { owner: 'helm', name: chart.name, status, version: String(version), createdAt: unixTime() },
    },
    type: 'helm.sh/release.v1',
    data: await encodeHelmRecord(helmRecord(revision, version, firstDeployed || undefined)),
  };
  await cluster.create(secret, AS_HELM);
  const { dropped, superseded } = trimHistory(history, status);
  await Promise.all([
    ...dropped.map(({ ref }) => cluster.delete(ref)),
    ...superseded.map(async (each) => supersede(cluster, await secretOf(each))),
  ]).catch(onOlderFailure);
  return version;
}

async function supersede(cluster: Cluster, secret: KubeObject | undefined): Promise<void> {
  if (!secret) return;
  const record = decodeHelmRecord(secret);
  const info: JsonMap = { ...mapAt(record, 'info'), status: 'superseded' };
  const labels = { ...secret.metadata.labels, status: 'superseded', modifiedAt: unixTime() };
  const data = await encodeHelmRecord({ ...record, info });
  await cluster.replace({ ...secret, metadata: { ...secret.metadata, labels }, data }, AS_HELM);
}

export async function deleteHelmRelease(cluster: Cluster, release: ReleaseName): Promise<void> {
  await Promise.all((await historyOf(cluster, release)).map(({ ref }) => cluster.delete(ref)));
}

function unixTime(): string {
  return String(Math.floor(Date.now() / 1000));
}
