// Creating an object: for the first time, after its deletion, or because it cannot change in place.

import { info, warning } from '../../contract/notes.ts';
import type { Directives } from '../../objects/annotations/directives.ts';
import { withValueAt } from '../../objects/field-path.ts';
import type { KubeObject } from '../../objects/object.ts';
import { type RenderedChange, rejectionOf, type Unchanged } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { type ComparedUpdate, planRecreate } from './dry-run/compare-with-server.ts';
import { describeImmutableFields } from './dry-run/immutable-fields.ts';
import { REPLICAS } from './fields/autoscalers.ts';
import { decideImmutable } from './lifecycle.ts';

export const RESTORED = warning('reverts-edit', 'It was deleted in the cluster, and is created again.');

export function creationBody({ replicasOnCreation }: Directives, body: KubeObject): KubeObject {
  return replicasOnCreation === undefined ? body : withValueAt(body, REPLICAS, replicasOnCreation);
}

/** Recreates from `body`, or falls back to `start`, if the update changes an immutable field and its policies say so. */
export async function recreateIfImmutable(
  update: ComparedUpdate,
  start: Unchanged,
  body: KubeObject,
  context: ManifestContext,
): Promise<RenderedChange> {
  const rejection = rejectionOf(update);
  const decision = decideImmutable(update.directives);
  if (rejection?.failure !== 'immutable' || decision === 'fail') return update;
  if (decision === 'skip') {
    const note = warning('lifecycle', `Not changed, because of skip-recreate: ${rejection.message}`);
    return { ...start, entry: context.recorded.get(update.id) ?? update.entry, notes: [note] };
  }
  const notes = [...update.notes, info('lifecycle', `${describeImmutableFields(update)} cannot be updated in place.`)];
  return planRecreate({ ...update, notes }, creationBody(update.directives, body), context);
}
