// Which command an event and the inputs call for.
import { TazunaError } from '../../base/errors.ts';
import type { WorkflowRun } from './event.ts';
import type { Inputs } from './inputs.ts';

type Task = { command: Exclude<Inputs['command'], 'auto'> } | { command: 'nothing'; reason: string };

type TaskInputs = Pick<Inputs, 'command' | 'deployBranch' | 'planDigest' | 'overrideReason'>;
type Trigger = Pick<WorkflowRun, 'event' | 'branch' | 'defaultBranch' | 'branchDeleted' | 'pullRequest'>;

function refusal(message: string, remedy: string): TazunaError {
  return new TazunaError('usage', message, { remedy });
}

export function deployBranchOf(inputs: TaskInputs, run: Trigger): string | undefined {
  return inputs.deployBranch ?? run.defaultBranch;
}

function automaticTask(inputs: TaskInputs, run: Trigger): Task {
  const deployBranch = deployBranchOf(inputs, run);
  const onDeployBranch = run.branch !== undefined && run.branch === deployBranch;
  if (run.pullRequest) {
    const isOpen = run.pullRequest.state === 'open';
    return isOpen ? { command: 'plan' } : { command: 'nothing', reason: 'The pull request is closed.' };
  }
  switch (run.event) {
    case 'push':
      return { command: onDeployBranch ? 'apply' : 'plan' };
    case 'merge_group':
      return { command: 'plan' };
    case 'schedule':
      return { command: 'drift' };
    case 'workflow_dispatch':
      if (!inputs.planDigest && !inputs.overrideReason) return { command: 'plan' };
      if (onDeployBranch) return { command: 'apply' };
      throw refusal(`Only ${deployBranch} is applied.`, `Run the workflow from ${deployBranch}, or set deploy-branch.`);
    default:
      throw refusal(`There is no automatic command for the ${run.event} event.`, 'Set the command input.');
  }
}

/** Throws if the event must not run this command or use an override. */
function assertAllowed(command: string, inputs: TaskInputs, { event, pullRequest }: Trigger): void {
  if (event === 'pull_request_target' && pullRequest?.fromFork) {
    throw refusal(
      "Refusing a fork's pull request under pull_request_target: rendering would run its code beside your credentials.",
      'Use the pull_request event, which gives forks no secrets.',
    );
  }
  const manualOnly = ['rollback', 'destroy'].includes(command) ? command : inputs.overrideReason && 'override-reason';
  if (manualOnly && event !== 'workflow_dispatch') {
    throw refusal(`${manualOnly} is not allowed on the ${event} event.`, 'Run it by hand, with workflow_dispatch.');
  }
}

/** Only this command deploys a pull request before its merge, and removes something without a person asking. */
function previewTask({ event, pullRequest }: Trigger): Task {
  if (pullRequest?.fromFork)
    return { command: 'nothing', reason: "A fork's pull request gets no preview: its code would run in your cluster." };
  if (pullRequest || event === 'schedule' || event === 'workflow_dispatch') return { command: 'preview' };
  throw refusal(
    `preview is not allowed on the ${event} event.`,
    "Run it on a pull request's events, and on a schedule.",
  );
}

function namedTask(inputs: TaskInputs, run: Trigger): Task {
  if (inputs.command === 'auto') return automaticTask(inputs, run);
  return inputs.command === 'preview' ? previewTask(run) : { command: inputs.command };
}

export function chooseTask(inputs: TaskInputs, run: Trigger): Task {
  if (run.branchDeleted) return { command: 'nothing', reason: 'The push deleted its branch or tag.' };
  const task = namedTask(inputs, run);
  if (task.command === 'nothing') return task;
  assertAllowed(task.command, inputs, run);
  if (task.command !== 'apply') return task;
  if (run.pullRequest?.state === 'closed') return { command: 'nothing', reason: 'The pull request was not merged.' };
  if (run.event !== 'merge_group' && run.pullRequest?.state !== 'open') return task;
  throw refusal('A pull request is applied only once it is merged.', 'Use command: plan here, and apply on push.');
}
