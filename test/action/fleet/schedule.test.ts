import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { whyNoLongerGreen } from '../../../src/action/commands/fleet/promotion.ts';
import { nextMoves, runStages } from '../../../src/action/commands/fleet/schedule.ts';

/** `b<a,c=running` is target b, which follows a and c, and is running. */
const stagesOf = (text: string) =>
  text.split(' ').map((word) => {
    const [, name, after, phase = 'waiting'] = /^(\w+)(?:<([\w,]+))?(?:=(\w+))?$/.exec(word);
    return { name, after: after?.split(',') ?? [], phase };
  });

test.each([
  ['those that follow none start', 'a b c<a', 4, 'a b', ''],
  ['no more than max-parallel run', 'a=running b c d', 2, 'b', ''],
  ['a follower waits for a running target', 'a=running b<a', 4, '', ''],
  ['a follower waits for a soak', 'a=soaking b<a', 4, '', ''],
  ['a soak leaves its place to another', 'a=soaking b<a c d', 1, 'c', ''],
  ['a follower waits for all that it follows', 'a=passed b=soaking c<a,b', 4, '', ''],
  ['a follower does not wait for the rest of a wave', 'a=passed b=running c<a d<b', 4, 'c', ''],
  ['a stop reaches all followers, and no others', 'c<b b<a a=stopped d e<d', 4, 'd', 'c:a b:a'],
  ['one stop among several is enough', 'a=running b=stopped c<a,b', 4, '', 'c:b'],
  ['a stop counts although its own turn has not come', 'a b<a=stopped c<b d<a', 4, 'a', 'c:b'],
  ['nothing moves twice', 'a=passed b<a=passed c<a=stopped', 4, '', ''],
])('%s', (_, stages, maxParallel, start, skip) => {
  const moves = nextMoves(stagesOf(stages), maxParallel, false);
  expect(moves.start.map(({ name }) => name).join(' ')).toBe(start);
  expect(moves.skip.map(({ stage, cause }) => `${stage.name}:${cause}`).join(' ')).toBe(skip);
});

test('a cancelled run starts nothing, and skips what waits', () => {
  const stages = stagesOf('a=passed b=running c<a');
  expect(nextMoves(stages, 4, true)).toEqual({ start: [], skip: [{ stage: stages[2] }] });
});

test('a rollout with one place deploys another target during a soak, and ends when all have', async () => {
  const events = [];
  const soak = new EventEmitter();
  await runStages(stagesOf('a b<a c d<c e<b'), 1, new AbortController().signal, {
    async run({ name }, soaks) {
      events.push(name);
      await Promise.resolve();
      if (name === 'a') await Promise.all([once(soak, 'end'), soaks()]);
      if (name === 'c') setTimeout(() => soak.emit('end'));
      return name !== 'c';
    },
    skip: ({ name }, cause) => events.push(`${name} skipped for ${cause}`),
  });
  expect(events).toEqual(['a', 'c', 'd skipped for c', 'b', 'e']);
});

test.each([
  [{}, undefined],
  [{ green: false }, 'is no longer green'],
  [{ green: false, commits: [] }, 'is no longer green'],
  [{ green: false, held: ['app'] }, 'has been rolled back'],
  [{ green: false, commits: ['newer'] }, undefined],
  [{ green: false, unfinishedCommits: ['newer'] }, undefined],
  [{ green: false, commits: ['newer'], held: ['app'] }, 'has been rolled back'],
  [{ commits: ['fix'], manifests: [{ lastRollbackAt: '2026-01-01T10:05:00Z' }] }, 'has been rolled back'],
  [{ manifests: [{ lastRollbackAt: '2026-01-01T09:55:00Z' }] }, undefined],
  [{ error: { message: 'refused' } }, 'cannot be read'],
  [{ isDirect: false, green: false }, undefined],
  [{ isDirect: false, green: false, held: ['app'] }, 'has been rolled back'],
  [{ isDirect: false, greenAt: undefined, manifests: [{ lastRollbackAt: '2026-01-01T10:05:00Z' }] }, undefined],
])('a target that was green at 10:00 and is now %j: %s', (change, reason) => {
  const green = { commits: ['ours'], unfinishedCommits: [], held: [], manifests: [], green: true };
  const earlier = { greenAt: Date.parse('2026-01-01T10:00:00Z'), isDirect: true };
  expect(whyNoLongerGreen({ ...green, ...change }, 'ours', { ...earlier, ...change })).toBe(reason);
});
