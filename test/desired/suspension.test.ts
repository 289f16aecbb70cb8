import { expect, test } from 'vitest';
import { EMPTY_CONTENT } from '../../src/desired/history.ts';
import { differsOnlyByNulls } from '../../src/desired/release-values.ts';
import { sourceHashOf } from '../../src/desired/source/unstable.ts';
import { endedHoldNotes, returningChanges } from '../../src/desired/suspension.ts';
import { refOf } from '../../src/objects/object.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';
import type { Loose } from '../support/api.ts';

const map = (data: Loose, name = 'a', kind = 'ConfigMap'): Loose => ({
  object: { apiVersion: 'v1', kind, metadata: { name }, data },
});
const secret = (text: string) => map({ v: Buffer.from(text).toString('base64') }, 'a', 'Secret');
const refsOf = (objects: Loose[]) => objects.map(({ object }) => refOf(object));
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
  expect(returningChanges({ good, bad, next }, next.length > 0 ? [] : refsOf(good))).toEqual(expected);
});

const contentOf = (sourceHash: string, ...objects: Loose[]) => ({ ...EMPTY_CONTENT, sourceHash, objects });
const GOOD = contentOf('good', map({ v: '1' }), map({}, 'dropped'));
const BAD = contentOf('bad', map({ v: '2' }), map({}, 'added'));
const EMPTIED = contentOf('emptied');
const REVISIONS: Loose = {
  good: { type: 'upgrade', status: 'succeeded', content: GOOD },
  bad: { type: 'upgrade', status: 'succeeded', content: BAD },
  emptied: { type: 'upgrade', status: 'succeeded', content: EMPTIED },
  failed: { type: 'upgrade', status: 'failed', content: BAD },
  killed: { type: 'upgrade', status: 'pending', content: BAD },
  back: { type: 'rollback', status: 'succeeded', content: GOOD },
  return: { type: 'rollback', status: 'succeeded', content: BAD },
};
/** `listed` has the objects of the manifest's inventory. */
const deploy = (name: string, content: Loose, previous?: Loose, listed = previous): Loose => ({
  kind: 'deploy',
  manifest: { name, type: 'kustomize' },
  content,
  history: { record: previous && {}, previous, inventory: refsOf(listed?.objects ?? []) },
});
const app = (content: Loose, previous = GOOD, listed = GOOD) => deploy('app', content, previous, listed);
const UNINSTALL = { ...app(GOOD), kind: 'uninstall' };
const returns = (...changes: string[]) => [`This brings back what was rolled back in app: ${changes.join(', ')}.`];
const WRITES = ['ConfigMap a (data.v)', 'ConfigMap added'];
const REMOVAL = 'the removal of ConfigMap dropped';
const ALL = returns(...WRITES, REMOVAL);

async function notesAfter(history: string, run: Loose[], { prune = true, uninstalling = false, other = '' } = {}) {
  const revisionsOf = (words: string, start: number) =>
    words.split(' ').map((word, index) => ({ ...REVISIONS[word], startedAt: String(start + index) }));
  const heldSource = history.endsWith('back') && !uninstalling ? 'bad' : undefined;
  const records = new Map<string, Loose>();
  records.set('app', { name: 'app', revisions: revisionsOf(history, 10), heldSource, uninstalling });
  if (other) records.set('other', { name: 'other', revisions: revisionsOf(other, 20) });
  const store = { records, content: ({ content }: Loose) => content };
  const notes = await endedHoldNotes({ store, runContext: { redactor: new Redactor() } } as Loose, run, { prune });
  return notes.map(({ message }) => message);
}

test.each<[string, string, Loose[], string[], Loose?]>([
  ['the same source', 'good bad back', [app(BAD)], ALL],
  ['the same source without pruning', 'good bad back', [app(BAD)], returns(...WRITES), { prune: false }],
  ['a retry', 'good bad back failed', [app(BAD)], ALL],
  ['a retry', 'good failed back killed failed', [app(BAD)], ALL],
  ['a retry', 'back failed', [app(BAD)], ['This deploys app again, and may bring back what was rolled back.']],
  ['a retry that has yet to prune', 'good bad back bad', [app(BAD, BAD)], returns(REMOVAL)],
  ['a revert', 'good bad back failed', [app(GOOD)], []],
  ['the change, made again after a revert', 'good bad back good', [app(BAD)], []],
  ['the same source', 'good bad back bad failed', [app(BAD, BAD, BAD)], []],
  ['the same source', 'good bad back return', [app(BAD, BAD, BAD)], []],
  ['a rename', 'good bad back', [deploy('renamed', BAD), UNINSTALL], ALL],
  ['a rename', 'good bad back failed', [deploy('renamed', BAD), UNINSTALL], ALL],
  ['a rename that keeps the old manifest', 'good bad back', [deploy('renamed', BAD)], returns(...WRITES)],
  ['a rename with a revert', 'good bad back', [deploy('renamed', GOOD), UNINSTALL], []],
  [
    'a rename whose prune failed',
    'good bad back',
    [deploy('renamed', BAD, BAD), UNINSTALL],
    returns(REMOVAL),
    { uninstalling: true },
  ],
  ['a deploy after a failed destroy', 'good bad back', [app(BAD)], [], { uninstalling: true }],
  ['a manifest that has deployed the objects', 'good bad back', [deploy('other', BAD, BAD)], []],
  ['a move with a revert', 'good bad back failed', [app(EMPTIED), deploy('other', GOOD, GOOD)], []],
  ['the retry of a move', 'good bad back emptied', [app(EMPTIED, EMPTIED), deploy('other', BAD)], ALL],
  ['the second filtered run of a move', 'good bad back emptied', [deploy('other', BAD)], returns(...WRITES)],
  ['a failed move that is withdrawn', 'good bad back emptied', [app(BAD, EMPTIED)], returns(WRITES[0], REMOVAL)],
  ['a move of what has returned', 'good bad back bad emptied', [deploy('other', BAD)], []],
  ['a second move', 'good bad back emptied', [deploy('third', BAD)], [], { other: 'bad' }],
])('the notes on %s after the revisions "%s"', async (_, history, run, expected, options) => {
  expect(await notesAfter(history, run, options)).toEqual(expected);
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
