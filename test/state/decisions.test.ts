import { describe, expect, test } from 'vitest';
import type { KubeObject } from '../../src/objects/object.ts';
import { assertKnownFormat, stateSecret } from '../../src/state/format.ts';
import { headRef } from '../../src/state/heads.ts';
import { trimHistory } from '../../src/state/helm-release.ts';
import { observeLease } from '../../src/state/lock.ts';
import type { Revision } from '../../src/state/records.ts';
import { keptRevisions } from '../../src/state/store.ts';

const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const ref = { apiVersion: 'v1', kind: 'Secret', namespace: 'tazuna', name: 'head' };

// One letter for each revision, oldest first: S succeeded, f failed, p pending.
test.each([
  ['SfS', range(1, 3)],
  ['SSSSSSSSSSSS', range(3, 12)],
  ['SSffffffffffp', [2, ...range(4, 13)]],
  ['fffffffffff', range(2, 11)],
])('of the revisions %s, the store keeps %j', (letters, kept) => {
  const statuses = { S: 'succeeded', f: 'failed', p: 'pending' };
  const revisions = [...letters].map((letter, index) => ({ number: index + 1, status: statuses[letter] }) as Revision);
  expect(keptRevisions(revisions).map(({ number }) => number)).toEqual(kept);
});

// D deployed, anything else not.
test.each([
  ['', 'deployed', [], []],
  ['-D-', 'deployed', [], [2]],
  ['DD', 'deployed', [], [1, 2]],
  ['-D', 'failed', [], []],
  ['--------D', 'deployed', [], [9]],
  ['---------D', 'deployed', [1], [10]],
  ['D---------', 'deployed', [1], []],
  ['D---------', 'failed', [2], []],
  ['DD---------', 'failed', [1, 3], []],
] as const)("Helm's history %j with a new %s revision drops %j and supersedes %j", (letters, added, ...expected) => {
  const history = [...letters].map((letter, index) => ({
    ref,
    revision: index + 1,
    status: letter === 'D' ? 'deployed' : 'failed',
  }));
  const { dropped, superseded } = trimHistory(history, added);
  expect([dropped, superseded].map((list) => list.map(({ revision }) => revision))).toEqual(expected);
});

describe('a Lease', () => {
  const lease = (spec: object) =>
    ({ spec: { holderIdentity: 'a', renewTime: '1999-01-01T00:00:00Z', ...spec } }) as unknown as KubeObject;
  const first = observeLease(lease({}), undefined, 50_000);

  test('has not expired at first sight, however old its renewal looks', () => {
    expect(first.expired).toBe(false);
  });

  test.each([
    [{}, 19_999, false],
    [{}, 20_000, true],
    [{ renewTime: 'later' }, 20_000, false],
    [{ holderIdentity: 'b' }, 20_000, false],
    [{ leaseDurationSeconds: 60 }, 59_000, false],
    [{ leaseDurationSeconds: 5 }, 5000, true],
  ])('with %j after %i ms has expired: %s', (spec, elapsed, expired) => {
    expect(observeLease(lease(spec), first, 50_000 + elapsed).expired).toBe(expired);
  });
});

test('manifests whose names are long, or differ only in case or punctuation, get valid and distinct Secrets', () => {
  const manifests = [undefined, 'project', 'app', 'App', 'app_', '___', 'a'.repeat(300), 'a'.repeat(301)];
  const names = manifests.map((manifest) => headRef('tazuna', manifest).name);
  expect(new Set(names).size).toBe(manifests.length);
  for (const name of names) expect(name).toMatch(/^tazuna\.[a-z0-9.-]{1,80}$/);
});

test.each([
  ['2', 'from a newer tazuna'],
  ['0', 'damaged'],
  ['', 'damaged'],
  ['one', 'damaged'],
])('a Secret of format %j is refused: %s', (format, message) => {
  const secret = stateSecret(ref, 'project', {}, {});
  assertKnownFormat(secret, ref);
  const annotations = Object.fromEntries(Object.keys(secret.metadata.annotations ?? {}).map((key) => [key, format]));
  expect(() => assertKnownFormat({ ...secret, metadata: { name: 'head', annotations } }, ref)).toThrow(message);
});
