import { expect, test } from 'vitest';
import { chooseTask } from '../../src/action/workflow/task.ts';

const pull = (state: string, fromFork = false) => ({ pullRequest: { state, fromFork } });

function choose(event: string, run: object, inputs: object) {
  const trigger = { event, branch: 'main', defaultBranch: 'main', branchDeleted: false, ...run };
  return chooseTask({ command: 'auto', ...inputs }, trigger).command;
}

test.each([
  ['pull_request', pull('open'), {}, 'plan'],
  ['pull_request_review', pull('open'), {}, 'plan'],
  ['pull_request_target', pull('open'), {}, 'plan'],
  ['pull_request', pull('merged'), {}, 'nothing'],
  ['pull_request', pull('merged'), { command: 'apply' }, 'apply'],
  ['pull_request', pull('closed'), { command: 'apply' }, 'nothing'],
  ['push', {}, {}, 'apply'],
  ['push', { branch: 'topic' }, {}, 'plan'],
  ['push', { branch: undefined, defaultBranch: undefined }, {}, 'plan'],
  ['push', {}, { deployBranch: 'release' }, 'plan'],
  ['push', { branch: 'release' }, { deployBranch: 'release' }, 'apply'],
  ['push', { branchDeleted: true }, { command: 'apply' }, 'nothing'],
  ['merge_group', {}, {}, 'plan'],
  ['schedule', {}, {}, 'drift'],
  ['workflow_dispatch', {}, {}, 'plan'],
  ['workflow_dispatch', {}, { planDigest: 'd' }, 'apply'],
  ['workflow_dispatch', {}, { overrideReason: 'r' }, 'apply'],
  ['workflow_dispatch', {}, { command: 'destroy' }, 'destroy'],
  ['release', { branch: undefined }, { command: 'apply' }, 'apply'],
])('%s %j with %j does %s', (event, run, inputs, command) => {
  expect(choose(event, run, inputs)).toBe(command);
});

test.each([
  ['pull_request_target', pull('open', true), { command: 'check' }, "fork's pull request"],
  ['pull_request', pull('open'), { command: 'apply' }, 'only once it is merged'],
  ['merge_group', {}, { command: 'apply' }, 'only once it is merged'],
  ['push', {}, { command: 'destroy' }, 'destroy is not allowed'],
  ['schedule', {}, { command: 'rollback' }, 'rollback is not allowed'],
  ['push', {}, { overrideReason: 'r' }, 'override-reason is not allowed'],
  ['workflow_dispatch', { branch: 'topic' }, { planDigest: 'd' }, 'Only main is applied'],
  ['issue_comment', {}, {}, 'no automatic command'],
])('%s %j with %j is refused', (event, run, inputs, message) => {
  expect(() => choose(event, run, inputs)).toThrow(message);
});
