// `.Release.IsUpgrade` and `.Release.Revision` change with every deploy. That alone is no change of the source.

import { mapValues } from 'es-toolkit';
import { TazunaError } from '../base/errors.ts';
import { inRelease, releaseKey } from '../objects/helmfile-release.ts';
import type { ReleaseValues, RenderedObject } from '../objects/rendered.ts';
import type { RevisionContent } from '../state/records.ts';
import type { RenderedManifest } from './rendered-manifests.ts';
import { withoutDroppedNulls } from './source/dropped-nulls.ts';
import { withFirstRevision } from './source/first-revision.ts';
import { sourceHashOf } from './source/unstable.ts';

/** Renders with other release values. Undefined if that fails: some charts refuse an install when they are installed. */
export async function renderWith(
  source: RenderedManifest,
  releaseValues: ReleaseValues,
): Promise<RenderedManifest | undefined> {
  try {
    const rendered = await source.rendered.withValues?.(releaseValues);
    return rendered && { ...source, releaseValues, rendered, objects: source.resolve(rendered.objects) };
  } catch (error) {
    if (error instanceof TazunaError && error.code !== 'cancelled') return undefined;
    throw error;
  }
}

/** The values that `stored` may have been rendered with. If it records none, it was rendered as revision 1. */
function candidatesFor(stored: RevisionContent): ReleaseValues[] {
  const defaults = { isUpgrade: true, revision: 1 };
  const releases = stored.releases?.map((release) => [releaseKey(release), { ...defaults, ...release.reads }]);
  if (releases) return [{ ...defaults, releases: Object.fromEntries(releases) }];
  return stored.releaseValues ? [stored.releaseValues] : [true, false].map((isUpgrade) => ({ isUpgrade, revision: 1 }));
}

/** Renders with the release values of `stored`. Undefined unless the result equals `stored`, apart from random values. */
export async function renderAsStored(
  source: RenderedManifest,
  stored: RevisionContent,
  hashOf = (objects: RenderedObject[]): string => sourceHashOf(objects, stored),
): Promise<RenderedManifest | undefined> {
  const { seesUpgrade, seesRevision } = source.rendered;
  const visible = (values: ReleaseValues): string =>
    (source.rendered.releases?.map((release) => values.releases?.[releaseKey(release)] ?? values) ?? [values])
      .map(({ isUpgrade, revision }) => `${seesUpgrade && isUpgrade} ${seesRevision && revision}`)
      .join();
  const candidates = new Map(candidatesFor(stored).map((values) => [visible(values), values]));
  candidates.delete(visible(source.releaseValues));
  for (const values of candidates.values()) {
    const again = await renderWith(source, values);
    if (again && hashOf(again.objects) === stored.sourceHash) return again;
  }
  return undefined;
}

/** Whether `stored` is an older revision of this very source, stored without its nulls. `fresh` is today's content. */
export async function differsOnlyByNulls(
  source: RenderedManifest,
  stored: RevisionContent | undefined,
  fresh: RevisionContent,
): Promise<boolean> {
  if (!stored || stored.keepsNulls) return false;
  const hashOf = (objects: RenderedObject[]): string =>
    sourceHashOf(withoutDroppedNulls(objects, stored.objects), fresh);
  return hashOf(source.objects) === stored.sourceHash || (await renderAsStored(source, stored, hashOf)) !== undefined;
}

/** Adds to `objects` their form at revision 1. `prepare` gives the extra renders the same image overrides. */
export async function withReviewedForms(
  source: RenderedManifest,
  objects: RenderedObject[],
  prepare: (objects: RenderedObject[]) => RenderedObject[],
): Promise<RenderedObject[]> {
  const { releaseValues, rendered } = source;
  const { releases } = releaseValues;
  const revisions = rendered.releases?.map(({ reads }) => reads?.revision ?? 1) ?? [releaseValues.revision];
  if (!rendered.seesRevision || revisions.every((revision) => revision === 1)) return objects;
  const renderAt = async (numberAfter: (revision: number) => number): Promise<RenderedObject[]> => {
    const moved = (values: ReleaseValues): ReleaseValues => ({ ...values, revision: numberAfter(values.revision) });
    const values = { ...moved(releaseValues), releases: releases && mapValues(releases, moved) };
    return prepare((await renderWith(source, values))?.objects ?? []);
  };
  const [next, first] = await Promise.all([renderAt((revision) => revision + 1), renderAt(() => 1)]);
  if (!rendered.releases) return withFirstRevision({ now: objects, next, first }, releaseValues.revision);
  const forms = rendered.releases.flatMap((release) => {
    const revision = release.reads?.revision ?? 1;
    const renders = mapValues({ now: objects, next, first }, (all) => inRelease(all, releaseKey(release)));
    const reviewed = revision === 1 ? [] : withFirstRevision(renders, revision);
    return reviewed.map((form, index) => [renders.now[index], form] as const);
  });
  const formOf = new Map(forms);
  return objects.map((each) => formOf.get(each) ?? each);
}
