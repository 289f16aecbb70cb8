// The deploys that changed a manifest, and whether the last one was rolled back.
import type { ManifestHistory } from '../contract/fleet.ts';
import { lastGoodOf, restoredNumberOf } from './lifecycle.ts';
import type { ManifestRecord, Revision } from './records.ts';

/** The descriptions of the revisions that wrote no object. */
export const WITHOUT_CHANGES = 'recorded without changes';
export const IMPORTED = 'imported from Helm';

export function wroteObjects({ description }: Revision): boolean {
  return !description?.endsWith(WITHOUT_CHANGES) && description !== IMPORTED;
}

function isChange(revision: Revision): boolean {
  return revision.type !== 'rollback' && wroteObjects(revision);
}

export function historyOf({ name, revisions }: Pick<ManifestRecord, 'name' | 'revisions'>): ManifestHistory {
  const changes: ManifestHistory['changes'] = [];
  for (const [index, revision] of revisions.entries()) {
    const { number, commit, startedAt: at, runId } = revision;
    // Old revisions are not kept. One that is gone may have been a change by any commit.
    const followsGap = number !== (revisions[index - 1]?.number ?? 0) + 1;
    if (isChange(revision)) changes.push({ revision: number, commit, at });
    else if (followsGap) changes.push({ revision: number - 1, at });
    const undone = changes.at(-1);
    if (runId && undone) undone.undoneBy = [...(undone.undoneBy ?? []), runId];
  }
  const rollback = revisions.findLast(({ type }) => type === 'rollback');
  const history = { name, changes, lastRollbackAt: rollback?.startedAt };
  const last = revisions.find(({ number }) => number === changes.at(-1)?.revision);
  if (!last) return history;
  const isUndone =
    rollback?.status === 'succeeded' &&
    rollback.number > last.number &&
    (restoredNumberOf(rollback) ?? Infinity) < last.number;
  const previous = lastGoodOf(revisions.filter(({ number }) => number < last.number));
  return { ...history, previousRevision: previous?.number, ...(isUndone && { rolledBack: true }) };
}
