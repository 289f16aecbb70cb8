// The GitHub deployment that records a run, with a final status however the run ends.
import * as core from '@actions/core';
import { messageOf } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { TargetJob } from '../engine/job.ts';
import { GitHubClient } from '../github/client.ts';
import { createDeployment, type DeploymentStatus, setDeploymentStatus } from '../github/statuses.ts';
import { readWorkflowRun } from '../workflow/event.ts';
import { UNFINISHED_DEPLOYMENT, warn, warnOnFailure } from '../workflow/log.ts';

const INTERRUPTED: DeploymentStatus = { state: 'error', description: 'The run was cancelled or killed' };

function statusOf({ command, outcome, error }: ResultDocument): DeploymentStatus {
  if (outcome === 'cancelled') return INTERRUPTED;
  if (outcome !== 'succeeded') return { state: 'failure', description: error?.message ?? `The ${command} ${outcome}` };
  return { state: command === 'destroy' ? 'inactive' : 'success', description: `The ${command} succeeded` };
}

/** For the post step: sets the final status that the main step saved, but did not get to send. */
export async function finishSaved(saved: string): Promise<void> {
  const { id, status } = JSON.parse(saved) as { id: number; status: DeploymentStatus };
  const run = readWorkflowRun(process.env);
  const github = new GitHubClient(run, core.getInput('github-token'), new AbortController().signal);
  await setDeploymentStatus(github, { deployment_id: id, log_url: run.url }, status);
}

export async function asDeployment(
  { inputs, deployment, run, github, signal }: TargetJob,
  command: ResultDocument['command'],
  work: () => Promise<ResultDocument>,
): Promise<ResultDocument> {
  if (!deployment) return work();
  const override = inputs.overrideReason ? `, overriding the gates: ${inputs.overrideReason}` : '';
  const id = await createDeployment(github, {
    sha: run.commit,
    environment: deployment,
    task: command === 'apply' ? 'deploy' : `deploy:${command}`,
    description: `tazuna ${command} by ${run.actor}${override}`,
  });
  const where = { deployment_id: id, log_url: run.url };
  const key = `${UNFINISHED_DEPLOYMENT}${id}`;
  let status = INTERRUPTED;
  core.saveState(key, { id, status });
  try {
    const started: DeploymentStatus = { state: 'in_progress', description: `The ${command} is running` };
    await warnOnFailure(setDeploymentStatus(github, where, started));
    const result = await work();
    status = statusOf(result);
    return result;
  } catch (thrown) {
    if (!signal.aborted) status = { state: 'failure', description: messageOf(thrown) };
    throw thrown;
  } finally {
    core.saveState(key, { id, status });
    await setDeploymentStatus(github, where, status).then(() => core.saveState(key, ''), warn);
  }
}
