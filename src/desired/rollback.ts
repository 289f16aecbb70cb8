// Which revision a rollback restores, and what it deletes.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { suggestion } from '../base/nearest.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { UNREAD } from '../config/tfstate/tokens.ts';
import { info, refuseIfAny, warning } from '../contract/notes.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import { commitOf, defaultRollbackTarget, lastSuccessOf, stateOf } from '../state/lifecycle.ts';
import type { ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { listedManifest, manifestFromState, providedPathsOf } from './from-state.ts';
import { contentOf, lastDeployOf, loadHistory, underPolicy, withEarlierSecrets } from './history.ts';
import { type History, policyOf, type Rollback, summaryHash } from './manifest.ts';
import { sourcesById } from './object.ts';
import { type RollbackTargets, withoutMoved } from './ownership/moved-objects.ts';
import { resolveNamespaces } from './source/scope.ts';

export interface RollbackRequest {
  name: string;
  revision?: number;
  /** The default target as it was when the rollback was asked for. */
  chosen?: number;
  /** The same for every attempt of one CI job. */
  runId?: string;
  /** Of an automatic rollback: all the manifests that it rolls back. */
  targets?: RollbackTargets;
}

export function recordOf({ store, project }: DesiredContext, name: string): ManifestRecord {
  const record = store.records.get(name);
  if (record) return record;
  const names = [...store.records.keys()];
  throw new TazunaError('usage', `manifest "${name}" has no revisions in namespace ${project.stateNamespace}`, {
    remedy: `Manifests with revisions: ${enumerate(names) || 'none'}.${suggestion(name, names)}`,
  });
}

/** Revision `to`, or else the default for the manifest's state. Throws if there is none. */
export function rollbackTarget(record: ManifestRecord, { previousIsImported }: History, to?: number): Revision {
  const { name, revisions } = record;
  if (typeInfoOf(record).providerValues === 'all') {
    throw new TazunaError('usage', `manifest ${name} holds a provider's values, which a rollback never reverts`, {
      remedy: 'Restore them in the provider, and apply.',
    });
  }
  // If Helm deployed last, the current revision is Helm's, and all of ours are earlier.
  const unnamed = previousIsImported ? lastSuccessOf(revisions) : defaultRollbackTarget(record);
  const target = to === undefined ? unnamed : lastSuccessOf(revisions.filter(({ number }) => number === to));
  if (target) return target;
  const successes = revisions.filter(({ status }) => status === 'succeeded').map(({ number }) => number);
  const wanted = to ? `successful revision ${to}` : 'earlier successful revision';
  throw new TazunaError('usage', `manifest ${name} has no ${wanted}`, {
    remedy: `Its successful revisions: ${successes.join(', ') || 'none'}. See \`tazuna history ${name}\`.`,
  });
}

/** Throws for the rerun of a job whose rollback a later run has replaced. It would undo that run, such as the fix. */
export function refuseStaleRerun({ name, revisions }: ManifestRecord, runId: string | undefined): void {
  const attempt = runId && revisions.findLast((revision) => revision.runId === runId);
  const last = revisions.at(-1);
  if (!attempt || attempt === last) return;
  const message = `this job's rollback of ${name} was revision ${attempt.number}, and revision ${last?.number} has replaced it`;
  throw new TazunaError('superseded', `${message}; nothing was changed`, {
    remedy: 'To roll back again, start a new run instead of rerunning this one.',
  });
}

/** What restoring `target` undoes. A return to what the source last asked for ends the suspension. */
export function undoneBy(
  target: RevisionContent,
  { record, previous, attempts }: History,
  lastDeploy: RevisionContent | undefined,
): Pick<Rollback, 'undone' | 'heldSource'> {
  const restored = sourcesById(target);
  const deployed = [lastDeploy, previous, ...attempts].flatMap((revision) => [...sourcesById(revision).keys()]);
  const undoesNothing = lastDeploy !== undefined && summaryHash(lastDeploy) === summaryHash(target);
  return {
    undone: new Set(deployed.filter((id) => !restored.has(id))),
    heldSource: undoesNothing ? undefined : (lastDeploy?.sourceHash ?? record?.heldSource),
  };
}

/** Go Tazuna's state lists cluster-scoped objects under `defaultNamespace`, and prunes those whose entry differs. */
function refuseUnreadNamespace(listed: Manifest | undefined, { objects }: RevisionContent): void {
  if (!listed?.unread || !typeInfoOf(listed.source).defaultNamespace(listed.source)?.includes(UNREAD)) return;
  if (objects.some(({ object }) => !object.metadata.namespace)) throw listed.unread;
}

/** `isRepeat` is true if no revision was named, and a rollback has already restored the target. */
export async function manifestToRollBack(
  context: DesiredContext,
  { name, revision, chosen, runId, targets }: RollbackRequest,
): Promise<Rollback & { isRepeat: boolean }> {
  const record = recordOf(context, name);
  refuseStaleRerun(record, runId);
  const listed = listedManifest(context, name);
  const history = await loadHistory(context, name, listed);
  const target = rollbackTarget(record, history, revision ?? chosen);
  const [stored, lastDeploy] = await Promise.all([contentOf(context, target), lastDeployOf(context, record)]);
  const isRestored = stateOf(record) === 'suspended' && target === defaultRollbackTarget(record);
  const isRepeat = revision === undefined && isRestored && !history.previousIsImported;
  const { content, notes: movedNotes } = await withoutMoved(context, name, history, stored, targets);
  const definedTypes = content.objects.flatMap(({ object }) => typesDefinedBy(object));
  refuseIfAny(resolveNamespaces(name, content.objects, { discovery: context.discovery, definedTypes }).problems);
  refuseUnreadNamespace(listed, content);

  // The current upgrade policy stays in force, so that the rollback keeps the operator's customisations.
  const policy = listed?.upgradePolicy ?? policyOf(history.attempts.at(-1) ?? history.previous);
  const keptPaths = providedPathsOf(record.type, content);
  const keepsAny = Object.keys(keptPaths).length > 0;
  // Newer secrets stay in the kept fields, so they must still be redacted.
  const restored = keepsAny ? withEarlierSecrets(content, history) : content;
  const aim = isRepeat
    ? warning('lifecycle', `Already rolled back to revision ${target.number}. To go to another, give its number.`)
    : info('lifecycle', `Rolls back to revision ${target.number}.`);
  const notes = [aim, ...movedNotes];
  if (keepsAny) notes.push(info('kept-field', 'Values from secret providers stay as they are in the cluster.'));
  return {
    ...manifestFromState(context, name, history, underPolicy(restored, policy, history)),
    ...undoneBy(stored, history, lastDeploy),
    kind: 'rollback',
    deployType: 'rollback',
    revision: target.number,
    commit: commitOf(target, record.revisions),
    runId,
    isRepeat,
    keptPaths,
    notes,
  };
}
