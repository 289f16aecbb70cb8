import { nearest } from '../../base/nearest.ts';
import type { Findings } from '../reader/findings.ts';
import type { NamedEntry } from './names.ts';

const CYCLE_REMEDY = 'Remove this dependency, or another in the cycle.';

function checkTargets(entries: NamedEntry[], findings: Findings): void {
  // Names count as written. A malformed one is already reported, and each use of it should not be.
  const names = new Set(entries.map(({ entry, name }) => entry.name || name));
  for (const { entry } of entries) {
    const { dependsOn = [] } = entry;
    for (const [index, target] of dependsOn.entries()) {
      if (names.has(target) || findings.isFull) continue;
      const near = nearest(target, names);
      const remedy = near ? `Did you mean "${near}"?` : 'Name a manifest. An entry with "includes" is not one.';
      findings.error([dependsOn, index], `dependsOn names "${target}", which is no manifest`, remedy);
    }
  }
}

/** `dependencies` has each name's list in `field`. Searches depth first; the file's limits bound the recursion. */
export function checkCycles(field: string, dependencies: ReadonlyMap<string, string[]>, findings: Findings): void {
  const visited = new Set<string>();
  const path = new Set<string>();
  const describeCycle = (name: string, target: string): string => {
    const names = [...path, target];
    const cycle = names.slice(names.indexOf(target)).join(' -> ');
    return target === name ? `"${target}" depends on itself` : `${field} forms a cycle: ${cycle}`;
  };
  const visit = (name: string): void => {
    if (visited.has(name)) return;
    visited.add(name);
    path.add(name);
    const dependsOn = dependencies.get(name) ?? [];
    for (const [index, target] of dependsOn.entries()) {
      if (findings.isFull || !path.has(target)) visit(target);
      else findings.error([dependsOn, index], describeCycle(name, target), CYCLE_REMEDY);
    }
    path.delete(name);
  };
  for (const name of dependencies.keys()) visit(name);
}

/** `complete` is false if an included file could not be read. Unknown names may be in it, so they pass. */
export function checkDependencies(entries: NamedEntry[], complete: boolean, findings: Findings): void {
  if (complete) checkTargets(entries, findings);
  checkCycles('dependsOn', new Map(entries.map(({ entry, name }) => [name, entry.dependsOn ?? []])), findings);
}
