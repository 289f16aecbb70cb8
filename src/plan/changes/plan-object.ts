// Decides what happens to one rendered object.

import type { Note } from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import { lastRunIsUnfinished } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { type FieldPath, isWithin, valueAt } from '../../objects/field-path.ts';
import { conditionOf, isJob, type KubeObject, refOf, withoutServerFields } from '../../objects/object.ts';
import type { Fact, RenderedChange, Unchanged, Write } from '../change.ts';
import { isOurs, type ManifestContext } from '../manifest-context.ts';
import { creationBody, RESTORED, recreateIfImmutable } from './creation.ts';
import { planCreate, planRecreate, planUpdate } from './dry-run/compare-with-server.ts';
import { noteIgnoredChanges } from './dry-run/ignored-changes.ts';
import { planExisting } from './existing-object.ts';
import { filledPaths } from './fields/filled-fields.ts';
import { filledFieldsInput, pinnedPaths, withLiveValues, withPinnedValues } from './fields/kept-fields.ts';
import { decideByLifecycle, type LifecycleDecision, mayBeAbsent } from './lifecycle.ts';
import { hasSteadyChange, isSameSource, sourceFacts } from './source-facts.ts';
import type { UpgradeTarget } from './upgrade/targets.ts';

/** Copies the fields that a controller filled in. The policy replaces a list whole, which would reset those inside it. */
function keepingFilledFields(target: UpgradeTarget, live: KubeObject, filled: FieldPath[]): UpgradeTarget {
  const keep = (object: KubeObject, current: KubeObject): KubeObject => {
    const withParent = filled.filter((path) => valueAt(object, path.slice(0, -1)) !== undefined);
    return withLiveValues(object, current, withParent);
  };
  const keepIn = (write: Write | undefined, current: KubeObject): Write | undefined =>
    write && {
      ...write,
      body: keep(write.body, current),
      replacement: write.replacement && keep(write.replacement, current),
    };
  return {
    ...target,
    result: keep(target.result, live),
    write: keepIn(target.write, live),
    rewrite: (current) => keepIn(target.rewrite(current), current),
  };
}

/** Plans the write that the upgrade policy asks for. Its facts compare the live object with the policy's result. */
async function planUpgraded(
  start: Unchanged,
  merged: UpgradeTarget,
  context: ManifestContext,
): Promise<RenderedChange> {
  const { desired } = context;
  const { id, source, live } = start;
  const target = live
    ? keepingFilledFields(merged, live, filledPaths(filledFieldsInput(source, live, context)))
    : merged;
  const { result, write, rewrite, notes } = target;
  if (!write) return { ...start, notes };
  const reverts = target.overwritten.map((item): Fact => ({ kind: 'reverts', path: [item] }));
  const facts = [...sourceFacts(live, result, desired), ...reverts];
  if (!live) {
    const create = { ...start, facts, notes: context.recorded.get(id)?.uid ? [...notes, RESTORED] : notes };
    return planCreate(create, creationBody(start.directives, write.body), context);
  }
  const unstable = pathsIn(desired.content.unstablePaths, id);
  const passive =
    facts.length > 0 && facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(id, desired);
  const update = await planUpdate({ ...start, live, facts, notes, passive, write, rewrite }, context);
  // Check the step from the live object to the policy's result, because that is the change that the server may ignore.
  const step = { ...update, previous: update.live, write: { body: withoutServerFields(result) } };
  const checked = await noteIgnoredChanges(step, context, { source: update.write.body });
  return recreateIfImmutable({ ...update, notes: checked.notes }, start, target.recreation, context);
}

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
