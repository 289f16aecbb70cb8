import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeDiffs } from '../../src/report/markdown/fleet/merge-diffs.ts';
import { targetNames } from '../../src/report/markdown/fleet/names.ts';
import { fleetPlanMarkdown } from '../../src/report/markdown/fleet/plan.ts';
import { casesToTry } from '../support/soak.ts';
import * as fleets from './fleets.ts';
import { change, compared, manifest, object, planOf } from './samples.ts';

const view = (targets, limit = 50_000) =>
  fleetPlanMarkdown(targets, { limit, overflowAdvice: 'The run has the rest.' });
const occurrences = (text: string, part: string) => text.split(part).length - 1;

const { two, four, fifty, monorepo } = fleets;

test.each(Object.entries({ two, four, fifty, monorepo }))(
  'the comment of the sample fleet %s',
  async (name, targets) => {
    await expect(view(targets)).toMatchFileSnapshot(`golden/fleet-${name}.md`);
  },
);

test.each([
  ['a', 'a', 'a'],
  ['ab', 'ab', 'both targets'],
  ['abc', 'abc', 'all 3 targets'],
  ['abcd', 'abcde', 'a, b, c, d'],
  ['abcde', 'abcdefg', 'all but f, g'],
  ['abcde', 'abcdefghij', 'a, b, c, d, e'],
])('the targets %s among %s are called %s', (some, all, expected) => {
  expect(targetNames([...some], [...all], String)).toBe(expected);
});

/** The changed lines that a merged diff shows for one target. */
function readAs(name: string, diff: string): string[] {
  let section = 'each';
  return diff.split('\n').flatMap((line) => {
    section = /^# in (.*):$/.exec(line)?.[1] ?? (line === '# by target:' ? 'by line' : section);
    const [text, who] = section === 'by line' ? line.split('  # ') : [line, section];
    return /^[-+]/.test(text) && (who === 'each' || who.split(',').includes(name)) ? [text] : [];
  });
}

test('a merged diff shows each target exactly its own changed lines', () => {
  const line = fc.constantFrom('+a', '+b', '-a', '-c', ' a', ' d', '@@ - @@ spec', '+e', '+f');
  const edit = fc.tuple(fc.nat(12), fc.nat(2), fc.array(line, { maxLength: 3 }));
  const edits = fc.array(fc.array(edit, { maxLength: 2 }), { minLength: 1, maxLength: 9 });
  const property = fc.property(fc.array(line, { maxLength: 12, size: 'max' }), edits, (base, ofTargets) => {
    const variants = ofTargets.map((own, index) => ({
      lines: own.reduce((lines, [start, count, added]) => lines.toSpliced(start, count, ...added), base),
      targets: [`t${index}`],
    }));
    const merged = mergeDiffs(variants, (some) => some.join());

    for (const { lines, targets } of variants) {
      const diffs = merged.filter((one) => one.targets.includes(targets[0]));
      expect(diffs.map(({ diff }) => readAs(targets[0], diff))).toEqual([lines.filter((one) => /^[-+]/.test(one))]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: casesToTry(2000) });
});

function fleetWith(changesOf: (index: number) => unknown[]) {
  return Array.from({ length: 50 }, (_, index) =>
    fleets.target(`edge-${index}`, { plan: planOf([manifest('app', changesOf(index))]) }),
  );
}

const keys = (prefix: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, 'value']));

function created(name: string, data: object, more = {}) {
  const after = object('v1', 'ConfigMap', name, { data });
  return change('create', after, { ...compared(undefined, after), ...more });
}

test('200 shared fields stand once, despite five own ones in each target and one target that is unlike all', () => {
  const text = view(
    fleetWith((index) => [
      created('settings', { ...keys(index === 7 ? 'odd' : 'shared', 200), ...keys(`own${index}-`, 5) }),
    ]),
  );

  expect([occurrences(text, '+  shared199:'), occurrences(text, '+  odd199:')]).toEqual([1, 1]);
  expect(text).toContain('(create; all but edge-7)');
  expect(text).toContain('# in edge-49:\n+  own49-0: value\n');
  expect(text).not.toContain('Shortened');
});

test('generated objects share a diff although their hashes differ, and a note names its target', () => {
  const notes = [{ severity: 'info', topic: 'not-checked', message: 'Not checked.' }];
  const text = view(
    fleetWith((index) => [
      created(`settings-abcdef${index + 10}`, keys('shared', 9), {
        renamedFrom: `old-${index}`,
        notes: index === 3 ? notes : [],
      }),
    ]),
  );

  expect(occurrences(text, '+  shared8:')).toBe(1);
  expect(text).toContain('<code>shop/settings-HASH</code> (renamed; all 50 targets)');
  expect(text).toContain('- In edge-3: Not checked.');
});

test('over the limit, the losses and the overview stay, and the rest is accounted for', () => {
  const targets = fleetWith((index) => [
    created(`own-${index}`, keys('key', 300)),
    ...(index === 49 ? [change('delete', object('v1', 'Namespace', 'old'), { destructive: 'Deletes it all.' })] : []),
  ]);
  const text = view(targets, 35_000);

  expect(text.length).toBeLessThanOrEqual(35_000);
  expect(text).toMatch(
    /^### .*Deletes it all\. — `edge-49`.*\| `edge-0`, `edge-1`, `edge-2` and 46 more \| 1 to create \| Varies \|/s,
  );
  expect(text).toContain('Shortened to fit. The run has the rest.');
  expect(targets.filter((_, index) => !text.includes(`shop/own-${index}`))).toEqual([]);
});

test('a fleet without changes is two lines, unless its base is not deployed', () => {
  const quiet = fleetWith(() => []);
  const notes = [{ severity: 'warning', topic: 'undeployed-base', message: 'Not yet deployed.' }];

  expect(view(quiet)).toBe('### Tazuna plan for 50 targets\n**No changes**\n');
  expect(view(quiet.with(2, { ...quiet[2], plan: { ...quiet[2].plan, notes } }))).toContain(
    '> Not yet deployed. — `edge-2`',
  );
});
