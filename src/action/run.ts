// One step of a workflow, from its inputs to its exit code.

import { setMaxListeners } from 'node:events';
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import * as core from '@actions/core';
import { type ErrorReport, TazunaError } from '../base/errors.ts';
import { apply } from './commands/apply.ts';
import { plan } from './commands/plan.ts';
import { check, destroy, drift, rollback } from './commands/ungated.ts';
import type { Job, TargetJob } from './engine/job.ts';
import { CANCEL_SIGNALS } from './engine/process.ts';
import { GitHubClient } from './github/client.ts';
import { publishError, setAppliedOutput, setHeldOutput } from './publish/outputs.ts';
import { publish } from './publish/publish.ts';
import { readWorkflowRun } from './workflow/event.ts';
import { identityOf } from './workflow/identity.ts';
import { assertFitsFleet, isFleet, readInputs } from './workflow/inputs.ts';
import { STEP_LOG } from './workflow/job-log.ts';
import { failStep, failureOf, makeTempFolder, PRIVATE_FOLDER } from './workflow/log.ts';
import { chooseTask } from './workflow/task.ts';

const COMMANDS = { check, plan, apply, drift, rollback, destroy };

function abortOnCancel(): AbortSignal {
  const controller = new AbortController();
  const reason = new TazunaError('cancelled', 'The run was cancelled.', { remedy: 'Run the job again to finish.' });
  for (const name of CANCEL_SIGNALS) process.on(name, () => controller.abort(reason));
  // Each running engine listens too.
  setMaxListeners(0, process, controller.signal);
  return controller.signal;
}

async function runPreview(job: TargetJob): Promise<ErrorReport[]> {
  const { preview } = await import('./commands/preview.ts');
  const { publishPreviews } = await import('./publish/preview.ts');
  return publishPreviews(job, await preview(job));
}

async function runStep(enginePath: string, signal: AbortSignal): Promise<ErrorReport[]> {
  const startedAt = Date.now();
  setAppliedOutput(false);
  setHeldOutput([]);
  const inputs = readInputs(core.getInput);
  for (const secret of [inputs.token, inputs.secretKey]) if (secret) core.setSecret(secret);
  const run = readWorkflowRun(process.env);
  const task = chooseTask(inputs, run);
  if (task.command === 'nothing') {
    core.info(`${task.reason} There is nothing to do.`);
    return [];
  }

  if (isFleet(inputs)) assertFitsFleet(inputs);
  const github = new GitHubClient(run, inputs.token, signal);
  const job: Job = { inputs, run, github, enginePath, startedAt, signal, log: STEP_LOG };
  const { environment, context, kubeconfig, deployment } = inputs;
  const identity = identityOf(inputs, run.step);
  const privateFolder = await makeTempFolder();
  core.saveState(PRIVATE_FOLDER, privateFolder);
  const target: TargetJob = { ...job, environment, context, kubeconfig, deployment, identity, privateFolder };
  try {
    const { command } = task;
    if (command === 'preview') return await runPreview(target);
    if (!isFleet(inputs) || command === 'destroy') return await publish(await COMMANDS[command](target));
    const { runFleet } = await import('./commands/fleet/commands.ts');
    return await runFleet(command, target);
  } finally {
    await rm(privateFolder, { recursive: true, force: true });
  }
}

export async function run(engine: URL): Promise<void> {
  const signal = abortOnCancel();
  try {
    for (const failure of await runStep(fileURLToPath(engine), signal)) failStep(failure);
  } catch (thrown) {
    failStep(await publishError(failureOf(thrown, signal)));
  }
}
