// Which command an event and the inputs call for.
import { TazunaError } from '../../base/errors.ts';
import type { WorkflowRun } from './event.ts';
import type { Inputs } from './inputs.ts';

export type Task = { command: Exclude<Inputs['command'], 'auto'> } | { command: 'nothing'; reason: string };

type Choices = Pick<Inputs, 'command' | 'deployBranch' | 'planDigest' | 'overrideReason'>;
type Occasion = Pick<WorkflowRun, 'event' | 'branch' | 'defaultBranch' | 'branchDeleted' | 'pullRequest'>;

function refusal(message: string, remedy: string): TazunaError {
  return new TazunaError('usage', message, { remedy });
}

export function deployBranchOf(inputs: Choices, run: Occasion): string | undefined {
  return inputs.deployBranch ?? run.defaultBranch;
}

function automaticTask(inputs: Choices, run: Occasion): Task {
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

export function chooseTask(inputs: Choices, run: Occasion): Task {
  if (run.branchDeleted) return { command: 'nothing', reason: 'The push deleted its branch or tag.' };
  const task: Task = inputs.command === 'auto' ? automaticTask(inputs, run) : { command: inputs.command };
  if (task.command === 'nothing') return task;

  if (run.event === 'pull_request_target' && run.pullRequest?.fromFork) {
    throw refusal(
      "Refusing a fork's pull request under pull_request_target: rendering would run its code beside your credentials.",
      'Use the pull_request event, which gives forks no secrets.',
    );
  }
  if (run.event !== 'workflow_dispatch') {
    const byHand = ['rollback', 'destroy'].includes(task.command) ? task.command : undefined;
    const misplaced = byHand ?? (inputs.overrideReason && 'override-reason');
    if (misplaced) {
      throw refusal(
        `${misplaced} is not allowed on the ${run.event} event.`,
        'Run it by hand, with workflow_dispatch.',
      );
    }
  }
  const unmerged = run.event === 'merge_group' || (run.pullRequest && run.pullRequest.state !== 'merged');
  if (task.command === 'apply' && unmerged) {
    if (run.pullRequest?.state === 'closed') return { command: 'nothing', reason: 'The pull request was not merged.' };
    throw refusal('A pull request is applied only once it is merged.', 'Use command: plan here, and apply on push.');
  }
  return task;
}
