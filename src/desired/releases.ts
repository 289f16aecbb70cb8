// What each release of a helmfile should become: installed, upgraded, rolled back or uninstalled.
import { jsonEqual } from '../base/json.ts';
import { warning } from '../contract/notes.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { type HelmfileRelease, inRelease, releaseKey } from '../objects/helmfile-release.ts';
import { describeObject } from '../objects/object.ts';
import type { ReleaseName, RenderedObject } from '../objects/rendered.ts';
import type { DesiredContext } from './context.ts';
import { runsAtUninstall } from './from-state.ts';
import type { DesiredManifest, DesiredRelease } from './manifest.ts';
import { releasesOf } from './ownership/other-manifests.ts';
import { releaseRecordOf, releaseRecordsOf, releasesIn, storedRelease } from './release-history.ts';
import { sourceHashOf } from './source/unstable.ts';

/** The releases that a manifest of the run deploys, or that one outside the run has deployed. */
export function releasesInUse(context: DesiredContext, run: DesiredManifest[]): (ReleaseName & { manifest: string })[] {
  const inRun = new Set(run.map(({ manifest }) => manifest.name));
  const outside = [...context.store.records.values()].filter(({ name }) => !inRun.has(name));
  return [
    ...run.flatMap(({ kind, manifest, content }) =>
      (kind === 'uninstall' ? [] : releasesIn(content)).map((release) => ({ ...release, manifest: manifest.name })),
    ),
    ...outside.flatMap(({ name, releases = [] }) => releases.map((release) => ({ ...release, manifest: name }))),
  ];
}

function deployTypeOf(desired: DesiredManifest, key: string): DeployType {
  if (desired.kind === 'deploy') return desired.upgrades?.has(key) ? 'upgrade' : 'install';
  return releaseRecordOf(desired.history, key)?.installed ? desired.deployType : 'install';
}

/** Whether Helm's record of the release would still be true if the release does not deploy. */
export function isExported({ content, history }: DesiredManifest, key: string): boolean {
  const [was, is] = [history.previous, content].map((each) => storedRelease(each, key));
  if (!was || !is || releaseRecordOf(history, key)?.helmRevision === undefined) return false;
  const hashOf = (objects: RenderedObject[]): string => sourceHashOf(objects, content);
  return jsonEqual(was.release.metadata, is.release.metadata) && hashOf(was.objects) === hashOf(is.objects);
}

function withReleasesOf(
  desired: DesiredManifest,
  isTaken: (key: string) => boolean,
  skipHooks: boolean,
): DesiredManifest {
  const { content, history, kind } = desired;
  const notes = [...desired.notes];
  // A rollback leaves a release to the manifest that has it now.
  const isWanted = (release: HelmfileRelease): boolean =>
    kind === 'deploy' || (kind === 'rollback' && !isTaken(releaseKey(release)));
  const wanted = releasesIn(content)
    .filter(isWanted)
    .map((release): DesiredRelease => {
      const key = releaseKey(release);
      return { ...release, key, record: releaseRecordOf(history, key), deployType: deployTypeOf(desired, key) };
    });
  const newestFirst = [...history.attempts.toReversed(), history.previous];
  const unwanted = releaseRecordsOf(history)
    .filter((record) => !wanted.some(({ key }) => key === releaseKey(record)))
    .map((record): DesiredRelease => {
      const { name, namespace } = record;
      const key = releaseKey(record);
      const last = newestFirst.map((each) => storedRelease(each, key)).find(Boolean);
      const objects = last?.objects ?? [];
      const skipped = skipHooks ? objects.filter(runsAtUninstall) : [];
      // The hooks in an uninstalled manifest's content already have their notes.
      const isNoted = kind === 'uninstall' && inRelease(content.objects, key).length > 0;
      for (const { object } of isNoted ? [] : skipped)
        notes.push(warning('lifecycle', `The uninstall hook ${describeObject(object)} is skipped.`));
      const dropped = {
        objects,
        runsHooks: !skipHooks && !isTaken(key),
        isTaken: isTaken(key),
        isLeftOut: kind === 'deploy' && !isTaken(key) && (desired.leftOut?.includes(key) ?? false),
      };
      return { name, namespace, metadata: {}, needs: [], ...last?.release, key, record, deployType: 'delete', dropped };
    });
  return { ...desired, notes, releases: [...wanted, ...unwanted] };
}

/** Gives each manifest of a run its `releases`. `skipHooks` is the way past an uninstall hook that cannot succeed. */
export function withReleases(context: DesiredContext, run: DesiredManifest[], skipHooks = false): DesiredManifest[] {
  const inUse = releasesInUse(context, run);
  const leaving = new Set(run.filter(({ kind }) => kind !== 'deploy').map(({ manifest }) => manifest.name));
  const ofTypeHelm = releasesOf(context, (name) => !leaving.has(name));
  return run.map((desired) => {
    if (desired.kind === 'suspended') return desired;
    const others = inUse.filter(({ manifest }) => manifest !== desired.manifest.name);
    const taken = new Set(
      [...others, ...ofTypeHelm, ...(desired.content.chart ? [desired.content.chart] : [])].map(releaseKey),
    );
    return withReleasesOf(desired, (key) => taken.has(key), skipHooks);
  });
}
