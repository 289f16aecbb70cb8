// Shows a plan, or its failure, where the event calls for it: job summary, comment and commit status.
import * as core from '@actions/core';
import { type ErrorReport, reportOf } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import { errorMarkdown } from '../../report/markdown/error.ts';
import { codeSpan, inlineText } from '../../report/markdown/markup.ts';
import { planMarkdown } from '../../report/markdown/plan.ts';
import type { Job } from '../engine/job.ts';
import { hasLabel, needsEvidence } from '../gates/evaluate.ts';
import { mergeNeeds, readyStatus } from '../gates/merge-needs.ts';
import { judge } from '../gates/merged-pull-requests.ts';
import type { PlanRecord } from '../gates/plan-record.ts';
import { isBehindBase } from '../gates/test-merge.ts';
import { failedAs } from '../github/client.ts';
import { type PullRequest, readPullRequest } from '../github/pull-requests.ts';
import type { CommitStatus } from '../github/statuses.ts';
import { warn, writeSummary } from '../workflow/log.ts';
import { deployBranchOf } from '../workflow/task.ts';
import { reportStatus } from './commit-status.ts';
import { failureTitle, reportEnding, withLead } from './framing.ts';
import { type PlanComment, preparePlanComment, writePlanComment } from './plan-comment.ts';

const OUTDATED = 'The pull request has been closed, changed or planned again since this run began. Its comment stays.';
const BEHIND = 'This run rendered an old base, so the earlier plan stands. Update the branch to plan again.';

function labelAdvice({ run, inputs }: Job, labelled: boolean): string {
  const label = codeSpan(inputs.destructiveLabel);
  if (labelled) return `The label ${label} allows this.`;
  return `Add the label ${label} ${run.pullRequest ? 'before merging' : 'to the pull request'}.`;
}

function planView(job: Job, plan: PlanDocument, lead?: string, labelled = false): (limit: number) => string {
  const ending = reportEnding(job.run, { lead, digest: plan.digest });
  return (limit) => planMarkdown(plan, { limit, destructiveAdvice: labelAdvice(job, labelled), ...ending });
}

function withBehindWarning({ run }: Job, plan: PlanDocument): PlanDocument {
  const message =
    `This plan lacks commits of ${run.branch} that are deployed, and shows them as undone. The merge will not undo ` +
    'them. Update the branch for a true plan.';
  return { ...plan, notes: [{ severity: 'warning', topic: 'source', message }, ...plan.notes] };
}

/** Why merging would deploy nothing, if that is known. */
function idleMerge({ inputs, run }: Job): string | undefined {
  const deployBranch = deployBranchOf(inputs, run);
  const isIdle = inputs.command === 'auto' && deployBranch !== undefined && run.branch !== deployBranch;
  return isIdle ? `This merge deploys nothing: only ${deployBranch} is applied` : undefined;
}

function leadOf(job: Job, pull: PullRequest, record: PlanRecord, hasChanges: boolean): string | undefined {
  const idle = idleMerge(job);
  if (idle) return inlineText(idle);
  return mergeNeeds(record, pull, job.inputs, codeSpan) ?? (hasChanges ? 'Merging applies this plan' : undefined);
}

function reportNeeds(job: Job, missing: string | undefined, ready: CommitStatus): Promise<void> {
  const idle = idleMerge(job);
  if (idle) return reportStatus(job, { state: 'success', description: idle });
  return reportStatus(job, missing ? { state: 'pending', description: missing } : ready);
}

/** Keeps the plan that the comment shows, and says anew what the merge needs. */
async function restate(job: Job, pull: PullRequest, comment: PlanComment, record: PlanRecord): Promise<void> {
  const labelled = hasLabel(pull, job.inputs.destructiveLabel);
  const shown = (comment.existing?.body ?? '').replace(/^.*\n/, '');
  const lead = leadOf(job, pull, record, Boolean(record.plan?.fingerprints.length));
  const text = withLead(shown, lead).replace(labelAdvice(job, !labelled), () => labelAdvice(job, labelled));
  if (job.inputs.comment && text !== shown.trimEnd()) {
    await writePlanComment(job, { ...comment, record }, (limit) => (text.length <= limit ? text : undefined));
  }
  const ready: CommitStatus = { state: 'success', description: 'Ready: the plan in the comment' };
  await reportNeeds(job, mergeNeeds(record, pull, job.inputs), ready);
}

async function publishOnPullRequest(job: Job, plan: PlanDocument, number: number, isBehind: boolean): Promise<void> {
  const { inputs, run } = job;
  const pull = await readPullRequest(job.github, number);
  const comment = preparePlanComment(job, pull, plan);
  if (!comment) return core.notice(OUTDATED);
  const { record, existing, standing } = comment;
  // Without a comment, the run for this head found no changes.
  if (isBehind && (standing || !(existing || run.pullRequest?.isNewHead))) {
    core.notice(BEHIND);
    return standing && restate(job, pull, comment, standing);
  }

  const hasNews = plan.hasChanges || plan.manifests.some(({ upgradeNews }) => upgradeNews);
  if (inputs.comment && (hasNews || existing)) {
    const lead = leadOf(job, pull, record, plan.hasChanges);
    await writePlanComment(job, comment, planView(job, plan, lead, hasLabel(pull, inputs.destructiveLabel)));
  }
  const unrecorded = !inputs.comment && needsEvidence(plan, inputs);
  const missing = unrecorded
    ? 'The merge needs a plan comment, but comment is false'
    : mergeNeeds(record, pull, inputs);
  await reportNeeds(job, missing, readyStatus(plan));
}

/** A required status must be on the queue's commit too. A failure here takes the pull request out before it lands. */
async function publishOnMergeGroup(job: Job, plan: PlanDocument): Promise<void> {
  const refusal = idleMerge(job) ? undefined : await judge(job, plan).then((verdict) => verdict.refusal, reportOf);
  if (refusal) core.warning(`The deploy of this merge would be refused. ${refusal.message}`);
  await reportStatus(job, refusal ? { state: 'failure', description: refusal.message } : readyStatus(plan));
}

/** No entry of `permissions` lets a fork's run write, so none is advised. */
function warnUnpublished({ run }: Job, thrown: unknown): void {
  if (run.pullRequest?.fromFork && failedAs('forbidden', thrown)) core.info("A fork's run cannot comment.");
  else warn(thrown);
}

export async function publishPlan(job: Job, made: PlanDocument): Promise<void> {
  const { pullRequest, event } = job.run;
  const isBehind = await isBehindBase(job, made);
  const plan = isBehind ? withBehindWarning(job, made) : made;
  await writeSummary(planView(job, plan));
  if (event === 'merge_group') await publishOnMergeGroup(job, plan);
  if (pullRequest?.state !== 'open') return;
  try {
    await publishOnPullRequest(job, plan, pullRequest.number, isBehind);
  } catch (thrown) {
    await reportStatus(job, { state: 'failure', description: 'The plan could not be shown on the pull request' });
    // Without the comment the merge would be refused, and it is better to learn that now.
    if (job.inputs.comment && !pullRequest.restricted && needsEvidence(plan, job.inputs)) throw thrown;
    warnUnpublished(job, thrown);
  }
}

async function replaceWithFailure(job: Job, error: ErrorReport): Promise<void> {
  const { run, inputs, identity } = job;
  const status: CommitStatus = { state: 'failure', description: 'The plan failed' };
  if (run.event === 'merge_group') await reportStatus(job, status);
  if (run.pullRequest?.state !== 'open') return;
  const comment = preparePlanComment(job, await readPullRequest(job.github, run.pullRequest.number), undefined);
  if (!comment) return;
  await reportStatus(job, status);
  const title = failureTitle('plan', identity.label);
  if (!inputs.comment) return;
  if (comment.standing && (await isBehindBase(job))) return core.notice(BEHIND);
  await writePlanComment(job, comment, (limit) => errorMarkdown(error, { limit, title, ...reportEnding(run) }));
}

/** Never throws: the plan's own failure is the one to report. */
export function publishFailure(job: Job, error: ErrorReport): Promise<void> {
  return replaceWithFailure(job, error).catch((thrown: unknown) => warnUnpublished(job, thrown));
}
