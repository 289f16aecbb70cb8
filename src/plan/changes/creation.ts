// Creating an object: for the first time, after its deletion, or because it cannot change in place.

import { info, warning } from '../../contract/notes.ts';
import { managerOf } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { isDeletedOnSuccess } from '../../objects/annotations/policies.ts';
import { withValueAt } from '../../objects/field-path.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { ManifestContext } from '../manifest-context.ts';
import type { Change } from '../plan.ts';
import { REPLICAS } from './autoscalers.ts';
import { planRecreate } from './compare-with-server.ts';
import { describeImmutableFields } from './immutable-fields.ts';
import { startingPoint } from './starting-point.ts';

export const RESTORED = 'It was deleted in the cluster, and is created again.';

export function creationBody({ directives }: DesiredObject, body: KubeObject): KubeObject {
  return directives.replicasOnCreation === undefined
    ? body
    : withValueAt(body, REPLICAS, directives.replicasOnCreation);
}

export function whatTheServerLacks({ ref }: Change, around: ManifestContext): string | undefined {
  const { namespace = '' } = ref;
  const isComing = around.live.missingNamespaces.has(namespace) && around.plannedNamespaces.has(namespace);
  if (isComing) return `this run creates namespace ${namespace}`;
  return around.context.discovery.find(ref) ? undefined : `this run adds the CRD of ${ref.kind}`;
}

/** An immutable change becomes a recreate where the object's policy allows one. */
export async function recreateIfImmutable(
  plan: Change,
  desiredObject: DesiredObject,
  around: ManifestContext,
  recreation?: KubeObject,
): Promise<Change> {
  const { live, rejection, write, directives } = plan;
  if (!live || !write || rejection?.failure !== 'immutable') return plan;
  if (directives.resourcePolicies.includes('skip-recreate')) {
    const note = warning('lifecycle', `Not changed, because of skip-recreate: ${rejection.message}`);
    return {
      ...startingPoint(desiredObject, around),
      entry: around.recorded.get(plan.id) ?? plan.entry,
      notes: [note],
    };
  }
  // An object that is deleted on success is here only because a run failed, and must not block the fix.
  if (!directives.deletePolicies.includes('before-creation-if-immutable') && !isDeletedOnSuccess(directives))
    return plan;
  const notes = [...plan.notes, info('lifecycle', `${describeImmutableFields(plan)} cannot be updated in place.`)];
  const body = creationBody(desiredObject, recreation ?? write.body);
  return planRecreate({ ...plan, live, notes }, around.context, { manager: managerOf(around.desired.manifest), body });
}
