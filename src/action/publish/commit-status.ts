import * as core from '@actions/core';
import type { TargetJob } from '../engine/job.ts';
import { failedAs } from '../github/client.ts';
import { type CommitStatus, setCommitStatus } from '../github/statuses.ts';
import { warn } from '../workflow/log.ts';

/** Says before a merge whether the gates would pass. A workflow may do without it. */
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
