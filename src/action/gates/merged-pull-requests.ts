// Reads from GitHub the pull requests that the gates need, and evaluates the gates.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { ahead } from '../../base/ahead.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import type { Job, TargetJob } from '../engine/job.ts';
import { type CommitRef, recentCommits } from '../github/history.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { SharedReads } from '../github/shared-reads.ts';
import { deployBranchOf } from '../workflow/task.ts';
import { evaluateGates, type GateResult, type MergedPullRequests, needsPullRequests } from './evaluate.ts';
import { undeployedCommits } from './stale-run.ts';

/** Just after a merge, GitHub may not yet know which pull request a commit came from. */
const LOOKUP_WAITS_MS = [1000, 2000, 4000, 8000];
/** How far back to look before the first deploy, when earlier runs may have been dropped but no commit is recorded. */
const FIRST_DEPLOY_COMMITS = 100;
const BATCH_SIZE = 10;
/** Reading a pull request costs two of the token's 1,000 hourly rate-limit points. */
const MOST_PULL_REQUESTS = 200;

type GatedJob = Job & Pick<TargetJob, 'identity'>;

interface Candidates {
  own?: number;
  earlier: number[];
  directPushes: string[];
  /** Whether asking again could find more. */
  mayLag: boolean;
}

/** For a tag, the pull requests are those of the deploy branch. */
function branchOf({ inputs, run }: Job): string {
  return run.branch ?? deployBranchOf(inputs, run) ?? '';
}

async function candidatesAmong(job: Job, undeployed: CommitRef[], reads: SharedReads): Promise<Candidates> {
  const { github, run } = job;
  // If the commit is deployed already, use its own pull request: this job may apply other manifests of it.
  const commits = undeployed.length > 0 ? undeployed : await recentCommits(github, run.commit, 1);
  // Read the queue first, so that a pull request that merges between the two reads is not missed.
  const queue = run.queued ? await reads.queuedUpTo(branchOf(job), run.queued) : [];
  const linked = await reads.mergesAmong(commits, branchOf(job));
  const merges = linked.filter(({ isMergeCommit }) => isMergeCommit);
  const own = run.queued ?? run.pullRequest?.number ?? merges.find(({ commit }) => commit === run.commit)?.number;
  const numbers = new Set([...queue, ...merges.map(({ number }) => number)]);
  const earlier = [...numbers].filter((number) => number !== own).slice(0, MOST_PULL_REQUESTS);
  const unlinked = commits.filter(({ sha }) => !linked.some(({ commit }) => commit === sha));
  // Each pull request in the queue has at least one commit that is not merged yet.
  const mayLag = run.queued ? unlinked.length > queue.length : unlinked.some(({ sha }) => run.pushed.includes(sha));
  const directPushes = run.queued ? [] : unlinked.map(({ sha }) => sha).filter((sha) => sha !== run.commit);
  return { own, earlier, directPushes, mayLag: mayLag || (run.event === 'push' && !own) };
}

/** Reads the newest pull requests first, and stops as soon as the gates pass. */
async function readAndEvaluate(
  job: GatedJob,
  plan: PlanDocument,
  { own, earlier, directPushes }: Candidates,
  reads: SharedReads,
): Promise<GateResult> {
  const { inputs } = job;
  // The first batch is always needed, so it is read together with the job's own.
  for (const number of earlier.slice(0, BATCH_SIZE)) void ahead(reads.pullRequest(number));
  const merged: MergedPullRequests = {
    own: own ? await reads.pullRequest(own) : undefined,
    earlier: [],
    directPushes,
    slot: job.identity.slot,
  };
  const strictest = { ...inputs, requireReviewedPlan: inputs.requireReviewedPlan || inputs.requiredApprovals > 0 };
  for (let start = 0; start < earlier.length; start += BATCH_SIZE) {
    const batch = earlier.slice(start, start + BATCH_SIZE);
    merged.earlier.push(...(await Promise.all(batch.map((number) => reads.pullRequest(number)))));
    if (!evaluateGates(plan, merged, strictest).refusal) break;
  }
  return { ...evaluateGates(plan, merged, inputs), merged };
}

/**
 * Throws when a gate cannot be evaluated, so that nothing is applied. Targets that are gated together share `shared`,
 * except in the check for a stale run.
 */
export async function runGates(
  job: GatedJob,
  plan: PlanDocument,
  shared = new SharedReads(job.github),
): Promise<GateResult> {
  const { github, inputs, run, signal } = job;
  const sinceDeployed = await undeployedCommits(job, plan, branchOf(job));
  if (!needsPullRequests(plan, inputs)) return evaluateGates(plan, { earlier: [] }, inputs);
  const undeployed = sinceDeployed ?? (await recentCommits(github, run.commit, FIRST_DEPLOY_COMMITS));

  for (let attempt = 0, reads = shared; ; attempt++, reads = reads.next) {
    const candidates = await candidatesAmong(job, undeployed, reads);
    // Before the first deploy, the history goes back to the repository's first commits, which no pull request brought.
    const result = await readAndEvaluate(
      job,
      plan,
      sinceDeployed ? candidates : { ...candidates, directPushes: [] },
      reads,
    );
    const waitMs = LOOKUP_WAITS_MS[attempt];
    if (!result.refusal || !candidates.mayLag || waitMs === undefined) return result;
    core.info('GitHub may not have linked every commit to its pull request yet. Asking again.');
    await sleep(waitMs, undefined, { signal });
  }
}

/** The pull request whose merge is this run's commit. */
export async function ownPullRequest(job: Job): Promise<PullRequest | undefined> {
  const reads = new SharedReads(job.github);
  const { own } = await candidatesAmong(job, [], reads);
  return own ? reads.pullRequest(own) : undefined;
}
