// `.Release.IsUpgrade` and `.Release.Revision` change with every deploy. That alone is no change of the source.
import { TazunaError } from '../base/errors.ts';
import type { ReleaseValues, RenderedObject } from '../objects/rendered.ts';
import type { RevisionContent } from '../state/records.ts';
import type { RenderedManifest } from './rendered-manifests.ts';
import { withFirstRevision } from './source/first-revision.ts';
import { sourceHashOf } from './source/unstable.ts';

/** Undefined if the chart refuses, as it may refuse to render an install over itself. */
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

/** The values that `stored` may have been rendered with. A revision that names none was rendered as revision 1. */
function candidatesFor(stored: RevisionContent): ReleaseValues[] {
  return stored.releaseValues ? [stored.releaseValues] : [true, false].map((isUpgrade) => ({ isUpgrade, revision: 1 }));
}

/** The source under the release values of `stored`, if it then renders the same, apart from random values. */
export async function renderAsStored(
  source: RenderedManifest,
  stored: RevisionContent,
): Promise<RenderedManifest | undefined> {
  const { seesUpgrade, seesRevision } = source.rendered;
  const visible = ({ isUpgrade, revision }: ReleaseValues): string =>
    `${seesUpgrade && isUpgrade} ${seesRevision && revision}`;
  const candidates = new Map(candidatesFor(stored).map((values) => [visible(values), values]));
  candidates.delete(visible(source.releaseValues));
  for (const values of candidates.values()) {
    const again = await renderWith(source, values);
    if (again && sourceHashOf(again.objects, stored) === stored.sourceHash) return again;
  }
  return undefined;
}

/** `objects`, each with its form at revision 1. `prepare` does to another render what was done to them. */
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
