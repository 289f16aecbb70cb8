// What the main step leaves to the post step when it is killed, or cannot reach GitHub.
import { rm } from 'node:fs/promises';
import * as core from '@actions/core';
import type { UnfinishedDeployment } from './publish/saved-state.ts';
import { PRIVATE_FOLDER, UNFINISHED_DEPLOYMENT } from './publish/saved-state.ts';
import { warnOnFailure } from './workflow/log.ts';

async function finishDeployment({ id, status }: UnfinishedDeployment): Promise<void> {
  const { GitHubClient } = await import('./github/client.ts');
  const { setDeploymentStatus } = await import('./github/statuses.ts');
  const { readWorkflowRun } = await import('./workflow/event.ts');
  const run = readWorkflowRun(process.env);
  const github = new GitHubClient(run, core.getInput('github-token'), new AbortController().signal);
  await setDeploymentStatus(github, { deployment_id: id, log_url: run.url }, status);
}

export async function clearLeftovers(): Promise<void> {
  const [folder, deployment] = [core.getState(PRIVATE_FOLDER), core.getState(UNFINISHED_DEPLOYMENT)];
  if (folder) await warnOnFailure(rm(folder, { recursive: true, force: true }));
  if (deployment) await warnOnFailure(finishDeployment(JSON.parse(deployment) as UnfinishedDeployment));
}
