import { describe, expect, test } from 'vitest';
import { TazunaError } from '../../src/base/errors.ts';
import { finding } from '../../src/contract/findings.ts';
import { info, warning } from '../../src/contract/notes.ts';
import { reviewOf } from '../../src/contract/review.ts';
import type { CheckOptions } from '../../src/engine/checks/check.ts';
import { destructive } from '../../src/engine/checks/destructive.ts';
import { reviewed } from '../../src/engine/checks/reviewed.ts';
import { runChecks } from '../../src/engine/checks/run-checks.ts';
import { superseded } from '../../src/engine/checks/superseded.ts';
import type { Plan } from '../../src/engine/planning.ts';
import type { Session } from '../../src/engine/session/session.ts';
import { change, planOf } from './plans.ts';

const session = { store: { project: { accepted: { digest: 'accepted', fingerprints: ['a', 'b'] } } } } as Session;
const refusalOf = async (plan: Plan, options: CheckOptions) =>
  (await runChecks(plan, session, options, [superseded, reviewed, destructive])).refusal;
const review = (...fingerprints: string[]) => reviewOf('target', fingerprints);

describe('superseded', () => {
  test.each([
    ['no expectation', ['c1'], [], undefined, undefined],
    ['the same commit', ['c1'], [], ['c1'], undefined],
    ['another order, with repeats', ['c1'], ['c2'], ['c2', 'c1', 'c2'], undefined],
    ['nothing deployed, as expected', [], [], [], undefined],
    ['another commit', ['c2'], [], ['c1'], 'now at c2)'],
    ['an unexpected unfinished commit', ['c1'], ['c2'], ['c1'], 'now at c1, c2)'],
    ['a first deploy meanwhile', ['c1'], [], [], 'now at c1)'],
    ['a destroy meanwhile', [], [], ['c1'], 'now at no commit)'],
  ])('%s', async (_, deployedCommits, unfinishedCommits, ifDeployed, message) => {
    const refusal = await refusalOf(planOf([], { deployedCommits, unfinishedCommits }), { ifDeployed });
    expect(refusal?.error.code).toBe(message && 'superseded');
    expect(refusal?.error.message).toEqual(message && expect.stringContaining(message));
  });
});

describe('reviewed', () => {
  const plan = planOf([change('one', 'update', ['a', 'b'])]);

  test.each<[string, CheckOptions, string?]>([
    ['no review', {}],
    ['every fact', { review: review('a', 'b', 'more') }],
    ["the object's fingerprint", { review: review('ONE') }],
    ["the manifest's fingerprint", { review: review('APP') }],
    ['a missing fact', { review: review('a') }, 'a change is not in the reviewed plan'],
    ['an override', { review: review(), overrideReason: 'outage', allowDestructive: true }, 'the reviewed plan'],
    ['another target', { review: reviewOf('other', ['a', 'b']) }, 'another cluster'],
    ['the digest', { digest: 'digest' }],
    ['the digest of a half-finished apply', { digest: 'accepted' }],
    ['another digest', { digest: 'other' }, 'not in the plan with digest other'],
    ['an empty digest', { digest: '' }, 'not in the plan with digest'],
    ['the digest beside a short review', { digest: 'digest', review: review('a') }, 'the reviewed plan'],
    ['a full review beside another digest', { digest: 'other', review: review('APP') }, 'digest other'],
    ['a short review and another digest', { digest: 'other', review: review() }, 'the reviewed plan'],
  ])('%s', async (_, options, message) => {
    const refusal = await refusalOf(plan, options);
    expect(refusal?.error.code).toBe(message && 'not-reviewed');
    expect(refusal?.error.message).toEqual(message && expect.stringContaining(message));
  });

  test.each([
    ['create', ['x', 'y'], ['creates it']],
    ['create', ['x'], ['sets x']],
    ['create', ['a', 'x', 'y'], ['sets x', 'sets y']],
    ['update', ['x', 'y'], ['sets x', 'sets y']],
  ])('explains a %s of %j that goes beyond the accepted plan', async (action, facts, reasons) => {
    const refusal = await refusalOf(planOf([change('one', action, facts)]), { digest: 'accepted' });
    expect(refusal?.unreviewed).toMatchObject([{ manifest: 'app', action, name: 'one', reasons }]);
  });

  test('counts only the unreviewed changes, and offers the new digest', async () => {
    const three = planOf(['a', 'x', 'y'].map((fact) => change(fact, 'update', [fact])));
    expect((await refusalOf(three, { review: review('a') }))?.error).toMatchObject({
      message: '2 changes are not in the reviewed plan; nothing was changed',
      remedy: expect.stringContaining('its digest, digest.'),
    });
  });
});

describe('destructive', () => {
  test.each<[string | undefined, CheckOptions, string?]>([
    [undefined, {}],
    ['Loses data.', {}, 'destructive'],
    ['Loses data.', { allowDestructive: true }],
    ['Loses data.', { overrideReason: 'outage' }],
    ['Loses data.', { overrideReason: '' }, 'destructive'],
    ['Loses data.', { digest: 'digest', review: review('APP') }, 'destructive'],
  ])('%s with %j', async (loss, options, code) => {
    expect((await refusalOf(planOf([change('one', 'delete', ['a'], loss)]), options))?.error.code).toBe(code);
  });

  test.each([
    [['delete', 'delete'], ['helm.sh']],
    [['recreate'], ['werf.io']],
    [
      ['delete', 'create'],
      ['helm.sh', 'werf.io'],
    ],
  ])('lists each loss of %j, and each piece of advice once', async (actions, advice) => {
    const changes = [change('kept', 'update', []), ...actions.map((action) => change('one', action, [], action))];
    const error = (await refusalOf(planOf(changes), {}))?.error;
    expect(error?.problems?.map(({ message }) => message)).toEqual(actions);
    expect(error?.remedy?.match(/helm\.sh|werf\.io/g)).toEqual(advice);
  });
});

describe('findings', () => {
  const denial = (topic) => finding(topic, { cause: `${topic}.`, denies: true });
  const run = (notes, options: CheckOptions = {}) =>
    runChecks(planOf([change('one', 'delete', ['a'], 'Loses data.')]), session, options, [
      superseded,
      () => ({ notes }),
      destructive,
    ]);

  test.each([
    [['freeze'], 'frozen'],
    [['freeze', 'preflight'], 'preflight'],
    [['freeze', 'preflight', 'policy'], 'policy'],
  ])('%j refuse as %s, before the destructive check, and all are listed', async (topics, code) => {
    const { document, refusal } = await run([...topics.map(denial), finding('policy', { cause: 'Only warns.' })]);
    expect([document.refusal?.code, refusal?.error.code]).toEqual([code, code]);
    expect(refusal?.error.problems?.map(({ message }) => message)).toEqual(topics.map((topic) => `${topic}.`));
  });

  test('offer the override, except in a preview', async () => {
    const preview = { ...session, previewNamespace: {} } as Session;
    const inPreview = await runChecks(planOf([]), preview, {}, [() => ({ notes: [denial('policy')] })]);
    expect(inPreview.refusal?.error.remedy).toBe('Correct what the policy names.');
    expect((await run([denial('policy')])).refusal?.error.remedy).toContain('--override-reason');
  });

  test.each<CheckOptions>([{ command: 'rollback', allowDestructive: true }, { overrideReason: 'outage' }])(
    'only warn under %j',
    async (options) => {
      const { document, refusal } = await run([denial('policy')], options);
      expect([document.refusal, refusal, document.notes]).toEqual([
        undefined,
        undefined,
        [warning('policy', 'policy.')],
      ]);
    },
  );

  test.each<[CheckOptions, string]>([
    [{ command: 'destroy', allowDestructive: true }, 'frozen'],
    [{ overrideReason: '' }, 'frozen'],
    [{ ifDeployed: ['c1'] }, 'superseded'],
  ])('under %j the refusal is %s', async (options, code) => {
    expect((await run([denial('freeze')], options)).refusal?.error.code).toBe(code);
  });
});

describe('the table', () => {
  test.each<[CheckOptions, string]>([
    [{ ifDeployed: ['c1'], review: review() }, 'superseded'],
    [{ review: review() }, 'not-reviewed'],
    [{}, 'destructive'],
  ])('the first refusal wins: %j', async (options, code) => {
    expect((await refusalOf(planOf([change('one', 'delete', ['a'], 'Loses data.')]), options))?.error.code).toBe(code);
  });

  test("every check's notes reach the document, even after a refusal, and the input stays as it was", async () => {
    const [own, first, second] = [info('source', 'own'), warning('source', 'first'), info('source', 'second')];
    const plan = planOf([], { notes: [own] });
    const refusal = { error: new TazunaError('plan', 'refused') };
    const checks = [async () => ({ notes: [first], refusal }), () => ({ notes: [second] })];
    expect(await runChecks(plan, session, {}, checks)).toMatchObject({
      refusal,
      document: { notes: [first, second, own] },
    });
    expect(plan.document.notes).toEqual([own]);
  });
});
