// Renders each manifest, as an install or an upgrade according to its history.

import { once } from 'es-toolkit';
import { TazunaError } from '../base/errors.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { refuseIfAny } from '../contract/notes.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import { releaseKey } from '../objects/helmfile-release.ts';
import { type ObjectId, objectId } from '../objects/object.ts';
import type { ReleaseValues, Rendered, RenderedObject } from '../objects/rendered.ts';
import { refuseCiphertext } from '../render/ciphertext.ts';
import type { Renderer } from '../render/renderer.ts';
import { isHeld } from '../state/lifecycle.ts';
import type { RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import {
  foreignReleaseWarnings,
  nextValues,
  recordedValues,
  rendersAlike,
  type ValuesByRelease,
} from './helmfile-values.ts';
import { lastDeployOf, loadHistory } from './history.ts';
import type { History } from './manifest.ts';
import { isRenamed } from './moves.ts';
import { needsSchema, resolveNulls } from './source/nulls.ts';
import { mergeRepeats } from './source/repeats.ts';
import { readSchemas } from './source/schemas.ts';
import { resolveNamespaces, withNamespaces } from './source/scope.ts';

export interface RenderedManifest {
  manifest: Manifest;
  history: History;
  /** The deploy that a rollback undid, until the manifest is deployed again. */
  undone?: RevisionContent;
  releaseValues: ReleaseValues;
  rendered: Rendered;
  /** With their namespaces and nulls resolved, and repeats merged. */
  objects: RenderedObject[];
  warnings: string[];
  /** Does the same to another render of the manifest. */
  resolve(objects: RenderedObject[]): RenderedObject[];
}

/** Retrying a failed first install is still an install. Taking over from Go Tazuna or Helm is an upgrade. */
function isUpgradeAfter({ previous, record, inventory }: History): boolean {
  return (
    previous !== undefined || record?.revisions.at(-1)?.type === 'upgrade' || inventory.some(({ imported }) => imported)
  );
}

/** The number that this deploy gets in Helm's record. Our own revisions count too, as that record may be missing. */
function nextRevision({ source }: Manifest, history: History | undefined): number {
  const release = typeInfoOf(source).release(source);
  if (!release || !history) return 1;
  const rendered = [history.previous, ...history.attempts]
    .filter((content) => content?.chart?.name === release.name && content.chart.namespace === release.namespace)
    .map((content) => content?.releaseValues?.revision ?? 0);
  return Math.max(history.helmRevision ?? 0, ...rendered) + 1;
}

/** Starts the charts whose release values are likely to follow from the head alone, while their histories are read. */
function startCharts({ store, tazuna }: DesiredContext, renderer: Renderer, manifests: Manifest[]): void {
  for (const manifest of manifests.filter(({ source }) => typeInfoOf(source).release(source))) {
    const { revisions = [], helmRevision = 0 } = store.records.get(manifest.name) ?? {};
    const isUpgrade = revisions.at(-1)?.status === 'succeeded';
    const isNew = revisions.length === 0 && !tazuna.has(manifest.name);
    if (isUpgrade || isNew) renderer.start(manifest, { isUpgrade, revision: helmRevision + 1 });
  }
}

/** Renders a helmfile again if one of its releases, whose names only a render shows, needs other values. */
async function withOwnValues(
  context: DesiredContext,
  { name }: Manifest,
  history: History,
  first: Rendered,
): Promise<{ rendered: Rendered; releases?: ValuesByRelease }> {
  if (!first.releases) return { rendered: first };
  const releases = await nextValues(context, name, history, first);
  const values = { isUpgrade: false, revision: 1, releases };
  const isRight = first.releases.every((release) => rendersAlike(release, releases[releaseKey(release)] ?? values));
  return { rendered: isRight ? first : ((await first.withValues?.(values)) ?? first), releases };
}

export async function renderSources(
  context: DesiredContext,
  renderer: Renderer,
  manifests: Manifest[],
): Promise<RenderedManifest[]> {
  const reading = manifests.map(async (each) => [each, await loadHistory(context, each.name, each)] as const);
  startCharts(context, renderer, manifests);
  const histories = new Map(await Promise.all(reading));
  const upgrades = new Set([...histories].flatMap(([manifest, history]) => (isUpgradeAfter(history) ? manifest : [])));
  const revisionOf = (manifest: Manifest): number => nextRevision(manifest, histories.get(manifest));
  const valuesOf = (manifest: Manifest): Partial<ReleaseValues> =>
    recordedValues(histories.get(manifest) as History, manifest) ?? { revision: revisionOf(manifest) };
  const renderAll = (): Promise<Map<Manifest, Rendered>> =>
    renderer.renderAll(manifests, (manifest) => upgrades.has(manifest), valuesOf);
  let renders = await renderAll();
  // Some upgrades are recognised only by what they render, and must then be rendered again.
  const renamed = [...renders].filter(
    ([manifest, { objects }]) => !upgrades.has(manifest) && isRenamed(context, manifest.name, objects),
  );
  for (const [manifest] of renamed) upgrades.add(manifest);
  if (renamed.length > 0) renders = await renderAll();
  const byRelease = new Map<Manifest, ValuesByRelease | undefined>();
  for (const [manifest, history] of histories) {
    const { rendered, releases } = await withOwnValues(context, manifest, history, renders.get(manifest) as Rendered);
    renders.set(manifest, rendered);
    byRelease.set(manifest, releases);
    if (Object.values(releases ?? {}).some(({ isUpgrade }) => isUpgrade)) upgrades.add(manifest);
  }
  for (const [{ name }, rendered] of renders) refuseCiphertext(name, rendered);

  const all = [...renders.values()].flatMap(({ objects }) => objects.map(({ object }) => object));
  const types = { discovery: context.discovery, definedTypes: all.flatMap(typesDefinedBy) };
  const schemaOf = await readSchemas(context, all.filter(needsSchema), all);
  const loaded = [...histories].map(async ([manifest, history]) => {
    const { record, previous, attempts } = history;
    const rendered = renders.get(manifest) as Rendered;
    const undone = record && isHeld(record) ? await lastDeployOf(context, record) : undefined;
    const deployed = [previous, ...attempts, undone].flatMap((content) => content?.objects ?? []);
    const resolve = (objects: RenderedObject[]): RenderedObject[] => {
      const merged = mergeRepeats(resolveNamespaces(manifest.name, objects, types).objects).objects;
      return resolveNulls(merged, schemaOf, deployed);
    };
    const releases = byRelease.get(manifest);
    const releaseValues = {
      isUpgrade: upgrades.has(manifest),
      revision: revisionOf(manifest),
      ...(releases && { releases }),
    };
    const { objects: placed, problems } = resolveNamespaces(manifest.name, rendered.objects, types);
    const warnings = [
      ...rendered.warnings,
      ...(await foreignReleaseWarnings(context, history, rendered)),
      ...mergeRepeats(placed).warnings,
    ];
    const objects = resolve(rendered.objects);
    return { manifest, history, undone, releaseValues, rendered, resolve, objects, warnings, problems };
  });
  const sources = await Promise.all(loaded);
  refuseIfAny(sources.flatMap(({ problems }) => problems));
  return sources;
}

/** Renders the manifests that a filter left out. Returns their objects, or why they could not be rendered. */
export type RenderOutside = () => Promise<ReadonlySet<ObjectId> | { error: string }>;

/** Renders at most once. The planner asks only when it is about to prune something. */
export function lazyRenderOf(context: DesiredContext, renderer: Renderer, manifests: Manifest[]): RenderOutside {
  return once(async () => {
    try {
      const renders = await renderer.renderAll(manifests, ({ name }) => context.store.records.has(name));
      const objects = [...renders.values()].flatMap((rendered) => rendered.objects);
      return new Set(withNamespaces(objects, context.discovery).map(({ object }) => objectId(object)));
    } catch (error) {
      if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
      return { error: error.message };
    }
  });
}
