// The states of a manifest, and every change between them. docs/state.md shows the same as a table.

import type { ManifestRecord, Revision } from './records.ts';

/** The part of a manifest's record that its state is read from. The state itself is not stored. */
export type Lifecycle = Pick<ManifestRecord, 'revisions' | 'heldSource' | 'uninstalling'>;

/** A run that failed or was killed leaves its manifest `deploying`, `rolling-back` or `uninstalling`. */
export type ManifestState = 'absent' | 'deploying' | 'deployed' | 'rolling-back' | 'suspended' | 'uninstalling';

type LifecycleEvent =
  /** A deploy or a rollback begins. Only a rollback gives `heldSource`. */
  | { type: 'begin'; revision: Omit<Revision, 'number' | 'status'>; heldSource?: string }
  | { type: 'end'; status: 'succeeded' | 'failed'; reason?: string }
  /** An uninstall is about to delete its first object. When it ends, the whole record is removed. */
  | { type: 'uninstall' };

export function stateOf(record: Lifecycle | undefined): ManifestState {
  const last = record?.revisions.at(-1);
  if (record?.uninstalling) return 'uninstalling';
  if (!last) return 'absent';
  if (last.status !== 'succeeded') return last.type === 'rollback' ? 'rolling-back' : 'deploying';
  return record?.heldSource === undefined ? 'deployed' : 'suspended';
}

function withLastEnded(revisions: Revision[], status: Revision['status'], reason?: string): Revision[] {
  const last = revisions.at(-1);
  if (last?.status !== 'pending') return revisions;
  const description = [last.description, reason].filter(Boolean).join(': ') || undefined;
  return revisions.with(-1, { ...last, status, description });
}

export function transition(record: Lifecycle | undefined, event: LifecycleEvent): Lifecycle {
  const { revisions = [], heldSource, uninstalling } = record ?? {};
  switch (event.type) {
    case 'begin': {
      const revision: Revision = { number: (revisions.at(-1)?.number ?? 0) + 1, status: 'pending', ...event.revision };
      const earlier = withLastEnded(revisions, 'failed', 'interrupted');
      return { revisions: [...earlier, revision], heldSource: event.heldSource, uninstalling: undefined };
    }
    case 'end':
      return { revisions: withLastEnded(revisions, event.status, event.reason), heldSource, uninstalling };
    case 'uninstall':
      return { revisions, heldSource: undefined, uninstalling: true };
  }
}

/** Whether the cluster may hold only a part of what the last run wanted. */
export function isUnfinished(record: Lifecycle | undefined): boolean {
  return ['deploying', 'rolling-back', 'uninstalling'].includes(stateOf(record));
}

/** Whether `--sync` must not deploy the source that was rolled back. A hold starts when the rollback begins. */
export function isHeld(record: Lifecycle | undefined): boolean {
  return record?.heldSource !== undefined;
}

export function lastSuccessOf(revisions: Revision[] = []): Revision | undefined {
  return revisions.findLast(({ status }) => status === 'succeeded');
}

/** The number of the revision that a rollback restores. Older records have it only in the description. */
export function restoredNumberOf(revision: Revision | undefined): number | undefined {
  if (revision?.type !== 'rollback') return undefined;
  const described = /^rollback to (\d+)/.exec(revision.description ?? '')?.[1];
  return revision.restores ?? (described ? Number(described) : undefined);
}

function restoredBy(revision: Revision | undefined, revisions: Revision[]): Revision | undefined {
  const restored = restoredNumberOf(revision);
  return revisions.find(({ number }) => number === restored);
}

/** The commit whose objects a revision has. In older records, a rollback's own `commit` is where it was run from. */
export function commitOf(revision: Revision, revisions: Revision[]): string | undefined {
  if (revision.type !== 'rollback' || revision.restores !== undefined) return revision.commit;
  const restored = restoredBy(revision, revisions);
  return restored && commitOf(restored, revisions);
}

/** The last success, unless an unfinished rollback has begun to undo it. Then it is that rollback's target. */
export function lastGoodOf(revisions: Revision[]): Revision | undefined {
  const last = revisions.findLast(({ status, type }) => status === 'succeeded' || type === 'rollback');
  if (!last || last.status === 'succeeded') return last;
  const current = revisions.findLastIndex(({ status, type }) => status === 'succeeded' || type !== 'rollback');
  return restoredBy(last, revisions) ?? lastSuccessOf(revisions.slice(0, Math.max(current, 0)));
}

/** Where a rollback goes when no revision is named. Asking again gives the same answer, however the rollback ended. */
export function defaultRollbackTarget(record: Lifecycle): Revision | undefined {
  const { revisions } = record;
  const last = revisions.at(-1);
  switch (stateOf(record)) {
    case 'deployed':
      return lastGoodOf(revisions.slice(0, -1));
    case 'suspended':
      return restoredBy(last, revisions) ?? last;
    default:
      return lastGoodOf(revisions);
  }
}
