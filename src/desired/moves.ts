// An object keeps its history when it moves to another manifest, or when its manifest is renamed.

import { isCrd, isNamespace, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { lastSuccessOf } from '../state/lifecycle.ts';
import type { ImageOverride, ManifestRecord } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { listedManifest } from './from-state.ts';
import { contentOf } from './history.ts';
import type { History, Inherited } from './manifest.ts';
import { sourcesById } from './object.ts';
import { usesImage } from './source/images.ts';
import { withNamespaces } from './source/scope.ts';

/** Whether a manifest without state renders objects that were deployed by one that the file no longer lists. */
export function isRenamed(context: DesiredContext, name: string, rendered: RenderedObject[]): boolean {
  const { records } = context.store;
  if (records.has(name)) return false;
  const ids = new Set(withNamespaces(rendered, context.discovery).map(({ object }) => objectId(object)));
  return [...records.values()]
    .filter((record) => !listedManifest(context, record.name) && lastSuccessOf(record.revisions))
    .some(({ inventory }) => inventory.some((entry) => ids.has(refId(entry)) && !isNamespace(entry) && !isCrd(entry)));
}

interface DatedImages {
  startedAt: string;
  images: ImageOverride[];
}

/** The overrides that a failed last run had for `ids`. It may have deployed them, so they stay in force. */
async function attemptedImages(
  context: DesiredContext,
  { revisions }: ManifestRecord,
  ids: ObjectId[],
): Promise<DatedImages[]> {
  const last = revisions.at(-1);
  if (!last || last.status === 'succeeded' || ids.length === 0) return [];
  const content = await contentOf(context, last);
  const sources = sourcesById(content);
  const moved = ids.flatMap((id) => sources.get(id) ?? []);
  const images = content.images.filter(({ ref }) => moved.some((source) => usesImage(source, ref)));
  return [{ startedAt: last.startedAt, images }];
}

/** What other manifests last deployed of `objects`, and the image overrides in force there, the newest first. */
export async function inheritanceOf(
  context: DesiredContext,
  name: string,
  { previous, record }: History,
  objects: RenderedObject[],
): Promise<{ inherited: Map<ObjectId, Inherited>; images: ImageOverride[] }> {
  const known = sourcesById(record && previous);
  const wanted = new Set(objects.map(({ object }) => objectId(object)).filter((id) => !known.has(id)));
  const inherited = new Map<ObjectId, Inherited>();
  const arriving = [...wanted];
  const found: DatedImages[] = [];
  const inheritFrom = async (other: ManifestRecord): Promise<void> => {
    const { inventory, revisions, upgradeBaseline } = other;
    const entries = new Map(inventory.map((entry) => [refId(entry), entry]));
    const listed = arriving.filter((id) => entries.has(id));
    found.push(...(await attemptedImages(context, other, listed)));
    // Older revisions count too: after a filtered or failed run, the inventory lists objects that the latest one lacks.
    for (const revision of revisions.filter(({ status }) => status === 'succeeded').toReversed()) {
      if (![...wanted].some((id) => entries.has(id))) return;
      const content = await contentOf(context, revision);
      const moved = [...sourcesById(content)].filter(([id]) => wanted.has(id));
      for (const [id, source] of moved) {
        wanted.delete(id);
        inherited.set(id, { source, entry: entries.get(id), baseline: upgradeBaseline });
        const images = content.images.filter(({ ref }) => usesImage(source, ref));
        found.push({ startedAt: revision.startedAt, images });
      }
    }
  };
  for (const other of context.store.records.values()) if (other.name !== name) await inheritFrom(other);
  found.sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
  return { inherited, images: [...new Set(found.flatMap(({ images }) => images))] };
}
