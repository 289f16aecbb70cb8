// Finds the commit that is checked out. It differs from the run's when the workflow gives actions/checkout a `ref`.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commitsInCluster, type PlanDocument } from '../../contract/documents.ts';
import type { Job, TargetJob } from '../engine/job.ts';
import { ifFound } from '../github/client.ts';
import { relationOf } from '../github/history.ts';
import type { SharedReads } from '../github/shared-reads.ts';

/** Read from files, because git refuses a checkout that another user owns, as in a container job. */
export async function checkedOutCommit(): Promise<string | undefined> {
  const read = async (path: string): Promise<string> =>
    (await readFile(join(process.env.GITHUB_WORKSPACE ?? '.', '.git', path), 'utf8').catch(() => '')).trim();
  const head = await read('HEAD');
  const commit = head.startsWith('ref: ') ? await read(head.slice('ref: '.length)) : head;
  return /^[0-9a-f]{40,}$/.test(commit) ? commit : undefined;
}

/**
 * Sets the job's commit to the one checked out, unless GitHub does not know it (a step made it, or another repository).
 */
export async function forCheckedOutCommit(job: TargetJob): Promise<TargetJob> {
  const { github, run } = job;
  const commit = await checkedOutCommit();
  if (commit === undefined || commit === run.commit) return job;
  return (await ifFound(relationOf(github, run.commit, commit))) ? { ...job, run: { ...run, commit } } : job;
}

// GitHub renews a pull request's test merge on a push, or after 12 hours. A run for a review or a label, and any rerun,
// may therefore render an old base, and its plan would undo all that was deployed since.

async function lacksAny(job: Job, reads: SharedReads, commits: string[] | undefined): Promise<boolean> {
  const { github, run } = job;
  if (run.pullRequest?.state !== 'open' || !run.branch || commits?.length === 0) return false;
  const contains = async (commit: string, ancestor: string): Promise<boolean> =>
    commit === ancestor || ['ahead', 'identical'].includes(await relationOf(github, ancestor, commit));
  const rendered = (await checkedOutCommit()) ?? run.commit;
  const tip = await reads.branchTip(run.branch);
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
export function isBehindBase(job: Job, reads: SharedReads, plan?: PlanDocument): Promise<boolean> {
  return lacksAny(job, reads, plan && commitsInCluster(plan)).catch(() => false);
}
