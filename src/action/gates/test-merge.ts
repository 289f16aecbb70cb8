// GitHub renews a pull request's test merge on a push, or after 12 hours. A run for a review or a label, and any rerun,
// may therefore render an old base, and its plan would undo all that was deployed since.
import { commitsInCluster, type PlanDocument } from '../../contract/documents.ts';
import type { Job } from '../engine/job.ts';
import { branchTip, relationOf } from '../github/history.ts';
import { checkedOutCommit } from './checkout.ts';

async function lacksAny(job: Job, commits: string[] | undefined): Promise<boolean> {
  const { github, run } = job;
  if (run.pullRequest?.state !== 'open' || !run.branch || commits?.length === 0) return false;
  const contains = async (commit: string, ancestor: string): Promise<boolean> =>
    commit === ancestor || ['ahead', 'identical'].includes(await relationOf(github, ancestor, commit));
  const rendered = (await checkedOutCommit()) ?? run.commit;
  const tip = await branchTip(github, run.branch);
  if (!tip || (await contains(rendered, tip))) return false;
  for (const commit of commits ?? [tip]) {
    if (!(await contains(rendered, commit)) && (await contains(tip, commit))) return true;
  }
  return false;
}

/**
 * Whether the rendered test merge lacks a deployed commit of the base branch, or without `plan`, the branch's tip.
 * False when GitHub cannot say, since the gates do not depend on it.
 */
export function isBehindBase(job: Job, plan?: PlanDocument): Promise<boolean> {
  return lacksAny(job, plan && commitsInCluster(plan)).catch(() => false);
}
