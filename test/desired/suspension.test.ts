import { expect, test } from 'vitest';
import { EMPTY_CONTENT } from '../../src/desired/history.ts';
import { differsOnlyByNulls } from '../../src/desired/release-values.ts';
import { sourceHashOf } from '../../src/desired/source/unstable.ts';
import { endedHoldNotes, returningChanges } from '../../src/desired/suspension.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';
import type { Loose } from '../support/api.ts';

const map = (data: Loose, name = 'a', kind = 'ConfigMap'): Loose => ({
  object: { apiVersion: 'v1', kind, metadata: { name }, data },
});
const secret = (text: string) => map({ v: Buffer.from(text).toString('base64') }, 'a', 'Secret');
const FIELD = ['ConfigMap a (data.v)'];

test.each<[string, Loose[], Loose[], Loose[], string[]]>([
  ['a value that is still there', [map({ v: '1' })], [map({ v: '2' })], [map({ v: '2', w: '1' })], FIELD],
  ['a value that was reverted', [map({ v: '1' })], [map({ v: '2' })], [map({ v: '1' })], []],
  ['a third value', [map({ v: '1' })], [map({ v: '2' })], [map({ v: '3' })], []],
  ['a removed field', [map({ v: '1', w: '1' })], [map({ w: '1' })], [map({ w: '2' })], FIELD],
  ['a line of a file', [map({ v: 'a\nb' })], [map({ v: 'bad\nb' })], [map({ v: 'bad\nc' })], FIELD],
  ['a removed line', [map({ v: 'a\nb' })], [map({ v: 'b' })], [map({ v: 'b\nc' })], FIELD],
  ['a corrected line', [map({ v: 'a\nb' })], [map({ v: 'bad\nb' })], [map({ v: 'c\nb' })], []],
  ['an item of a list', [map({ v: ['a'] })], [map({ v: ['a', 'bad'] })], [map({ v: ['bad', 'c'] })], FIELD],
  ["a line of a Secret's file", [secret('a\nb')], [secret('bad\nb')], [secret('bad\nc')], ['Secret a (data.v)']],
  ['an added object', [], [map({})], [map({})], ['ConfigMap a']],
  ['an added object that is gone', [], [map({})], [], []],
  ['a removed object', [map({})], [], [], ['the removal of ConfigMap a']],
  [
    'a generated ConfigMap',
    [map({ v: '1' }, 'a-2222222222')],
    [map({ v: '2' }, 'a-4444444444')],
    [map({ v: '2', w: '1' }, 'a-5555555555')],
    ['ConfigMap a-5555555555 (data.v)'],
  ],
])('what returns with %s', (_, good, bad, next, expected) => {
  expect(returningChanges({ good, bad, next }, true)).toEqual(expected);
});

const GOOD = { ...EMPTY_CONTENT, sourceHash: 'good', objects: [map({ v: '1' })] };
const BAD = { ...EMPTY_CONTENT, sourceHash: 'bad', objects: [map({ v: '2' }), map({}, 'added')] };
const REVISIONS: Loose = {
  good: { type: 'upgrade', status: 'succeeded', content: GOOD },
  bad: { type: 'upgrade', status: 'succeeded', content: BAD },
  failed: { type: 'upgrade', status: 'failed', content: BAD },
  killed: { type: 'upgrade', status: 'pending', content: BAD },
  back: { type: 'rollback', status: 'succeeded', content: GOOD },
  return: { type: 'rollback', status: 'succeeded', content: BAD },
};
const deploy = (name: string, content: Loose, previous?: Loose): Loose => ({
  kind: 'deploy',
  manifest: { name },
  content,
  history: { record: previous && {}, previous },
});
const RETURNS = ['This brings back what was rolled back in app: ConfigMap a (data.v), ConfigMap added.'];

test.each<[string, string, Loose, string[]]>([
  ['the same source', 'good bad back', deploy('app', BAD), RETURNS],
  ['a retry', 'good bad back failed', deploy('app', BAD), RETURNS],
  ['a retry', 'good failed back killed failed', deploy('app', BAD), RETURNS],
  ['a retry', 'back failed', deploy('app', BAD), ['This deploys app again, and may bring back what was rolled back.']],
  ['a revert', 'good bad back failed', deploy('app', GOOD), []],
  ['the same source', 'good bad back bad failed', deploy('app', BAD), []],
  ['the same source', 'good bad back return', deploy('app', BAD), []],
  ['a rename', 'good bad back', deploy('renamed', BAD), RETURNS],
  ['a rename', 'good bad back failed', deploy('renamed', BAD), RETURNS],
  ['a manifest that has deployed the objects', 'good bad back', deploy('other', BAD, BAD), []],
])('the notes on %s after the revisions "%s"', async (_, history, desired, expected) => {
  const revisions = history.split(' ').map((word) => REVISIONS[word]);
  const record = { name: 'app', revisions, heldSource: history.endsWith('back') ? 'bad' : undefined };
  const store = { records: new Map([['app', record]]), content: ({ content }: Loose) => content };
  const notes = await endedHoldNotes({ store, runContext: { redactor: new Redactor() } } as Loose, [desired]);
  expect(notes.map(({ message }) => message)).toEqual(expected);
});

test.each<[string, Loose, Loose, boolean, boolean?]>([
  ['a kept null', { v: '1' }, { v: '1', w: null }, true],
  ['a null that became empty', { v: '1' }, { v: '1', w: '' }, true],
  ['a null in a list item', { v: [{ a: 1 }] }, { v: [{ a: 1, b: null }] }, true],
  ['an empty value that it had', { v: '' }, { v: '', w: null }, true],
  ['a value that became null', { v: '1' }, { v: null }, false],
  ['a null and a change', { v: '1' }, { v: '2', w: null }, false],
  ['a null, in a revision that keeps them', { v: '1' }, { v: '1', w: null }, false, true],
])('with %s, a source equals an older revision', async (_, before, now, expected, keepsNulls) => {
  const objects = [map(before)];
  const stored = { ...EMPTY_CONTENT, objects, sourceHash: sourceHashOf(objects, {}), keepsNulls };
  const source: Loose = { objects: [map(now)], rendered: {}, releaseValues: {} };
  expect(await differsOnlyByNulls(source, stored, EMPTY_CONTENT)).toBe(expected);
});
