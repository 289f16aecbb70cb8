import { nearest } from '../../base/nearest.ts';
import type { Findings } from '../reader/findings.ts';
import type { NamedEntry } from './names.ts';

function checkTargets(entries: NamedEntry[], findings: Findings): void {
  // A malformed name has its own error, and needs no second one wherever it is used.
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

/** Depth first, with its own stack: a chain may be longer than the call stack is deep. */
function checkCycles(entries: NamedEntry[], findings: Findings): void {
  const targets = new Map(entries.map(({ entry, name }) => [name, entry.dependsOn ?? []]));
  const states = new Map<string, 'open' | 'done'>();
  for (const root of targets.keys()) {
    const trail = states.has(root) ? [] : [{ name: root, next: 0 }];
    for (let top = trail.at(-1); top && !findings.isFull; top = trail.at(-1)) {
      const dependsOn = targets.get(top.name) ?? [];
      const index = top.next++;
      const target = dependsOn[index];
      states.set(top.name, target === undefined ? 'done' : 'open');
      if (target === undefined) trail.pop();
      else if (!states.has(target)) trail.push({ name: target, next: 0 });
      else if (states.get(target) === 'open') {
        const names = trail.map(({ name }) => name);
        const cycle = [...names.slice(names.indexOf(target)), target].join(' -> ');
        const message = target === top.name ? `"${target}" depends on itself` : `dependsOn forms a cycle: ${cycle}`;
        findings.error([dependsOn, index], message, 'Remove this dependency, or another in the cycle.');
      }
    }
  }
}

/** `complete` is false when an included file could not be read, as it may hold any name. */
export function checkDependencies(entries: NamedEntry[], complete: boolean, findings: Findings): void {
  if (complete) checkTargets(entries, findings);
  checkCycles(entries, findings);
}
