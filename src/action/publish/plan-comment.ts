// The one comment that shows a pull request's plan for a target, and records it for the merge.
import * as core from '@actions/core';
import type { PlanDocument } from '../../contract/documents.ts';
import type { TargetJob } from '../engine/job.ts';
import { encodeRecord, isNewerThan, nextRecord, type PlanRecord, trustedRecord } from '../gates/plan-record.ts';
import { type Address, type MarkedPost, markedPosts, markerOf, postAt } from '../github/marker.ts';
import { deleteComment, POST_LIMIT, writeComment } from '../github/posts.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { warnOnFailure } from '../workflow/log.ts';

export interface PlanComment {
  pullRequest: number;
  address: Address;
  record: PlanRecord;
  existing?: MarkedPost;
  /** What `existing` records, if it visibly shows a plan of the same head. */
  current?: PlanRecord;
  /** Other comments for the same target, from runs that raced or that failed before the target was known. */
  duplicates: MarkedPost[];
}

/** What to write for `plan`, or for a failure. Undefined when a reviewer should no longer see this run's result. */
export function preparePlanComment(
  { run, identity, startedAt }: TargetJob,
  pullRequest: PullRequest,
  plan: PlanDocument | undefined,
): PlanComment | undefined {
  if (!pullRequest.open || pullRequest.head !== run.pullRequest?.head) return undefined;
  const comments = markedPosts(pullRequest.ownComments, 'plan');
  const { slot, step } = identity;
  const existing = postAt(comments, { slot, step, target: plan?.target.id });
  const previous = trustedRecord(existing);
  const origin = { head: pullRequest.head, commit: run.commit, run: run.id, startedAt };
  if (previous && isNewerThan(previous, origin)) return undefined;
  // While a pull request has conflicts, its test merge stays that of an earlier head.
  const isOldMerge = previous?.commit === origin.commit && previous.head !== origin.head;
  if (isOldMerge && run.event === 'pull_request_review') return undefined;

  const target = plan?.target.id ?? existing?.address.target;
  const isDuplicate = ({ address }: MarkedPost): boolean =>
    address.slot === slot && (address.target === undefined ? address.step === step : address.target === target);
  return {
    pullRequest: pullRequest.number,
    address: { slot, step, target },
    record: nextRecord(origin, plan, previous),
    existing,
    current: previous?.plan && previous.head === origin.head && !existing?.hidden ? previous : undefined,
    duplicates: comments.filter((comment) => comment !== existing && !comment.hidden && isDuplicate(comment)),
  };
}

/** Writes nothing if `render` returns undefined, which means that the text does not fit. */
export async function writePlanComment(
  { github }: TargetJob,
  { pullRequest, address, record, existing, duplicates }: PlanComment,
  render: (limit: number) => string | undefined,
): Promise<void> {
  const marker = markerOf('plan', address, encodeRecord(record));
  const text = render(POST_LIMIT - marker.length);
  if (text === undefined) return;
  core.setOutput('comment-url', await writeComment(github, pullRequest, marker + text, existing));
  for (const duplicate of duplicates) await warnOnFailure(deleteComment(github, pullRequest, duplicate));
}
