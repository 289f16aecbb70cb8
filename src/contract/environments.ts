// Which environments a fleet run selects, and in which order they deploy.
import picomatch from 'picomatch';

/** By environment: the names in its `after`. */
export type AfterGraph = ReadonlyMap<string, readonly string[]>;

export interface DeclaredEnvironment {
  name: string;
  /** No glob selects it. */
  preview?: boolean;
}

/** An environment's place among those that one run selects. */
export interface EnvironmentOrder {
  /** The selected environments that must be green first, also those that it follows through unselected ones. */
  waitsFor: string[];
  /** The names in its `after` that are not selected. */
  unselectedAfter: string[];
}

export function isEnvironmentName(pattern: string): boolean {
  return !/^!|[*?[]/.test(pattern);
}

function matches(pattern: string, name: string): boolean {
  const options = { dot: true, bash: true, nobrace: true, noextglob: true, nonegate: true };
  return (
    pattern === name || (pattern !== '' && !isEnvironmentName(pattern) && picomatch.isMatch(name, pattern, options))
  );
}

/**
 * The environments that the names and globs select, in declared order, and the patterns that match none.
 * A pattern that starts with `!` leaves out what it matches, wherever it stands in the list.
 */
export function selectEnvironments(
  declared: DeclaredEnvironment[],
  patterns: string[],
): { selected: string[]; unmatched: string[] } {
  const namesOf = (pattern: string): string[] =>
    declared
      .filter(({ name, preview }) => (preview ? pattern === name : matches(pattern, name)))
      .map(({ name }) => name);
  const excludes = (pattern: string): boolean => pattern.startsWith('!');
  const wanted = new Set(patterns.filter((pattern) => !excludes(pattern)).flatMap(namesOf));
  const unwanted = new Set(patterns.filter(excludes).flatMap((pattern) => namesOf(pattern.slice(1))));
  return {
    selected: declared.map(({ name }) => name).filter((name) => wanted.has(name) && !unwanted.has(name)),
    unmatched: patterns.filter((pattern) => namesOf(pattern.replace(/^!/, '')).length === 0),
  };
}

export function isFollowed(graph: AfterGraph, name: string): boolean {
  return [...graph.values()].some((after) => after.includes(name));
}

/** All that `name` follows, however far back. The search does not go on behind those in `ends`. */
export function comingBefore(graph: AfterGraph, name: string, ends: string[] = []): Set<string> {
  const reached = new Set(graph.get(name));
  // The loop also visits what it adds.
  for (const each of reached) {
    if (!ends.includes(each)) for (const earlier of graph.get(each) ?? []) reached.add(earlier);
  }
  return reached;
}

export function orderOf(graph: AfterGraph, selected: string[], name: string): EnvironmentOrder {
  const reached = comingBefore(graph, name, selected);
  return {
    waitsFor: selected.filter((each) => reached.has(each)),
    unselectedAfter: [...new Set(graph.get(name))].filter((each) => !selected.includes(each)),
  };
}

/** Groups the items so that each comes one wave after the last that it waits for. They must form no cycle. */
export function wavesOf<T>(items: T[], waitsFor: (item: T) => T[]): T[][] {
  const waves: T[][] = [];
  const waiting = new Set(items);
  while (waiting.size > 0) {
    const wave = [...waiting].filter((item) => !waitsFor(item).some((earlier) => waiting.has(earlier)));
    if (wave.length === 0) throw new Error('The environments wait for each other in a cycle.');
    for (const item of wave) waiting.delete(item);
    waves.push(wave);
  }
  return waves;
}
