// Turns the selected manifests' renders into intents.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { jsonEqual } from '../base/json.ts';
import type { Manifest } from '../config/manifest.ts';
import { dependenciesOf } from '../config/project.ts';
import { warning } from '../contract/notes.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import type { Renderer } from '../render/renderer.ts';
import type { ImageOverride, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { lastDeployOf, settingsOf, underPolicy } from './from-state.ts';
import { contentOf } from './history.ts';
import { type Deploy, type DesiredManifest, lastRunIsUnfinished } from './manifest.ts';
import { inheritanceOf } from './moves.ts';
import { renderAsStored, withReviewedForms } from './release-values.ts';
import { type RenderedManifest, renderSources } from './rendered-manifests.ts';
import { imageRepositories, matchImages, overrideImages } from './source/images.ts';
import { type Instability, instabilityOf, sourceHashOf } from './source/unstable.ts';

export interface SourceRequest {
  manifests: Manifest[];
  images: ReadonlyMap<string, string>;
  sync: boolean;
  /** The commit that the source is from, if the caller names it. */
  commit?: string;
}

function imageOverrides(
  { runContext, project }: DesiredContext,
  sources: RenderedManifest[],
  given: ReadonlyMap<string, string>,
): ImageOverride[] {
  const objects = sources.flatMap((source) => source.objects);
  const overrides = matchImages(given, objects);
  for (const { name } of overrides.filter(({ sourceValues }) => sourceValues.length === 0)) {
    const message = `--image ${name} matches no image of the selected manifests`;
    // The jobs of a matrix share their images, and each selects other manifests.
    if (sources.length < project.manifests.length) runContext.log.warn(message);
    else
      throw new TazunaError('usage', message, {
        remedy: `Name a container, or one of: ${enumerate(imageRepositories(objects)) || 'no images'}.`,
      });
  }
  return overrides;
}

/** A render that equals the last one needs no second look. */
async function findInstability({ rendered, objects, history, resolve }: RenderedManifest): Promise<Instability> {
  const { previous } = history;
  if (!rendered.again || (previous && !history.previousIsImported && sourceHashOf(objects, {}) === previous.sourceHash))
    return { unstablePaths: {} };
  return instabilityOf(objects, resolve(await rendered.again()));
}

type Deployable = Pick<Deploy, 'content' | 'imagePaths'>;

/** Renders the source with the release values of a stored revision. Undefined unless the result is that revision's. */
type AsStored = (stored: RevisionContent) => Promise<Deployable | undefined>;

/**
 * True while the render equals the one that was rolled back. A new image, a new upgrade policy or a rerun of the failed
 * commit deploys again.
 */
async function isSuspended(
  context: DesiredContext,
  { history: { record } }: RenderedManifest,
  content: RevisionContent,
  { given, commit, asStored }: { given: ImageOverride[]; commit?: string; asStored: AsStored },
): Promise<boolean> {
  if (record?.heldSource === undefined) return false;
  if (commit && context.store.project.unfinishedCommits?.[record.name] === commit) return false;
  const last = lastDeployOf(record);
  const undone = last ? await contentOf(context, last) : { ...content, images: [] };
  const isSameSource =
    record.heldSource === content.sourceHash || (record.heldSource === undone.sourceHash && (await asStored(undone)));
  if (!isSameSource || !jsonEqual(undone.upgradePolicy, content.upgradePolicy)) return false;
  const set = content.images.filter(({ name, ref }) => given.some((image) => image.name === name && image.ref === ref));
  return set.every(({ ref }) => undone.images.some((image) => image.ref === ref));
}

async function deployableOf(
  renderer: Renderer,
  source: RenderedManifest,
  given: ImageOverride[],
  recorded: ImageOverride[],
): Promise<Deployable> {
  const { manifest, history, rendered, releaseValues } = source;
  const instability = await findInstability(source);
  const { objects, images, paths } = overrideImages(source.objects, given, recorded);
  const content: RevisionContent = {
    objects,
    images,
    ...instability,
    sourceHash: sourceHashOf(source.objects, instability),
    createNamespaces: rendered.createNamespaces,
    chart: rendered.chart,
    origin: rendered.origin,
    releaseValues: rendered.seesUpgrade || rendered.seesRevision ? releaseValues : undefined,
    ...renderer.provided.locate(objects),
  };
  return { content: underPolicy(content, manifest.upgradePolicy, history), imagePaths: paths };
}

async function desiredManifestOf(
  context: DesiredContext,
  renderer: Renderer,
  source: RenderedManifest,
  given: ImageOverride[],
  { sync, commit }: SourceRequest,
): Promise<DesiredManifest> {
  const { manifest, history } = source;
  const { previous } = history;
  const { inherited, images: moved } = await inheritanceOf(context, manifest.name, history, source.objects);
  const recorded = [...(previous?.images ?? []), ...moved];
  const fresh = await deployableOf(renderer, source, given, recorded);
  const withImages = (objects: RenderedObject[]): RenderedObject[] => overrideImages(objects, given, recorded).objects;
  const forDeploy = async (): Promise<Deployable> => ({
    ...fresh,
    content: { ...fresh.content, objects: await withReviewedForms(source, fresh.content.objects, withImages) },
  });
  const asStored: AsStored = async (stored) => {
    const again = await renderAsStored(source, stored);
    const deployable = again && (await deployableOf(renderer, again, given, recorded));
    if (deployable?.content.sourceHash !== stored.sourceHash) return undefined;
    // The renders are equal, so their reviewed forms are too.
    const objects = deployable.content.objects.map((each, index) => ({
      ...each,
      atFirstRevision: stored.objects[index]?.atFirstRevision,
    }));
    return { ...deployable, content: { ...deployable.content, objects } };
  };
  const common = {
    manifest: { ...settingsOf(manifest), dependsOn: dependenciesOf(context.project, manifest.name) },
    history,
    deployType: source.releaseValues.isUpgrade ? ('upgrade' as const) : ('install' as const),
    notes: source.warnings.map((message) => warning('source', message)),
  };
  if (sync && (await isSuspended(context, source, fresh.content, { given, commit, asStored }))) {
    return { ...common, kind: 'suspended', content: (await forDeploy()).content };
  }
  const mayRest = sync && previous && !history.previousIsImported && !lastRunIsUnfinished(history);
  const deployed = mayRest && previous.sourceHash !== fresh.content.sourceHash && (await asStored(previous));
  return { ...common, kind: 'deploy', inherited, ...(deployed ? { ...deployed, forDeploy } : await forDeploy()) };
}

/** `stdout` holds the GenesisSecret outputs of that name. */
export async function manifestsFromSource(
  context: DesiredContext,
  renderer: Renderer,
  request: SourceRequest,
): Promise<{ desiredManifests: DesiredManifest[]; stdout: string }> {
  const sources = await renderSources(context, renderer, request.manifests);
  const given = imageOverrides(context, sources, request.images);
  const desiredManifests = await Promise.all(
    sources.map((source) => desiredManifestOf(context, renderer, source, given, request)),
  );
  return { desiredManifests, stdout: sources.map(({ rendered }) => rendered.stdout ?? '').join('') };
}
