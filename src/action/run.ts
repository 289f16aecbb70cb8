// One step of a workflow, from its inputs to its exit code.
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import * as core from '@actions/core';
import { type ErrorReport, reportOf, TazunaError } from '../base/errors.ts';
import { errorMarkdown } from '../report/markdown/error.ts';
import { apply } from './commands/apply.ts';
import { check } from './commands/check.ts';
import { drift } from './commands/drift.ts';
import { plan } from './commands/plan.ts';
import { destroy, rollback } from './commands/recover.ts';
import { CANCEL_SIGNALS } from './engine/process.ts';
import { GitHubClient } from './github/client.ts';
import { PRIVATE_FOLDER } from './publish/saved-state.ts';
import { readWorkflowRun } from './workflow/event.ts';
import { identityOf } from './workflow/identity.ts';
import { readInputs } from './workflow/inputs.ts';
import { failStep, makeTempFolder, writeErrorSummary } from './workflow/log.ts';
import { chooseTask } from './workflow/task.ts';

/** A command throws, or returns a failure that it has already put in the job summary. */
const COMMANDS = { check, plan, apply, drift, rollback, destroy };

function abortOnCancel(): AbortSignal {
  const controller = new AbortController();
  const reason = new TazunaError('cancelled', 'The run was cancelled.', { remedy: 'Run the job again to finish.' });
  for (const name of CANCEL_SIGNALS) process.on(name, () => controller.abort(reason));
  return controller.signal;
}

async function runStep(enginePath: string, signal: AbortSignal): Promise<ErrorReport | undefined> {
  const startedAt = Date.now();
  const { env } = process;
  core.setOutput('applied', false);
  const inputs = readInputs(core.getInput);
  for (const secret of [inputs.token, inputs.secretKey]) if (secret) core.setSecret(secret);
  const run = readWorkflowRun(env);
  const task = chooseTask(inputs, run);
  if (task.command === 'nothing') {
    core.info(`${task.reason} There is nothing to do.`);
    return undefined;
  }

  const privateFolder = await makeTempFolder(env);
  core.saveState(PRIVATE_FOLDER, privateFolder);
  const github = new GitHubClient(run, inputs.token, signal);
  const identity = identityOf(inputs, run.step);
  try {
    return await COMMANDS[task.command]({
      inputs,
      run,
      identity,
      github,
      env,
      enginePath,
      privateFolder,
      startedAt,
      signal,
    });
  } finally {
    await rm(privateFolder, { recursive: true, force: true });
  }
}

export async function run(engine: URL): Promise<void> {
  const signal = abortOnCancel();
  try {
    const failure = await runStep(fileURLToPath(engine), signal);
    if (failure) failStep(failure);
  } catch (thrown) {
    if (thrown instanceof Error) core.debug(thrown.stack ?? '');
    const error = reportOf(signal.aborted ? signal.reason : thrown);
    failStep(error);
    await writeErrorSummary((limit) => errorMarkdown(error, { limit, title: 'Tazuna failed' }));
  }
}
