// `.Release.IsUpgrade` and `.Release.Revision` change with every deploy. That alone is no change of the source.

import { TazunaError } from '../base/errors.ts';
import type { ReleaseValues, RenderedObject } from '../objects/rendered.ts';
import type { RevisionContent } from '../state/records.ts';
import type { RenderedManifest } from './rendered-manifests.ts';
import { withoutDroppedNulls } from './source/dropped-nulls.ts';
import { withFirstRevision } from './source/first-revision.ts';
import { sourceHashOf } from './source/unstable.ts';

/** Renders with other release values. Undefined if that fails: some charts refuse an install when they are installed. */
async function renderWith(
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
  return stored.releaseValues ? [stored.releaseValues] : [true, false].map((isUpgrade) => ({ isUpgrade, revision: 1 }));
}

/** Renders with the release values of `stored`. Undefined unless the result equals `stored`, apart from random values. */
export async function renderAsStored(
  source: RenderedManifest,
  stored: RevisionContent,
  hashOf = (objects: RenderedObject[]): string => sourceHashOf(objects, stored),
): Promise<RenderedManifest | undefined> {
  const { seesUpgrade, seesRevision } = source.rendered;
  const visible = ({ isUpgrade, revision }: ReleaseValues): string =>
    `${seesUpgrade && isUpgrade} ${seesRevision && revision}`;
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
  const { isUpgrade, revision } = source.releaseValues;
  if (!source.rendered.seesRevision || revision === 1) return objects;
  const [next = [], first = []] = await Promise.all(
    [revision + 1, 1].map(async (number) =>
      prepare((await renderWith(source, { isUpgrade, revision: number }))?.objects ?? []),
    ),
  );
  return withFirstRevision({ now: objects, next, first }, revision);
}
