// The order of hooks that have the same stage and weight.
import { groupBy } from '../../base/group-by.ts';
import { referencesOf, referenceTo, subjectsOf } from './references.ts';
import type { Step } from './step.ts';

/** Go compares strings by their bytes, and Helm keeps the render's order among equal names. */
function byName(a: Step, b: Step): number {
  return Buffer.compare(Buffer.from(a.ref.name), Buffer.from(b.ref.name));
}

/**
 * Runs the hooks one at a time, by name, as Helm does. Unlike in Helm, a hook goes after the hooks that it needs, such
 * as its ServiceAccount and that account's bindings. Otherwise it would wait until the timeout.
 */
export function inHookOrder(hooks: Step[]): Step[] {
  const sorted = hooks.toSorted(byName);
  const byReference = groupBy(sorted, ({ ref }) => referenceTo(ref.kind, ref.namespace, ref.name));
  const bindings = sorted.filter(({ ref }) => ref.kind.endsWith('RoleBinding'));
  const needsOf = ({ object: { source } }: Step): Step[] => {
    const references = source ? referencesOf(source) : [];
    const grants = bindings.filter(
      ({ object }) => object.source && subjectsOf(object.source).some((subject) => references.includes(subject)),
    );
    return [...references.flatMap((reference) => byReference.get(reference) ?? []), ...grants];
  };
  const seen = new Set<Step>();
  const withNeeds = (step: Step): Step[] => {
    if (seen.has(step)) return [];
    seen.add(step);
    return [...needsOf(step).flatMap(withNeeds), step];
  };
  return sorted.flatMap(withNeeds);
}
