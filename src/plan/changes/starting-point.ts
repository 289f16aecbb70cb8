import type { Desired } from '../../desired/object.ts';
import { conditionOf, isJob, refOf } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { Surroundings } from '../manifest-context.ts';
import type { ObjectPlan } from '../plan.ts';

/** The object's situation, and a plan that leaves it as it is. */
export function startingPoint(desired: Desired, around: Surroundings): ObjectPlan {
  const { id, source, directives } = desired;
  const live = around.live.objects.get(id);
  const recorded = around.recorded.get(id);
  const sameAsRecorded = recorded?.sentHash === desired.entry.sentHash;
  const isComplete = live && isJob(live) && conditionOf(live, 'Complete')?.status === 'True';
  const completed = isComplete || (sameAsRecorded ? recorded?.completed : undefined);
  // A UID in state allows a deletion, so an object that we have only looked at leaves none.
  const isOurs = live && (directives.ownership === 'anyone' || ownerOf(live) === around.context.owner);
  const entry = { ...desired.entry, uid: isOurs ? live.metadata.uid : recorded?.uid, completed };
  const previous = around.previous.get(id);
  const plan = { id, ref: refOf(source), directives, source, previous, live, entry };
  return { ...plan, action: 'unchanged', passive: false, facts: [], notes: [] };
}
