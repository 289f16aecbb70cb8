// Shows a plan, or its failure, where the event calls for it: job summary, comment and commit status.

import * as core from '@actions/core';
import { type ErrorReport, reportOf } from '../../base/errors.ts';
import { oneLine } from '../../base/printable.ts';
import type { Note, PlanDocument } from '../../contract/documents.ts';
import { isFinding } from '../../contract/findings.ts';
import { holdWarnings } from '../../report/holds.ts';
import { alert, codeSpan, fence, inlineText } from '../../report/markdown/markup.ts';
import { planMarkdown } from '../../report/markdown/plan.ts';
import type { TargetJob } from '../engine/job.ts';
import { isBehindBase } from '../gates/checkout.ts';
import { hasLabel, mergeNeeds, needsPullRequests } from '../gates/evaluate.ts';
import { runGates } from '../gates/merged-pull-requests.ts';
import type { PlanRecord } from '../gates/plan-record.ts';
import { undeployedBase } from '../gates/undeployed-base.ts';
import { failedAs } from '../github/client.ts';
import { type PullRequest, readPullRequest } from '../github/pull-requests.ts';
import type { CommitStatus } from '../github/statuses.ts';
import { shortSha } from '../workflow/event.ts';
import { warn } from '../workflow/log.ts';
import { deployBranchOf } from '../workflow/task.ts';
import { deniedStatus, readyStatus, reportStatus } from './commit-status.ts';
import { failureView, reportFooter, withLead } from './footer.ts';
import { logPlanAndSetOutputs, type View, writeSummary } from './outputs.ts';
import { type PlanComment, preparePlanComment, writePlanComment } from './plan-comment.ts';

const OUTDATED = 'The pull request has been closed, changed or planned again since this run began. Its comment stays.';
const BEHIND = 'This run rendered an old base, so the earlier plan stands. Update the branch to plan again.';
const OTHER_TAGS = 'The merge deploys the tags that its own run gets in `images`, which may differ from those shown';

function labelAdvice({ run, inputs }: TargetJob, labelled: boolean): string {
  const label = codeSpan(inputs.destructiveLabel);
  if (labelled) return `The label ${label} allows this.`;
  return `Add the label ${label} ${run.pullRequest ? 'before merging' : 'to the pull request'}.`;
}

function planView(job: TargetJob, plan: PlanDocument, lead?: string, labelled = false): View {
  const footer = reportFooter(job.run, lead, plan.digest);
  return (limit) => planMarkdown(plan, { limit, destructiveAdvice: labelAdvice(job, labelled), ...footer });
}

function withBehindWarning({ run }: TargetJob, plan: PlanDocument): PlanDocument {
  const message =
    `This plan lacks commits of ${run.branch} that are deployed, and shows them as undone. The merge will not undo ` +
    'them. Update the branch for a true plan.';
  return { ...plan, notes: [{ severity: 'warning', topic: 'source', message }, ...plan.notes] };
}

/** Warns in the log too, because a plan without changes is easily taken for harmless. */
async function undeployedBaseWarning(job: TargetJob, plan: PlanDocument): Promise<Note | undefined> {
  const tip = whyMergeDeploysNothing(job) ? undefined : await undeployedBase(job, plan);
  if (!tip) return undefined;
  const message =
    `${job.run.branch} is not yet deployed at ${shortSha(tip)}. This plan compares with the cluster, so it includes ` +
    `what is waiting there, and lacks any change that undoes it. If this pull request undoes some of it, plan again ` +
    'after that deploy, or the merge will be refused.';
  core.warning(message);
  return { severity: 'warning', topic: 'undeployed-base', message };
}

function whyMergeDeploysNothing({ inputs, run }: TargetJob): string | undefined {
  const deployBranch = deployBranchOf(inputs, run);
  const isOtherBranch = inputs.command === 'auto' && deployBranch !== undefined && run.branch !== deployBranch;
  return isOtherBranch ? `This merge deploys nothing: only ${deployBranch} is applied` : undefined;
}

function leadOf(job: TargetJob, pull: PullRequest, record: PlanRecord, hasChanges: boolean): string | undefined {
  const reason = whyMergeDeploysNothing(job);
  if (reason) return inlineText(reason);
  const denied = deniedStatus(record);
  if (denied) return inlineText(denied.description);
  const lead = mergeNeeds(record, pull, job.inputs, codeSpan) ?? (hasChanges ? 'Merging applies this plan' : undefined);
  return lead && job.inputs.images.length > 0 ? `${lead}. ${OTHER_TAGS}` : lead;
}

function reportNeeds(
  job: TargetJob,
  record: PlanRecord,
  missing: string | undefined,
  ready: CommitStatus,
): Promise<void> {
  const reason = whyMergeDeploysNothing(job);
  if (reason) return reportStatus(job, { state: 'success', description: reason });
  return reportStatus(job, deniedStatus(record) ?? (missing ? { state: 'pending', description: missing } : ready));
}

/** Keeps the plan that the comment shows, and updates only what the merge still needs. */
async function refreshNeeds(
  job: TargetJob,
  pull: PullRequest,
  comment: PlanComment,
  record: PlanRecord,
): Promise<void> {
  const labelled = hasLabel(pull, job.inputs.destructiveLabel);
  const shown = (comment.existing?.body ?? '').replace(/^.*\n/, '');
  const lead = leadOf(job, pull, record, Boolean(record.plan?.fingerprints.length));
  const text = withLead(shown, lead).replace(labelAdvice(job, !labelled), () => labelAdvice(job, labelled));
  if (job.inputs.comment && text !== shown.trimEnd()) {
    await writePlanComment(job, { ...comment, record }, (limit) => (text.length <= limit ? text : undefined));
  }
  const ready: CommitStatus = { state: 'success', description: 'Ready: the plan in the comment' };
  await reportNeeds(job, record, mergeNeeds(record, pull, job.inputs), ready);
}

/** The server repeats its warnings in every plan, so they alone do not call for a comment. */
function needsComment({ hasChanges, manifests, notes }: PlanDocument): boolean {
  const hasFindings = notes.some((note) => isFinding(note) && note.topic !== 'server-warning');
  const hasUndeployedBase = notes.some(({ topic }) => topic === 'undeployed-base');
  return hasChanges || hasFindings || hasUndeployedBase || manifests.some(({ upgradeNews }) => upgradeNews);
}

async function publishOnPull(job: TargetJob, plan: PlanDocument, number: number, isBehind: boolean): Promise<void> {
  const { inputs, run } = job;
  const pull = await readPullRequest(job.github, number);
  const comment = preparePlanComment(job, pull, plan);
  if (!comment) return core.notice(OUTDATED);
  const { record, existing, current } = comment;
  // A plan of an old base does not replace an earlier one. If there is no comment, the earlier plan had no changes.
  if (isBehind && (current || !(existing || run.pullRequest?.isNewHead))) {
    core.notice(BEHIND);
    return current && refreshNeeds(job, pull, comment, current);
  }

  if (inputs.comment && (needsComment(plan) || existing)) {
    const lead = leadOf(job, pull, record, plan.hasChanges);
    await writePlanComment(job, comment, planView(job, plan, lead, hasLabel(pull, inputs.destructiveLabel)));
  }
  const unrecorded = !inputs.comment && needsPullRequests(plan, inputs);
  const missing = unrecorded
    ? 'The merge needs a plan comment, but comment is false'
    : mergeNeeds(record, pull, inputs);
  await reportNeeds(job, record, missing, readyStatus(plan));
}

/** A required status must be set on the merge queue's commit too. A failure removes the pull request from the queue. */
async function publishOnMergeGroup(job: TargetJob, plan: PlanDocument): Promise<void> {
  if (whyMergeDeploysNothing(job)) return reportStatus(job, readyStatus(plan));
  const refusal = plan.refusal ?? (await runGates(job, plan).then((result) => result.refusal, reportOf));
  if (refusal) core.warning(`The deploy of this merge would be refused. ${refusal.message}`);
  await reportStatus(job, refusal ? { state: 'failure', description: refusal.message } : readyStatus(plan));
}

/** A fork's run cannot write whatever its `permissions` are, so it gets no advice to add one. */
function warnUnpublished({ run }: TargetJob, thrown: unknown): void {
  if (run.pullRequest?.fromFork && failedAs('forbidden', thrown)) core.info("A fork's run cannot comment.");
  else warn(thrown);
}

export async function publishPlan(job: TargetJob, made: PlanDocument): Promise<undefined> {
  await logPlanAndSetOutputs(made);
  for (const message of holdWarnings(made)) core.warning(oneLine(message));
  const { pullRequest, event } = job.run;
  const isBehind = await isBehindBase(job, made);
  const undeployed = await undeployedBaseWarning(job, made);
  const warned = undeployed ? { ...made, notes: [undeployed, ...made.notes] } : made;
  const plan = isBehind ? withBehindWarning(job, warned) : warned;
  await writeSummary(planView(job, plan));
  if (event === 'merge_group') await publishOnMergeGroup(job, plan);
  if (pullRequest?.state !== 'open') return;
  try {
    await publishOnPull(job, plan, pullRequest.number, isBehind);
  } catch (thrown) {
    await reportStatus(job, { state: 'failure', description: 'The plan could not be shown on the pull request' });
    // Without the comment the merge would be refused, so fail now.
    if (job.inputs.comment && !pullRequest.restricted && needsPullRequests(plan, job.inputs)) throw thrown;
    warnUnpublished(job, thrown);
  }
}

export async function publishPlanWithoutCluster(job: TargetJob, notRendered: string | undefined): Promise<undefined> {
  const message =
    'Nothing was compared with a cluster: runs for forks and Dependabot get no credentials. The project is valid' +
    (notRendered ? ', but cannot be rendered without its secrets.' : ' and renders.') +
    (job.inputs.requireReviewedPlan ? ' If the merge changes the cluster, it will be refused as not reviewed.' : '');
  core.notice(notRendered ? `${message}\n${notRendered}` : message);
  const details = notRendered ? `\n\n${fence(notRendered)}` : '';
  await writeSummary(() => `### Tazuna plan\n\n${alert('NOTE', message)}${details}`);
  await reportStatus(job, { state: 'pending', description: 'Nothing was compared: this run has no credentials' });
}

async function replaceWithFailure(job: TargetJob, error: ErrorReport): Promise<void> {
  const { run, inputs } = job;
  const status: CommitStatus = { state: 'failure', description: 'The plan failed' };
  if (run.event === 'merge_group') await reportStatus(job, status);
  if (run.pullRequest?.state !== 'open') return;
  const comment = preparePlanComment(job, await readPullRequest(job.github, run.pullRequest.number), undefined);
  if (!comment) return;
  await reportStatus(job, status);
  if (!inputs.comment) return;
  if (comment.current && (await isBehindBase(job))) return core.notice(BEHIND);
  await writePlanComment(job, comment, failureView(job, 'plan', error));
}

/** Never throws: the plan's own failure is the one to report. */
export function publishFailedPlan(job: TargetJob, error: ErrorReport): Promise<void> {
  return replaceWithFailure(job, error).catch((thrown: unknown) => warnUnpublished(job, thrown));
}
