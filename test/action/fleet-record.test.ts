// A fleet's comment, from the plans that it records to the gates that read it.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { evaluateGates } from '../../src/action/gates/evaluate.ts';
import { decodeFleetRecord, encodeFleetRecord } from '../../src/action/gates/fleet-record.ts';
import { FLEET_BUDGET } from '../../src/action/gates/shared-records.ts';
import { markedPosts, markerOf } from '../../src/action/github/marker.ts';
import { missingFor, pullRequestStatus } from '../../src/action/publish/commit-status.ts';
import { preparePlanComment, writePlanComment } from '../../src/action/publish/plan-comment.ts';
import { reviewedTarget, singleReview } from '../../src/action/publish/review-targets.ts';
import { shortHash } from '../../src/action/workflow/identity.ts';
import { refId } from '../../src/objects/object.ts';
import { factFingerprint, setFingerprint } from '../../src/plan/review/fingerprints.ts';
import { SharedForms } from '../../src/plan/review/shared-forms.ts';
import type { Loose } from '../support/api.ts';
import { casesToTry } from '../support/soak.ts';
import { at, merged, ORIGIN, post, review } from './fixtures.ts';

const GATES = { requireReviewedPlan: true, requiredApprovals: 0, destructiveLabel: 'risky' };
const STRICT = { ...GATES, requiredApprovals: 1 };
const ERROR = { code: 'no-cluster', message: 'unreachable' };

const idOf = (name: string) => shortHash(name).padEnd(16, '0');

/** A word `OBJECT.FIELD` sets that field. Objects whose name starts with `drop` are destructive. */
function planOf(name: string, words: string[], namespace = 'shop'): Loose {
  const [id, shared] = [idOf(name), new SharedForms()];
  const objects = new Map<string, string[]>();
  for (const [object, field = ''] of words.map((word) => word.split('.'))) {
    objects.set(object, [...(objects.get(object) ?? []), field]);
  }
  const changes = [...objects].map(([object, fields]) => {
    const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name: object };
    const facts = fields.map((field) => {
      const fact: Loose = { kind: 'sets', path: ['data', field], value: 'new' };
      const fingerprint = factFingerprint(id, refId(ref), fact);
      shared.addFact(fingerprint, refId(ref), fact);
      return fingerprint;
    });
    const fingerprint = setFingerprint(id, facts);
    shared.addChange(fingerprint, refId(ref), facts);
    return { ...ref, action: 'update', facts, fingerprint, destructive: object.startsWith('drop') && 'Loses data.' };
  });
  const whole = setFingerprint(
    id,
    changes.flatMap(({ facts }) => facts),
  );
  const manifests = [{ name: 'app', changes, fingerprint: whole }];
  return {
    target: { id, clusterUid: 'uid' },
    hasChanges: words.length > 0,
    notes: [],
    manifests,
    sharedFingerprints: shared.list(),
  };
}

function jobOf(name: string, run = 7, step = 'step'): Loose {
  return {
    run: { event: 'pull_request', id: run, commit: 'merge', pullRequest: { head: 'head' } },
    identity: { slot: shortHash(name), step, label: name },
    inputs: STRICT,
    startedAt: run,
  };
}

/** By target: its words, its plan, or `failed`. */
type Fleet = Record<string, Loose>;

function fleetOf(fleet: Fleet, run = 7, step?: string): Loose {
  const targets = Object.entries(fleet).map(([name, given]) => {
    const outcome =
      given === 'failed' ? { error: ERROR } : { plan: Array.isArray(given) ? planOf(name, given) : given };
    return reviewedTarget(jobOf(name), outcome);
  });
  return { job: jobOf('*', run, step), targets };
}

const opened = (ownComments: Loose[] = []) => merged(1, undefined, { open: true, mergedAt: undefined, ownComments });

/** The pull request after a run has written its comment at `minute`, and deleted the duplicates. */
function after(pull: Loose, step: Loose, minute = 10): Loose {
  const { address, next, existing, duplicates } = preparePlanComment(step, pull) as Loose;
  const gone = [existing, ...duplicates].map((comment) => comment?.id);
  const comment = post(markerOf('plan', address, next.data), { id: Math.random(), writtenAt: at(minute) });
  return { ...pull, ownComments: [...pull.ownComments.filter(({ id }) => !gone.includes(id)), comment] };
}

const shown = (fleet: Fleet) => after(opened(), fleetOf(fleet));

function refusal(pull: Loose, name: string, words: string[], inputs = GATES, namespace?: string) {
  const pulls = { own: { ...pull, mergedAt: at(60) }, earlier: [], slot: shortHash(name) };
  return evaluateGates(planOf(name, words, namespace), pulls, inputs).refusal?.message;
}

const fields = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index % 20}.f${index}`);
const NAMES = Array.from({ length: 50 }, (_, index) => `edge${index}`);

describe.each([
  ['one namespace', () => 'shop'],
  ['a namespace each', (name: string) => `shop-${name}`],
])('50 targets in %s', (_, namespaceOf) => {
  const prepare = (wordsOf: (name: string) => string[]) => {
    const step = fleetOf(
      Object.fromEntries(NAMES.map((name) => [name, planOf(name, wordsOf(name), namespaceOf(name))])),
    );
    const pull = after(opened(), step);
    const passes = (name: string, words: string[]) => !refusal(pull, name, words, GATES, namespaceOf(name));
    return { coarse: preparePlanComment(step, opened())?.coarse, size: pull.ownComments[0].body.length, passes };
  };

  test('that share 200 fields and have five of their own are recorded field by field', () => {
    const wordsOf = (name: string) => [...fields('shared', 200), ...fields(`${name}-`, 5)];
    const { coarse, size, passes } = prepare(wordsOf);

    expect(coarse).toEqual([]);
    expect(size).toBeLessThan(11_000);
    expect(NAMES.filter((name) => !passes(name, wordsOf(name).slice(1)))).toEqual([]);
    expect([passes('edge1', wordsOf('edge2')), passes('other', fields('shared', 1))]).toEqual([false, false]);
  });

  test('with too much of their own coarsen, and then pass only the same changes', () => {
    const wordsOf = (name: string) => (name === 'edge0' ? ['small.a', 'small.b'] : fields(`${name}-`, 100));
    const { coarse, size, passes } = prepare(wordsOf);

    expect(coarse).toEqual(NAMES.slice(1).map(shortHash));
    expect(size).toBeLessThan(FLEET_BUDGET + 100);
    expect([passes('edge1', wordsOf('edge1')), passes('edge0', ['small.a'])]).toEqual([true, true]);
    expect([passes('edge1', wordsOf('edge1').slice(1)), passes('edge1', wordsOf('edge2'))]).toEqual([false, false]);
  });
});

test('at its coarsest, the record has one hash for a plan of several manifests', () => {
  const twoManifests = (name: string, word = 'b.x') => {
    const [first, second] = [planOf(name, ['a.x']), planOf(name, [word])];
    return { ...first, manifests: [...first.manifests, { ...second.manifests[0], name: 'infra' }] };
  };
  const names = Array.from({ length: 450 }, (_, index) => `edge${index}`);
  const own = shown(Object.fromEntries(names.map((name) => [name, twoManifests(name)])));
  const passes = (plan: Loose) => !evaluateGates(plan, { own, earlier: [] }, GATES).refusal;
  const [{ data }] = markedPosts(own.ownComments, 'plan');

  expect(decodeFleetRecord(data)?.records[0].record.plan?.fingerprints).toHaveLength(1);
  expect([passes(twoManifests('edge3')), passes(twoManifests('edge3', 'b.y'))]).toEqual([true, false]);
});

test('more targets than a comment can record are refused, with advice', async () => {
  const step = fleetOf(Object.fromEntries(Array.from({ length: 1200 }, (_, index) => [`edge${index}`, ['a.x']])));

  await expect(writePlanComment(step.job, preparePlanComment(step, opened()), String)).rejects.toThrow(
    'One comment cannot record the plans of 1200 targets.',
  );
});

test('a change passes in just the targets and namespaces for which it was shown', () => {
  const words = fc.subarray(['a.x', 'a.y', 'b.x', 'c.x'], { minLength: 1 });
  const placed = fc.record({ words, namespace: fc.constantFrom('shop', 'other') });
  const property = fc.property(fc.array(placed, { minLength: 1, maxLength: 6 }), placed, (targets, merge) => {
    const plans = targets.map((one, index) => [`t${index}`, planOf(`t${index}`, one.words, one.namespace)]);
    const pull = shown(Object.fromEntries(plans));
    const covers = (one) => one.namespace === merge.namespace && merge.words.every((word) => one.words.includes(word));

    expect(plans.map(([name]) => !refusal(pull, name, merge.words, GATES, merge.namespace))).toEqual(
      targets.map(covers),
    );
  });
  fc.assert(property, { seed: 1, numRuns: casesToTry(400) });
});

test('a record reads back as it was written, whatever text it holds', () => {
  const [a, b, c, scope, other] = ['a', 'b', 'c', 'scope', 'other'].map(shortHash);
  const plan = fc.record({
    fingerprints: fc.subarray([a, `${scope}.${a}`, `${other}.${a}`, `${scope}.${b}`]),
    outlines: fc.subarray([`${scope}.${c}:abcd`, `${other}.${c}:abcd`, `${c}:abcdefgh`]),
    destructive: fc.subarray([a, b]),
  });
  const record = fc.record(
    {
      plan,
      shown: fc.constantFrom({ facts: a }, { facts: b, at: at(1) }),
      refusal: fc.constantFrom({ code: 'frozen', message: '} --> <b>\u2028' }, { code: 'policy', message: 'no' }),
    },
    { requiredKeys: [] },
  );
  const sorted = ({ slot, record }) => {
    const { fingerprints, outlines = [], destructive } = record.plan ?? {};
    const plan = record.plan && [fingerprints, outlines, destructive].map((list) => list.toSorted());
    return { slot, ...record, plan };
  };
  const property = fc.property(fc.array(record, { maxLength: 14 }), (some) => {
    const records: Loose[] = some.map((one, index) => ({
      slot: `s${index}`,
      record: { format: 2, ...ORIGIN, ...one },
    }));
    const marker = markerOf('plan', { slot: 's', step: 's' }, encodeFleetRecord(ORIGIN, records));

    expect(marker.split('-->')).toHaveLength(2);
    expect(decodeFleetRecord(markedPosts([post(marker)], 'plan')[0].data)?.records.map(sorted)).toEqual(
      records.map(sorted),
    );
  });
  fc.assert(property, { seed: 2, numRuns: casesToTry(400) });
});

test('a label allows a destructive change only where it was shown', () => {
  const pull = { ...shown({ staging: ['drop.x'], production: ['a.x'] }), labels: ['risky'] };
  const labelOnly = { ...GATES, requireReviewedPlan: false };

  expect(refusal(pull, 'staging', ['drop.x'], labelOnly)).toBeUndefined();
  expect(refusal(pull, 'production', ['drop.x'], labelOnly)).toMatch(/^No labelled pull request allows/);
});

describe('approvals, given after the first plan', () => {
  const FIRST = { staging: ['a.x'], production: ['a.x', 'b.x'] };
  const approved = (pull: Loose, fleet: Fleet) =>
    Object.keys(fleet).filter((name) => !refusal(pull, name, fleet[name], STRICT));

  test.each([
    ['the same plans', [FIRST], FIRST, ['staging', 'production']],
    ['less in one target', [], { ...FIRST, production: ['b.x'] }, ['staging', 'production']],
    ['a change that only the other target had', [], { ...FIRST, staging: ['a.x', 'b.x'] }, ['production']],
    ['a new target', [], { ...FIRST, canary: ['a.x'] }, ['staging', 'production']],
    ['a failure that passes', [{ ...FIRST, staging: 'failed' }], FIRST, ['staging', 'production']],
    ['a failure, then news', [{ ...FIRST, staging: 'failed' }], { ...FIRST, staging: ['c.x'] }, ['production']],
  ])('after %s', (_, between, last, expected) => {
    const pull = [...between, last].reduce((each, fleet) => after(each, fleetOf(fleet), 25), shown(FIRST));

    expect(approved(pull, last)).toEqual(expected);
  });

  test('outlast a failure of the whole step, during which nothing passes', () => {
    const job = jobOf('*');
    const failed = after(shown(FIRST), { job, targets: [reviewedTarget(job, { error: ERROR })] }, 25);

    expect(refusal(failed, 'staging', ['a.x'])).toContain('The last plan of #1 failed.');
    expect(refusal(failed, 'canary', ['a.x'])).toContain('The last plan of #1 failed.');
    expect(approved(after(failed, fleetOf(FIRST), 26), FIRST)).toEqual(['staging', 'production']);
  });

  test('are asked for by target in the status, and a failure or a denial comes first', () => {
    const statusOf = (fleet: Fleet) => {
      const [step, pull] = [fleetOf(fleet), shown(FIRST)];
      const { records } = (preparePlanComment(step, pull) as Loose).next;
      const ready = { state: 'success', description: 'Ready' } as const;
      return Object.values(pullRequestStatus(step, records, missingFor(step, pull, records), ready)).join(': ');
    };
    const denied = (name: string, code: string) => ({ ...planOf(name, ['a.x']), refusal: { code, message: code } });

    expect([
      statusOf(FIRST),
      statusOf({ ...FIRST, staging: ['c.x'] }),
      statusOf({ staging: ['c.x'], production: ['c.x'] }),
      statusOf({ staging: ['c.x'], production: 'failed' }),
      statusOf({ staging: denied('staging', 'frozen'), production: denied('production', 'policy') }),
      statusOf({ ...FIRST, staging: denied('staging', 'frozen') }),
    ]).toEqual([
      'success: Ready',
      'pending: The merge still needs 1 approval of this plan, for its changes in staging',
      'pending: The merge still needs 1 approval of this plan',
      'failure: The plan failed in production',
      'failure: The deploy would be refused in production: policy',
      'pending: The deploy would be refused in staging: frozen',
    ]);
  });
});

test.each([
  ['failed', { production: 'failed' }, {}, 'The last plan of #1 failed.'],
  ['had no changes, while another failed', { production: [], canary: 'failed' }, {}, 'its plan had no changes then'],
  ['was for another cluster', { production: planOf('old', ['a.x']) }, {}, 'Its plan is for another cluster'],
  ['was edited', { production: ['a.x'] }, { editedBy: 'mallory' }, 'was edited by mallory'],
])('a target whose plan %s is refused with that cause', (_, fleet, comment, cause) => {
  const pull = shown({ staging: ['a.x'], ...fleet });
  const changed = { ...pull, ownComments: [{ ...pull.ownComments[0], ...comment }] };

  expect(refusal(changed, 'production', ['a.x'])).toContain(cause);
  expect(refusal(pull, 'staging', ['a.x'])).toBeUndefined();
});

test('a record of a later format covers nothing, and the refusal says so', () => {
  const [{ body }] = shown({ staging: ['a.x'] }).ownComments;
  const pull = opened([post(body.replace('"format":3', '"format":4'))]);

  expect(refusal(pull, 'staging', ['a.x'])).toContain('a format that this release cannot read');
});

describe('after a switch from one step for each target', () => {
  const alone = (pull: Loose, name: string, words: string[], run = 5) =>
    after(pull, singleReview(jobOf(name, run), { plan: planOf(name, words) }));
  const before = alone(alone(opened(), 'staging', ['a.x']), 'production', ['a.x']);
  const targetsOf = (pull: Loose) => markedPosts(pull.ownComments, 'plan').map(({ address }) => address.target);

  test("the fleet's comment replaces theirs, and keeps the approvals of targets that show nothing new", () => {
    const pull = after(before, fleetOf({ staging: ['a.x'], production: ['a.x', 'b.x'] }), 25);

    expect(targetsOf(pull)).toEqual(['fleet']);
    expect(refusal(pull, 'staging', ['a.x'], STRICT)).toBeUndefined();
    expect(refusal(pull, 'production', ['a.x', 'b.x'], STRICT)).toContain('needs 1 approval');
    expect(
      refusal({ ...pull, reviews: [review('bob', { submittedAt: at(26) })] }, 'production', ['b.x'], STRICT),
    ).toBeUndefined();
  });

  test.each([
    ['is not selected', before, { staging: ['a.x'] }],
    ['fails', before, { staging: ['a.x'], production: 'failed' }],
    ['showed other changes of this head', before, { staging: ['a.x'], production: ['b.x'] }],
    [
      'has its own step in the same run',
      alone(before, 'production', ['a.x'], 7),
      { staging: ['a.x'], production: ['a.x'] },
    ],
  ])('the comment of a target that %s stays, and counts', (_, start, fleet) => {
    const pull = after(start, fleetOf(fleet), 25);

    expect(targetsOf(pull)).toEqual([idOf('production'), 'fleet']);
    expect(refusal(pull, 'production', ['a.x'], STRICT)).toBeUndefined();
  });

  test('one deploy can rest on both kinds of comment', () => {
    const pulls = { own: shown({ production: ['a.y'] }), earlier: [before] };

    expect(evaluateGates(planOf('production', ['a.x', 'a.y']), pulls, GATES).refusal).toBeUndefined();
  });
});

test("a run takes over its fleet's comment, but not a newer run's or that of other clusters", () => {
  const pull = shown({ staging: ['a.x'] });
  const count = (step: Loose) => after(pull, step).ownComments.length;

  expect(preparePlanComment(fleetOf({ staging: ['b.x'] }, 6), pull)).toBeUndefined();
  expect(count(fleetOf({ staging: ['a.x'] }, 8, 'renamed'))).toBe(1);
  expect(count(fleetOf({ staging: planOf('elsewhere', ['a.x']) }, 8, 'other kubeconfig'))).toBe(2);
});
