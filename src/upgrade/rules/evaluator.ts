import type { UpgradeRow, UpgradeVerb } from '../../contract/upgrade-policy.ts';
import { refOf } from '../../objects/object.ts';
import type { UnitRecord } from '../baseline.ts';
import { displayName } from '../classify/generations.ts';
import { addNote, type MergeState, type ObjectMerge } from '../merge-state.ts';
import type { RuleEvaluator } from '../units/merge-units.ts';
import type { Attempt, Unit } from '../units/unit.ts';
import { acceptLine, permits, ruleSentence } from './rules.ts';

type Subject = Pick<ObjectMerge, 'target' | 'source' | 'component'>;

/** A change as the rules see it. An empty `item` is the whole object. */
interface ProposedChange {
  row: UpgradeRow;
  verb: UpgradeVerb;
  item: string;
}

function nameOf({ target }: Subject): string {
  return `${target.kind}/${displayName(target.metadata.name)}`;
}

function isAccepted({ policy }: MergeState, subject: Subject, { row, item }: ProposedChange): boolean {
  return policy.accept.some(
    (entry) =>
      entry.row === row &&
      (entry.object === undefined || entry.object.toLowerCase() === nameOf(subject).toLowerCase()) &&
      (entry.item === undefined || entry.item === item),
  );
}

export function hold(
  state: MergeState,
  subject: Subject,
  change: ProposedChange,
  reason: string,
  acceptable: boolean,
): void {
  const { row, item } = change;
  // Changes to an object of unknown structure are accepted together, since a part of them could be invalid.
  const isOpaque = row === 'k8sResources' || row === 'appPlugins';
  const accept = acceptLine({ row, object: nameOf(subject), item: isOpaque ? undefined : item });
  state.held.push({ object: refOf(subject.target), ...change, reason, ...(acceptable ? { accept } : {}) });
}

/** Why the policy forbids a change, if it does. `limit` is the objection of a sub-rule, if there is one. */
export function holdReason(
  state: MergeState,
  subject: Subject,
  change: ProposedChange,
  limit?: string,
): string | undefined {
  if (isAccepted(state, subject, change)) return undefined;
  const { row, verb } = change;
  return permits(state.policy, row, verb) ? limit : ruleSentence(state.policy, row, verb);
}

/** Whether the change may be made; if not, it is recorded as held. */
export function passes(state: MergeState, subject: Subject, change: ProposedChange, limit?: string): boolean {
  const reason = holdReason(state, subject, change, limit);
  if (reason) hold(state, subject, change, reason, true);
  return !reason;
}

/** Whether the component that the object belongs to may be changed at all. */
export function componentPasses(state: MergeState, subject: Subject): boolean {
  return subject.component === undefined || passes(state, subject, { row: 'components', verb: 'update', item: '' });
}

function missingDependency({ components }: MergeState, far: string | undefined): string | undefined {
  if (far === undefined || components.get(far)?.available) return undefined;
  return components.get(far)?.published
    ? `Component ${far} is not installed. The dependency is added once it is.`
    : `Component ${far} is neither installed nor in the source.`;
}

function limitOnUnlinking({ components }: MergeState, far: string | undefined): string | undefined {
  const component = far === undefined ? undefined : components.get(far);
  if (!component?.published) return 'A dependency is deleted only when the source still has both components.';
  return component.selected ? undefined : `Component ${far} is not selected, so the dependency on it stays.`;
}

function isDependency(row: UpgradeRow | undefined): boolean {
  return row === 'componentDependencies' || row === 'storageDependencies';
}

export function evaluatorFor(state: MergeState, merge: ObjectMerge): RuleEvaluator {
  const changeOf = (unit: Unit, verb: UpgradeVerb): ProposedChange => ({
    row: unit.row,
    verb: unit.aspect ? 'update' : verb,
    item: displayName(unit.item),
  });
  const isUnblocked = (unit: Unit, attempt: Attempt): boolean => {
    const wait = attempt.verb === 'delete' ? undefined : missingDependency(state, unit.far);
    const blocker = wait ?? unit.blocker?.(attempt);
    if (blocker && !unit.quiet) hold(state, merge, changeOf(unit, attempt.verb), blocker, false);
    return !blocker;
  };
  const isPermitted = (unit: Unit, attempt: Attempt, before: UnitRecord | undefined): boolean => {
    const change = changeOf(unit, attempt.verb);
    if (unit.quiet) return !holdReason(state, merge, change);
    const dropsDependency = attempt.verb === 'delete' || (attempt.live && before?.far !== unit.far);
    if (!isDependency(unit.row) || !isDependency(before?.row) || !dropsDependency) {
      return passes(state, merge, change, unit.limit?.(attempt));
    }
    // Pointing a dependency at another component counts as a delete and an add.
    return (
      passes(state, merge, { ...change, verb: 'delete' }, limitOnUnlinking(state, before?.far)) &&
      (attempt.verb === 'delete' || passes(state, merge, { ...change, verb: 'add' }))
    );
  };
  return {
    allows: (unit, attempt, before) =>
      isUnblocked(unit, attempt) &&
      (unit.exempt === true || (isPermitted(unit, attempt, before) && componentPasses(state, merge))),
    admits: (unit, holder) => isUnblocked(unit, { verb: 'add', holder }),
    overwrites: (unit, { verb, live }): void => {
      const what = `${displayName(unit.item)} (rule ${unit.row})`;
      const message = live
        ? `The upgrade ${verb === 'delete' ? 'deletes' : 'overwrites'} ${what}, which was customised in the cluster.`
        : `The upgrade brings back ${what}, which was removed in the cluster.`;
      addNote(state, 'warning', message, merge.id);
      merge.overwritten.push(displayName(unit.item));
    },
  };
}
