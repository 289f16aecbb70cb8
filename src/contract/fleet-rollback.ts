// Which targets a fleet's rollback of one manifest takes back, and to which revision.
import type { ManifestHistory, TargetStatus } from './fleet.ts';

export type RollbackChoice =
  | { action: 'roll-back'; revision: number }
  /** A rollback has already restored it. */
  | { action: 'done' }
  /** The commit did not change it here. `keeps` is a commit that stays here, though other targets go back before it. */
  | { action: 'unchanged'; keeps?: string }
  /** It needs the rollback and cannot have it. */
  | { action: 'refuse'; reason: string };

export type FleetRollback =
  /** `choices` has one entry for each target, in their order. */
  | { commit: string; choices: RollbackChoice[] }
  /** Nothing may be rolled back. */
  | { refusal: string };

type Subject = Pick<TargetStatus, 'file' | 'environment' | 'error' | 'manifests'>;

type Change = ManifestHistory['changes'][number];
/** Larger for a newer change. */
type Rank = (change: Change | undefined) => number;

/**
 * A commit is as old as its first deploy anywhere, since a slow rollout can reach its last target after a newer commit
 * has reached its first. Rollbacks do not count, so the ranks stay the same while targets are rolled back.
 */
function rankIn(histories: ManifestHistory[]): Rank {
  const changes = histories.flatMap(({ changes }) => changes).toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return (change) =>
    changes.findIndex((each) => each === change || (each.commit !== undefined && each.commit === change?.commit));
}

function newestChange(histories: ManifestHistory[], rank: Rank): Change | undefined {
  const current = histories.flatMap(({ changes }) => changes.slice(-1));
  return current.toSorted((a, b) => rank(a) - rank(b)).at(-1);
}

/** The rank of the oldest change to which a target of `commit` returns. */
function oldestRestored(histories: ManifestHistory[], commit: string, rank: Rank): number {
  const restored = histories
    .filter(({ changes }) => changes.at(-1)?.commit === commit)
    .map(({ changes, previousRevision = 0 }) => changes.findLast(({ revision }) => revision <= previousRevision));
  return Math.min(...restored.filter(Boolean).map(rank));
}

function choiceFor(history: ManifestHistory | undefined, commit: string): RollbackChoice {
  const { changes = [], previousRevision, rolledBack } = history ?? {};
  if (!changes.some((change) => change.commit === commit)) return { action: 'unchanged' };
  if (changes.at(-1)?.commit !== commit) return { action: 'refuse', reason: 'a later deploy has replaced it' };
  if (rolledBack) return { action: 'done' };
  if (previousRevision === undefined) return { action: 'refuse', reason: 'it has no earlier successful revision' };
  return { action: 'roll-back', revision: previousRevision };
}

/** `runId` is the `--run-id` of the rollbacks. A rerun keeps to the commit that its first attempt began to undo. */
export function chooseFleetRollback(targets: Subject[], manifest: string, runId?: string): FleetRollback {
  const histories = targets.map(({ manifests }) => manifests.find(({ name }) => name === manifest));
  const known = histories.filter((history) => history !== undefined);
  const begun = known.flatMap(({ changes }) => changes).find(({ undoneBy }) => runId && undoneBy?.includes(runId));
  const unread = targets.filter(({ error }) => error).map(({ file, environment }) => environment ?? file);
  if (!begun && unread.length > 0)
    return { refusal: `the state of ${unread.join(', ')} cannot be read, so the newest commit is not known` };
  const rank = rankIn(known);
  const change = begun ?? newestChange(known, rank);
  if (!change) return { refusal: `no target has a recorded change of manifest ${manifest}` };
  const { commit } = change;
  if (!commit) return { refusal: `the newest change of manifest ${manifest} has no recorded commit` };
  const restored = oldestRestored(known, commit, rank);
  const choices = targets.map(({ error }, index): RollbackChoice => {
    if (error) return { action: 'refuse', reason: error.message };
    const history = histories[index];
    const choice = choiceFor(history, commit);
    // After a rollout that stopped, a later merge carries the same release to the remaining targets.
    const last = history?.rolledBack ? undefined : history?.changes.at(-1);
    return choice.action === 'unchanged' && last && rank(last) > restored ? { ...choice, keeps: last.commit } : choice;
  });
  return { commit, choices };
}
