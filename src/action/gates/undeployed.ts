// The commits between what is deployed and what this run would deploy, and the guard against going backwards.

import { TazunaError } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import type { Job } from '../engine/job.ts';
import { failedAs } from '../github/client.ts';
import { branchTip, type CommitRef, type Comparison, compareCommits, relationOf } from '../github/history.ts';
import { shortSha } from '../workflow/event.ts';

const OVERRIDE = 'To deploy this commit anyway, run the workflow by hand with override-reason.';

export class StaleRunError extends TazunaError {
  constructor(message: string) {
    super('superseded', message, { remedy: `Nothing was changed. ${OVERRIDE}` });
  }
}

async function compareWithDeployed({ github, run }: Job, deployed: string): Promise<Comparison> {
  try {
    return await compareCommits(github, deployed, run.commit);
  } catch (thrown) {
    if (!failedAs('not-found', thrown)) throw thrown;
    const message = `The deployed commit ${shortSha(deployed)} is not in this branch's history, so this run may be older.`;
    throw new TazunaError('github', message, { remedy: OVERRIDE, cause: thrown });
  }
}

/** A deploy that failed or is still running has changed the cluster too. The branch's tip may always replace it. */
async function assertNotBehind({ github, run }: Job, unfinished: string, branch: string): Promise<void> {
  const relation = await relationOf(github, unfinished, run.commit).catch((thrown: unknown) => {
    if (!failedAs('not-found', thrown)) throw thrown;
  });
  if (relation !== 'behind' || (await branchTip(github, branch)) === run.commit) return;
  throw new StaleRunError(
    `This run is for ${shortSha(run.commit)}, which is older than the partly deployed ${shortSha(unfinished)}.`,
  );
}

/**
 * Newest first; empty when this commit is the deployed one, and undefined before the first deploy.
 * Refuses a run that would roll the cluster back.
 */
export async function undeployedCommits(
  job: Job,
  { deployedCommits, unfinishedCommits }: PlanDocument,
  branch: string,
): Promise<CommitRef[] | undefined> {
  const { github, run } = job;
  for (const commit of unfinishedCommits) if (commit !== run.commit) await assertNotBehind(job, commit, branch);
  if (deployedCommits.length === 0) return undefined;
  const ranges: CommitRef[][] = [];
  for (const deployed of deployedCommits.filter((commit) => commit !== run.commit)) {
    const { status, commits } = await compareWithDeployed(job, deployed);
    const [ours, theirs] = [shortSha(run.commit), shortSha(deployed)];
    if (status === 'behind')
      throw new StaleRunError(`This run is for ${ours}, which is older than the deployed ${theirs}.`);
    // After a force push or a deploy from another branch, only the branch's tip is known to be current.
    if (status === 'diverged' && !run.queued && (await branchTip(github, branch)) !== run.commit) {
      throw new StaleRunError(
        `This run is for ${ours}, which neither follows the deployed ${theirs} nor ends ${branch}.`,
      );
    }
    ranges.push(commits);
  }
  const commits = ranges.toSorted((a, b) => b.length - a.length).flat();
  return [...new Map(commits.map((commit) => [commit.sha, commit])).values()];
}
