// Finds the leftovers that make the server refuse a change, such as `value` beside a new `valueFrom`.
// The server is asked, so no list of mutually exclusive fields is needed, and custom resources are covered.
import type { KubeError } from '../../kube/kube-error.ts';
import type { Leftover } from './local-merge.ts';

/** Dry-runs the change without these leftovers, and returns the refusal, if any. */
export type Trial = (removed: Leftover[]) => Promise<KubeError | undefined>;

/** The leftovers inside the refused fields or, with `levelsUp` of 1, beside them. List positions are ignored. */
function leftoversNear(stale: Leftover[], fields: string[], levelsUp: number): Leftover[] {
  const scopes = fields.map((field) => {
    const names = field.replace(/\[[^\]]*\]/g, '').split('.');
    return names.slice(0, names.length - levelsUp);
  });
  return stale.filter(({ path }) => {
    const names = path.filter((step) => typeof step === 'string');
    return scopes.some((scope) => scope.every((name, index) => names[index] === name));
  });
}

/** Puts back as many of `group` as the server accepts, by halves, and returns what must stay removed. */
async function putBack(
  removed: Leftover[],
  group: Leftover[],
  passes: (removed: Leftover[]) => Promise<boolean>,
): Promise<Leftover[]> {
  const fewer = removed.filter((leftover) => !group.includes(leftover));
  if (fewer.length > 0 && (await passes(fewer))) return fewer;
  if (group.length === 1) return removed;
  const half = Math.ceil(group.length / 2);
  return putBack(await putBack(removed, group.slice(0, half), passes), group.slice(half), passes);
}

/**
 * The fewest leftovers that must go, or undefined if removing leftovers does not help.
 * A change that also touches an immutable field counts as solved, so that it is reported or recreated as one.
 */
export async function findBlockingFields(stale: Leftover[], trial: Trial): Promise<Leftover[] | undefined> {
  const refusal = await trial([]);
  if (!refusal || refusal.failure === 'immutable') return [];
  const passes = async (removed: Leftover[]): Promise<boolean> => {
    const answer = await trial(removed);
    return (
      !answer || (answer.failure === 'immutable' && answer.fields.every((field) => refusal.fields.includes(field)))
    );
  };
  let tried = 0;
  for (const levelsUp of [0, 1]) {
    const suspects = leftoversNear(stale, refusal.fields, levelsUp);
    if (suspects.length > tried && (await passes(suspects))) return putBack(suspects, suspects, passes);
    tried = suspects.length;
  }
  return undefined;
}
