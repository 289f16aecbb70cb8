import type { UpgradeRow, UpgradeVerb } from '../../contract/upgrade-policy.ts';
import { refOf } from '../../objects/object.ts';
import type { UnitMemory } from '../baseline.ts';
import { displayName } from '../classify/generations.ts';
import { addNote, type Draft, type Scene } from '../merge-state.ts';
import type { Referee } from '../units/merge-units.ts';
import type { Attempt, Unit } from '../units/unit.ts';
import { acceptLine, permits, ruleSentence } from './rules.ts';

type Subject = Pick<Draft, 'target' | 'source' | 'component'>;

/** A change as the rules see it. An empty `item` is the whole object. */
export interface Motion {
  row: UpgradeRow;
  verb: UpgradeVerb;
  item: string;
}

function nameOf({ target }: Subject): string {
  return `${target.kind}/${displayName(target.metadata.name)}`;
}

function isAccepted({ policy }: Scene, subject: Subject, { row, item }: Motion): boolean {
  return policy.accept.some(
    (entry) =>
      entry.row === row &&
      (entry.object === undefined || entry.object.toLowerCase() === nameOf(subject).toLowerCase()) &&
      (entry.item === undefined || entry.item === item),
  );
}

export function hold(scene: Scene, subject: Subject, motion: Motion, reason: string, acceptable: boolean): void {
  const { row, item } = motion;
  // Half of a change to an object that we know nothing about could be invalid, so it is accepted whole.
  const isOpaque = row === 'k8sResources' || row === 'appPlugins';
  const accept = acceptLine({ row, object: nameOf(subject), item: isOpaque ? undefined : item });
  scene.held.push({ object: refOf(subject.target), ...motion, reason, ...(acceptable ? { accept } : {}) });
}

/** Why the policy forbids a change, or nothing. `limit` is the sub-rule that it meets, if any. */
export function objectionTo(scene: Scene, subject: Subject, motion: Motion, limit?: string): string | undefined {
  if (isAccepted(scene, subject, motion)) return undefined;
  const { row, verb } = motion;
  return permits(scene.policy, row, verb) ? limit : ruleSentence(scene.policy, row, verb);
}

/** Whether the change may be made; if not, it is recorded as held. */
export function passes(scene: Scene, subject: Subject, motion: Motion, limit?: string): boolean {
  const reason = objectionTo(scene, subject, motion, limit);
  if (reason) hold(scene, subject, motion, reason, true);
  return !reason;
}

/** Whether the component that the object belongs to may be changed at all. */
export function componentPasses(scene: Scene, subject: Subject): boolean {
  return subject.component === undefined || passes(scene, subject, { row: 'components', verb: 'update', item: '' });
}

function waitForFarEnd({ components }: Scene, far: string | undefined): string | undefined {
  if (far === undefined || components.get(far)?.available) return undefined;
  return components.get(far)?.published
    ? `Component ${far} is not installed. The dependency is added once it is.`
    : `Component ${far} is neither installed nor in the source.`;
}

function limitOnUnlinking({ components }: Scene, far: string | undefined): string | undefined {
  const component = far === undefined ? undefined : components.get(far);
  if (!component?.published) return 'A dependency is deleted only when the source still has both components.';
  return component.selected ? undefined : `Component ${far} is not selected, so the dependency on it stays.`;
}

function isDependency(row: UpgradeRow | undefined): boolean {
  return row === 'componentDependencies' || row === 'storageDependencies';
}

export function refereeFor(scene: Scene, draft: Draft): Referee {
  const motionOf = (unit: Unit, verb: UpgradeVerb): Motion => ({
    row: unit.row,
    verb: unit.aspect ? 'update' : verb,
    item: displayName(unit.item),
  });
  const isUnobstructed = (unit: Unit, attempt: Attempt): boolean => {
    const wait = attempt.verb === 'delete' ? undefined : waitForFarEnd(scene, unit.far);
    const obstacle = wait ?? unit.obstacle?.(attempt);
    if (obstacle && !unit.quiet) hold(scene, draft, motionOf(unit, attempt.verb), obstacle, false);
    return !obstacle;
  };
  const isPermitted = (unit: Unit, attempt: Attempt, before: UnitMemory | undefined): boolean => {
    const motion = motionOf(unit, attempt.verb);
    if (unit.quiet) return !objectionTo(scene, draft, motion);
    const leavesFarEnd = attempt.verb === 'delete' || (attempt.live && before?.far !== unit.far);
    if (!isDependency(unit.row) || !isDependency(before?.row) || !leavesFarEnd) {
      return passes(scene, draft, motion, unit.limit?.(attempt));
    }
    // A dependency that now leads elsewhere is one deleted and one added.
    return (
      passes(scene, draft, { ...motion, verb: 'delete' }, limitOnUnlinking(scene, before?.far)) &&
      (attempt.verb === 'delete' || passes(scene, draft, { ...motion, verb: 'add' }))
    );
  };
  return {
    allows: (unit, attempt, before) =>
      isUnobstructed(unit, attempt) &&
      (unit.exempt === true || (isPermitted(unit, attempt, before) && componentPasses(scene, draft))),
    admits: (unit, holder) => isUnobstructed(unit, { verb: 'add', holder }),
    overwrites: (unit, { verb, live }): void => {
      const what = `${displayName(unit.item)} (rule ${unit.row})`;
      const message = live
        ? `The upgrade ${verb === 'delete' ? 'deletes' : 'overwrites'} ${what}, which was customised in the cluster.`
        : `The upgrade brings back ${what}, which was removed in the cluster.`;
      addNote(scene, 'warning', message, draft.id);
      draft.overwritten.push(displayName(unit.item));
    },
  };
}
