// An object keeps its past when it moves to another manifest, or when its manifest is renamed.

import { isCrd, isNamespace, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import type { ImageOverride, ManifestRecord } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { contentOf } from './history.ts';
import type { History, Inherited } from './manifest.ts';
import { sourcesById } from './object.ts';
import { usesImage } from './source/images.ts';
import { resolveNamespaces } from './source/scope.ts';

/** Whether a manifest without state renders what one that the file has dropped deployed. */
export function isRenamed(
  { project, store, discovery }: DesiredContext,
  name: string,
  rendered: RenderedObject[],
): boolean {
  if (store.records.has(name)) return false;
  const { objects } = resolveNamespaces(name, rendered, { discovery, definedTypes: [] });
  const ids = new Set(objects.map(({ object }) => objectId(object)));
  return [...store.records.values()]
    .filter((record) => !project.manifests.some((manifest) => manifest.name === record.name))
    .some(({ inventory, revisions }) => {
      const isShared = inventory.some((entry) => ids.has(refId(entry)) && !isNamespace(entry) && !isCrd(entry));
      return isShared && revisions.some(({ status }) => status === 'succeeded');
    });
}

/** What other manifests last deployed of `objects`, and the image overrides in force there. */
export async function inheritanceOf(
  context: DesiredContext,
  name: string,
  { previous, record }: History,
  objects: RenderedObject[],
): Promise<{ inherited: Map<ObjectId, Inherited>; images: ImageOverride[] }> {
  const known = sourcesById(record && previous);
  const wanted = new Set(objects.map(({ object }) => objectId(object)).filter((id) => !known.has(id)));
  const inherited = new Map<ObjectId, Inherited>();
  const images = new Set<ImageOverride>();
  const inheritFrom = async ({ inventory, revisions, upgradeBaseline }: ManifestRecord): Promise<void> => {
    const entries = new Map(inventory.map((entry) => [refId(entry), entry]));
    // A filtered or failed run leaves an object listed after its manifest's latest revision has dropped it.
    for (const revision of revisions.filter(({ status }) => status === 'succeeded').toReversed()) {
      if (![...wanted].some((id) => entries.has(id))) return;
      const content = await contentOf(context, revision);
      for (const [id, source] of sourcesById(content)) {
        if (!wanted.delete(id)) continue;
        inherited.set(id, { source, entry: entries.get(id), baseline: upgradeBaseline });
        for (const image of content.images) if (usesImage(source, image.ref)) images.add(image);
      }
    }
  };
  for (const other of context.store.records.values()) if (other.name !== name) await inheritFrom(other);
  return { inherited, images: [...images] };
}
