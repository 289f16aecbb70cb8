// Decides what happens to one rendered object.

import type { Note } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import { lastRunIsUnfinished } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import type { Unchanged, WriteChange } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { planCreate, planRecreate } from './compare-with-server.ts';
import { creationBody, RESTORED } from './creation.ts';
import { planExisting } from './existing-object.ts';
import { pinnedPaths, withLiveValues } from './kept-fields.ts';
import { decideByLifecycle, goesByItself, type LifecycleDecision } from './lifecycle.ts';
import { isSameSource, unboundPaths } from './source-change.ts';
import { sourceFacts } from './source-facts.ts';
import { startingPoint } from './starting-point.ts';
import type { UpgradeTarget } from './upgrade-targets.ts';
import { planUpgraded } from './upgraded-object.ts';

/** Without this, a changed hook reads as a new and lasting object whose diff somehow has two sides. */
function transienceNotes({ directives, previous, live }: Unchanged): Note[] {
  const diff = previous && !live ? ' The diff shows how its source changed.' : '';
  if (directives.hook) return [info('lifecycle', `A hook, made anew for this run.${diff}`)];
  return diff && isTransient(directives) ? [info('lifecycle', `Made anew with each deploy.${diff}`)] : [];
}

async function planByLifecycle(
  plan: Unchanged,
  desiredObject: DesiredObject,
  { action, routine, reason }: LifecycleDecision,
  context: ManifestContext,
): Promise<Unchanged | WriteChange> {
  if (action === 'unchanged') return plan;
  const { desired } = context;
  const standing = plan.live?.metadata.deletionTimestamp ? undefined : plan.live;
  const kept = standing ? pinnedPaths(desiredObject, standing, desired) : [];
  const body = creationBody(
    desiredObject,
    standing ? withLiveValues(desiredObject.body, standing, kept) : desiredObject.body,
  );
  const facts = sourceFacts(plan.previous, desiredObject.source, {
    kept,
    unbound: unboundPaths(desiredObject, context),
  });
  const notes = reason ? [info('lifecycle', reason)] : [];
  if (desired.deployType === 'delete') facts.push({ kind: 'runs', path: [] });
  else if (
    !standing &&
    !routine &&
    plan.previous &&
    !goesByItself(desiredObject, lastRunIsUnfinished(desired.history))
  ) {
    facts.push({ kind: 'restores', path: [] });
    const existed = context.recorded.get(plan.id)?.uid !== undefined;
    if (existed) notes.push(warning('reverts-edit', RESTORED));
  }
  const passive = routine && isSameSource(desiredObject, plan.previous, context);
  if (!passive) notes.push(...transienceNotes(plan));
  const decided = { ...plan, facts, notes, passive };
  if (plan.live) return planRecreate({ ...decided, live: plan.live }, body, context);
  return planCreate(decided, body, context);
}

export async function planObject(
  desiredObject: DesiredObject,
  context: ManifestContext,
  target?: UpgradeTarget,
): Promise<Unchanged | WriteChange> {
  const start = startingPoint(desiredObject, context);
  const decision = decideByLifecycle(desiredObject, start.live, context.recorded.get(desiredObject.id));
  if (target && (!decision || decision.action === 'create')) return planUpgraded(start, desiredObject, target, context);
  if (decision)
    return planByLifecycle(
      start,
      { ...desiredObject, body: target?.recreation ?? desiredObject.body },
      decision,
      context,
    );
  return start.live ? planExisting(start, desiredObject, start.live, context) : start;
}
