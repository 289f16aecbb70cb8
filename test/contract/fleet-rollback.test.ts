import { expect, test } from 'vitest';
import { chooseFleetRollback } from '../../src/contract/fleet-rollback.ts';
import { historyOf, WITHOUT_CHANGES } from '../../src/state/changes.ts';
import type { Revision } from '../../src/state/records.ts';

/**
 * A target from its revisions: `a@1` deploys commit a at minute 1, `=` records it without changes, `<2` rolls back to
 * revision 2 under the run id `job`, a final `!` fails, and `_` is a revision that is no longer kept.
 */
function target(text: string, index: number) {
  const place = { file: 'tazuna.yaml', environment: `e${index}` };
  if (text === 'down') return { ...place, error: { code: 'cluster' as const, message: 'no answer' }, manifests: [] };
  const revisions = text.split(' ').flatMap((word, at): Revision[] => {
    const [, sign, what = '', minute = 59, failed] = /^([=<]?)(\w*)(?:@(\d+))?(!?)$/.exec(word) ?? [];
    const startedAt = new Date(Number(minute) * 60_000).toISOString();
    const common = { number: at + 1, status: failed ? 'failed' : 'succeeded', startedAt, content: '' } as const;
    if (sign === '<') return [{ ...common, type: 'rollback', restores: Number(what), runId: 'job' }];
    const description = sign ? WITHOUT_CHANGES : undefined;
    return what === '_' ? [] : [{ ...common, type: 'upgrade', commit: what || undefined, description }];
  });
  return { ...place, manifests: [historyOf({ name: 'app', revisions })] };
}

test.each<[string, string[], string, string | RegExp]>([
  ['only what the newest commit changed', ['a@1 b@3', 'a@2'], 'job', 'b: 1, unchanged'],
  ['a record without changes is no change', ['a@1 b@3 =c@5', 'a@2 =b@4 =c@6'], 'job', 'b: 1, unchanged'],
  ['a failed deploy and its rerun', ['a@1 b@3! b@5', 'a@2 b@6!'], 'job', 'b: 1, 1'],
  ['a rerun finishes', ['a@1 b@3', 'a@2 b@4 <1', 'a@2 b@4 <1!'], 'job', 'b: 1, done, 1'],
  ['a rerun goes no further', ['a@1 b@3 c@5 <2', 'a@2 b@4'], 'job', 'c: done, unchanged'],
  ['nor does a new run', ['a@1 b@3 c@5 <2', 'a@2 b@4'], 'other', 'c: done, unchanged'],
  ['a rerun leaves a later deploy alone', ['a@1 b@3 c@7', 'a@2 b@4 <1'], 'job', /^b: a later deploy.*, done$/],
  ['a new run takes the later deploy', ['a@1 b@3 c@7', 'a@2 b@4 <1'], 'other', 'c: 2, unchanged'],
  ['an older commit that arrives late', ['a@1 b@3 c@4', 'a@2 b@9'], 'job', 'c: 2, unchanged'],
  ['a rollback that was undone', ['a@1 b@3 <1 <2'], 'other', 'b: 1'],
  ['a release that a later merge carried on', ['a@1 b@3', 'a@2 c@5'], 'job', 'c: keeps b, 1'],
  ['the same in a rerun', ['a@1 b@3', 'a@2 c@5 <1'], 'job', 'c: keeps b, done'],
  ['unless it is rolled back already', ['a@1 b@3 <1', 'a@2 c@5'], 'other', 'c: unchanged, 1'],
  ['a first install', ['a@1 b@2', 'b@3'], 'job', 'b: 1, it has no earlier successful revision'],
  ['a target that cannot be read', ['down', 'a@1 b@2'], 'job', /state of e0 cannot be read/],
  ['the same in a rerun', ['down', 'a@1 b@2 <1!'], 'job', 'b: no answer, 1'],
  ['a deploy without a commit', ['a@1 b@3', 'a@2 @4'], 'job', /no recorded commit/],
  ['a change that is no longer kept', ['a@1 _ <1!', 'z@0 a@2'], 'job', /no recorded commit/],
  ['no change at all', ['=a@1'], 'job', /no target has a recorded change/],
])('%s', (_, targets, runId, expected) => {
  const answer = chooseFleetRollback(targets.map(target), 'app', runId);
  const words = (chosen: Extract<typeof answer, { commit: string }>) =>
    chosen.choices.map((each) => each.revision ?? each.reason ?? (each.keeps ? `keeps ${each.keeps}` : each.action));
  const text = 'refusal' in answer ? answer.refusal : `${answer.commit}: ${words(answer).join(', ')}`;
  expect(text).toEqual(typeof expected === 'string' ? expected : expect.stringMatching(expected));
});
