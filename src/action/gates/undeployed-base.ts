// A plan compares with the cluster. While the base branch has merges that are not deployed, a pull request's plan
// includes their changes, and lacks any change that undoes them.
import { commitsInCluster, type PlanDocument } from '../../contract/documents.ts';
import type { Job } from '../engine/job.ts';
import { recentCommits, relationOf } from '../github/history.ts';
import type { SharedReads } from '../github/shared-reads.ts';
import { shownPlans } from './shown-plans.ts';

/** Before the first deploy, the branch counts only if its last merge showed a plan for this target. */
async function awaitsFirstDeploy(
  { github }: Job,
  reads: SharedReads,
  branch: string,
  tip: string,
  target: string,
): Promise<boolean> {
  const [merge] = await reads.mergesAmong(await recentCommits(github, tip, 1), branch);
  return merge !== undefined && shownPlans(await reads.pullRequest(merge.number), target, 0).length > 0;
}

async function findUndeployedTip(job: Job, reads: SharedReads, plan: PlanDocument): Promise<string | undefined> {
  const { github, run } = job;
  if (run.pullRequest?.state !== 'open' || !run.branch) return undefined;
  const tip = await reads.branchTip(run.branch);
  if (!tip || plan.unfinishedCommits.includes(tip)) return tip;
  if (commitsInCluster(plan).length === 0) {
    return (await awaitsFirstDeploy(job, reads, run.branch, tip, plan.target.id)) ? tip : undefined;
  }
  for (const commit of commitsInCluster(plan).filter((each) => each !== tip)) {
    if ((await relationOf(github, commit, tip)) === 'ahead') return tip;
  }
  return undefined;
}

/** The base branch's tip, if it is not wholly deployed. Undefined when GitHub cannot say, since no gate depends on it. */
export function undeployedBase(job: Job, reads: SharedReads, plan: PlanDocument): Promise<string | undefined> {
  return findUndeployedTip(job, reads, plan).catch(() => undefined);
}
