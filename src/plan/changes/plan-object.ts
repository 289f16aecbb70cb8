// Decides what happens to one rendered object.

import type { Note } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import { lastRunIsUnfinished, managerOf } from '../../desired/manifest.ts';
import type { Desired } from '../../desired/object.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import type { Surroundings } from '../manifest-context.ts';
import type { ObjectPlan } from '../plan.ts';
import { planCreate, planRecreate } from './compare-with-server.ts';
import { creationBody, RESTORED, whatTheServerLacks } from './creation.ts';
import { planExisting } from './existing-object.ts';
import { pinnedPaths, withLiveValues } from './kept-fields.ts';
import { decideByLifecycle, goesByItself, type LifecycleDecision } from './lifecycle.ts';
import { isSameSource, unboundPaths } from './source-change.ts';
import { sourceFacts } from './source-facts.ts';
import { startingPoint } from './starting-point.ts';
import type { UpgradeTarget } from './upgrade-targets.ts';
import { planUpgraded } from './upgraded-object.ts';

/** Without this, a changed hook reads as a new and lasting object whose diff somehow has two sides. */
function transienceNotes({ directives, previous, live }: ObjectPlan): Note[] {
  const diff = previous && !live ? ' The diff shows how its source changed.' : '';
  if (directives.hook) return [info('lifecycle', `A hook, made anew for this run.${diff}`)];
  return diff && isTransient(directives) ? [info('lifecycle', `Made anew with each deploy.${diff}`)] : [];
}

async function planByLifecycle(
  plan: ObjectPlan,
  desired: Desired,
  { action, routine, reason }: LifecycleDecision,
  around: Surroundings,
): Promise<ObjectPlan> {
  if (action === 'unchanged') return plan;
  const { context, intent } = around;
  const manager = managerOf(intent.manifest);
  const standing = plan.live?.metadata.deletionTimestamp ? undefined : plan.live;
  const kept = standing ? pinnedPaths(desired, standing, intent) : [];
  const body = creationBody(desired, standing ? withLiveValues(desired.body, standing, kept) : desired.body);
  const facts = sourceFacts(plan.previous, desired.source, { kept, unbound: unboundPaths(desired, around) });
  const notes = reason ? [info('lifecycle', reason)] : [];
  if (intent.deployType === 'delete') facts.push({ kind: 'runs', path: [] });
  else if (!standing && !routine && plan.previous && !goesByItself(desired, lastRunIsUnfinished(intent.history))) {
    facts.push({ kind: 'restores', path: [] });
    const existed = around.recorded.get(plan.id)?.uid !== undefined;
    if (existed) notes.push(warning('reverts-edit', RESTORED));
  }
  const passive = routine && isSameSource(desired, plan.previous, around);
  if (!passive) notes.push(...transienceNotes(plan));
  const decided = { ...plan, facts, notes, passive };
  if (plan.live) return planRecreate({ ...decided, live: plan.live }, context, { manager, body });
  return planCreate({ ...decided, write: { body } }, context, { manager, missing: whatTheServerLacks(plan, around) });
}

export async function planObject(desired: Desired, around: Surroundings, target?: UpgradeTarget): Promise<ObjectPlan> {
  const start = startingPoint(desired, around);
  const decision = decideByLifecycle(desired, start.live, around.recorded.get(desired.id));
  if (target && (!decision || decision.action === 'create')) return planUpgraded(start, desired, target, around);
  if (decision)
    return planByLifecycle(start, { ...desired, body: target?.recreation ?? desired.body }, decision, around);
  return start.live ? planExisting(start, desired, start.live, around) : start;
}
