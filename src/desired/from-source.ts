// Turns the selected manifests' renders into desired manifests.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import type { Manifest } from '../config/manifest.ts';
import { dependenciesOf } from '../config/project.ts';
import { warning } from '../contract/notes.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import type { Renderer } from '../render/renderer.ts';
import type { ImageOverride, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { underPolicy } from './history.ts';
import { type Deploy, type DesiredManifest, lastRunIsUnfinished, settingsOf } from './manifest.ts';
import { inheritanceOf } from './moves.ts';
import { differsOnlyByNulls, renderAsStored, withReviewedForms } from './release-values.ts';
import { type RenderedManifest, renderSources } from './rendered-manifests.ts';
import { imageRepositories, matchImages, overrideImages } from './source/images.ts';
import { type Instability, instabilityOf, sourceHashOf } from './source/unstable.ts';
import { isSuspended } from './suspension.ts';
import { helmfileDeployOf } from './unchanged-releases.ts';

export interface SourceOptions {
  images: ReadonlyMap<string, string>;
  /** Whether a name in `images` may match nothing, because the caller has other targets in which it may. */
  optionalImages?: boolean;
  sync: boolean;
  /** The commit that the source is from, if the caller names it. */
  commit?: string;
}

function imageOverrides(
  { runContext, project }: DesiredContext,
  sources: RenderedManifest[],
  { images: given, optionalImages }: SourceOptions,
): ImageOverride[] {
  const objects = sources.flatMap((source) => source.objects);
  const overrides = matchImages(given, objects);
  if (optionalImages) return overrides;
  for (const { name } of overrides.filter(({ sourceValues }) => sourceValues.length === 0)) {
    const message = `--image ${name} matches no image of the selected manifests`;
    // A filtered run only warns, because the jobs of a matrix all pass the same images but select different manifests.
    if (sources.length < project.manifests.length) runContext.log.warn(message);
    else
      throw new TazunaError('usage', message, {
        remedy: `Name a container, or one of: ${enumerate(imageRepositories(objects)) || 'no images'}.`,
      });
  }
  return overrides;
}

/** Renders a second time to find random values, unless the render equals the last deployed one. */
async function findInstability({ rendered, objects, history, resolve }: RenderedManifest): Promise<Instability> {
  const { previous } = history;
  if (!rendered.again || (previous && !history.previousIsImported && sourceHashOf(objects, {}) === previous.sourceHash))
    return { unstablePaths: {} };
  return instabilityOf(objects, resolve(await rendered.again()));
}

type Deployable = Pick<Deploy, 'content' | 'imagePaths'>;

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
    keepsNulls: true,
    createNamespaces: rendered.createNamespaces,
    chart: rendered.chart,
    releases: rendered.releases,
    origin: rendered.origin,
    releaseValues: !rendered.releases && (rendered.seesUpgrade || rendered.seesRevision) ? releaseValues : undefined,
    ...renderer.provided.locate(objects),
    tfstatePaths: renderer.tfstatePathsOf(objects),
  };
  return { content: underPolicy(content, manifest.upgradePolicy, history), imagePaths: paths };
}

async function desiredManifestOf(
  context: DesiredContext,
  renderer: Renderer,
  source: RenderedManifest,
  given: ImageOverride[],
  { sync, commit }: SourceOptions,
): Promise<DesiredManifest> {
  const { manifest, history, undone } = source;
  const { previous, record } = history;
  const { inherited, images: moved } = await inheritanceOf(context, manifest.name, history, source.objects);
  // A failed run's images come first: it may have deployed some, and a run without images must not take them back.
  const recorded = [...(history.attempts.at(-1)?.images ?? []), ...(previous?.images ?? []), ...moved];
  const fresh = await deployableOf(renderer, source, given, recorded);
  const withImages = (objects: RenderedObject[]): RenderedObject[] => overrideImages(objects, given, recorded).objects;
  const reviewed = async (render: RenderedManifest): Promise<Deployable> => {
    const { content, imagePaths } = render === source ? fresh : await deployableOf(renderer, render, given, recorded);
    return {
      imagePaths,
      content: { ...content, objects: await withReviewedForms(render, content.objects, withImages) },
    };
  };
  const forDeploy = (): Promise<Deployable> => reviewed(source);
  // A new render may differ from a stored one only by its release values. If so, this gives it with the stored ones.
  const asStored = async (stored: RevisionContent | undefined): Promise<Deployable | undefined> => {
    if (!sync || !stored || stored.sourceHash === fresh.content.sourceHash) return undefined;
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
  const suspension = {
    heldSource: record?.heldSource,
    undone,
    content: fresh.content,
    rendersAsUndone:
      (await asStored(undone)) !== undefined || (await differsOnlyByNulls(source, undone, fresh.content)),
    given,
    commit,
    failedCommit: context.store.project.unfinishedCommits?.[manifest.name],
  };
  if (sync && isSuspended(suspension)) return { ...common, kind: 'suspended', content: (await forDeploy()).content };
  if (source.rendered.releases)
    return { ...common, kind: 'deploy', inherited, ...(await helmfileDeployOf(source, sync, withImages, reviewed)) };
  const mayBeUnchanged = !history.previousIsImported && !lastRunIsUnfinished(history);
  const deployed = mayBeUnchanged && (await asStored(previous));
  return { ...common, kind: 'deploy', inherited, ...(deployed ? { ...deployed, forDeploy } : await forDeploy()) };
}

export async function manifestsFromSource(
  context: DesiredContext,
  renderer: Renderer,
  manifests: Manifest[],
  request: SourceOptions,
): Promise<{ desiredManifests: DesiredManifest[]; stdout: string }> {
  const sources = await renderSources(context, renderer, manifests);
  const given = imageOverrides(context, sources, request);
  const desiredManifests = await Promise.all(
    sources.map((source) => desiredManifestOf(context, renderer, source, given, request)),
  );
  return { desiredManifests, stdout: sources.map(({ rendered }) => rendered.stdout ?? '').join('') };
}
