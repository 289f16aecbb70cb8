// Gathers from GitHub what the verdict needs.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import type { PlanDocument } from '../../model/documents.ts';
import { type CommitRef, mergesAmong, recentCommits } from '../github/history.ts';
import { type PullRequest, queuedUpTo, readPullRequest } from '../github/pull-requests.ts';
import type { Job } from '../job.ts';
import { deployBranchOf } from '../task.ts';
import { undeployedCommits } from './undeployed.ts';
import { type Evidence, needsEvidence, type Verdict, verdictOn } from './verdict.ts';

/** Just after a merge, GitHub may not yet know which pull request a commit came from. */
const LOOKUP_WAITS_MS = [1000, 2000, 4000, 8000];
const BATCH_SIZE = 10;
/** Reading one costs two of the token's 1,000 hourly points. */
const MOST_PULL_REQUESTS = 200;

export interface Judgement extends Verdict {
  /** Absent when the verdict needed none. */
  evidence?: Evidence;
}

interface Candidates {
  own?: number;
  earlier: number[];
}

/** For a tag, the pull requests are those of the deploy branch. */
function branchOf({ inputs, run }: Job): string {
  return run.branch ?? deployBranchOf(inputs, run) ?? '';
}

async function candidatesAmong(job: Job, undeployed: CommitRef[]): Promise<Candidates> {
  const { github, run } = job;
  // A commit that is deployed already keeps its own review, for jobs that apply other manifests.
  const commits = undeployed.length > 0 ? undeployed : await recentCommits(github, run.commit, 1);
  const merges = await mergesAmong(github, commits, branchOf(job));
  const queue = run.queued ? await queuedUpTo(github, branchOf(job), run.queued) : [];
  const own = run.queued ?? run.pullRequest?.number ?? merges.find(({ commit }) => commit === run.commit)?.number;
  const numbers = new Set([...queue, ...merges.map(({ number }) => number)]);
  return { own, earlier: [...numbers].filter((number) => number !== own).slice(0, MOST_PULL_REQUESTS) };
}

/** Reads the newest pull requests first, and older ones only while they could change the verdict. */
async function judgeBy({ github, inputs }: Job, plan: PlanDocument, { own, earlier }: Candidates): Promise<Judgement> {
  const evidence: Evidence = { own: own ? await readPullRequest(github, own) : undefined, earlier: [] };
  const strictest = { ...inputs, requireReviewedPlan: inputs.requireReviewedPlan || inputs.requiredApprovals > 0 };
  for (let start = 0; start < earlier.length; start += BATCH_SIZE) {
    const batch = earlier.slice(start, start + BATCH_SIZE);
    evidence.earlier.push(...(await Promise.all(batch.map((number) => readPullRequest(github, number)))));
    if (!verdictOn(plan, evidence, strictest).refusal) break;
  }
  return { ...verdictOn(plan, evidence, inputs), evidence };
}

/** Throws when a gate cannot be evaluated, which closes it. */
export async function judge(job: Job, plan: PlanDocument): Promise<Judgement> {
  const { inputs, run, signal } = job;
  const isNeeded = needsEvidence(plan, inputs);
  const isFirstDeploy = plan.deployedCommits.length === 0;
  const undeployed =
    isNeeded || !isFirstDeploy ? await undeployedCommits(job, plan.deployedCommits, branchOf(job)) : [];
  if (!isNeeded) return verdictOn(plan, { earlier: [] }, inputs);

  for (let attempt = 0; ; attempt++) {
    const candidates = await candidatesAmong(job, undeployed);
    const judgement = await judgeBy(job, plan, candidates);
    const waitMs = LOOKUP_WAITS_MS[attempt];
    if (!judgement.refusal || candidates.own || run.event !== 'push' || waitMs === undefined) return judgement;
    core.info('GitHub names no pull request for this commit yet. Asking again.');
    await sleep(waitMs, undefined, { signal });
  }
}

/** The pull request whose merge is this run's commit. */
export async function ownPullRequest(job: Job): Promise<PullRequest | undefined> {
  const { own } = await candidatesAmong(job, []);
  return own ? readPullRequest(job.github, own) : undefined;
}
