// Shows a step's plans and failures where the event calls for it: job summary, comment and commit status.
import * as core from '@actions/core';
import { type ErrorReport, reportOf } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import { alert, fence } from '../../report/markdown/markup.ts';
import { hasNews } from '../../report/news.ts';
import { isBehindBase } from '../gates/checkout.ts';
import { hasLabel, needsPullRequests } from '../gates/evaluate.ts';
import { runGates } from '../gates/merged-pull-requests.ts';
import { failedAs } from '../github/client.ts';
import { type PullRequest, readPullRequest } from '../github/pull-requests.ts';
import { SharedReads } from '../github/shared-reads.ts';
import type { CommitStatus } from '../github/statuses.ts';
import { warn } from '../workflow/log.ts';
import { withBaseWarnings } from './base-warnings.ts';
import {
  failedStatus,
  missingFor,
  NOT_COMPARED,
  pullRequestStatus,
  readyStatus,
  reportStatus,
  whereIn,
  whyMergeDeploysNothing,
} from './commit-status.ts';
import { withLead } from './footer.ts';
import { writeSummary } from './outputs.ts';
import { type PlanComment, preparePlanComment, type Recorded, writePlanComment } from './plan-comment.ts';
import {
  fleetReview,
  type PlannedFleet,
  plansOf,
  type Review,
  reviewedTarget,
  type StepJob,
} from './review-targets.ts';
import { labelAdvice, leadOf, reviewView, withCoarseWarning } from './review-view.ts';

const OUTDATED = 'The pull request has been closed, changed or planned again since this run began. Its comment stays.';
const BEHIND = 'This run rendered an old base, so the earlier plan stands. Update the branch to plan again.';

/** Keeps the plans that the comment shows, and updates only what the merge still needs. */
async function refreshNeeds(review: Review, pull: PullRequest, comment: PlanComment, current: Recorded): Promise<void> {
  const { job } = review;
  const { records } = current;
  const labelled = hasLabel(pull, job.inputs.destructiveLabel);
  const shown = (comment.existing?.body ?? '').replace(/^.*\n/, '');
  const hasChanges = records.some(({ record }) => record.plan?.fingerprints.length);
  const lead = leadOf(review, pull, records, hasChanges);
  const text = withLead(shown, lead).replace(labelAdvice(job, !labelled), () => labelAdvice(job, labelled));
  if (job.inputs.comment && text !== shown.trimEnd()) {
    // The plans that stand may not cover what another comment shows, so only a comment's own duplicates go.
    const duplicates = comment.duplicates.filter(({ address }) => address.slot === comment.address.slot);
    await writePlanComment(job, { ...comment, next: current, duplicates }, (limit) =>
      text.length <= limit ? text : undefined,
    );
  }
  const ready: CommitStatus = { state: 'success', description: 'Ready: the plan in the comment' };
  await reportStatus(job, pullRequestStatus(review, records, missingFor(review, pull, records), ready));
}

function needsComment(plan: PlanDocument): boolean {
  return hasNews(plan) || plan.notes.some(({ topic }) => topic === 'undeployed-base');
}

function needsRecord(review: Review): boolean {
  return plansOf(review).some((plan) => needsPullRequests(plan, review.job.inputs));
}

/** A failure may come from an old base, and then does not replace the plan that the comment has for its target. */
async function failsOnOldBase({ job, targets }: Review, { current }: PlanComment): Promise<boolean> {
  const losesPlan = current?.records.some(({ slot, record }) => {
    const failed = targets.filter(({ error }) => error);
    return record.plan && failed.some((target) => target.slot === slot || target.slot === job.identity.slot);
  });
  return Boolean(losesPlan) && isBehindBase(job, new SharedReads(job.github));
}

async function writeIfNeeded(review: Review, pull: PullRequest, comment: PlanComment): Promise<void> {
  const { job, targets, single } = review;
  const replacesOne = comment.existing || (!single && comment.duplicates.length > 0);
  if (!job.inputs.comment || !(replacesOne || targets.some(({ plan }) => !plan || needsComment(plan)))) return;
  if (await failsOnOldBase(review, comment)) return core.notice(BEHIND);
  const hasChanges = plansOf(review).some((plan) => plan.hasChanges);
  const lead = leadOf(review, pull, comment.next.records, hasChanges);
  const labelled = hasLabel(pull, job.inputs.destructiveLabel);
  await writePlanComment(job, comment, reviewView(withCoarseWarning(review, comment.coarse), lead, labelled));
}

async function publishOnPull(review: Review, number: number, isBehind: boolean): Promise<void> {
  const { job } = review;
  const pull = await readPullRequest(job.github, number);
  const comment = preparePlanComment(review, pull);
  if (!comment) return plansOf(review).length > 0 ? core.notice(OUTDATED) : undefined;
  const { next, existing, current } = comment;
  const failure = failedStatus(review);
  if (failure) await reportStatus(job, failure);
  // A plan of an old base does not replace an earlier one. If there is no comment, the earlier plan had no changes.
  if (isBehind && (current || !(existing || job.run.pullRequest?.isNewHead))) {
    core.notice(BEHIND);
    return current && !failure ? refreshNeeds(review, pull, comment, current) : undefined;
  }

  await writeIfNeeded(review, pull, comment);
  if (failure) return;
  const missing =
    !job.inputs.comment && needsRecord(review)
      ? 'The merge needs a plan comment, but comment is false'
      : missingFor(review, pull, next.records);
  await reportStatus(job, pullRequestStatus(review, next.records, missing, readyStatus(review)));
}

/** A required status must be set on the merge queue's commit too. A failure removes the pull request from the queue. */
async function mergeGroupStatus(review: Review): Promise<CommitStatus> {
  const failure = failedStatus(review);
  if (failure || whyMergeDeploysNothing(review.job)) return failure ?? readyStatus(review);
  const reads = new SharedReads(review.job.github);
  const refusals = await Promise.all(
    review.targets.map(async ({ job, slot, plan }) => {
      const refusal =
        plan && (plan.refusal ?? (await runGates(job, plan, reads).then((gates) => gates.refusal, reportOf)));
      return refusal ? [{ slot, message: refusal.message }] : [];
    }),
  );
  const [first, ...others] = refusals.flat();
  if (!first) return readyStatus(review);
  const where = whereIn(review, [first, ...others]);
  core.warning(`The deploy of this merge would be refused${where}. ${first.message}`);
  return { state: 'failure', description: where ? `Refused${where}: ${first.message}` : first.message };
}

/** A fork's run cannot write whatever its `permissions` are, so it gets no advice to add one. */
function warnUnpublished({ run }: StepJob, thrown: unknown): void {
  if (run.pullRequest?.fromFork && failedAs('forbidden', thrown)) core.info("A fork's run cannot comment.");
  else warn(thrown);
}

/** Sets the status and writes the comment. Throws only if the merge would be refused for lack of that comment. */
async function publishOnGitHub(review: Review, isBehind: boolean): Promise<void> {
  const { job } = review;
  const { pullRequest, event } = job.run;
  if (event === 'merge_group') await reportStatus(job, await mergeGroupStatus(review));
  if (pullRequest?.state !== 'open') return;
  try {
    await publishOnPull(review, pullRequest.number, isBehind);
  } catch (thrown) {
    const description = 'The plan could not be shown on the pull request';
    if (plansOf(review).length > 0) await reportStatus(job, { state: 'failure', description });
    if (job.inputs.comment && !pullRequest.restricted && needsRecord(review)) throw thrown;
    warnUnpublished(job, thrown);
  }
}

async function publishWithoutCluster({ job, targets }: Review): Promise<void> {
  const notRendered = [...new Set(targets.flatMap((target) => target.notRendered || []))].join('\n');
  const message =
    'Nothing was compared with a cluster: runs for forks and Dependabot get no credentials. The project is valid' +
    (notRendered ? ', but cannot be rendered without its secrets.' : ' and renders.') +
    (job.inputs.requireReviewedPlan ? ' If the merge changes the cluster, it will be refused as not reviewed.' : '');
  core.notice(notRendered ? `${message}\n${notRendered}` : message);
  const details = notRendered ? `\n\n${fence(notRendered)}` : '';
  await writeSummary(() => `### Tazuna plan\n\n${alert('NOTE', message)}${details}`);
  await reportStatus(job, NOT_COMPARED);
}

export async function publishReview(made: Review): Promise<void> {
  if (made.targets.every(({ plan, error }) => !plan && !error)) return publishWithoutCluster(made);
  const { review, isBehind } = await withBaseWarnings(made);
  await writeSummary(reviewView(review));
  await publishOnGitHub(review, isBehind);
}

/** For a step that has no plan at all. Never throws, and leaves the job summary to the caller. */
export function publishFailure(review: Review): Promise<void> {
  return publishOnGitHub(review, false);
}

export function publishFleetReview(job: StepJob, fleet: PlannedFleet): Promise<void> {
  return publishReview(fleetReview(job, fleet));
}

/** For a failure before the fleet's targets are known. Never throws, and leaves the job summary to the caller. */
export function publishFailedFleet(job: StepJob, error: ErrorReport): Promise<void> {
  return publishFailure({ job, targets: [reviewedTarget(job, { error })] });
}
