// Which targets a fleet's rollback of one manifest takes back, and to which revision.
import type { ManifestHistory, TargetStatus } from './fleet.ts';

export type RollbackChoice =
  | { action: 'roll-back'; revision: number }
  /** `done`: a rollback has already restored it. `unchanged`: the commit did not change it here. */
  | { action: 'done' | 'unchanged' }
  /** It needs the rollback and cannot have it. */
  | { action: 'refuse'; reason: string };

export type FleetRollback =
  /** `choices` has one entry for each target, in their order. */
  | { commit: string; choices: RollbackChoice[] }
  /** Nothing may be rolled back. */
  | { refusal: string };

type Subject = Pick<TargetStatus, 'file' | 'environment' | 'error' | 'manifests'>;

/**
 * A commit is as old as its first deploy anywhere, since a slow rollout can reach its last target after a newer commit
 * has reached its first. Rollbacks do not count, so the answer stays the same while targets are rolled back.
 */
function newestChange(histories: ManifestHistory[]): { commit?: string } | undefined {
  const changes = histories.flatMap(({ changes }) => changes).toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const current = new Set(histories.flatMap(({ changes }) => changes.slice(-1)));
  const firstDeployOf = (change: (typeof changes)[number]): number =>
    changes.findIndex((each) => each === change || (each.commit !== undefined && each.commit === change.commit));
  return [...current].toSorted((a, b) => firstDeployOf(a) - firstDeployOf(b)).at(-1);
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
  const change = begun ?? newestChange(known);
  if (!change) return { refusal: `no target has a recorded change of manifest ${manifest}` };
  const { commit } = change;
  if (!commit) return { refusal: `the newest change of manifest ${manifest} has no recorded commit` };
  const choices = targets.map(({ error }, index): RollbackChoice => {
    return error ? { action: 'refuse', reason: error.message } : choiceFor(histories[index], commit);
  });
  return { commit, choices };
}
