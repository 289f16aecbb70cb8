// The one commit status of a step, which says whether the gates would pass.
import * as core from '@actions/core';
import { findingsOf } from '../../contract/findings.ts';
import { targetNames } from '../../report/markdown/fleet/names.ts';
import { shownPlanCounts } from '../../report/shown-actions.ts';
import { storedCount } from '../../report/stored.ts';
import { plural } from '../../report/wording.ts';
import { mergeNeeds } from '../gates/evaluate.ts';
import type { TargetRecord } from '../gates/fleet-record.ts';
import { failedAs } from '../github/client.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { type CommitStatus, setCommitStatus } from '../github/statuses.ts';
import { warn } from '../workflow/log.ts';
import { deployBranchOf } from '../workflow/task.ts';
import { plansOf, type Review, type StepJob } from './review-targets.ts';

const MOST_NAMED = 3;

export const NOT_COMPARED: CommitStatus = {
  state: 'pending',
  description: 'Nothing was compared: this run has no credentials',
};

export function whyMergeDeploysNothing({ inputs, run }: StepJob): string | undefined {
  const deployBranch = deployBranchOf(inputs, run);
  const isOtherBranch = inputs.command === 'auto' && deployBranch !== undefined && run.branch !== deployBranch;
  return isOtherBranch ? `This merge deploys nothing: only ${deployBranch} is applied` : undefined;
}

/** Such as ` in staging`, for some of a fleet's targets. Empty for a step that is its own target. */
export function whereIn(
  { job, targets }: Review,
  some: { slot: string }[],
  quote: (name: string) => string = String,
): string {
  const own = targets.filter(({ slot }) => slot !== job.identity.slot);
  const names = own.filter((target) => some.some(({ slot }) => slot === target.slot)).map(({ name }) => name);
  const all = own.map(({ name }) => name);
  return names.length > 0 ? ` in ${targetNames(names, all, quote, MOST_NAMED)}` : '';
}

function failedIn(review: Review, failed: { slot: string }[]): CommitStatus | undefined {
  return failed.length > 0 ? { state: 'failure', description: `The plan failed${whereIn(review, failed)}` } : undefined;
}

/** The status of a run in which some target has no plan. */
export function failedStatus(review: Review): CommitStatus | undefined {
  const failed = review.targets.filter(({ error }) => error);
  const skipped = review.targets.filter(({ plan }) => !plan);
  const description = `Nothing was compared${whereIn(review, skipped)}: this run has no credentials`;
  return failedIn(review, failed) ?? (skipped.length > 0 ? { ...NOT_COMPARED, description } : undefined);
}

/** The same for the records of a comment, which an earlier run may have written. */
export function unplannedStatus(review: Review, records: TargetRecord[]): CommitStatus | undefined {
  return (
    failedStatus(review) ??
    failedIn(
      review,
      records.filter(({ record }) => !record.plan),
    )
  );
}

/** The status of plans that a check denies. A freeze ends by itself, so its status is pending and any other comes first. */
export function deniedStatus(review: Review, records: TargetRecord[]): CommitStatus | undefined {
  const denied = records.flatMap(({ slot, record: { refusal } }) => (refusal ? { slot, ...refusal } : []));
  const first = denied.find(({ code }) => code !== 'frozen') ?? denied[0];
  if (!first) return undefined;
  const alike = denied.filter(({ message }) => message === first.message);
  const description = `The deploy would be refused${whereIn(review, alike)}: ${first.message}`;
  return { state: first.code === 'frozen' ? 'pending' : 'failure', description };
}

/** What the merge still needs, and for which targets unless it is all that have changes. */
export function missingFor(
  review: Review,
  pull: PullRequest,
  records: TargetRecord[],
  quote: (text: string) => string = String,
): string | undefined {
  const needsOf = (some: TargetRecord[]): string | undefined =>
    mergeNeeds(
      some.map(({ record }) => record),
      pull,
      review.job.inputs,
      quote,
    );
  const needs = needsOf(records);
  const lacking = records.filter((one) => needsOf([one]));
  const isAll = records.every((one) => lacking.includes(one) || !one.record.plan?.fingerprints.length);
  const where = isAll ? '' : whereIn(review, lacking, quote);
  return needs && where ? `${needs}, for its changes${where}` : needs;
}

export function readyStatus(review: Review): CommitStatus {
  const plans = plansOf(review);
  const changing = plans.filter(({ hasChanges }) => hasChanges).length;
  const plan = review.single?.plan;
  const changes = plan
    ? shownPlanCounts(plan) || storedCount(plan) || 'an earlier deploy to finish'
    : `changes in ${changing} of ${plural(plans.length, 'target')}`;
  const { size } = new Set(plans.flatMap((each) => findingsOf(each).warnings.map(({ message }) => message)));
  const warnings = size > 0 ? `, with ${plural(size, 'warning')}` : '';
  return { state: 'success', description: (changing > 0 ? `Ready: ${changes}` : 'No changes') + warnings };
}

export function pullRequestStatus(
  review: Review,
  records: TargetRecord[],
  missing: string | undefined,
  ready: CommitStatus,
): CommitStatus {
  const reason = whyMergeDeploysNothing(review.job);
  const fromNeeds: CommitStatus = missing ? { state: 'pending', description: missing } : ready;
  const ofPlans: CommitStatus = reason
    ? { state: 'success', description: reason }
    : (deniedStatus(review, records) ?? fromNeeds);
  return unplannedStatus(review, records) ?? ofPlans;
}

/** The status is optional, so a failure does not fail the step. */
export async function reportStatus({ github, run, identity }: StepJob, status: CommitStatus): Promise<void> {
  const context = identity.label ? `tazuna (${identity.label})` : 'tazuna';
  const where = { sha: run.pullRequest?.head ?? run.commit, context, target_url: run.url };
  try {
    await setCommitStatus(github, where, status);
  } catch (thrown) {
    if (!failedAs('forbidden', thrown)) return warn(thrown);
    return core.info("No commit status was set. To get one, add `statuses: write` to the job's permissions.");
  }
  if (identity.matrixValues.length === 0) return;
  core.notice(
    `The commit status "${context}" is named after these matrix values: ${identity.matrixValues.join(', ')}. ` +
      'Changing one renames the status, and branch protection then waits for the old name. ' +
      'Set the instance input to the value that names the cluster, and require the resulting status.',
  );
}
