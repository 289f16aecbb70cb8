// Tells merged pull requests how their deploy went. The plan comment is left alone: reruns still need it.
import * as core from '@actions/core';
import * as z from 'zod';
import type { ErrorReport } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { TargetJob } from '../engine/job.ts';
import type { MergedPullRequests } from '../gates/evaluate.ts';
import { ownPullRequest } from '../gates/merged-pull-requests.ts';
import { shownPlans } from '../gates/shown-plans.ts';
import { markedPosts, markerOf, postAt } from '../github/marker.ts';
import { POST_LIMIT, writeComment } from '../github/posts.ts';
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
type Outcome = 'succeeded' | 'no-change' | 'failed';

const MOST_COMMENTS = 10;
const successSchema = z.object({ format: z.literal(1), succeeded: z.literal(true) });

/** Comments on this commit's pull request, and on earlier ones whose own runs were dropped or refused. */
async function comment(job: TargetJob, { target, merged }: ApplyProgress, outcome: Outcome, view: View): Promise<void> {
  if (!job.inputs.comment) return;
  const { slot, step } = job.identity;
  const own = merged?.own ?? (await ownPullRequest(job));
  const earlier = (merged?.earlier ?? []).filter((pull) => shownPlans(pull, target ?? '', 0).length > 0);
  const urls: string[] = [];
  for (const { number, ownComments } of (own ? [own, ...earlier] : earlier).slice(0, MOST_COMMENTS)) {
    const existing = postAt(markedPosts(ownComments, 'outcome'), { slot, step, target });
    if (outcome === 'no-change' && (!existing || successSchema.safeParse(existing.data).success)) continue;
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
