// `$(NAME)` in a variable's value sees only the variables before it.
import { type JsonMap, jsonEqual, mapsAt, stringAt } from '../../base/json.ts';
import { containersOf, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { addNote, type MergeState, type ObjectMerge } from '../merge-state.ts';

/** Keeps the last entry of each name, which is the one that a container sees. An apply refuses duplicates. */
export function dropShadowedVariables(workload: KubeObject): void {
  for (const container of containersOf(podSpecOf(workload))) {
    const env = mapsAt(container, 'env');
    const visible = env.filter((entry) => env.findLast((other) => other.name === entry.name) === entry);
    if (visible.length < env.length) container.env = visible;
  }
}

function namesUsedBy(entry: JsonMap): string[] {
  // `$$` escapes a reference.
  return [...(stringAt(entry, 'value') ?? '').matchAll(/\$\$|\$\(([^)]+)\)/g)].flatMap(([, name]) => name ?? []);
}

/** Moves the `changed` entries so that every reference to or from them resolves. Undefined if no order does that. */
function inReferenceOrder(env: JsonMap[], changed: ReadonlySet<JsonMap>): JsonMap[] | undefined {
  const unchanged = env.filter((entry) => !changed.has(entry));
  const ordered = new Set<JsonMap>();
  const waiting = new Set<JsonMap>();
  const place = (entry: JsonMap): boolean => {
    if (ordered.has(entry)) return true;
    if (waiting.has(entry)) return false;
    waiting.add(entry);
    const names = namesUsedBy(entry);
    const used = env.filter(
      (other) => other !== entry && names.includes(String(other.name)) && (changed.has(entry) || changed.has(other)),
    );
    const previous = unchanged[unchanged.indexOf(entry) - 1];
    if (![...(previous ? [previous] : []), ...used].every(place)) return false;
    ordered.add(entry);
    return true;
  };
  return env.every(place) ? [...ordered] : undefined;
}

export function orderVariables(main: JsonMap, merge: ObjectMerge, state: MergeState): void {
  const before = containersOf(merge.live && podSpecOf(merge.live)).flatMap((container) => mapsAt(container, 'env'));
  const env = mapsAt(main, 'env');
  const changed = new Set(env.filter((entry) => !before.some((other) => jsonEqual(other, entry))));
  if (changed.size === 0) return;
  const ordered = inReferenceOrder(env, changed);
  if (ordered) main.env = ordered;
  else {
    const names = [...changed].map((entry) => entry.name).join(', ');
    addNote(state, 'warning', `No order of env lets every $(NAME) to and from ${names} resolve.`, merge.id);
  }
}
