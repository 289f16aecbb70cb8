// Tells merged pull requests how their deploy went. The plan comment is left alone: reruns still need it.
import * as core from '@actions/core';
import * as z from 'zod';
import type { ErrorReport } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { TargetJob } from '../engine/job.ts';
import type { MergedPullRequests } from '../gates/evaluate.ts';
import { ownPullRequest } from '../gates/merged-pull-requests.ts';
import { shownPlans } from '../gates/shown-plans.ts';
import { type MarkedPost, markedPosts, markerOf, postAt } from '../github/marker.ts';
import { POST_LIMIT, writeComment } from '../github/posts.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { warnOnFailure } from '../workflow/log.ts';
import { failureView } from './footer.ts';
import type { View } from './outputs.ts';
import { resultView } from './result.ts';

/** What an apply had found out when it ended. A failure can leave either field unknown. */
export interface ApplyProgress {
  target?: string;
  merged?: MergedPullRequests;
}

/** `no-change` is a success with nothing to report. It is written only to replace a comment about a failure. */
export type Outcome = 'succeeded' | 'no-change' | 'failed';

export const MOST_COMMENTS = 10;
const successSchema = z.object({ format: z.literal(1), succeeded: z.literal(true) });

export function isRedundant(outcome: Outcome, existing: MarkedPost | undefined): boolean {
  return outcome === 'no-change' && (!existing || successSchema.safeParse(existing.data).success);
}

/** This commit's pull request, and the earlier ones that showed a plan for the target, as far as they were read. */
export function pullRequestsOf({ target = '', merged }: ApplyProgress): PullRequest[] {
  const earlier = (merged?.earlier ?? []).filter((pull) => shownPlans(pull, target, 0).length > 0);
  return merged?.own ? [merged.own, ...earlier] : earlier;
}

/** Comments on this commit's pull request, and on earlier ones whose own runs were dropped or refused. */
async function comment(job: TargetJob, { target, merged }: ApplyProgress, outcome: Outcome, view: View): Promise<void> {
  if (!job.inputs.comment) return;
  const { slot, step } = job.identity;
  const own = merged?.own ?? (await ownPullRequest(job));
  const pulls = pullRequestsOf({ target, merged: { earlier: [], ...merged, own } });
  const urls: string[] = [];
  for (const { number, ownComments } of pulls.slice(0, MOST_COMMENTS)) {
    const existing = postAt(markedPosts(ownComments, 'outcome'), { slot, step, target });
    if (isRedundant(outcome, existing)) continue;
    const address = { slot, step, target: target ?? existing?.address.target };
    const marker = markerOf('outcome', address, { format: 1, succeeded: outcome !== 'failed' });
    urls.push(await writeComment(job.github, number, marker + view(POST_LIMIT - marker.length), existing));
    if (urls.length === 1) core.setOutput('comment-url', urls[0]);
  }
}

export function commentOnResult(job: TargetJob, result: ResultDocument, { merged }: ApplyProgress): Promise<void> {
  const success =
    result.plan.hasChanges || result.unhealthy || result.paused || result.held ? 'succeeded' : 'no-change';
  const outcome = result.outcome === 'succeeded' ? success : 'failed';
  return warnOnFailure(comment(job, { target: result.plan.target.id, merged }, outcome, resultView(job, result)));
}

export function commentOnFailure(job: TargetJob, error: ErrorReport, progress: ApplyProgress): Promise<void> {
  return warnOnFailure(comment(job, progress, 'failed', failureView(job, 'apply', error)));
}
