// Finds the commit that is checked out. It differs from the run's when the workflow gives actions/checkout a `ref`.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TargetJob } from '../engine/job.ts';
import { ifFound } from '../github/client.ts';
import { relationOf } from '../github/history.ts';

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
