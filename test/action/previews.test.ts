import { expect, test } from 'vitest';
import { dueOnDeploy, dueOnEvent, dueOnSweep } from '../../src/action/gates/preview.ts';
import { chooseTask } from '../../src/action/workflow/task.ts';
import { previewMarkdown } from '../../src/report/markdown/preview.ts';
import type { Loose } from '../support/api.ts';

const choose = (event: string, pullRequest?: object, inputs = {}) =>
  chooseTask({ command: 'preview', ...inputs }, { event, branchDeleted: false, pullRequest } as Loose).command;

test("a preview runs on a pull request's events and as a sweep, and never for a fork", () => {
  expect([
    choose('pull_request', { state: 'open' }),
    choose('pull_request_target', { state: 'merged' }),
    choose('schedule'),
  ]).toEqual(['preview', 'preview', 'preview']);
  for (const event of ['pull_request', 'pull_request_target'])
    expect(choose(event, { state: 'open', fromFork: true })).toBe('nothing');
  expect(() => choose('push')).toThrow('not allowed on the push event');
  expect(() => choose('pull_request', { state: 'open' }, { overrideReason: 'r' })).toThrow('override-reason');
});

const entry = (more = {}): Loose => ({ namespace: 'shop-pr-1', status: 'active', label: 'try', ...more });
const pull = (open: boolean, ...labels: string[]) => ({ open, labels });

test.each([
  [entry(), pull(true, 'Try'), undefined],
  [entry({ label: undefined }), pull(true), undefined],
  [entry(), pull(true, 'other'), 'lacks the label'],
  [entry(), pull(false, 'try'), 'closed'],
  [entry({ expired: true }), pull(true, 'try'), 'ttl'],
  [entry({ status: 'terminating' }), pull(true, 'try'), 'deleted'],
  [entry(), undefined, undefined],
  [entry({ expired: true }), undefined, 'ttl'],
])('a sweep judges %j with %j: %s', (one, facts, reason) => {
  expect(dueOnSweep(one, facts)?.reason).toEqual(reason && expect.stringContaining(reason));
});

test("an event goes by the file's label, or else by the recorded one, and a stray by its own", () => {
  const previews = [entry(), entry({ namespace: 'new-pr-1', stray: true, label: 'new' })];
  const due = (configured: object | undefined, facts: Loose) =>
    dueOnEvent({ configured, previews } as Loose, facts).map((one) => one.entry.namespace);
  expect(due({}, pull(true, 'new'))).toEqual([]);
  expect(due(undefined, pull(true, 'new'))).toEqual(['shop-pr-1']);
  expect(due({ label: 'try' }, pull(true, 'try'))).toEqual(['new-pr-1']);
  expect(due({}, pull(false))).toEqual(['shop-pr-1', 'new-pr-1']);
  const renamed = (configured?: object) =>
    dueOnDeploy({ configured, previews } as Loose).map((one) => one.entry.namespace);
  expect([renamed({ namespace: 'store-pr-1' }), renamed({ namespace: 'shop-pr-1' }), renamed()]).toEqual([
    ['shop-pr-1'],
    [],
    [],
  ]);
});

test('a URL cannot end its link in the comment', () => {
  const outcome: Loose = {
    commit: 'c',
    url: 'https://a.example/><img src=x>',
    error: { code: 'cancelled', message: 'stopped' },
  };
  expect(previewMarkdown(outcome, { limit: 9999 })).toContain('<https://a.example/%3E%3Cimg%20src=x%3E>');
});
