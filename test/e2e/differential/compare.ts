// Finds the differences between what Helm and another runner did in one step.
import { isDeepStrictEqual } from 'node:util';
import type { Loose } from '../../support/api.ts';
import type { Step } from './history.ts';
import { INTENDED_DIFFERENCES } from './intended-differences.ts';
import type { Observation } from './side.ts';

/** Makes a set of each series of hook deletions, whose order means nothing, and names a series of ordinary objects once. */
function simplified(order: string[]): string[] {
  const series: string[][] = [];
  const isHookDeletion = (event = '') => event.startsWith('delete ') && event !== 'delete objects';
  for (const event of order) {
    const last = series.at(-1);
    if (isHookDeletion(event) && isHookDeletion(last?.[0])) last?.push(event);
    else if (!event.endsWith(' objects') || last?.[0] !== event) series.push([event]);
  }
  return series.flatMap((events) => [...new Set(events)].sort());
}

function differencesIn(path: string[], helm: Loose, other: Loose): string[] {
  if (isDeepStrictEqual(helm, other)) return [];
  if ([helm, other].every((value) => value?.constructor === Object)) {
    return Object.keys({ ...helm, ...other }).flatMap((key) => differencesIn([...path, key], helm[key], other[key]));
  }
  const shown = (value: unknown) => JSON.stringify(value) ?? 'absent';
  return [`${path.join(' ')}\n  Helm: ${shown(helm)}\n  here: ${shown(other)}`];
}

/** The differences that are not intended, after `step`. */
export function compare(helm: Observation, here: Observation, step: Step, earlier: Step[]): string[] {
  const sides = structuredClone({ helm, here });
  for (const { allow } of INTENDED_DIFFERENCES) allow(sides, step, earlier);
  const compared = ({ output, order, ...rest }: Observation) => ({ ...rest, order: simplified(order) });
  return differencesIn([], compared(sides.helm), compared(sides.here));
}
