// Turns the selected manifests' renders into intents.

import { enumerate } from '../model/enumerate.ts';
import { TazunaError } from '../model/errors.ts';
import { jsonEqual } from '../model/json.ts';
import type { Manifest } from '../model/manifest.ts';
import { type History, type Intent, lastRunIsUnfinished, summaryHash } from '../plan/intent.ts';
import { warning } from '../plan/notes.ts';
import { imageRepositories, matchImages, overrideImages } from '../plan/source/images.ts';
import { type Instability, instabilityOf, sourceHashOf } from '../plan/source/unstable.ts';
import type { ImageOverride, RevisionContent } from '../state/records.ts';
import { contentOf } from './history.ts';
import { inheritanceOf } from './moves.ts';
import { dependenciesOf } from './ordering.ts';
import type { Renderer } from './renderer.ts';
import type { Site } from './site.ts';
import { renderSources, type Source } from './sources.ts';
import { lastDeployOf, settingsOf, underPolicy } from './stored-intents.ts';

export interface SourceRequest {
  manifests: Manifest[];
  images: ReadonlyMap<string, string>;
  sync: boolean;
  /** The commit that the source is from, if the caller names it. */
  commit?: string;
}

function imageOverrides(
  { host, project }: Site,
  sources: Source[],
  given: ReadonlyMap<string, string>,
): ImageOverride[] {
  const objects = sources.flatMap((source) => source.objects);
  const overrides = matchImages(given, objects);
  for (const { name } of overrides.filter(({ sourceValues }) => sourceValues.length === 0)) {
    const message = `--image ${name} matches no image of the selected manifests`;
    // The jobs of a matrix share their images, and each selects other manifests.
    if (sources.length < project.manifests.length) host.log.warn(message);
    else
      throw new TazunaError('usage', message, {
        remedy: `Name a container, or one of: ${enumerate(imageRepositories(objects)) || 'no images'}.`,
      });
  }
  return overrides;
}

/** A render that equals the last one needs no second look. */
async function findInstability({ rendered, objects, history, resolve }: Source): Promise<Instability> {
  const { previous } = history;
  if (!rendered.again || (previous && !history.previousIsImported && sourceHashOf(objects, {}) === previous.sourceHash))
    return { unstablePaths: {} };
  return instabilityOf(objects, resolve(await rendered.again()));
}

/** A new image or upgrade policy is a new source. The very commit that failed is a retry, and must not pass for deployed. */
async function isHeld(
  site: Site,
  { record }: History,
  content: RevisionContent,
  given: ImageOverride[],
  commit: string | undefined,
): Promise<boolean> {
  if (record?.heldSource !== content.sourceHash) return false;
  if (commit && site.store.project.unfinishedCommits?.[record.name] === commit) return false;
  const undone = lastDeployOf(record);
  const { images: known, upgradePolicy } = undone ? await contentOf(site, undone) : { ...content, images: [] };
  if (!jsonEqual(upgradePolicy, content.upgradePolicy)) return false;
  const set = content.images.filter(({ name, ref }) => given.some((image) => image.name === name && image.ref === ref));
  return set.every(({ ref }) => known.some((image) => image.ref === ref));
}

/**
 * The installed revision, if the source still renders it as an install. A chart that reads `.Release.IsUpgrade` would
 * otherwise differ from the cluster as soon as it is installed.
 */
async function asInstalled(
  renderer: Renderer,
  source: Source,
  content: RevisionContent,
): Promise<RevisionContent | undefined> {
  const { manifest, history } = source;
  const { previous, record, previousIsImported } = history;
  const isJustInstalled = record?.revisions.at(-1)?.type === 'install' && !lastRunIsUnfinished(history);
  if (!previous || previousIsImported || !isJustInstalled || !source.rendered.seesUpgrade) return undefined;
  const { sourceHash } = previous;
  if (content.sourceHash === sourceHash || summaryHash({ ...content, sourceHash }) !== summaryHash(previous))
    return undefined;
  // A chart may refuse to render an install over itself.
  const rendered = (await renderer.renderAll([manifest], () => false).catch(() => undefined))?.get(manifest);
  if (!rendered) return undefined;
  const objects = source.resolve(rendered.objects);
  if (sourceHashOf(objects, previous) !== sourceHash) return undefined;
  return sourceHashOf(objects, await findInstability({ ...source, rendered, objects })) === sourceHash
    ? previous
    : undefined;
}

async function intentOf(
  site: Site,
  renderer: Renderer,
  source: Source,
  given: ImageOverride[],
  { sync, commit }: SourceRequest,
): Promise<Intent> {
  const { manifest, history, rendered } = source;
  const instability = await findInstability(source);
  const { inherited, images: moved } = await inheritanceOf(site, manifest.name, history, source.objects);
  const { objects, images, paths } = overrideImages(source.objects, given, [
    ...(history.previous?.images ?? []),
    ...moved,
  ]);
  const fresh: RevisionContent = {
    objects,
    images,
    ...instability,
    sourceHash: sourceHashOf(source.objects, instability),
    createNamespaces: rendered.createNamespaces,
    chart: rendered.chart,
    origin: rendered.origin,
    ...renderer.provided.locate(objects),
  };
  const content = underPolicy(fresh, manifest.upgradePolicy, history);
  const installed = sync ? await asInstalled(renderer, source, content) : undefined;
  return {
    manifest: { ...settingsOf(manifest), dependsOn: dependenciesOf(site.project, manifest.name) },
    history,
    inherited,
    content: installed ?? content,
    fromState: installed !== undefined,
    deployType: source.isUpgrade ? 'upgrade' : 'install',
    imagePaths: paths,
    keptPaths: {},
    held: sync && (await isHeld(site, history, content, given, commit)),
    notes: rendered.warnings.map((message) => warning('source', message)),
  };
}

/** `stdout` holds the GenesisSecret outputs of that name. */
export async function sourceIntents(
  site: Site,
  renderer: Renderer,
  request: SourceRequest,
): Promise<{ intents: Intent[]; stdout: string }> {
  const sources = await renderSources(site, renderer, request.manifests);
  const given = imageOverrides(site, sources, request.images);
  const intents = await Promise.all(sources.map((source) => intentOf(site, renderer, source, given, request)));
  return { intents, stdout: sources.map(({ rendered }) => rendered.stdout ?? '').join('') };
}
