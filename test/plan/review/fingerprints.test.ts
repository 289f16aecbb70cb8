import { expect, test } from 'vitest';
import { fingerprintsOf, uncoveredChanges } from '../../../src/contract/review.ts';
import { differenceFacts } from '../../../src/plan/changes/source-facts.ts';
import { describeFact, factFingerprint, planDigest, setFingerprint } from '../../../src/plan/review/fingerprints.ts';

const withEnv = (...names) => ({ spec: { env: names.map((name) => ({ name, value: name })) } });
const described = (before, after) => differenceFacts(before, after).map(describeFact);

test('format 1 fingerprints stay as released comments and plan files hold them', () => {
  const fact = factFingerprint('target', 'apps/Deployment/shop/api', {
    kind: 'sets',
    path: ['spec', 'replicas'],
    value: 3,
  });
  expect([fact, setFingerprint('target', [fact]), planDigest('target', [fact])]).toMatchInlineSnapshot(`
    [
      "DzMW_buvpWWD",
      "iW5Np7sXhHgu",
      "896e4da7bb1784782ef6",
    ]
  `);
});

test('independent changes to one object add up', () => {
  const base = { data: { a: '1', b: '1' } };
  expect(described(base, { data: {} })).toEqual([
    ...described(base, { data: { b: '1' } }),
    ...described(base, { data: { a: '1' } }),
  ]);
  expect(described(withEnv('A'), withEnv('B', 'A', 'C'))).toEqual([
    ...described(withEnv('A'), withEnv('B', 'A')),
    ...described(withEnv('A'), withEnv('A', 'C')),
  ]);
});

test('a new order, and a new empty map, are facts', () => {
  expect(described(withEnv('A', 'B'), withEnv('B', 'A'))).toEqual(['reorders spec.env']);
  expect(described({ volume: { name: 'v' } }, { volume: { name: 'v', emptyDir: {} } })).toEqual([
    'sets volume.emptyDir',
  ]);
});

test('past the limit, the largest manifest is hashed per object and then as a whole, and needs an exact match', () => {
  const change = (name, count) => ({
    facts: Array.from({ length: count }, (_, index) => `${name}${index}`),
    fingerprint: `${name}*${count}`,
  });
  const planOf = (count) => ({
    manifests: [
      { name: 'small', fingerprint: 'S', changes: [change('s', 1)] },
      { name: 'large', fingerprint: `L${count}`, changes: [change('a', count), change('b', 3)] },
    ],
  });
  expect([7, 3, 2].map((limit) => fingerprintsOf(planOf(3), limit).join(' '))).toEqual([
    's0 a0 a1 a2 b0 b1 b2',
    's0 a*3 b*3',
    's*1 L3',
  ]);
  const uncovered = (count, limit) => uncoveredChanges(planOf(count), new Set(fingerprintsOf(planOf(3), limit))).length;
  expect([
    uncovered(3, 7),
    uncovered(2, 7),
    uncovered(4, 7),
    uncovered(3, 3),
    uncovered(2, 3),
    uncovered(3, 2),
    uncovered(2, 2),
  ]).toEqual([0, 0, 1, 0, 1, 0, 2]);
});
