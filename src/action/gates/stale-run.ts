// Refuses a run that is older than what is deployed, and lists the commits that a newer one adds.
import { TazunaError } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import type { Job } from '../engine/job.ts';
import { failedAs, ifFound } from '../github/client.ts';
import {
  branchTip,
  type CommitRef,
  type Comparison,
  compareCommits,
  type Relation,
  relationOf,
} from '../github/history.ts';
import { shortSha, type WorkflowRun } from '../workflow/event.ts';

export class StaleRunError extends TazunaError {}

/** Only an override gets past this error. Its remedy ends by announcing that command. */
export class UnknownCommitError extends TazunaError {}

/** A commit in the cluster. Its deploy is `unfinished` if that failed or is still running. */
interface ClusterCommit {
  sha: string;
  unfinished: boolean;
  /** How the run's commit relates to it. Absent when GitHub does not know the commit. */
  relation?: Relation;
}

/** Why the run must not deploy over `commit`. With `unlessTip` it still may, if it is for the tip of `branch`. */
export function whyStale(
  run: Pick<WorkflowRun, 'commit' | 'queued'>,
  branch: string,
  { sha, unfinished, relation }: ClusterCommit,
): { message: string; unlessTip: boolean } | undefined {
  const ours = `This run is for ${shortSha(run.commit)}`;
  const theirs = `the ${unfinished ? 'partly ' : ''}deployed ${shortSha(sha)}`;
  if (relation === 'behind') return { message: `${ours}, which is older than ${theirs}.`, unlessTip: unfinished };
  if (relation !== 'diverged' || unfinished || run.queued) return undefined;
  // After a force push or a deploy from another branch, only the branch's tip is known to be current.
  return { message: `${ours}, which neither follows ${theirs} nor ends ${branch}.`, unlessTip: true };
}

async function assertNotStale({ github, run }: Job, branch: string, commit: ClusterCommit): Promise<void> {
  const stale = whyStale(run, branch, commit);
  if (!stale || (stale.unlessTip && (await branchTip(github, branch)) === run.commit)) return;
  const remedy = stale.unlessTip
    ? `Rerun the job of the last commit of ${branch}.`
    : 'The deployed commit includes this one. To go back, revert the later change in a pull request, or roll back.';
  throw new StaleRunError('superseded', stale.message, { remedy: `Nothing was changed. ${remedy}` });
}

async function compareWithDeployed({ github, run }: Job, deployed: string): Promise<Comparison> {
  try {
    return await compareCommits(github, deployed, run.commit);
  } catch (thrown) {
    if (!failedAs('not-found', thrown)) throw thrown;
    const message = `The deployed commit ${shortSha(deployed)} is not in this branch's history, so this run may be older.`;
    const remedy =
      'If the history was rewritten or the repository replaced, override once, with your reason in place of REASON:';
    throw new UnknownCommitError('github', message, { remedy, cause: thrown });
  }
}

/**
 * The commits that this run adds to the cluster, newest first: none if its commit is deployed, and undefined before the
 * first deploy. Throws if the run would take the cluster back to an older commit.
 */
export async function undeployedCommits(
  job: Job,
  plan: PlanDocument,
  branch: string,
): Promise<CommitRef[] | undefined> {
  const { github, run } = job;
  for (const sha of plan.unfinishedCommits.filter((commit) => commit !== run.commit)) {
    const relation = await ifFound(relationOf(github, sha, run.commit));
    await assertNotStale(job, branch, { sha, unfinished: true, relation });
  }
  if (plan.deployedCommits.length === 0) return undefined;
  const ranges: CommitRef[][] = [];
  for (const sha of plan.deployedCommits.filter((commit) => commit !== run.commit)) {
    const { status, commits } = await compareWithDeployed(job, sha);
    await assertNotStale(job, branch, { sha, unfinished: false, relation: status });
    ranges.push(commits);
  }
  const commits = ranges.toSorted((a, b) => b.length - a.length).flat();
  return [...new Map(commits.map((commit) => [commit.sha, commit])).values()];
}
