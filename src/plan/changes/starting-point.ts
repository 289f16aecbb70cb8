import type { DesiredObject } from '../../desired/object.ts';
import { conditionOf, isJob, refOf } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { ManifestContext } from '../manifest-context.ts';
import type { Change } from '../plan.ts';

/** The object's situation, and a plan that leaves it as it is. */
export function startingPoint(desiredObject: DesiredObject, around: ManifestContext): Change {
  const { id, source, directives } = desiredObject;
  const live = around.live.objects.get(id);
  const recorded = around.recorded.get(id);
  const sameAsRecorded = recorded?.sentHash === desiredObject.entry.sentHash;
  const isComplete = live && isJob(live) && conditionOf(live, 'Complete')?.status === 'True';
  const completed = isComplete || (sameAsRecorded ? recorded?.completed : undefined);
  // A UID in state allows a deletion, so an object that we have only looked at leaves none.
  const isOurs = live && (directives.ownership === 'anyone' || ownerOf(live) === around.context.owner);
  const entry = { ...desiredObject.entry, uid: isOurs ? live.metadata.uid : recorded?.uid, completed };
  const previous = around.previous.get(id);
  const plan = { id, ref: refOf(source), directives, source, previous, live, entry };
  return { ...plan, action: 'unchanged', passive: false, facts: [], notes: [] };
}
