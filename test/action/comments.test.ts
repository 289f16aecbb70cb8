import { expect, test } from 'vitest';
import { destructiveBeyond, isNewerThan, nextRecord, trustedRecord } from '../../src/action/gates/plan-record.ts';
import { markedPosts, markerOf, postAt } from '../../src/action/github/marker.ts';
import { withLead } from '../../src/action/publish/footer.ts';
import { preparePlanComment } from '../../src/action/publish/plan-comment.ts';
import { singleReview } from '../../src/action/publish/review-targets.ts';
import { ADDRESS, at, commentFor, merged, ORIGIN, planOf, post } from './fixtures.ts';

const FORMAT_1 =
  '<!-- tazuna:plan slot step target {"format":1,"head":"h","commit":"c","run":7,"startedAt":1000,' +
  '"shown":{"facts":"ffffffffffff"},"plan":{"fingerprints":"aaaaaaaaaaaabbbbbbbb--__","destructive":"dddddddddddd"}} -->\n' +
  '### Tazuna plan';

const recordIn = (body: string) => trustedRecord(markedPosts([post(body)], 'plan')[0]);

test('reads a comment of format 1, as open pull requests will hold for a long time', () => {
  expect(recordIn(FORMAT_1)).toEqual({
    ...{ format: 1, head: 'h', commit: 'c', run: 7, startedAt: 1000, shown: { facts: 'ffffffffffff', at: at(10) } },
    plan: { fingerprints: ['aaaaaaaaaaaa', 'bbbbbbbb--__'], destructive: ['dddddddddddd'] },
  });
});

test.each([
  ['a quotation', `> ${FORMAT_1}`],
  ['a later line', `Hello\n${FORMAT_1}`],
  ['an outcome', FORMAT_1.replace(':plan', ':outcome')],
  ['a newer format', FORMAT_1.replace('"format":1', '"format":3')],
  ['broken JSON', FORMAT_1.replace('"h"', 'h')],
])('finds no record in %s', (_, body) => {
  expect(recordIn(body)).toBeUndefined();
});

test('a run finds its own comment, and never one that may be for another cluster', () => {
  const addresses = [
    { slot: 'prod', step: 'tokyo', target: 'A' },
    { slot: 'prod', step: 'osaka' },
    { slot: 'prod', step: 'shared', target: 'C' },
    { slot: 'prod', step: 'shared', target: 'D' },
  ];
  const posts = markedPosts(
    addresses.map((address, id) => post(markerOf('plan', address, {}), { id })),
    'plan',
  );
  const found = (step: string, target?: string, slot = 'prod') => postAt(posts, { slot, step, target })?.id;

  expect([found('renamed', 'A'), found('tokyo'), found('osaka', 'B'), found('osaka')]).toEqual([0, 0, 1, 1]);
  expect([found('tokyo', 'E'), found('shared'), found('tokyo', 'A', 'staging')]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a plan keeps its age until it shows something new, even across a failure', () => {
  const first = recordIn(commentFor(planOf('a', 'b')).body);
  const failed = nextRecord(ORIGIN, undefined, first);
  const shownAt = (words: string[], previous = first) => nextRecord(ORIGIN, planOf(...words), previous).shown?.at;

  expect([shownAt(['b', 'a']), shownAt(['a']), shownAt(['a', 'b'], failed)]).toEqual([at(10), at(10), at(10)]);
  expect([shownAt(['a', 'c']), shownAt(['a', 'b', 'c'], failed), failed.plan]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a run yields to one that started later or merged with a later base, but may be rerun', () => {
  const record = nextRecord(ORIGIN, planOf(), undefined);
  const yields = (ours: object) => isNewerThan(record, { ...ORIGIN, ...ours });

  expect([yields({ startedAt: 999 }), yields({ run: 6, commit: 'older', startedAt: 2000 })]).toEqual([true, true]);
  expect([yields({ run: 6, startedAt: 2000 }), yields({ head: 'next', startedAt: 999 })]).toEqual([false, false]);
});

test('the lead of a report can be added, replaced and dropped, whatever its diffs hold', () => {
  const report = (lead: string) => `### Plan\nx · commit abc · y\n\n${lead}commit abc · digest \`d\` · [run](url)`;

  expect(withLead(`${report('')}\n`, 'Needs $& · more')).toBe(report('Needs $& · more · '));
  expect([withLead(report('Old · '), 'New'), withLead(report('Old · '), undefined)]).toEqual([
    report('New · '),
    report(''),
  ]);
});

test('a review of a pull request with conflicts does not plan the test merge of an earlier head', () => {
  const pull = merged(1, planOf('a'), { open: true, head: 'next' });
  const prepare = (commit: string) => {
    const run = { event: 'pull_request_review', id: 8, commit, pullRequest: { head: 'next' } };
    const job = { run, identity: ADDRESS, inputs: {}, startedAt: 2000 };
    return preparePlanComment(singleReview(job, { plan: planOf('a') }), pull);
  };

  expect([prepare(ORIGIN.commit), prepare('renewed')?.next.records[0].record.head]).toEqual([undefined, 'next']);
});

test('the record of 5,000 destructive changes is small, and allows just those', () => {
  const words = Array.from({ length: 5000 }, (_, index) => `drop${index}`);
  const { body } = commentFor(planOf(...words), ADDRESS);
  const keys = new Set(recordIn(body)?.plan?.destructive);

  expect(body.length).toBeLessThan(1000);
  expect(destructiveBeyond(planOf(...words), keys)).toEqual([]);
  expect(destructiveBeyond(planOf(...words, 'drop-more'), keys)).not.toEqual([]);
});
