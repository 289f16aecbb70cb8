// Renders each manifest as the install or upgrade that its history makes it.

import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { refuseIfAny } from '../contract/notes.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import type { ReleaseValues, Rendered, RenderedObject } from '../objects/rendered.ts';
import { refuseCiphertext } from '../render/ciphertext.ts';
import type { Renderer } from '../render/renderer.ts';
import { readHelmRelease } from '../state/helm-release.ts';
import type { DesiredContext } from './context.ts';
import { lastDeployOf } from './from-state.ts';
import { contentOf, loadHistory } from './history.ts';
import type { History } from './manifest.ts';
import { isRenamed } from './moves.ts';
import { needsSchema, resolveNulls } from './source/nulls.ts';
import { mergeRepeats } from './source/repeats.ts';
import { readSchemas } from './source/schemas.ts';
import { resolveNamespaces } from './source/scope.ts';

export interface RenderedManifest {
  manifest: Manifest;
  history: History;
  releaseValues: ReleaseValues;
  rendered: Rendered;
  /** With their namespaces and nulls resolved, and repeats merged. */
  objects: RenderedObject[];
  warnings: string[];
  resolve(objects: RenderedObject[]): RenderedObject[];
}

/** A retry of a first install is still an install, and a takeover never is. */
function isUpgradeAfter({ previous, record, inventory }: History): boolean {
  return (
    previous !== undefined || record?.revisions.at(-1)?.type === 'upgrade' || inventory.some(({ imported }) => imported)
  );
}

/** The number that this deploy gets in Helm's record. It also rises where that record could not be written. */
function nextRevision({ source }: Manifest, history: History | undefined): number {
  const release = typeInfoOf(source).release(source);
  if (!release || !history) return 1;
  const rendered = [history.previous, ...history.attempts]
    .filter((content) => content?.chart?.name === release.name && content.chart.namespace === release.namespace)
    .map((content) => content?.releaseValues?.revision ?? 0);
  return Math.max(history.helmRevision ?? 0, ...rendered) + 1;
}

/** A helmfile's releases are known only from its render. */
async function wasInstalledByHelm(context: DesiredContext, { objects, chart }: Rendered): Promise<boolean> {
  const releases = new Map(
    objects.flatMap(({ release }) =>
      release && !chart ? [[`${release.namespace}/${release.name}`, release] as const] : [],
    ),
  );
  const found = await Promise.all([...releases.values()].map((release) => readHelmRelease(context.cluster, release)));
  return found.some((release) => release?.deployed);
}

/** The objects of the last success, of the attempts since, and of the revision that a rollback holds back. */
async function deployedObjects(
  context: DesiredContext,
  { previous, attempts, record }: History,
): Promise<RenderedObject[]> {
  const undone = record?.heldSource === undefined ? undefined : lastDeployOf(record);
  return [previous, ...attempts, undone && (await contentOf(context, undone))].flatMap(
    (content) => content?.objects ?? [],
  );
}

export async function renderSources(
  context: DesiredContext,
  renderer: Renderer,
  manifests: Manifest[],
): Promise<RenderedManifest[]> {
  const histories = await Promise.all(manifests.map((manifest) => loadHistory(context, manifest.name, manifest)));
  const upgrades = new Set(manifests.filter((_, index) => histories[index] && isUpgradeAfter(histories[index])));
  const revisionOf = (manifest: Manifest): number => nextRevision(manifest, histories[manifests.indexOf(manifest)]);
  const renderAll = (): Promise<Map<Manifest, Rendered>> =>
    renderer.renderAll(manifests, (manifest) => upgrades.has(manifest), revisionOf);
  let renders = await renderAll();
  const known = upgrades.size;
  for (const [manifest, rendered] of renders) {
    if (upgrades.has(manifest)) continue;
    if (isRenamed(context, manifest.name, rendered.objects) || (await wasInstalledByHelm(context, rendered)))
      upgrades.add(manifest);
  }
  if (upgrades.size > known) renders = await renderAll();
  for (const [{ name }, rendered] of renders) refuseCiphertext(name, rendered);

  const all = [...renders.values()].flatMap(({ objects }) => objects.map(({ object }) => object));
  const types = { discovery: context.discovery, definedTypes: all.flatMap(typesDefinedBy) };
  const schemaOf = await readSchemas(context, all.filter(needsSchema), all);
  const deployed = await Promise.all(histories.map((history) => deployedObjects(context, history)));
  const sources = [...renders].flatMap(([manifest, rendered], index) => {
    const history = histories[index];
    const resolve = (objects: RenderedObject[]): RenderedObject[] => {
      const merged = mergeRepeats(resolveNamespaces(manifest.name, objects, types).objects).objects;
      return resolveNulls(merged, schemaOf, deployed[index] ?? []);
    };
    const releaseValues = { isUpgrade: upgrades.has(manifest), revision: revisionOf(manifest) };
    const { objects: placed, problems } = resolveNamespaces(manifest.name, rendered.objects, types);
    const warnings = [...rendered.warnings, ...mergeRepeats(placed).warnings];
    const objects = resolve(rendered.objects);
    return history ? { manifest, history, releaseValues, rendered, resolve, objects, warnings, problems } : [];
  });
  refuseIfAny(sources.flatMap(({ problems }) => problems));
  return sources;
}
