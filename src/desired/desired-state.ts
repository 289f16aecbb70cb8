// What apply, destroy and rollback each want the cluster to become.

import type { ClusterTest } from '../config/manifest.ts';
import { type Selection, selectManifests } from '../config/selection.ts';
import type { Note } from '../contract/documents.ts';
import type { Connection } from '../kube/connection.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { type CacheMode, Renderer } from '../render/renderer.ts';
import type { DesiredContext } from './context.ts';
import { manifestsFromSource, type SourceOptions } from './from-source.ts';
import { manifestsToUninstall } from './from-state.ts';
import { inventoryOf } from './history.ts';
import type { DesiredManifest } from './manifest.ts';
import { releasesOf, releasesOutside, unlistedOwnerNotes } from './ownership/other-manifests.ts';
import { checkOwnership, type Ownership } from './ownership/shared-state.ts';
import { prunableManifests, unlistedManifests } from './ownership/unlisted-manifests.ts';
import { releasesInUse, withReleases } from './releases.ts';
import { lazyRenderOf, type RenderOutside } from './rendered-manifests.ts';
import { manifestToRollBack, type RollbackRequest } from './rollback.ts';
import { endedHoldNotes } from './suspension.ts';

interface SyncOptions {
  sync: boolean;
  prune: boolean;
  forceAdoption: boolean;
}

export interface DesiredState {
  desiredManifests: DesiredManifest[];
  /** The Helm releases that the source asks for. Their records stay, even if another manifest gives them up. */
  releasesInUse: ReleaseName[];
  options: SyncOptions & Pick<SourceOptions, 'commit'>;
  renderedOutside: RenderOutside;
  tests: ClusterTest[];
  notes: Note[];
  origins?: Ownership['origins'];
  /** The secret text that GenesisSecrets print after a successful apply. */
  stdout: string;
}

export interface ApplyRequest extends Selection, SyncOptions, SourceOptions {
  cache: CacheMode;
  /** For the manifests that a prune removes. */
  skipUninstallHooks?: boolean;
}

function isFiltered({ tags, only }: Selection): boolean {
  return tags.length + only.length > 0;
}

export async function desiredForApply(
  context: DesiredContext & Connection,
  request: ApplyRequest,
): Promise<DesiredState> {
  const { project } = context;
  const { prune } = request;
  const manifests = selectManifests(project, request);
  const renderer =
    context.renderer?.connect(context) ?? new Renderer(context.runContext, project, context, request.cache);
  const { desiredManifests, stdout } = await manifestsFromSource(context, renderer, manifests, request);
  const filtered = isFiltered(request);
  const { foreign, origins, notes } = await checkOwnership(context, {
    selected: manifests.map(({ name }) => name),
    removesUnlisted: prune && !filtered,
    rendered: desiredManifests,
  });
  const unlisted = unlistedManifests(context, { filtered, prune, foreign });
  const prunable = prunableManifests(unlisted.removed, project);
  const removals = await manifestsToUninstall(context, prunable.removed, request.skipUninstallHooks);
  const unselected = project.manifests.filter((manifest) => !manifests.includes(manifest));
  const run = withReleases(context, [...desiredManifests, ...removals], request.skipUninstallHooks);
  const holds = await endedHoldNotes(context, [...desiredManifests, ...removals], request);
  return {
    desiredManifests: run,
    releasesInUse: [...releasesOf(context, () => true), ...releasesInUse(context, run)],
    options: request,
    renderedOutside: lazyRenderOf(context, renderer, unselected),
    tests: project.tests,
    notes: [...holds, ...notes, ...unlisted.notes, ...(await unlistedOwnerNotes(context, run)), ...prunable.notes],
    origins,
    stdout,
  };
}

/** The desired state of a command that works from stored revisions, and renders nothing. */
export function storedDesiredState(desiredManifests: DesiredManifest[], notes: Note[] = []): DesiredState {
  return {
    desiredManifests,
    releasesInUse: [],
    options: { sync: false, prune: true, forceAdoption: false },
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
  const selected = selectManifests(context.project, selection).map(({ name }) => name);
  const filtered = isFiltered(selection);
  const { foreign, notes } = await checkOwnership(context, { selected, removesUnlisted: !filtered, rendered: [] });
  const unlisted = unlistedManifests(context, { filtered, prune: true, foreign });
  const { records, project } = context.store;
  // A killed destroy may have left nothing but the manifest's commit in the project's record.
  const commits = { ...project.deployedCommits, ...project.unfinishedCommits };
  const deployed = selected.filter(
    (name) => records.has(name) || Object.hasOwn(commits, name) || inventoryOf(context, name).length > 0,
  );
  const names = [...deployed, ...unlisted.removed.map(({ name }) => name)];
  const run = withReleases(context, await manifestsToUninstall(context, names, skipHooks), skipHooks);
  return {
    ...storedDesiredState(run, [...notes, ...unlisted.notes, ...(await unlistedOwnerNotes(context, run))]),
    releasesInUse: [...releasesOutside(context, names), ...releasesInUse(context, run)],
  };
}

export async function desiredForRollback(
  context: DesiredContext,
  name: string,
  revision?: number,
  request: Omit<RollbackRequest, 'name' | 'revision'> = {},
): Promise<DesiredState> {
  const { isRepeat, ...rollback } = await manifestToRollBack(context, { ...request, name, revision });
  await checkOwnership(context, { selected: [name], removesUnlisted: false, rendered: [rollback] });
  const state = storedDesiredState(withReleases(context, [rollback]));
  const inUse = [...releasesOutside(context, [name]), ...releasesInUse(context, [rollback])];
  // A repeat deploys only if the cluster differs, so that the rollback's hooks do not run twice.
  return { ...state, options: { ...state.options, sync: isRepeat }, releasesInUse: inUse };
}
