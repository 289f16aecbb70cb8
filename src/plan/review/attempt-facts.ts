// A change's facts compare its source with the last successful revision. A failed run since then has written other
// values, and overwriting those is a change to review too.

import type { DesiredManifest } from '../../desired/manifest.ts';
import { hookEventsOf } from '../../desired/source/repeats.ts';
import { parsePath, valueAt } from '../../objects/field-path.ts';
import { type KubeObject, objectId } from '../../objects/object.ts';
import type { RevisionContent } from '../../state/records.ts';
import { type Change, type Fact, isWrite } from '../change.ts';
import { couldBeStoredAs, QUANTITY_FIELDS } from '../changes/fields/comparison.ts';
import { sourceFacts } from '../changes/source-facts.ts';
import { reviewedForm } from './revision-facts.ts';

/** Whether the cluster has what the failed run wrote there. The run may have stopped before it reached the object. */
function wasWritten({ kind, path }: Fact, attempted: KubeObject, live: KubeObject): boolean {
  const quantities = path.some((step) => typeof step === 'string' && QUANTITY_FIELDS.has(step));
  return kind === 'reorders' || couldBeStoredAs(valueAt(attempted, path), valueAt(live, path), quantities);
}

/** What `change` undoes of the failed `attempt`, and the object as that run had it. */
export function factsAgainstAttempt(
  change: Change,
  attempt: RevisionContent,
  desired: DesiredManifest,
): { previous?: KubeObject; facts: Fact[] } {
  const { id, source, live, sharesName } = change;
  // Under an upgrade policy, the facts compare with the live object already.
  if (!isWrite(change) || !source || !live || desired.content.upgradePolicy) return { facts: [] };
  const before = attempt.objects.find(
    ({ object }) => objectId(object) === id && (!sharesName || hookEventsOf(object) === hookEventsOf(source)),
  );
  const after = desired.content.objects.find(({ object }) => object === source);
  if (!before || !after) return { facts: [] };
  const kept = (change.entry?.keptPaths ?? []).map(parsePath).filter((path) => path !== undefined);
  const facts = sourceFacts(reviewedForm(before), reviewedForm(after), desired, kept);
  return { previous: before.object, facts: facts.filter((fact) => wasWritten(fact, before.object, live)) };
}
