// Creating an object: for the first time, after its deletion, or because it cannot change in place.

import { info, warning } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { isDeletedOnSuccess } from '../../objects/annotations/policies.ts';
import { withValueAt } from '../../objects/field-path.ts';
import type { KubeObject } from '../../objects/object.ts';
import { rejectionOf, type Unchanged, type WriteChange } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { REPLICAS } from './autoscalers.ts';
import { type ComparedUpdate, planRecreate } from './compare-with-server.ts';
import { describeImmutableFields } from './immutable-fields.ts';
import { startingPoint } from './starting-point.ts';

export const RESTORED = 'It was deleted in the cluster, and is created again.';

export function creationBody({ directives }: DesiredObject, body: KubeObject): KubeObject {
  return directives.replicasOnCreation === undefined
    ? body
    : withValueAt(body, REPLICAS, directives.replicasOnCreation);
}

/** An immutable change becomes a recreate where the object's policy allows one. */
export async function recreateIfImmutable(
  plan: ComparedUpdate,
  desiredObject: DesiredObject,
  context: ManifestContext,
  recreation: KubeObject,
): Promise<Unchanged | WriteChange> {
  const { directives } = plan;
  const rejection = rejectionOf(plan);
  if (rejection?.failure !== 'immutable') return plan;
  if (directives.resourcePolicies.includes('skip-recreate')) {
    const note = warning('lifecycle', `Not changed, because of skip-recreate: ${rejection.message}`);
    return {
      ...startingPoint(desiredObject, context),
      entry: context.recorded.get(plan.id) ?? plan.entry,
      notes: [note],
    };
  }
  // An object that is deleted on success is here only because a run failed, and must not block the fix.
  if (!directives.deletePolicies.includes('before-creation-if-immutable') && !isDeletedOnSuccess(directives))
    return plan;
  const notes = [...plan.notes, info('lifecycle', `${describeImmutableFields(plan)} cannot be updated in place.`)];
  return planRecreate({ ...plan, notes }, creationBody(desiredObject, recreation), context);
}
