import { expect, it } from 'vitest';
import { warning } from '../../src/contract/notes.ts';
import { inlineText } from '../../src/report/markdown/markup.ts';
import { planMarkdown } from '../../src/report/markdown/plan.ts';
import { resultMarkdown } from '../../src/report/markdown/result.ts';
import { planText } from '../../src/report/text/plan.ts';
import { resultText } from '../../src/report/text/result.ts';
import { change, manifest, object, planOf, succeeded } from './samples.ts';

const roomy = { limit: 65_536 };
const commentOn = (...changes) => planMarkdown(planOf([manifest('app', changes)]), roomy);
const settings = (name: string) => object('v1', 'ConfigMap', name);
const job = object('batch/v1', 'Job', 'migrate');
const renamed = [
  change('create', settings('new'), { renamedFrom: 'old' }),
  change('delete', settings('old'), { renamedTo: 'new' }),
];

it.each([
  ['a renamed ConfigMap', renamed, '1 to update', undefined],
  ['a Job that runs again', [change('recreate', job)], '1 to run again', undefined],
  ['a Job that is pruned', [change('delete', job)], '1 to delete', 'To be deleted'],
  [
    'a Job whose new run loses data',
    [change('recreate', job, { destructive: 'Loses data.' })],
    '1 to recreate',
    'To be deleted and created again',
  ],
  [
    'a replaced Service',
    [change('recreate', object('v1', 'Service', 'api'))],
    '1 to recreate',
    'To be deleted and created again',
  ],
])('counts and lists %s', (_, changes, counts, list) => {
  const comment = commentOn(...changes);
  expect(comment).toContain(`**${counts}** in`);
  expect(/\*\*(To be deleted.*)\*\*/.exec(comment)?.[1]).toBe(list);
});

it('counts the outcome as it counted the plan', () => {
  const changes = [...renamed, change('recreate', job)];
  const steps = changes.map((one) => ({ manifest: 'app', action: one.action, object: one, outcome: 'done' }));
  const comment = resultMarkdown({ ...succeeded, plan: planOf([manifest('app', changes)]), steps }, roomy);
  expect(comment).toContain('**1 updated, 1 run again**');
  expect(comment).not.toContain('delete');
  const unreviewed = [{ ...renamed[1], manifest: 'app', reasons: ['deletes it'] }];
  const refusal = resultMarkdown({ ...succeeded, plan: planOf([manifest('app', changes)]), unreviewed }, roomy);
  expect(refusal).toContain('- app: rename ConfigMap `shop/old` to `new`\n');
});

it.each([
  [[3, 3], 2],
  [[3, 500], 1],
  [[3, 3, 3, 3, 3, 3, 3], 0],
])('of diffs with %j lines, opens %i', (lengths, open) => {
  const changes = lengths.map((lines, index) =>
    change('update', settings(`s${index}`), { diff: '+a\n'.repeat(lines) }),
  );
  expect(commentOn(...changes).split('<details open>').length - 1).toBe(open);
});

it('shows every warning about the plan or a manifest above the table, before those about objects', () => {
  const warnings = (word: string, count: number) =>
    Array.from({ length: count }, (_, n) => warning('source', `${word} ${n}.`));
  const noisy = manifest('a', [change('update', settings('s'), { notes: warnings('Object', 9) })]);
  const plan = planOf([noisy, manifest('b', [], { notes: warnings('Manifest', 1) })], { notes: warnings('Plan', 6) });
  const [top] = planMarkdown(plan, roomy).split('| Manifest |');
  expect(top.match(/\w+(?= \d\.)/g)).toEqual([...Array(6).fill('Plan'), 'Manifest']);
});

it.each([
  ['It is deleted after it has succeeded.', 'It is deleted after it has succeeded.'],
  ['at 3ae9238, or v1-3ae9238f', 'at `3ae9238`, or `v1-3ae9238f`'],
])('sets only what could be a commit as code: %s', (text, markdown) => {
  expect(inlineText(text)).toBe(markdown);
});

it('starts with each rollback that the plan undoes, whatever else it warns of', () => {
  const undone = [...'abcdefg'].map((name) => warning('hold', `This brings back what was rolled back in ${name}.`));
  const others = [...'abcdefghijklmn'].map((name) => warning('lifecycle', `Mind ${name}.`));
  const losses = Array.from({ length: 500 }, (_, index) =>
    change('delete', settings(`s${index}`), { destructive: 'Loses data.' }),
  );
  const plan = planOf([manifest('app', losses)], { notes: [...others, ...undone] });
  for (const limit of [6000, 65_536]) {
    const [, first, ...rest] = planMarkdown(plan, { limit }).split('\n\n');
    expect(first).toBe(['> [!WARNING]', ...undone.map(({ message }) => `> - ${message}`)].join('\n'));
    expect(rest.join()).toContain('Loses data.');
    expect(rest.join()).not.toContain('brings back');
  }
});

it('shows a sync hook as a command that runs, and not as a new object', () => {
  const hook = change('create', object('helmfile/v1', 'SyncHook', 'web-presync-1'), { diff: '+- ./migrate.sh\n' });
  const update = change('update', settings('web'));
  const plan = planOf([manifest('app', [update, hook])], { summary: planOf([manifest('app', [update])]).summary });
  const steps = [update, hook].map((one) => ({ manifest: 'app', action: one.action, object: one, outcome: 'done' }));
  const result = { ...succeeded, outcome: 'failed', plan, steps };
  for (const text of [planMarkdown(plan, roomy), planText(plan, {})]) {
    expect(text).toContain('1 to update, 1 to run');
    expect(text).toContain('./migrate.sh');
    expect(text).not.toContain('create');
  }
  for (const text of [resultMarkdown(result, roomy), resultText(result, {})]) {
    expect(text).toContain('1 updated, 1 run');
    expect(text).not.toContain('create');
  }
});
