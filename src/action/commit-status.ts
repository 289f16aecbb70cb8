import * as core from '@actions/core';
import { failedAs } from './github/client.ts';
import { type CommitStatus, setCommitStatus } from './github/statuses.ts';
import type { Job } from './job.ts';
import { warnOnFailure } from './workflow-output.ts';

/** Says before a merge whether the gates would pass. A workflow may do without it. */
export async function reportStatus({ github, run, identity }: Job, status: CommitStatus): Promise<void> {
  const context = identity.label ? `tazuna (${identity.label})` : 'tazuna';
  const where = { sha: run.pullRequest?.head ?? run.commit, context, target_url: run.url };
  await warnOnFailure(
    setCommitStatus(github, where, status).catch((thrown: unknown) => {
      if (!failedAs('forbidden', thrown)) throw thrown;
      core.info("No commit status was set. To get one, add `statuses: write` to the job's permissions.");
    }),
  );
}
