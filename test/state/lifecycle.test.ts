import { expect, test } from 'vitest';
import {
  commitOf,
  defaultRollbackTarget,
  isHeld,
  isUnfinished,
  stateOf,
  transition,
} from '../../src/state/lifecycle.ts';
import { keptRevisions } from '../../src/state/store.ts';
import type { Loose } from '../support/api.ts';

/** `back:N` begins a rollback to revision N, and `return:N` one that ends the hold. A run without an end was killed. */
function eventOf(word: string): Loose {
  const [name, number] = word.split(':');
  const revision = { type: 'rollback', restores: Number(number) };
  return {
    deploy: { type: 'begin', revision: { type: 'upgrade' } },
    back: { type: 'begin', revision, heldSource: 'bad' },
    return: { type: 'begin', revision },
    ok: { type: 'end', status: 'succeeded' },
    fail: { type: 'end', status: 'failed' },
    uninstall: { type: 'uninstall' },
  }[name as string];
}

function after(history: string): Loose {
  const words = history.split(' ').filter(Boolean);
  return words.map(eventOf).reduce(transition, { revisions: [] });
}

const TWO = 'deploy ok deploy ok';

test.each([
  ['', 'absent', false, undefined],
  ['deploy', 'deploying', false, undefined],
  ['deploy fail', 'deploying', false, undefined],
  ['deploy ok', 'deployed', false, undefined],
  [TWO, 'deployed', false, 1],
  [`${TWO} deploy fail deploy`, 'deploying', false, 2],
  [`${TWO} back:1`, 'rolling-back', true, 1],
  [`${TWO} back:1 fail`, 'rolling-back', true, 1],
  [`${TWO} back:1 back:1 fail`, 'rolling-back', true, 1],
  [`${TWO} deploy ok back:1 fail`, 'rolling-back', true, 1],
  [`${TWO} back:1 ok`, 'suspended', true, 1],
  [`${TWO} deploy fail back:2 ok`, 'suspended', true, 2],
  [`${TWO} back:1 ok return:2 fail`, 'rolling-back', false, 2],
  [`${TWO} back:1 ok return:2 ok`, 'deployed', false, 3],
  [`${TWO} back:1 ok deploy fail`, 'deploying', false, 3],
  [`${TWO} back:1 ok deploy ok`, 'deployed', false, 3],
  [`${TWO} back:1 fail deploy fail`, 'deploying', false, 1],
  [`${TWO} back:1 fail deploy ok`, 'deployed', false, 1],
  [`${TWO} uninstall`, 'uninstalling', false, 2],
  [`${TWO} back:1 ok uninstall`, 'uninstalling', false, 3],
  [`${TWO} back:1 ok uninstall deploy ok`, 'deployed', false, 3],
])('after "%s" a manifest is %s, held: %s, and rolls back to %s', (history, state, held, target) => {
  const record = after(history);
  expect([stateOf(record), isHeld(record), defaultRollbackTarget(record)?.number]).toEqual([state, held, target]);
  expect(isUnfinished(record)).toBe(state.includes('ing'));
});

test('the next run marks a killed one as failed', () => {
  expect(after('deploy deploy').revisions).toMatchObject([
    { number: 1, status: 'failed', description: 'interrupted' },
    { number: 2, status: 'pending' },
  ]);
});

test.each(['ok', 'fail'])('the oldest revision stays stored after a rollback to it ends with %s', (end) => {
  const { revisions } = after(`${'deploy ok '.repeat(10)} back:1 ${end}`);
  expect(keptRevisions(revisions)[0]?.number).toBe(1);
});

test.each([
  ['succeeded', 'rollback to 1', 'suspended', 'good'],
  ['failed', 'rollback to 1: timed out', 'rolling-back', 'good'],
  ['pending', 'rollback to 1', 'rolling-back', 'good'],
  ['failed', 'interrupted', 'rolling-back', undefined],
])('an older record of a rollback that is %s, "%s", is %s', (status, description, state, commit) => {
  const revisions: Loose = [
    { number: 1, type: 'install', status: 'succeeded', commit: 'good' },
    { number: 2, type: 'upgrade', status: 'succeeded', commit: 'bad' },
    { number: 3, type: 'rollback', status, description, commit: 'bad' },
  ];
  const record = { revisions, heldSource: 'hash' };
  expect([stateOf(record), defaultRollbackTarget(record)?.number]).toEqual([state, 1]);
  expect(commitOf(revisions[2], revisions)).toBe(commit);
});
