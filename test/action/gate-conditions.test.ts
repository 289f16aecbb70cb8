// One row for each condition of the gates, so that breaking any of them fails a row.
import { describe, expect, test } from 'vitest';
import { needsNewPlan } from '../../src/action/commands/apply.ts';
import { withApplyAdvice } from '../../src/action/commands/workflow-advice.ts';
import { evaluateGates, mergeNeeds, needsPullRequests } from '../../src/action/gates/evaluate.ts';
import { nextRecord } from '../../src/action/gates/plan-record.ts';
import { countApprovals, shownPlans } from '../../src/action/gates/shown-plans.ts';
import { ADDRESS, at, commentFor, merged, ORIGIN, planOf, post, review } from './fixtures.ts';

const STRICT = { requireReviewedPlan: true, requiredApprovals: 1, destructiveLabel: 'risky' };
const REVIEW_ONLY = { requiredApprovals: 0 };
const APPROVALS_ONLY = { requireReviewedPlan: false };
const OFF = { ...REVIEW_ONLY, ...APPROVALS_ONLY };
const DIGEST = { planDigest: 'D' };
const unapproved = { reviews: [] };
const labelled = { labels: ['risky'] };

const pull = (number, words, more = {}) => merged(number, planOf(...words.split(' ').filter(Boolean)), more);
const evaluate = (words, [own, ...earlier], inputs = {}) =>
  evaluateGates(planOf(...words.split(' ').filter(Boolean)), { own, earlier }, { ...STRICT, ...inputs });

test.each([
  ['a direct push without changes', '', [], {}, 'passes'],
  ['a direct push', 'a', [], {}, 'not-reviewed'],
  ['a direct push, with only the review gate', 'a', [], REVIEW_ONLY, 'not-reviewed'],
  ['a direct push, with only the approvals gate', 'a', [], APPROVALS_ONLY, 'not-reviewed'],
  ['a direct push, with both off', 'a', [], OFF, 'passes'],
  ['a direct push with a digest', 'a', [], DIGEST, 'passes'],
  ['a direct push of what an earlier pull request showed', 'a', [undefined, pull(1, 'a')], {}, 'passes'],
  ['one change more than was shown', 'a b', [pull(1, 'a')], {}, 'not-reviewed'],
  ['no approval, and none required', 'a', [pull(1, 'a', unapproved)], REVIEW_ONLY, 'passes'],
  ['one approval of two', 'a', [pull(1, 'a')], { requiredApprovals: 2 }, 'not-reviewed'],
  ['an unapproved plan that is not pending', 'a b', [pull(2, 'a'), pull(1, 'c', unapproved)], APPROVALS_ONLY, 'passes'],
  ['an outdated earlier plan', 'a b', [pull(2, 'a'), pull(1, 'b', { head: 'later' })], APPROVALS_ONLY, 'passes'],
  ['a loss with the label', 'drop', [pull(1, 'drop', labelled)], {}, 'passes'],
  ['a loss without it', 'drop', [pull(1, 'drop')], {}, 'destructive'],
  ['a loss with another label', 'drop', [pull(1, 'drop', { labels: ['risky-ish'] })], {}, 'destructive'],
  ['a label input in capitals', 'drop', [pull(1, 'drop', labelled)], { destructiveLabel: 'RISKY' }, 'passes'],
  ['a loss that is also unreviewed', 'drop', [pull(1, '', labelled)], {}, 'not-reviewed'],
  ['a loss beyond the labelled one', 'drop drop2', [pull(1, 'drop', labelled)], OFF, 'destructive'],
  ['a label on an outdated plan', 'drop', [pull(1, 'drop', { ...labelled, head: 'later' })], OFF, 'destructive'],
  [
    'an unapproved label',
    'drop',
    [pull(2, 'drop'), pull(1, 'drop', { ...labelled, ...unapproved })],
    {},
    'destructive',
  ],
  ['the same with a digest', 'drop', [pull(2, ''), pull(1, 'drop', { ...labelled, ...unapproved })], DIGEST, 'passes'],
  ['a digest, and a label that showed no loss', 'drop', [pull(2, ''), pull(1, '', labelled)], DIGEST, 'destructive'],
  ['a digest, a loss and no pull request', 'drop', [], DIGEST, 'destructive'],
])('%s', (_, words, pulls, inputs, expected) => {
  const { refusal, limits } = evaluate(words, pulls, inputs);
  expect(refusal?.code ?? 'passes').toBe(expected);
  expect(limits.allowDestructive).toBe(expected === 'passes' && words.includes('drop'));
});

test.each([
  [{}, { within: planOf('a') }],
  [OFF, {}],
  [DIGEST, { digest: 'D' }],
])('with %j the engine is limited as the gates require', (inputs, limits) => {
  expect(evaluate('a', [pull(1, 'a')], inputs).limits).toEqual({ ...limits, allowDestructive: false });
});

test.each([
  ['fingerprint of the object', (plan) => plan.manifests[0].changes[0].fingerprint],
  ['fingerprint of the manifest', (plan) => plan.manifests[0].fingerprint],
])('an unapproved pull request that recorded only the %s still blocks', (_, fingerprintOf) => {
  const coarse = planOf('x');
  coarse.manifests[0].changes[0].facts = [fingerprintOf(planOf('a'))];
  const { refusal } = evaluate('a', [pull(2, 'b'), merged(1, coarse, unapproved)], APPROVALS_ONLY);
  expect(refusal?.message).toContain('#1 needs');
});

test.each([
  ['drop drop2', [pull(3, 'a'), pull(2, 'drop'), pull(1, 'drop2')], OFF, 'Add the label risky to #2 and #1,'],
  ['drop drop2', [pull(1, 'drop')], OFF, 'Merge a new pull request'],
  ['drop', [pull(2, ''), pull(1, 'drop')], DIGEST, 'Add the label risky to #2,'],
])('advises the labels that would allow %s (case %#)', (words, pulls, inputs, remedy) => {
  expect(evaluate(words, pulls, inputs).refusal?.remedy).toContain(remedy);
});

test.each([
  [[], {}, false],
  [['a'], {}, true],
  [['a'], OFF, false],
  [['a'], DIGEST, false],
  [['drop'], OFF, true],
])('the plan %j with %j needs pull requests: %s', (words, inputs, expected) => {
  expect(needsPullRequests(planOf(...words), { ...STRICT, ...inputs })).toBe(expected);
});

test.each([
  ['shown in the second of the merge', { mergedAt: at(10) }, undefined],
  ['in the merge queue', { mergedAt: undefined }, undefined],
  [
    'in a later format',
    { ownComments: [post(commentFor(planOf('a'), ADDRESS).body.replace('"format":2', '"format":3'))] },
    'The plan comment on #1 is in a format that this release cannot read.',
  ],
])('a plan %s', (_, more, rejection) => {
  expect(shownPlans(pull(1, 'a', more), ADDRESS.target, 1).map((plan) => plan.rejection)).toEqual([rejection]);
});

test('an approval counts after an objection, but not for a plan that is not shown yet', () => {
  const changedMind = pull(1, 'a', { reviews: [review('bob', { state: 'CHANGES_REQUESTED' }), review('bob')] });
  expect([countApprovals(changedMind, at(10)), countApprovals(changedMind, undefined)]).toEqual([1, 0]);
});

test.each([
  [[], unapproved, undefined],
  [['a'], {}, undefined],
  [['a'], unapproved, '1 approval of this plan'],
  [['drop'], {}, 'the label risky'],
  [['drop'], labelled, undefined],
  [['drop'], unapproved, '1 approval of this plan and the label risky'],
])('an open pull request with the plan %j and %j needs %s', (words, more, needs) => {
  const record = { ...nextRecord(ORIGIN, planOf(...words), undefined), shown: { facts: '', at: at(10) } };
  expect(mergeNeeds([record], pull(1, '', more), STRICT)).toBe(needs && `The merge still needs ${needs}`);
});

describe('when the engine stops an apply', () => {
  const passed = { limits: {} };
  const refused = { limits: {}, refusal: { code: 'not-reviewed', message: 'From the gates' } };
  const byDigest = { limits: { digest: 'D' } };

  test.each([
    ['refused', 'superseded', refused, true, 'From the engine'],
    ['refused', 'not-reviewed', passed, true, 'From the engine'],
    ['refused', 'destructive', passed, true, 'From the engine'],
    ['refused', 'not-reviewed', refused, false, 'From the gates'],
    ['refused', 'not-reviewed', byDigest, false, "The plan's digest is DIGEST, not D."],
    ['refused', 'destructive', { ...refused, ...byDigest }, false, 'From the gates'],
    ['refused', 'locked', passed, false, 'From the engine'],
    ['failed', 'superseded', passed, false, 'From the engine'],
  ])('as %s with %s after %j', (outcome, code, gates, plansAgain, message) => {
    const lists = { steps: [], unreviewed: [], rollbacks: [] };
    const result = { outcome, plan: planOf(), ...lists, error: { code, message: 'From the engine' } };
    const job = { inputs: { images: [], tags: [], only: [] }, run: { url: 'https://github.com' } };
    expect([needsNewPlan(result, gates), withApplyAdvice(result, gates, job).error?.message]).toEqual([
      plansAgain,
      expect.stringContaining(message),
    ]);
  });
});
