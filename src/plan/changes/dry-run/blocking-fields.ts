// Finds the extra fields that make the server refuse a change, such as `value` beside a new `valueFrom`.
// The server is asked, so no list of mutually exclusive fields is needed, and custom resources are covered.
import type { KubeError } from '../../../kube/kube-error.ts';
import type { ExtraField } from '../merge/local-merge.ts';

/** Dry-runs the change without these extra fields, and returns the refusal, if any. */
type Trial = (removed: ExtraField[]) => Promise<KubeError | undefined>;

/** The extra fields inside the refused fields or, with `levelsUp` of 1, beside them. List positions are ignored. */
function fieldsNear(extras: ExtraField[], fields: string[], levelsUp: number): ExtraField[] {
  const scopes = fields.map((field) => {
    const names = field.replace(/\[[^\]]*\]/g, '').split('.');
    return names.slice(0, names.length - levelsUp);
  });
  return extras.filter(({ path }) => {
    const names = path.filter((step) => typeof step === 'string');
    return scopes.some((scope) => scope.every((name, index) => names[index] === name));
  });
}

/** Puts back as many of `group` as the server accepts, by bisection, and returns what must stay removed. */
async function putBack(
  removed: ExtraField[],
  group: ExtraField[],
  passes: (removed: ExtraField[]) => Promise<boolean>,
): Promise<ExtraField[]> {
  const fewer = removed.filter((extra) => !group.includes(extra));
  if (fewer.length > 0 && (await passes(fewer))) return fewer;
  if (group.length === 1) return removed;
  const half = Math.ceil(group.length / 2);
  return putBack(await putBack(removed, group.slice(0, half), passes), group.slice(half), passes);
}

/**
 * The fewest extra fields that must go, or undefined if removing extra fields does not help.
 * A refusal that only names immutable fields counts as a pass: the caller then reports or recreates the object.
 */
export async function findBlockingFields(extras: ExtraField[], trial: Trial): Promise<ExtraField[] | undefined> {
  const refusal = await trial([]);
  if (!refusal || refusal.failure === 'immutable') return [];
  const passes = async (removed: ExtraField[]): Promise<boolean> => {
    const answer = await trial(removed);
    return (
      !answer || (answer.failure === 'immutable' && answer.fields.every((field) => refusal.fields.includes(field)))
    );
  };
  let tried = 0;
  for (const levelsUp of [0, 1]) {
    const candidates = fieldsNear(extras, refusal.fields, levelsUp);
    if (candidates.length > tried && (await passes(candidates))) return putBack(candidates, candidates, passes);
    tried = candidates.length;
  }
  return undefined;
}
