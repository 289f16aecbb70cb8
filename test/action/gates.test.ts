import { describe, expect, test } from 'vitest';
import { evaluateGates, type GateInputs } from '../../src/action/gates/evaluate.ts';
import { countApprovals } from '../../src/action/gates/shown-plans.ts';
import type { PullRequest } from '../../src/action/github/pull-requests.ts';
import { ADDRESS, at, commentFor, merged, planOf, review } from './fixtures.ts';

const POLICY: GateInputs = { requireReviewedPlan: true, requiredApprovals: 1, destructiveLabel: 'risky' };
const unapproved = { reviews: [] };
const labelled = { labels: ['Risky'] };

function evaluate(words: string[], [own, ...earlier]: (PullRequest | undefined)[], policy: Partial<GateInputs> = {}) {
  return evaluateGates(planOf(...words), { own, earlier: earlier as PullRequest[] }, { ...POLICY, ...policy });
}

test.each([
  ['two people', [review('bob'), review('carol')], 2],
  ['one person twice', [review('bob'), review('bob')], 1],
  ['an approval and then a remark', [review('bob'), review('bob', { state: 'COMMENTED' })], 1],
  ['an approval and then an objection', [review('bob'), review('bob', { state: 'CHANGES_REQUESTED' })], 0],
  ['an approval and then a dismissed one', [review('bob'), review('bob', { state: 'DISMISSED' })], 0],
  ['the author', [review('alice')], 0],
  ['a reader', [review('bob', { authorCanPushToRepository: false })], 0],
  ['a bot', [review('bot', { author: { __typename: 'Bot', login: 'bot' } })], 0],
  ['a deleted account', [review('ghost', { author: null })], 0],
  ['an earlier commit', [review('bob', { commit: { oid: 'earlier' } })], 0],
  ['an approval as the plan appears', [review('bob', { submittedAt: at(10) })], 0],
])('counts the approvals of %s', (_, reviews, count) => {
  expect(countApprovals({ author: 'alice', head: 'head', reviews }, at(10))).toBe(count);
});

describe('the reviewed plan', () => {
  test('may be a part of what several pull requests showed, and binds the engine', () => {
    expect(evaluate(['a', 'c'], [merged(2, planOf('a', 'b')), merged(1, planOf('c'))])).toEqual({
      limits: { within: planOf('a', 'c'), allowDestructive: false },
    });
  });

  test('is not held up by pull requests that contribute nothing', () => {
    const idle = [merged(3, undefined), merged(2, planOf('b'), unapproved), merged(1, planOf(), { ownComments: [] })];
    expect(evaluate(['a'], [...idle, merged(4, planOf('a'))]).refusal).toBeUndefined();
  });

  test('may be split over the comments of several selections', () => {
    const ownComments = [commentFor(planOf('a')), commentFor(planOf('b'), { ...ADDRESS, slot: 'other' })];
    expect(evaluate(['a', 'b'], [merged(1, undefined, { ownComments })]).refusal).toBeUndefined();
  });

  test.each([
    [unapproved, '#1 needs 1 approval'],
    [{ head: 'later' }, 'not its last commit'],
    [{ mergedAt: at(5) }, 'appeared after the merge'],
    [{ ownComments: [commentFor(planOf('a'), ADDRESS, { editedBy: 'mallory' })] }, 'edited by mallory'],
    [
      { ownComments: [commentFor(planOf('a'), { ...ADDRESS, target: 'staging' })] },
      'no plan for this cluster. This identity may not get the namespace kube-system',
    ],
    [{ ownComments: [commentFor(planOf('a')), commentFor(undefined)] }, 'The last plan of #1 failed'],
    [{ ownComments: [commentFor(planOf('b'))] }, 'has changed since the plan was shown'],
  ])('refuses case %#, and gives the engine nothing that would pass', (more, reason) => {
    const { refusal, limits } = evaluate(['a'], [merged(1, planOf('a'), more)]);
    expect(refusal).toMatchObject({ message: expect.stringContaining(reason), recovery: 'digest' });
    expect(limits.within).toMatchObject({ kind: 'review' });
    expect(JSON.stringify(limits)).not.toContain(planOf('a').manifests[0].changes[0].facts[0]);
  });

  test('when not required, still leaves no way round the approvals', () => {
    const refusal = (...pulls: (PullRequest | undefined)[]) =>
      evaluate(['a', 'edit'], pulls, { requireReviewedPlan: false }).refusal?.message;

    expect(refusal(merged(2, planOf('a')))).toBeUndefined();
    expect(refusal(merged(2, planOf('a'), unapproved))).toContain('#2 needs');
    expect(refusal(merged(2, planOf('b')), merged(1, planOf('a'), unapproved))).toContain('#1 needs');
    expect(refusal(undefined, merged(1, planOf('a')))).toContain('did not come from a pull request');
  });
});

describe('a destructive change', () => {
  const lax = { requireReviewedPlan: false, requiredApprovals: 0 };

  test('is allowed by the label of a pull request that showed it, within the plan that the gates saw', () => {
    expect(evaluate(['drop', 'b'], [merged(2, planOf()), merged(1, planOf('drop'), labelled)], lax).limits).toEqual({
      within: planOf('drop', 'b'),
      allowDestructive: true,
    });
  });

  test.each([
    [[merged(2, planOf('drop-other'), labelled), merged(1, planOf('drop'))], 'Add the label risky to #1,'],
    [[merged(2, planOf('a'), labelled)], 'override the gates'],
    [[undefined], 'override the gates'],
  ])('is refused in case %#', (pulls, remedy) => {
    const { limits, refusal } = evaluate(['drop'], pulls, lax);
    expect([limits.allowDestructive, refusal?.remedy]).toEqual([false, expect.stringContaining(remedy)]);
  });

  test('needs the label beside a digest too', () => {
    const limits = (more: object) => evaluate(['drop'], [merged(1, planOf(), more)], { planDigest: 'D' }).limits;
    expect([limits({}), limits(labelled)]).toEqual([
      { digest: 'D', allowDestructive: false },
      { digest: 'D', allowDestructive: true },
    ]);
  });
});
