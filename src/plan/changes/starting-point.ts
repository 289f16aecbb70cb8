import type { DesiredObject } from '../../desired/object.ts';
import { conditionOf, isJob, refOf } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { Unchanged } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';

/** The object's situation, and a plan that leaves it as it is. */
export function startingPoint(desiredObject: DesiredObject, context: ManifestContext): Unchanged {
  const { id, source, directives } = desiredObject;
  const live = context.live.objects.get(id);
  const recorded = context.recorded.get(id);
  const sameAsRecorded = recorded?.sentHash === desiredObject.entry.sentHash;
  const isComplete = live && isJob(live) && conditionOf(live, 'Complete')?.status === 'True';
  const completed = isComplete || (sameAsRecorded ? recorded?.completed : undefined);
  // A UID in state allows a deletion, so an object that we have only looked at leaves none.
  const isOurs = live && (directives.ownership === 'anyone' || ownerOf(live) === context.owner);
  const entry = { ...desiredObject.entry, uid: isOurs ? live.metadata.uid : recorded?.uid, completed };
  const previous = context.previous.get(id);
  const plan = { id, ref: refOf(source), directives, source, previous, live, entry };
  return { ...plan, action: 'unchanged', passive: false, facts: [], notes: [] };
}
