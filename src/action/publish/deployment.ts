// The GitHub deployment that records a run, with a final status however the run ends.
import * as core from '@actions/core';
import { messageOf } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { Job } from '../engine/job.ts';
import type { GitHubClient } from '../github/client.ts';
import { createDeployment, type DeploymentStatus, setDeploymentStatus } from '../github/statuses.ts';
import type { WorkflowRun } from '../workflow/event.ts';
import { warnOnFailure } from '../workflow/log.ts';
import type { UnfinishedDeployment } from './saved-state.ts';
import { UNFINISHED_DEPLOYMENT } from './saved-state.ts';

const INTERRUPTED: DeploymentStatus = { state: 'error', description: 'The run was cancelled or killed' };

function statusOf({ command, outcome, error }: ResultDocument): DeploymentStatus {
  if (outcome === 'cancelled') return INTERRUPTED;
  if (outcome !== 'succeeded') return { state: 'failure', description: error?.message ?? `The ${command} ${outcome}` };
  return { state: command === 'destroy' ? 'inactive' : 'success', description: `The ${command} succeeded` };
}

async function finish(github: GitHubClient, run: WorkflowRun, unfinished: UnfinishedDeployment): Promise<void> {
  core.saveState(UNFINISHED_DEPLOYMENT, unfinished);
  await setDeploymentStatus(github, { deployment_id: unfinished.id, log_url: run.url }, unfinished.status);
  core.saveState(UNFINISHED_DEPLOYMENT, '');
}

export async function asDeployment(
  { inputs, run, github, signal }: Job,
  command: ResultDocument['command'],
  work: () => Promise<ResultDocument>,
): Promise<ResultDocument> {
  if (!inputs.deployment) return work();
  const override = inputs.overrideReason ? `, overriding the gates: ${inputs.overrideReason}` : '';
  const id = await createDeployment(github, {
    sha: run.commit,
    environment: inputs.deployment,
    task: command === 'apply' ? 'deploy' : `deploy:${command}`,
    description: `tazuna ${command} by ${run.actor}${override}`,
  });
  let status = INTERRUPTED;
  core.saveState(UNFINISHED_DEPLOYMENT, { id, status });
  try {
    const started: DeploymentStatus = { state: 'in_progress', description: `The ${command} is running` };
    await warnOnFailure(setDeploymentStatus(github, { deployment_id: id, log_url: run.url }, started));
    const result = await work();
    status = statusOf(result);
    return result;
  } catch (thrown) {
    if (!signal.aborted) status = { state: 'failure', description: messageOf(thrown) };
    throw thrown;
  } finally {
    await warnOnFailure(finish(github, run, { id, status }));
  }
}
