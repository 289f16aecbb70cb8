// Describes how an object's source has changed, as the facts that a reviewer agrees to.

import { type Json, jsonEqual } from '../../base/json.ts';
import { type DesiredManifest, imagePathsOf } from '../../desired/manifest.ts';
import { pathsIn, withoutPaths } from '../../desired/source/unstable.ts';
import { type FieldPath, formatPath, isWithin, type Leaf, leavesOf, valueAt } from '../../objects/field-path.ts';
import type { KubeObject, ObjectId } from '../../objects/object.ts';
import { objectId } from '../../objects/object.ts';
import type { Fact, RenderedChange } from '../change.ts';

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

/** Reports reordered lists. Order matters in `env` and `initContainers`, but changes no single value. */
function reorderings(before: Map<string, Leaf>, after: Map<string, Leaf>): Fact[] {
  const earlier = listOrders(before);
  return [...listOrders(after)].flatMap(([text, { path, items }]): Fact[] => {
    const was = earlier.get(text)?.items ?? new Set();
    const common = [...items].filter((item) => was.has(item));
    const commonBefore = [...was].filter((item) => items.has(item));
    return jsonEqual(common, commonBefore) ? [] : [{ kind: 'reorders', path, value: common }];
  });
}

/** A map or list that lost its last item or gained its first is not reported itself, only its items are. */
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

/** The facts of a change, without `kept` fields. Random values and `--image` values are reviewed by their path alone. */
export function sourceFacts(
  before: KubeObject | undefined,
  after: KubeObject,
  desired: DesiredManifest,
  kept: FieldPath[] = [],
): Fact[] {
  const unbound = [desired.content.unstablePaths, imagePathsOf(desired)].flatMap((all) =>
    pathsIn(all, objectId(after)),
  );
  return differenceFacts(before, after)
    .filter(({ path }) => !isWithin(path, kept))
    .map((fact) => (isWithin(fact.path, unbound) ? { kind: fact.kind, path: fact.path } : fact));
}

/** Whether the text next to an object's random values has changed, such as another line of the same file. */
export function hasSteadyChange(id: ObjectId, { content, history }: DesiredManifest): boolean {
  const [was, is] = [history.previous, content].map((revision) => revision?.steadyHashes?.[id]);
  return was !== undefined && is !== undefined && was !== is;
}

/** Whether the source is as last deployed, apart from values that differ in every render. */
export function isSameSource({ id, source, previous }: RenderedChange, desired: DesiredManifest): boolean {
  const unstable = pathsIn(desired.content.unstablePaths, id);
  if (!previous || hasSteadyChange(id, desired)) return false;
  return jsonEqual(withoutPaths(previous, unstable), withoutPaths(source, unstable));
}
