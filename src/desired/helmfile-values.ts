// Gives each release of a helmfile its own `.Release.IsUpgrade` and `.Release.Revision`.
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { ignoring } from '../kube/kube-error.ts';
import { type HelmfileRelease, inRelease, releaseKey } from '../objects/helmfile-release.ts';
import { isCrd, isNamespace, objectId, refId } from '../objects/object.ts';
import type { ReleaseValues, Rendered, RenderedObject } from '../objects/rendered.ts';
import { readHelmRelease } from '../state/helm-release.ts';
import type { ReleaseRecord } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import type { History } from './manifest.ts';
import { isRenamed } from './moves.ts';
import { releaseRecordOf, releaseRecordsOf, storedRelease } from './release-history.ts';
import { isHook } from './source/repeats.ts';
import { withNamespaces } from './source/scope.ts';

export type ValuesByRelease = NonNullable<ReleaseValues['releases']>;

/** Whether a render with `values` would give the release what it was rendered with, as far as its chart reads that. */
export function rendersAlike({ reads }: HelmfileRelease, values: ReleaseValues): boolean {
  const { isUpgrade = values.isUpgrade, revision = values.revision } = reads ?? {};
  return isUpgrade === values.isUpgrade && revision === values.revision;
}

function nextAfter(history: History, record: ReleaseRecord): ReleaseValues {
  const rendered = storedRelease(history.previous, releaseKey(record))?.release.reads?.revision ?? 0;
  const revision = Math.max(record.helmRevision ?? 0, rendered, record.installed ? 1 : 0) + 1;
  return { isUpgrade: record.installed, revision };
}

/** The values for a first render, from state alone. Undefined unless state knows releases of the manifest's helmfile. */
export function recordedValues(history: History, { source }: Manifest): ReleaseValues | undefined {
  if (typeInfoOf(source).release(source)) return undefined;
  const records = releaseRecordsOf(history);
  const releases = Object.fromEntries(records.map((record) => [releaseKey(record), nextAfter(history, record)]));
  return records.length > 0 ? { isUpgrade: false, revision: 1, releases } : undefined;
}

/** Whether a release that has no record here was deployed by Go Tazuna, or under another manifest's name or type. */
function wasDeployed(context: DesiredContext, name: string, history: History, objects: RenderedObject[]): boolean {
  if (isRenamed(context, name, objects)) return true;
  if (releaseRecordsOf(history).length > 0) return false;
  const listed = new Set(history.inventory.filter(({ imported }) => imported || history.previous).map(refId));
  return withNamespaces(objects, context.discovery).some(
    ({ object }) => listed.has(objectId(object)) && !isHook(object) && !isNamespace(object) && !isCrd(object),
  );
}

/** Names the releases with `installed: false` that `helmfile sync` would uninstall, but that no manifest deployed. */
export async function foreignReleaseWarnings(
  { cluster, store }: DesiredContext,
  history: History,
  { switchedOff = [] }: Rendered,
): Promise<string[]> {
  const recorded = [...store.records.values()].flatMap(({ releases = [] }) => releases);
  const ours = new Set([...releaseRecordsOf(history), ...recorded].map(releaseKey));
  const unknown = switchedOff.filter((release) => !ours.has(releaseKey(release)));
  const found = await Promise.all(
    unknown.map((release) => readHelmRelease(cluster, release).catch(ignoring('forbidden'))),
  );
  return unknown
    .filter((_, index) => found[index]?.deployed)
    .map(
      ({ name, namespace }) =>
        `Release ${namespace}/${name} has installed: false, but stays, because this manifest did not deploy it. To remove it, run: helm uninstall ${name} -n ${namespace}`,
    );
}

/** The values with which each rendered release deploys next. Helm's records count too, if they may be read. */
export async function nextValues(
  context: DesiredContext,
  name: string,
  history: History,
  { releases = [], objects }: Rendered,
): Promise<ValuesByRelease> {
  const nextOf = async (release: HelmfileRelease): Promise<[string, ReleaseValues]> => {
    const key = releaseKey(release);
    const record = releaseRecordOf(history, key);
    const ours = record
      ? nextAfter(history, record)
      : { isUpgrade: wasDeployed(context, name, history, inRelease(objects, key)), revision: 1 };
    if (record?.installed && release.reads?.revision === undefined) return [key, ours];
    const helm = await readHelmRelease(context.cluster, release).catch(ignoring('forbidden'));
    const revision = Math.max(ours.revision, (helm?.revision ?? 0) + 1);
    return [key, { isUpgrade: ours.isUpgrade || helm?.deployed !== undefined, revision }];
  };
  return Object.fromEntries(await Promise.all(releases.map(nextOf)));
}
