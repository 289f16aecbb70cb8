// Which revision a rollback restores, what it deletes, and how long the manifest then stays suspended.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { jsonEqual } from '../base/json.ts';
import { suggestion } from '../base/nearest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { info, refuseIfAny } from '../contract/notes.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import type { ImageOverride, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { listedManifest, manifestFromState, providedPathsOf } from './from-state.ts';
import { contentOf, lastDeployOf, lastSuccessOf, loadHistory, underPolicy, withEarlierSecrets } from './history.ts';
import { type History, policyOf, type Rollback, summaryHash } from './manifest.ts';
import { sourcesById } from './object.ts';
import { resolveNamespaces } from './source/scope.ts';

export function recordOf({ store, project }: DesiredContext, name: string): ManifestRecord {
  const record = store.records.get(name);
  if (record) return record;
  const names = [...store.records.keys()];
  throw new TazunaError('usage', `manifest "${name}" has no revisions in namespace ${project.stateNamespace}`, {
    remedy: `Manifests with revisions: ${enumerate(names) || 'none'}.${suggestion(name, names)}`,
  });
}

/** Revision `to`, or else the last successful one before the current one. Throws if there is none. */
export function rollbackTarget(record: ManifestRecord, { previousIsImported }: History, to?: number): Revision {
  const { name, revisions } = record;
  if (typeInfoOf(record).providerValues === 'all') {
    throw new TazunaError('usage', `manifest ${name} holds a provider's values, which a rollback never reverts`, {
      remedy: 'Restore them in the provider, and apply.',
    });
  }
  // An unsuccessful rollback does not count as current, or its rerun would restore the revision that it was undoing.
  const current = revisions.findLastIndex(({ type, status }) => type !== 'rollback' || status === 'succeeded');
  // If Helm deployed last, the current revision is Helm's, and all of ours are earlier.
  const earlier = previousIsImported ? revisions : revisions.slice(0, current);
  const target = lastSuccessOf(to === undefined ? earlier : revisions.filter(({ number }) => number === to));
  if (target) return target;
  const successes = revisions.filter(({ status }) => status === 'succeeded').map(({ number }) => number);
  const wanted = to ? `successful revision ${to}` : 'earlier successful revision';
  throw new TazunaError('usage', `manifest ${name} has no ${wanted}`, {
    remedy: `Its successful revisions: ${successes.join(', ') || 'none'}. See \`tazuna history ${name}\`.`,
  });
}

/** What restoring `target` undoes. A return to what the source last asked for ends the suspension. */
export function undoneBy(
  target: RevisionContent,
  { record, previous, attempts }: History,
  lastDeploy: RevisionContent | undefined,
): Pick<Rollback, 'undone' | 'heldSource'> {
  const restored = sourcesById(target);
  const deployed = [previous, ...attempts].flatMap((revision) => [...sourcesById(revision).keys()]);
  const undoesNothing = lastDeploy !== undefined && summaryHash(lastDeploy) === summaryHash(target);
  return {
    undone: new Set(deployed.filter((id) => !restored.has(id))),
    heldSource: undoesNothing ? undefined : (lastDeploy?.sourceHash ?? record?.heldSource),
  };
}

export async function manifestToRollBack(context: DesiredContext, name: string, to?: number): Promise<Rollback> {
  const record = recordOf(context, name);
  const listed = listedManifest(context, name);
  const history = await loadHistory(context, name, listed);
  const target = rollbackTarget(record, history, to);
  const [content, lastDeploy] = await Promise.all([contentOf(context, target), lastDeployOf(context, record)]);
  const definedTypes = content.objects.flatMap(({ object }) => typesDefinedBy(object));
  refuseIfAny(resolveNamespaces(name, content.objects, { discovery: context.discovery, definedTypes }).problems);

  // The current upgrade policy stays in force, so that the rollback keeps the operator's customisations.
  const policy = listed?.upgradePolicy ?? policyOf(history.attempts.at(-1) ?? history.previous);
  const keptPaths = providedPathsOf(record.type, content);
  const keepsAny = Object.keys(keptPaths).length > 0;
  // Newer secrets stay in the kept fields, so they must still be redacted.
  const restored = keepsAny ? withEarlierSecrets(content, history) : content;
  const notes = [info('lifecycle', `Rolls back to revision ${target.number}.`)];
  if (keepsAny) notes.push(info('kept-field', 'Values from secret providers stay as they are in the cluster.'));
  return {
    ...manifestFromState(context, name, history, underPolicy(restored, policy, history)),
    ...undoneBy(content, history, lastDeploy),
    kind: 'rollback',
    deployType: 'rollback',
    revision: target.number,
    keptPaths,
    notes,
  };
}

interface SuspensionInput {
  heldSource?: string;
  /** The deploy that was rolled back, if its revision is still stored. */
  undone?: RevisionContent;
  content: RevisionContent;
  /** Whether the source, given the release values of `undone`, renders the same as `undone`. */
  rendersAsUndone: boolean;
  /** This run's `--image` flags. */
  given: ImageOverride[];
  /** This run's commit, and the commit of the last run that failed. */
  commit?: string;
  failedCommit?: string;
}

/**
 * True while the render equals the one that was rolled back. A new image, a new upgrade policy or a rerun of the failed
 * commit deploys again.
 */
export function isSuspended(input: SuspensionInput): boolean {
  const { heldSource, undone, content, rendersAsUndone, given, commit, failedCommit } = input;
  if (commit && commit === failedCommit) return false;
  if (undone && !jsonEqual(undone.upgradePolicy, content.upgradePolicy)) return false;
  const isSameSource = heldSource === content.sourceHash || (rendersAsUndone && heldSource === undone?.sourceHash);
  const set = content.images.filter(({ name, ref }) => given.some((image) => image.name === name && image.ref === ref));
  return isSameSource && set.every(({ ref }) => undone?.images.some((image) => image.ref === ref));
}
