// Says which of a fleet's targets something is about.
import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import { nameCode } from '../phrases.ts';

/** Up to this many names are clearer than "all but". */
const MOST_ALWAYS_LISTED = 4;

/** `all 50 targets`, `all but a`, or the names. Exact, unless `most` cuts a list short. `quote` formats a name. */
export function targetNames(some: string[], all: string[], quote = nameCode, most = Number.POSITIVE_INFINITY): string {
  const others = all.filter((name) => !some.includes(name));
  if (others.length === 0 && all.length > 1) return all.length === 2 ? 'both targets' : `all ${all.length} targets`;
  const isMost = some.length > MOST_ALWAYS_LISTED && others.length < some.length && others.length <= most;
  return isMost ? `all but ${others.map(quote).join(', ')}` : enumerate(some.map(quote), most);
}

export interface Named {
  name: string;
  /** The file. */
  project: string;
}

/** Like `targetNames`, but where there are several projects, "all" refers to one of them. */
export function namesAmong(all: Named[], quote = nameCode): (some: Named[]) => string {
  const projects = groupBy(all, ({ project }) => project);
  const namesOf = (targets: Named[] = []): string[] => targets.map(({ name }) => name);
  return (some) => {
    if (projects.size === 1 || some.length === all.length) return targetNames(namesOf(some), namesOf(all), quote);
    const phrases = [...groupBy(some, ({ project }) => project)].map(([project, own]) => {
      const phrase = targetNames(namesOf(own), namesOf(projects.get(project)), quote);
      return phrase === namesOf(own).map(quote).join(', ') ? phrase : `${phrase} of ${quote(project)}`;
    });
    return phrases.join('; ');
  };
}

/** Each distinct line once, with its targets. Every target's first line comes before any second one. */
export function linesWithTargets<T>(targets: T[], linesOf: (target: T) => string[]): { line: string; targets: T[] }[] {
  const found = targets.flatMap((target) =>
    [...new Set(linesOf(target))].map((line, place) => ({ line, place, target })),
  );
  return [...groupBy(found, ({ line }) => line)]
    .map(([line, each]) => ({ line, each, place: Math.min(...each.map(({ place }) => place)) }))
    .sort((a, b) => a.place - b.place)
    .map(({ line, each }) => ({ line, targets: each.map(({ target }) => target) }));
}
