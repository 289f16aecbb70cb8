import { diffArrays } from 'diff';
import type { Json } from '../../../base/json.ts';
import { toYaml } from '../../../base/yaml/print.ts';
import { describeScope, outlineOf, type Scope } from './yaml-outline.ts';

const CONTEXT = 3;
/** Finding the shortest diff takes quadratic time, so longer ones use `linearSigns`. */
const LONGEST_EXACT_DIFF = 600;

type Sign = ' ' | '-' | '+';

interface Listing {
  lines: string[];
  scopes: (Scope | undefined)[];
}

/** A line of the diff, with the number of lines that precede it on each side. */
interface Edit {
  sign: Sign;
  from: number;
  to: number;
}

function linesOf(value: Json | undefined): string[] {
  return value === undefined ? [] : toYaml(value).replace(/\n$/, '').split('\n');
}

function listingOf(value: Json): Listing {
  const lines = linesOf(value);
  return { lines, scopes: outlineOf(lines) };
}

function shortestSigns(before: Listing, after: Listing): Sign[] | undefined {
  const runs = diffArrays(before.lines, after.lines, { maxEditLength: LONGEST_EXACT_DIFF });
  return runs?.flatMap(({ added, removed, count }) => Array<Sign>(count).fill(added ? '+' : removed ? '-' : ' '));
}

/** Gives each line a number. Lines share one if they have the same text, place and occurrence count. */
function identify({ lines, scopes }: Listing, numbers: Map<string, number>): number[] {
  const numberOf = (text: string): number => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  const places = new Map<Scope, number>();
  const placeOf = (scope: Scope | undefined): number => {
    if (!scope) return -1;
    const place = places.get(scope) ?? numberOf(`${placeOf(scope.parent)}/${scope.key ?? scope.name}`);
    places.set(scope, place);
    return place;
  };
  const repeats = new Map<number, number>();
  return lines.map((line, index) => {
    const first = numberOf(`${placeOf(scopes[index])} ${line}`);
    const repeat = repeats.get(first) ?? 0;
    repeats.set(first, repeat + 1);
    return repeat === 0 ? first : numberOf(`${first}#${repeat}`);
  });
}

/** A diff in linear time. Keys are sorted, so it is near the shortest unless much has moved. */
function linearSigns(before: Listing, after: Listing): Sign[] {
  const numbers = new Map<string, number>();
  const [old, now] = [identify(before, numbers), identify(after, numbers)];
  const positionsOf = (ids: number[]): Map<number | undefined, number> => new Map(ids.map((id, at) => [id, at]));
  const [inOld, inNow] = [positionsOf(old), positionsOf(now)];
  const distance = (position: number | undefined, start: number): number =>
    position === undefined || position < start ? Number.POSITIVE_INFINITY : position - start;
  const signs: Sign[] = [];
  for (let from = 0, to = 0; from < old.length || to < now.length; ) {
    const removes = from < old.length && distance(inNow.get(old[from]), to) >= distance(inOld.get(now[to]), from);
    const sign = old[from] === now[to] ? ' ' : removes ? '-' : '+';
    signs.push(sign);
    if (sign !== '+') from++;
    if (sign !== '-') to++;
  }
  return signs;
}

function hunksOf(signs: Sign[]): Edit[][] {
  const hunks: Edit[][] = [];
  const nearChange = (index: number): boolean =>
    signs.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some((sign) => sign !== ' ');
  let [from, to, open] = [0, 0, false];
  for (const [index, sign] of signs.entries()) {
    const shown = nearChange(index);
    if (shown && !open) hunks.push([]);
    if (shown) hunks.at(-1)?.push({ sign, from, to });
    open = shown;
    if (sign !== '+') from++;
    if (sign !== '-') to++;
  }
  return hunks;
}

function formatHunk(hunk: Edit[], before: Listing, after: Listing): string {
  const range = (start: number | undefined, absent: Sign): string => {
    const count = hunk.filter(({ sign }) => sign !== absent).length;
    return `${(start ?? 0) + Math.min(count, 1)},${count}`;
  };
  const first = hunk.find(({ sign }) => sign !== ' ');
  const place = first && describeScope(first.sign === '+' ? after.scopes[first.to] : before.scopes[first.from]);
  const lines = hunk.map(({ sign, from, to }) => `${sign}${sign === '+' ? after.lines[to] : before.lines[from]}\n`);
  return `@@ -${range(hunk[0]?.from, '+')} +${range(hunk[0]?.to, '-')} @@${place && ` ${place}`}\n${lines.join('')}`;
}

/** A unified diff of two values as YAML. Each hunk's header names the place of its first change. */
export function diffAsYaml(before: Json | undefined, after: Json | undefined): string {
  if (before === undefined || after === undefined) {
    const lines = linesOf(before ?? after);
    const [sign, ranges] = after === undefined ? ['-', `-1,${lines.length} +0,0`] : ['+', `-0,0 +1,${lines.length}`];
    return lines.length === 0 ? '' : `@@ ${ranges} @@\n${sign}${lines.join(`\n${sign}`)}\n`;
  }
  const [old, now] = [listingOf(before), listingOf(after)];
  return hunksOf(shortestSigns(old, now) ?? linearSigns(old, now))
    .map((hunk) => formatHunk(hunk, old, now))
    .join('');
}
