// What the main step leaves to the post step when it is killed, or cannot reach GitHub.
import { rm } from 'node:fs/promises';
import * as core from '@actions/core';
import type { DeploymentStatus } from './github/statuses.ts';
import { warnOnFailure } from './workflow-output.ts';

/** Names of saved state. */
export const PRIVATE_FOLDER = 'privateFolder';
export const UNFINISHED_DEPLOYMENT = 'unfinishedDeployment';

export interface UnfinishedDeployment {
  id: number;
  /** The final status that it should get. */
  status: DeploymentStatus;
}

async function finishDeployment({ id, status }: UnfinishedDeployment): Promise<void> {
  const { GitHubClient } = await import('./github/client.ts');
  const { setDeploymentStatus } = await import('./github/statuses.ts');
  const { readWorkflowRun } = await import('./workflow-run.ts');
  const run = readWorkflowRun(process.env);
  const github = new GitHubClient(run, core.getInput('github-token'), new AbortController().signal);
  await setDeploymentStatus(github, { deployment_id: id, log_url: run.url }, status);
}

export async function clearLeftovers(): Promise<void> {
  const [folder, deployment] = [core.getState(PRIVATE_FOLDER), core.getState(UNFINISHED_DEPLOYMENT)];
  if (folder) await warnOnFailure(rm(folder, { recursive: true, force: true }));
  if (deployment) await warnOnFailure(finishDeployment(JSON.parse(deployment) as UnfinishedDeployment));
}
