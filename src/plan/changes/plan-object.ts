// Decides what happens to one rendered object.

import type { Note } from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import { lastRunIsUnfinished } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { conditionOf, isJob, refOf } from '../../objects/object.ts';
import type { RenderedChange, Unchanged } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { isOurs } from '../manifest-context.ts';
import { creationBody, RESTORED } from './creation.ts';
import { planCreate, planRecreate } from './dry-run/compare-with-server.ts';
import { planExisting } from './existing-object.ts';
import { pinnedPaths, withPinnedValues } from './fields/kept-fields.ts';
import { decideByLifecycle, type LifecycleDecision, mayBeAbsent } from './lifecycle.ts';
import { isSameSource, sourceFacts } from './source-facts.ts';
import type { UpgradeTarget } from './upgrade/targets.ts';
import { planUpgraded } from './upgrade/upgraded-object.ts';

/** The change that leaves the object as it is. Every other change is derived from it. */
function unchanged({ id, source, directives, entry }: DesiredObject, context: ManifestContext): Unchanged {
  const live = context.live.objects.get(id);
  const recorded = context.recorded.get(id);
  const isComplete = live && isJob(live) && conditionOf(live, 'Complete')?.status === 'True';
  const completed = isComplete || (recorded?.sentHash === entry.sentHash ? recorded?.completed : undefined);
  // A stored UID allows a later run to delete the object, so do not store that of someone else's.
  const uid = live && isOurs(live, directives, context) ? live.metadata.uid : recorded?.uid;
  const object = { id, ref: refOf(source), directives, source, live, previous: context.previous.get(id) };
  return { ...object, action: 'unchanged', entry: { ...entry, uid, completed }, passive: false, facts: [], notes: [] };
}

/** Explains why the diff of a created object, such as a hook, has an old side. */
function transienceNotes({ directives, previous, live }: Unchanged): Note[] {
  const diff = previous && !live ? ' The diff shows how its source changed.' : '';
  if (directives.hook) return [info('lifecycle', `A hook, made anew for this run.${diff}`)];
  return diff && isTransient(directives) ? [info('lifecycle', `Made anew with each deploy.${diff}`)] : [];
}

async function planByLifecycle(
  start: Unchanged,
  desiredObject: DesiredObject,
  { routine, reason }: LifecycleDecision,
  context: ManifestContext,
): Promise<RenderedChange> {
  const { desired } = context;
  const { id, source, previous, live } = start;
  const existing = live?.metadata.deletionTimestamp ? undefined : live;
  const facts = sourceFacts(previous, source, desired, pinnedPaths(desiredObject, existing, desired));
  const notes = reason ? [info('lifecycle', reason)] : [];
  const wasDeleted = previous && !existing && !mayBeAbsent(desiredObject, lastRunIsUnfinished(desired.history));
  if (desired.kind === 'uninstall') {
    facts.push({ kind: 'runs', path: [] });
  } else if (wasDeleted && !routine) {
    facts.push({ kind: 'restores', path: [] });
    if (context.recorded.get(id)?.uid !== undefined) notes.push(RESTORED);
  }
  const passive = routine && isSameSource(start, desired);
  if (!passive) notes.push(...transienceNotes(start));
  const decided = { ...start, facts, notes, passive };
  const body = creationBody(start.directives, withPinnedValues(desiredObject, existing, desired));
  return live ? planRecreate({ ...decided, live }, body, context) : planCreate(decided, body, context);
}

/** `target` is what the upgrade policy makes of the object, if one applies. */
export async function planObject(
  desiredObject: DesiredObject,
  context: ManifestContext,
  target?: UpgradeTarget,
): Promise<RenderedChange> {
  const start = unchanged(desiredObject, context);
  const decision = decideByLifecycle(desiredObject, start.live, context.recorded.get(desiredObject.id));
  if (decision?.action === 'unchanged') return start;
  if (target && decision?.action !== 'recreate') return planUpgraded(start, target, context);
  const body = target?.recreation ?? desiredObject.body;
  if (decision) return planByLifecycle(start, { ...desiredObject, body }, decision, context);
  return start.live ? planExisting({ ...start, live: start.live }, desiredObject, context) : start;
}
