// The copies of our state that Go Tazuna and Helm read.

import type { Log } from '../base/log.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import { isHook } from '../desired/source/repeats.ts';
import type { Cluster } from '../kube/cluster.ts';
import { failedWith, type KubeFailure } from '../kube/kube-error.ts';
import { type KubeObject, objectId } from '../objects/object.ts';
import type { ChartRelease, ReleaseName, RenderedObject } from '../objects/rendered.ts';
import type { HelmRevision } from '../state/helm-record.ts';
import { deleteHelmRelease, readHelmRelease, writeHelmRevision } from '../state/helm-release.ts';
import type { Revision } from '../state/records.ts';
import { deleteTazunaState, type TazunaState, writeTazunaState } from '../state/tazuna-config-map.ts';
import { type TazunaEntry, tazunaEntries } from '../state/tazuna-entries.ts';

export interface ExportContext {
  cluster: Cluster;
  stateNamespace: string;
  /** As read under the lock. */
  tazuna?: ReadonlyMap<string, TazunaState>;
  log: Log;
  releasesInUse: ReleaseName[];
}

/** Leaves hooks out: Go Tazuna does not render them, so it would prune any that its state listed. */
export function tazunaEntriesOf({ manifest, content }: Pick<DesiredManifest, 'manifest' | 'content'>): TazunaEntry[] {
  const objects = content.objects.map(({ object }) => object).filter((object) => !isHook(object));
  const bearsSecret = (object: KubeObject): boolean =>
    objectId(object) in content.secretPaths ||
    Object.keys(object.metadata.annotations ?? {}).some((key) => key.startsWith('werf.io/sensitive'));
  return tazunaEntries(manifest.name, objects, manifest.defaultNamespace, bearsSecret);
}

/** Deletes Helm's records of the manifest's earlier release names, except `current` and those that a manifest uses. */
async function deleteFormerReleases(
  { cluster, releasesInUse }: ExportContext,
  { history, content }: DesiredManifest,
  current?: ReleaseName,
): Promise<void> {
  const ours = [history.previous?.chart, content.chart];
  const releases = [history.previous, ...history.attempts].flatMap((revision) => revision?.chart ?? []);
  for (const [index, release] of releases.entries()) {
    const isIt = (other: ReleaseName | undefined): boolean =>
      other?.name === release.name && other.namespace === release.namespace;
    if ([current, ...releasesInUse, ...releases.slice(0, index)].some(isIt)) continue;
    // If only a failed run used this name and the release is deployed, someone else installed it. Keep it.
    if (ours.some(isIt) || !(await readHelmRelease(cluster, release))?.deployed) {
      await deleteHelmRelease(cluster, release);
    }
  }
}

/** Adds a revision to Helm's history and returns its number. Only warns if the write fails with one of `tolerated`. */
export async function exportForHelm(
  { cluster, log }: ExportContext,
  { chart, objects, renderedAs }: { chart: ChartRelease; objects: RenderedObject[]; renderedAs?: number },
  { type, status }: Pick<Revision, 'type' | 'status'>,
  ...tolerated: KubeFailure[]
): Promise<number | undefined> {
  const all = objects.filter(({ fromCrdsFolder }) => !fromCrdsFolder).map(({ object }) => object);
  const warn = (error: unknown, message: string): undefined => {
    // The record is too large for a Secret, or the run failed before it created the release's namespace.
    if (!failedWith(error, 'rejected', 'not-found', ...tolerated)) throw error;
    log.warn(`${message} ${error.message}`);
  };
  const revision: HelmRevision = {
    chart,
    objects: all.filter((object) => !isHook(object)),
    hooks: all.filter(isHook),
    status: status === 'succeeded' ? 'deployed' : 'failed',
    description: `${type} by tazuna ${status}`,
    renderedAs,
  };
  // The number must be returned once the revision is stored, or the next run would take it for a deploy by Helm.
  return writeHelmRevision(cluster, revision, (error) =>
    warn(error, `Helm's older records of release ${chart.name} were not updated.`),
  ).catch((error: unknown) => warn(error, `Helm's record of release ${chart.name} was not written.`));
}

/** Exports a revision that has ended. Returns the number that it has in Helm's history, if it is a release. */
export async function exportRevision(
  context: ExportContext,
  desired: DesiredManifest,
  revision: Revision,
): Promise<number | undefined> {
  const { cluster, stateNamespace, log } = context;
  const { manifest, content } = desired;
  const succeeded = revision.status === 'succeeded';
  const exportForTazuna = async (): Promise<void> => {
    if (!succeeded) return;
    const known = context.tazuna?.get(manifest.name);
    await writeTazunaState(
      cluster,
      stateNamespace,
      manifest.name,
      tazunaEntriesOf(desired),
      revision.commit,
      log,
      known,
    );
    await deleteFormerReleases(context, desired, content.chart);
  };
  const { chart, objects, releaseValues } = content;
  const forHelm = chart && exportForHelm(context, { chart, objects, renderedAs: releaseValues?.revision }, revision);
  return (await Promise.all([forHelm, exportForTazuna()]))[0];
}

export async function removeExports(context: ExportContext, desired: DesiredManifest): Promise<void> {
  await deleteTazunaState(context.cluster, context.stateNamespace, desired.manifest.name);
  await deleteFormerReleases(context, desired);
}
