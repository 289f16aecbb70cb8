// An object keeps its past when it moves to another manifest, or when its manifest is renamed.
import { isCrd, isNamespace, type ObjectId, objectId, refId } from '../model/object.ts';
import type { RenderedObject } from '../model/rendered.ts';
import type { History, Inherited } from '../plan/intent.ts';
import { sourcesById } from '../plan/objects/desired.ts';
import { usesImage } from '../plan/source/images.ts';
import { resolveNamespaces } from '../plan/source/scope.ts';
import type { ImageOverride, ManifestRecord } from '../state/records.ts';
import { contentOf } from './history.ts';
import type { Site } from './site.ts';

/** Whether a manifest without state renders what one that the file has dropped deployed. */
export function isRenamed({ project, store, discovery }: Site, name: string, rendered: RenderedObject[]): boolean {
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
  site: Site,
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
      const content = await contentOf(site, revision);
      for (const [id, source] of sourcesById(content)) {
        if (!wanted.delete(id)) continue;
        inherited.set(id, { source, entry: entries.get(id), baseline: upgradeBaseline });
        for (const image of content.images) if (usesImage(source, image.ref)) images.add(image);
      }
    }
  };
  for (const other of site.store.records.values()) if (other.name !== name) await inheritFrom(other);
  return { inherited, images: [...images] };
}
