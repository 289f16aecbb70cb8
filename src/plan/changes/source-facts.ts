import { type Json, jsonEqual } from '../../base/json.ts';
import { type FieldPath, formatPath, isWithin, type Leaf, leavesOf, valueAt } from '../../objects/field-path.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { Fact } from '../change.ts';

/** The item names of each keyed list, in order. */
function listOrders(leaves: Map<string, Leaf>): Map<string, { path: FieldPath; items: Set<string> }> {
  const orders = new Map<string, { path: FieldPath; items: Set<string> }>();
  for (const { path } of leaves.values()) {
    const item = path.at(-2);
    if (typeof item !== 'object' || item.key !== path.at(-1)) continue;
    const list = path.slice(0, -2);
    const order = orders.get(formatPath(list)) ?? { path: list, items: new Set() };
    orders.set(formatPath(list), order);
    order.items.add(item.value);
  }
  return orders;
}

/** Order matters in `env` and `initContainers`, and no leaf shows it. */
function reorderings(before: Map<string, Leaf>, after: Map<string, Leaf>): Fact[] {
  const earlier = listOrders(before);
  return [...listOrders(after)].flatMap(([text, { path, items }]): Fact[] => {
    const was = earlier.get(text)?.items ?? new Set();
    const common = [...items].filter((item) => was.has(item));
    return jsonEqual(
      common,
      [...was].filter((item) => items.has(item)),
    )
      ? []
      : [{ kind: 'reorders', path, value: common }];
  });
}

/** A map or list that merely lost its last item, or gained its first: the items are the facts. */
function isEmptiedContainer(value: Json, other: Json | undefined): boolean {
  const isEmpty = typeof value === 'object' && value !== null && Object.keys(value).length === 0;
  return isEmpty && typeof other === 'object';
}

/** How `after` differs from `before`, leaf by leaf, so that independent changes to one object add up. */
export function differenceFacts(before: KubeObject | undefined, after: KubeObject): Fact[] {
  if (jsonEqual(before, after)) return [];
  const [was, is] = [leavesOf(before ?? {}), leavesOf(after)];
  const facts: Fact[] = [];
  for (const [text, { path, value }] of is) {
    const old = was.get(text);
    const same = old ? jsonEqual(old.value, value) : isEmptiedContainer(value, valueAt(before, path));
    if (!same) facts.push({ kind: 'sets', path, value });
  }
  if (!before) return facts;
  for (const [text, { path, value }] of was) {
    if (!is.has(text) && !isEmptiedContainer(value, valueAt(after, path))) facts.push({ kind: 'removes', path });
  }
  return [...facts, ...reorderings(was, is)];
}

/** The facts of a source change. Kept fields are none, and `unbound` ones are reviewed by their path alone. */
export function sourceFacts(
  before: KubeObject | undefined,
  after: KubeObject,
  { kept, unbound }: { kept: FieldPath[]; unbound: FieldPath[] },
): Fact[] {
  return differenceFacts(before, after)
    .filter(({ path }) => !isWithin(path, kept))
    .map((fact) => (isWithin(fact.path, unbound) ? { kind: fact.kind, path: fact.path } : fact));
}
