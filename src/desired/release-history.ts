// What state remembers of each release of a helmfile.
import { uniqBy } from 'es-toolkit';
import { type HelmfileRelease, inRelease, releaseKey } from '../objects/helmfile-release.ts';
import { objectId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { isUnfinished } from '../state/lifecycle.ts';
import type { ManifestRecord, ReleaseRecord, RevisionContent } from '../state/records.ts';
import type { History } from './manifest.ts';

export interface StoredRelease {
  release: HelmfileRelease;
  objects: RenderedObject[];
}

/** The helmfile's releases in a revision. An older revision names them only on its objects. */
export function releasesIn(content: RevisionContent | undefined): HelmfileRelease[] {
  if (!content || content.chart) return [];
  if (content.releases) return content.releases;
  const names = content.objects.flatMap(({ release }) => release ?? []);
  return uniqBy(names, releaseKey).map((name) => ({ ...name, metadata: {}, needs: [] }));
}

/** A release as a revision has it, whether as deployed or as dropped. */
export function storedRelease(content: RevisionContent | undefined, key: string): StoredRelease | undefined {
  const release = releasesIn(content).find((each) => releaseKey(each) === key);
  if (content && release) return { release, objects: inRelease(content.objects, key) };
  return content?.dropped?.find((each) => releaseKey(each.release) === key);
}

/** Older state has no record for each release, so there they all have the manifest's status. */
export function releaseRecordsOf({ record, previous, attempts }: History): ReleaseRecord[] {
  if (record?.releases) return record.releases;
  const status = record?.uninstalling ? 'uninstalling' : isUnfinished(record) ? 'unfinished' : 'deployed';
  const installed = new Set(releasesIn(previous).map(releaseKey));
  return uniqBy([previous, ...attempts].flatMap(releasesIn), releaseKey).map(({ name, namespace }) => ({
    name,
    namespace,
    status,
    installed: installed.has(releaseKey({ name, namespace })),
  }));
}

export function releaseRecordOf(history: History, key: string): ReleaseRecord | undefined {
  return releaseRecordsOf(history).find((each) => releaseKey(each) === key);
}

/** `base`, with one release as `from` has it. */
function withRelease(base: RevisionContent, from: RevisionContent, key: string): RevisionContent {
  const stored = storedRelease(from, key);
  if (!stored) return base;
  const ids = new Set<string>(stored.objects.map(({ object }) => objectId(object)));
  const merged = <T>(old: Record<string, T> = {}, newer: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries([
      ...Object.entries(old).filter(([id]) => !ids.has(id)),
      ...Object.entries(newer).filter(([id]) => ids.has(id)),
    ]);
  const replaced = new Set(inRelease(base.objects, key));
  return {
    ...base,
    objects: [...base.objects.filter((each) => !replaced.has(each)), ...stored.objects],
    releases: [...releasesIn(base).filter((each) => releaseKey(each) !== key), stored.release],
    unstablePaths: merged(base.unstablePaths, from.unstablePaths),
    steadyHashes: merged(base.steadyHashes, from.steadyHashes),
    secretPaths: merged(base.secretPaths, from.secretPaths),
  };
}

/**
 * The last successful content, plus each release that succeeded in one of the failed revisions since, which `attempts`
 * holds by number. The next run then finds such a release unchanged, and does not run its hooks again.
 */
export function withSucceededReleases(
  previous: RevisionContent | undefined,
  attempts: ReadonlyMap<number, RevisionContent | undefined>,
  record: ManifestRecord | undefined,
  empty: RevisionContent,
): RevisionContent | undefined {
  const releases = record?.releases ?? [];
  const known = new Set(releases.map(releaseKey));
  // A dropped release without a record has been uninstalled since.
  const dropped = previous?.dropped?.filter(({ release }) => known.has(releaseKey(release)));
  return releases.reduce(
    (base, release) => {
      const attempt = attempts.get(release.revision ?? 0);
      return attempt ? withRelease(base ?? empty, attempt, releaseKey(release)) : base;
    },
    previous && dropped ? { ...previous, dropped } : previous,
  );
}
