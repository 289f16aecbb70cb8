// What each command wants of the cluster. One planner and one executor serve them all.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import type { ClusterTest, Manifest } from '../config/manifest.ts';
import { type Selection, selectManifests } from '../config/selection.ts';
import type { Note } from '../contract/documents.ts';
import { warning } from '../contract/notes.ts';
import { type ObjectId, objectId } from '../objects/object.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { type CacheMode, Renderer } from '../render/renderer.ts';
import type { DesiredContext } from './context.ts';
import { manifestsFromSource } from './from-source.ts';
import { manifestToRollBack, manifestToUninstall } from './from-state.ts';
import { inventoryOf } from './history.ts';
import type { DesiredManifest } from './manifest.ts';
import { prunableManifests } from './ownership/dropped-manifests.ts';
import { checkOwnership, type Ownership } from './ownership/shared-state.ts';
import { resolveNamespaces } from './source/scope.ts';
import { withoutUninstallHooks } from './uninstall-hooks.ts';

export interface SyncOptions {
  sync: boolean;
  prune: boolean;
  forceAdoption: boolean;
}

/** Renders the manifests that a filter left out. Returns their objects, or why they could not be rendered. */
export type RenderOutside = () => Promise<ReadonlySet<ObjectId> | { error: string }>;

export interface DesiredState {
  desiredManifests: DesiredManifest[];
  /** The Helm releases that the source asks for. Their records stay, even if another manifest gives them up. */
  releasesInUse: ReleaseName[];
  options: SyncOptions;
  renderedOutside: RenderOutside;
  tests: ClusterTest[];
  notes: Note[];
  /** What an apply records of where each manifest came from. */
  origins?: Ownership['origins'];
  /** Secret text that a successful apply prints. */
  stdout: string;
}

export interface ApplyRequest extends Selection, SyncOptions {
  images: ReadonlyMap<string, string>;
  cache: CacheMode;
  commit?: string;
  /** For the manifests that a prune removes. */
  skipUninstallHooks?: boolean;
}

function isFiltered({ tags, only }: Selection): boolean {
  return tags.length + only.length > 0;
}

/** Manifests with state that the file no longer lists. Only a project's own, named state may be removed. */
function unlistedManifests(
  context: DesiredContext,
  selection: Selection,
  prune: boolean,
  { foreign }: Ownership,
): { removed: string[]; notes: Note[] } {
  const { project, store, tazuna } = context;
  const listed = new Set(project.manifests.map(({ name }) => name));
  const unlisted = isFiltered(selection)
    ? []
    : [...new Set([...store.records.keys(), ...tazuna.keys()])].filter(
        (name) => !listed.has(name) && !foreign.has(name),
      );
  const isOurs = (name: string): boolean => {
    const record = store.records.get(name);
    return project.name !== undefined && record?.project === project.name && record.environment === project.environment;
  };
  const [ours, others] = [unlisted.filter(isOurs), unlisted.filter((name) => !isOurs(name))];
  const report = (names: string[], advice: string): Note[] =>
    names.length > 0
      ? [
          warning(
            'not-pruned',
            `State exists for manifests that tazuna.yaml does not list: ${enumerate(names)}. ${advice}`,
          ),
        ]
      : [];
  const notOurs = report(others, "They are never pruned, as they were not applied under this project's metadata.name.");
  return prune
    ? { removed: ours, notes: notOurs }
    : { removed: [], notes: [...report(ours, '--prune removes them.'), ...notOurs] };
}

/** Rendered at most once, and only if something is about to be pruned. */
function lazyRenderOf({ discovery, store }: DesiredContext, renderer: Renderer, manifests: Manifest[]): RenderOutside {
  const render = async (): Promise<ReadonlySet<ObjectId> | { error: string }> => {
    try {
      const renders = await renderer.renderAll(manifests, ({ name }) => store.records.has(name));
      const objects = [...renders.values()].flatMap((rendered) => rendered.objects);
      return new Set(
        resolveNamespaces('', objects, { discovery, definedTypes: [] }).objects.map(({ object }) => objectId(object)),
      );
    } catch (error) {
      if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
      return { error: error.message };
    }
  };
  let rendered: ReturnType<typeof render> | undefined;
  return () => {
    rendered ??= render();
    return rendered;
  };
}

async function removalIntents(context: DesiredContext, names: string[], skipHooks = false): Promise<DesiredManifest[]> {
  const removals = await Promise.all(names.map((name) => manifestToUninstall(context, name)));
  return skipHooks ? removals.map(withoutUninstallHooks) : removals;
}

export async function desiredForApply(context: DesiredContext, request: ApplyRequest): Promise<DesiredState> {
  const { project } = context;
  const manifests = selectManifests(project, request);
  const renderer = new Renderer(context.runContext, project, context, request.cache);
  const { desiredManifests, stdout } = await manifestsFromSource(context, renderer, { ...request, manifests });
  const ownership = await checkOwnership(context, {
    selected: manifests.map(({ name }) => name),
    removesUnlisted: request.prune && !isFiltered(request),
    rendered: desiredManifests,
  });
  const unlisted = unlistedManifests(context, request, request.prune, ownership);
  const dropped = unlisted.removed.flatMap((name) => context.store.records.get(name) ?? []);
  const { removed, notes } = prunableManifests(dropped, project);
  const removals = await removalIntents(context, removed, request.skipUninstallHooks);
  return {
    desiredManifests: [...desiredManifests, ...removals],
    releasesInUse: desiredManifests.flatMap(({ content }) => content.chart ?? []),
    options: request,
    renderedOutside: lazyRenderOf(
      context,
      renderer,
      project.manifests.filter((manifest) => !manifests.includes(manifest)),
    ),
    tests: project.tests,
    notes: [...ownership.notes, ...unlisted.notes, ...notes],
    origins: ownership.origins,
    stdout,
  };
}

export function storedDesiredState(desiredManifests: DesiredManifest[], notes: Note[] = []): DesiredState {
  const options = { sync: false, prune: true, forceAdoption: false };
  return {
    desiredManifests,
    releasesInUse: [],
    options,
    renderedOutside: async () => new Set(),
    tests: [],
    notes,
    stdout: '',
  };
}

export async function desiredForDestroy(
  context: DesiredContext,
  selection: Selection,
  skipHooks = false,
): Promise<DesiredState> {
  const listed = selectManifests(context.project, selection).map(({ name }) => name);
  const scope = { selected: listed, removesUnlisted: !isFiltered(selection), rendered: [] };
  const ownership = await checkOwnership(context, scope);
  const { removed, notes } = unlistedManifests(context, selection, true, ownership);
  const deployed = listed.filter((name) => context.store.records.has(name) || inventoryOf(context, name).length > 0);
  return storedDesiredState(await removalIntents(context, [...deployed, ...removed], skipHooks), [
    ...ownership.notes,
    ...notes,
  ]);
}

export async function desiredForRollback(
  context: DesiredContext,
  name: string,
  revision?: number,
): Promise<DesiredState> {
  const desiredManifests = [await manifestToRollBack(context, name, revision)];
  await checkOwnership(context, { selected: [name], removesUnlisted: false, rendered: desiredManifests });
  return storedDesiredState(desiredManifests);
}
