// Shows a plan, or its failure, where the event calls for it: job summary, comment and commit status.
import * as core from '@actions/core';
import type { PlanDocument } from '../model/documents.ts';
import { type ErrorReport, reportOf } from '../model/errors.ts';
import { errorMarkdown } from '../report/markdown/error.ts';
import { codeSpan, inlineText } from '../report/markdown/markup.ts';
import { planMarkdown } from '../report/markdown/plan.ts';
import { failureTitle, reportEnding } from './comments/framing.ts';
import { preparePlanComment, writePlanComment } from './comments/plan-comment.ts';
import { reportStatus } from './commit-status.ts';
import { judge } from './gates/evidence.ts';
import { mergeNeeds, needsText, readyStatus } from './gates/merge-needs.ts';
import { hasLabel, needsEvidence } from './gates/verdict.ts';
import { failedAs } from './github/client.ts';
import { readPullRequest } from './github/pull-requests.ts';
import type { CommitStatus } from './github/statuses.ts';
import type { Job } from './job.ts';
import { deployBranchOf } from './task.ts';
import { warn, writeSummary } from './workflow-output.ts';

const OUTDATED = 'The pull request has been closed, changed or planned again since this run began. Its comment stays.';

function planView(
  { run, inputs }: Job,
  plan: PlanDocument,
  lead?: string,
  labelled = false,
): (limit: number) => string {
  const label = codeSpan(inputs.destructiveLabel);
  const destructiveAdvice = labelled
    ? `The label ${label} allows this.`
    : `Add the label ${label} ${run.pullRequest ? 'before merging' : 'to the pull request'}.`;
  return (limit) =>
    planMarkdown(plan, { limit, destructiveAdvice, ...reportEnding(run, { lead, digest: plan.digest }) });
}

/** Why merging would deploy nothing, if that is known. */
function idleMerge({ inputs, run }: Job): string | undefined {
  const deployBranch = deployBranchOf(inputs, run);
  const isIdle = inputs.command === 'auto' && deployBranch !== undefined && run.branch !== deployBranch;
  return isIdle ? `This merge deploys nothing: only ${deployBranch} is applied` : undefined;
}

async function publishOnPullRequest(job: Job, plan: PlanDocument, number: number): Promise<void> {
  const { inputs } = job;
  const pull = await readPullRequest(job.github, number);
  const comment = preparePlanComment(job, pull, plan);
  if (!comment) return core.notice(OUTDATED);

  const idle = idleMerge(job);
  const needs = mergeNeeds(plan, pull, comment.record.shown?.at, inputs);
  const hasNews = plan.hasChanges || plan.manifests.some(({ upgradeNews }) => upgradeNews);
  if (inputs.comment && (hasNews || comment.existing)) {
    const ready = plan.hasChanges ? 'Merging applies this plan' : undefined;
    const lead = idle ? inlineText(idle) : (needsText(needs, codeSpan) ?? ready);
    await writePlanComment(job, comment, planView(job, plan, lead, hasLabel(pull, inputs.destructiveLabel)));
  }
  const unrecorded = !inputs.comment && needsEvidence(plan, inputs);
  const missing = unrecorded ? 'The merge needs a plan comment, but comment is false' : needsText(needs, String);
  const status: CommitStatus = missing ? { state: 'pending', description: missing } : readyStatus(plan);
  await reportStatus(job, idle ? { state: 'success', description: idle } : status);
}

/** A required status must be on the queue's commit too. A failure here takes the pull request out before it lands. */
async function publishOnMergeGroup(job: Job, plan: PlanDocument): Promise<void> {
  const { refusal } = idleMerge(job)
    ? { refusal: undefined }
    : await judge(job, plan).catch((thrown: unknown) => ({ refusal: reportOf(thrown) }));
  if (refusal) core.warning(`The deploy of this merge would be refused. ${refusal.message}`);
  await reportStatus(job, refusal ? { state: 'failure', description: refusal.message } : readyStatus(plan));
}

/** No entry of `permissions` lets a fork's run write, so none is advised. */
function warnUnpublished({ run }: Job, thrown: unknown): void {
  if (run.pullRequest?.fromFork && failedAs('forbidden', thrown)) core.info("A fork's run cannot comment.");
  else warn(thrown);
}

export async function publishPlan(job: Job, plan: PlanDocument): Promise<void> {
  const { pullRequest, event } = job.run;
  await writeSummary(planView(job, plan));
  if (event === 'merge_group') await publishOnMergeGroup(job, plan);
  if (pullRequest?.state !== 'open') return;
  try {
    await publishOnPullRequest(job, plan, pullRequest.number);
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
  await writePlanComment(job, comment, (limit) => errorMarkdown(error, { limit, title, ...reportEnding(run) }));
}

/** Never throws: the plan's own failure is the one to report. */
export function publishFailure(job: Job, error: ErrorReport): Promise<void> {
  return replaceWithFailure(job, error).catch((thrown: unknown) => warnUnpublished(job, thrown));
}
