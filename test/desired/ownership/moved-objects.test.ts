import { expect, test } from 'vitest';
import { EMPTY_CONTENT } from '../../../src/desired/history.ts';
import { withoutMoved } from '../../../src/desired/ownership/moved-objects.ts';
import { refOf } from '../../../src/objects/object.ts';
import { Redactor } from '../../../src/secrets/redaction/redactor.ts';
import type { Loose } from '../../support/api.ts';

const map = (v: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'moved' }, data: { v } });
const holding = (v: string): Loose => ({ ...EMPTY_CONTENT, objects: v === 'without' ? [] : [{ object: map(v) }] });

/** A word is a revision: the object's value, or `without` it. One that ends in `!` failed. `forgot` is no revision. */
function recordOf(name: string, history: string, start: number): Loose {
  const words = history.split(' ');
  const revisions = words
    .filter((word) => word !== 'forgot')
    .map((word, index) => ({
      ...{ number: index + 1, startedAt: String(start + index), content: holding(word.replace('!', '')) },
      status: word.endsWith('!') ? 'failed' : 'succeeded',
    }));
  return { name, revisions, inventory: words.includes('forgot') ? [] : [refOf(map(''))] };
}

const LEFT = [0, 'Not rolled back, because manifest taker owns it now: ConfigMap moved.'];
const TAKEN = [1, 'Taken back from manifest taker, whose deploy did not succeed: ConfigMap moved.'];
const RESTORED = [1];

test.each<[string, string, string, unknown[], Loose?]>([
  ['a finished move', 'old without forgot', 'without new', LEFT],
  ['a move whose run failed elsewhere', 'old without', 'without old', LEFT, { takerIsEarlier: true }],
  ['a move that only the giver deployed', 'old without', 'without new!', LEFT],
  ['a move to a failed install', 'old without', 'new!', LEFT],
  ['a filtered move to a failed install', 'old without forgot', 'new!', LEFT],
  ['a move that only the taker deployed', 'old', 'without new', LEFT],
  ['a move that only the taker deployed', 'old without!', 'without new', LEFT],
  ['a finished move, whose taker was rolled back', 'old without forgot', 'without new without', LEFT],
  ['a move that failed on both sides', 'old without!', 'without new!', TAKEN],
  ['a failed rename', 'old', 'new!', TAKEN],
  ['an unfinished move, whose taker was rolled back', 'old without', 'without new! without', RESTORED],
  ['a failed rollback that began to take it back', 'old without old!', 'without new! without', RESTORED],
  ['a move that one automatic rollback undoes', 'old without', 'without new', RESTORED, { takerReturnsTo: 1 }],
  ['a shared object', 'old', 'old', RESTORED],
  ['a shared object and a failed install', 'old', 'old!', RESTORED],
  ['a move in the other direction', 'old', 'new', RESTORED, { takerIsEarlier: true }],
  ['a move that was withdrawn', 'old without forgot', 'new without forgot', RESTORED],
])('a rollback after %s (giver: %s; taker: %s)', async (_, given, taken, expected, options = {}) => {
  const [giver, taker] = [recordOf('giver', given, 20), recordOf('taker', taken, options.takerIsEarlier ? 10 : 30)];
  const store = { records: new Map(Object.entries({ giver, taker })), content: ({ content }: Loose) => content };
  const context: Loose = { store, project: { manifests: [] }, runContext: { redactor: new Redactor() } };
  const history: Loose = { record: giver, inventory: giver.inventory };
  const targets = new Map(options.takerReturnsTo && [['taker', options.takerReturnsTo]]);

  const { content, notes } = await withoutMoved(context, 'giver', history, holding('old'), targets as Loose);

  expect([content.objects.length, ...notes.map(({ message }) => message)]).toEqual(expected);
});
