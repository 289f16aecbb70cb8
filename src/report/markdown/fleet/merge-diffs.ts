// Joins the diffs that several targets have for one object, so that their common lines stand once.
// A line of a diff never starts with `#`, so such lines can say which targets the following ones are for.
import { diffArrays } from 'diff';
import { groupBy } from '../../../base/group-by.ts';

/** One text of the diff, and who has it. */
export interface Variant<T> {
  lines: string[];
  targets: T[];
}

export interface MergedDiff<T> {
  targets: T[];
  diff: string;
}

/** Diffs that are further apart are shown separately. This also bounds the time of a comparison. */
const MOST_DIFFERENT_LINES = 200;
/** With more alternatives than this, short ones have their targets at the end of each line. */
const MOST_HEADED = 3;
const LONGEST_UNHEADED = 2;

export function isChangedLine(line: string): boolean {
  return line.startsWith('+') || line.startsWith('-');
}

/** Without the line numbers, which differ wherever an object is longer in one target. */
export function linesOfDiff(diff: string): string[] {
  const lines = diff ? diff.replace(/\n$/, '').split('\n') : [];
  return lines.map((line) => line.replace(/^@@ [-+\d, ]+ @@/, '@@ - @@'));
}

function commonLines(a: string[], b: string[]): string[] {
  const runs = diffArrays(a, b, { maxEditLength: MOST_DIFFERENT_LINES }) ?? [];
  return runs.flatMap(({ added, removed, value }) => (added || removed ? [] : value));
}

interface Cluster<T> {
  /** A subsequence of every variant's lines. */
  common: string[];
  variants: Variant<T>[];
}

/** A variant joins the first cluster with which it has half of its lines in common, so an outlier spoils none. */
function clustersOf<T>(variants: Variant<T>[]): Cluster<T>[] {
  const clusters: Cluster<T>[] = [];
  const join = (cluster: Cluster<T>, variant: Variant<T>): boolean => {
    const common = commonLines(cluster.common, variant.lines);
    const longest = Math.max(variant.lines.length, ...cluster.variants.map(({ lines }) => lines.length));
    if (common.length * 2 < longest || longest - common.length > MOST_DIFFERENT_LINES) return false;
    cluster.common = common;
    cluster.variants.push(variant);
    return true;
  };
  for (const variant of variants) {
    if (!clusters.some((cluster) => join(cluster, variant)))
      clusters.push({ common: variant.lines, variants: [variant] });
  }
  return clusters;
}

/** The variant's own lines before each common line, and after the last. */
function gapsOf(common: string[], lines: string[]): string[][] {
  const gaps: string[][] = [[]];
  for (const { added, value } of diffArrays(common, lines)) {
    if (added) gaps.at(-1)?.push(...value);
    else for (const _ of value) gaps.push([]);
  }
  return gaps;
}

function alternativeLines<T>(gap: Variant<T>[], names: (some: T[]) => string): string[] {
  const alternatives = [...groupBy(gap, ({ lines }) => lines.join('\n')).values()]
    .map((same) => ({ lines: same[0].lines, who: names(same.flatMap(({ targets }) => targets)) }))
    .filter(({ lines }) => lines.length > 0);
  if (alternatives.length <= MOST_HEADED || alternatives.some(({ lines }) => lines.length > LONGEST_UNHEADED)) {
    return alternatives.flatMap(({ lines, who }) => [`# in ${who}:`, ...lines]);
  }
  return ['# by target:', ...alternatives.flatMap(({ lines, who }) => lines.map((line) => `${line}  # ${who}`))];
}

function mergedLines<T>({ common, variants }: Cluster<T>, names: (some: T[]) => string): string[] {
  const gaps = variants.map(({ lines, targets }) => ({ gaps: gapsOf(common, lines), targets }));
  const gapAt = (index: number): string[] => {
    const gap = gaps.map(({ gaps, targets }) => ({ lines: gaps[index] ?? [], targets }));
    const lines = gap.flatMap((each) => each.lines);
    if (lines.length === 0) return [];
    if (lines.every((line) => line.startsWith(' '))) return ['# (unchanged lines that differ by target)'];
    return [...alternativeLines(gap, names), ...(index < common.length ? ['# in each:'] : [])];
  };
  return [...common.flatMap((line, index) => [...gapAt(index), line]), ...gapAt(common.length)];
}

/** As few diffs as say the same. `names` must be exact, and on one line. */
export function mergeDiffs<T>(variants: Variant<T>[], names: (some: T[]) => string): MergedDiff<T>[] {
  const distinct = [...groupBy(variants, ({ lines }) => lines.join('\n')).values()].map((same) => ({
    lines: same[0].lines,
    targets: same.flatMap(({ targets }) => targets),
  }));
  return clustersOf(distinct).map((cluster) => ({
    targets: cluster.variants.flatMap(({ targets }) => targets),
    diff: mergedLines(cluster, names)
      .map((line) => `${line}\n`)
      .join(''),
  }));
}
