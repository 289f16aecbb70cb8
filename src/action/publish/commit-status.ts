import * as core from '@actions/core';
import type { PlanDocument } from '../../contract/documents.ts';
import { findingsOf } from '../../contract/findings.ts';
import { shownPlanCounts } from '../../report/shown-actions.ts';
import { storedCount } from '../../report/stored.ts';
import { plural } from '../../report/wording.ts';
import type { TargetJob } from '../engine/job.ts';
import type { PlanRecord } from '../gates/plan-record.ts';
import { failedAs } from '../github/client.ts';
import { type CommitStatus, setCommitStatus } from '../github/statuses.ts';
import { warn } from '../workflow/log.ts';

/** The status of a plan that a check denies. A freeze ends by itself, so its status is pending. */
export function deniedStatus({ refusal }: Pick<PlanRecord, 'refusal'>): CommitStatus | undefined {
  if (!refusal) return undefined;
  const description = `The deploy would be refused: ${refusal.message}`;
  return { state: refusal.code === 'frozen' ? 'pending' : 'failure', description };
}

export function readyStatus(plan: PlanDocument): CommitStatus {
  const changes = shownPlanCounts(plan) || storedCount(plan) || 'an earlier deploy to finish';
  const { length } = findingsOf(plan).warnings;
  const warnings = length > 0 ? `, with ${plural(length, 'warning')}` : '';
  return { state: 'success', description: (plan.hasChanges ? `Ready: ${changes}` : 'No changes') + warnings };
}

/** Sets the status that says whether the gates would pass. It is optional, so a failure does not fail the step. */
export async function reportStatus({ github, run, identity }: TargetJob, status: CommitStatus): Promise<void> {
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
