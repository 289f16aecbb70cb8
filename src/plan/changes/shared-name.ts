// Plans an object that has several definitions: hooks that share a name with each other, or with a plain object.
// As with Helm, each definition is written in its own stage, and the last one written stays.

import { groupBy } from '../../base/group-by.ts';
import { info } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { byDefinition, hookEventsOf } from '../../desired/source/repeats.ts';
import type { DeployType, Stage } from '../../objects/annotations/directives.ts';
import { isDeletedOnSuccess } from '../../objects/annotations/policies.ts';
import { isCrd, isNamespace, type KubeObject, type ObjectId } from '../../objects/object.ts';
import { markAsOurs, ownerOf } from '../../objects/ownership.ts';
import { type Change, isChange, rejectionOf, type Unchanged, type WriteChange } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { planRecreate } from './compare-with-server.ts';
import { pinnedPaths, withLiveValues } from './kept-fields.ts';
import { planObject } from './plan-object.ts';
import { isSameSource, unboundPaths } from './source-change.ts';
import { sourceFacts } from './source-facts.ts';
import type { UpgradeTarget } from './upgrade-targets.ts';

/** The definitions of each object that has several. */
export function sharedNames(desiredObjects: DesiredObject[]): Map<ObjectId, DesiredObject[]> {
  return new Map([...groupBy(desiredObjects, ({ id }) => id)].filter(([, group]) => group.length > 1));
}

/** Deleting a CRD or a namespace would delete its contents, so only the last of its definitions is written. */
export function withoutReplacedContainers(staged: DesiredObject[]): DesiredObject[] {
  const last = new Map(staged.map((object) => [object.id, object]));
  return staged.filter((each) => !(isCrd(each.source) || isNamespace(each.source)) || last.get(each.id) === each);
}

function runsIn(stage: Stage, { directives }: DesiredObject, type: DeployType): boolean {
  return directives.hook && directives.stages[type].includes(stage);
}

/** A hook takes the place of whatever has its name. In place of a plain object, it is pruned as that would be. */
function asReplacement(
  hook: DesiredObject,
  plain: DesiredObject | undefined,
  { owner, desired }: ManifestContext,
): DesiredObject {
  const deletePolicies = [...new Set([...hook.directives.deletePolicies, 'before-creation' as const])];
  const isContainer = isCrd(hook.source) || isNamespace(hook.source);
  const replacing = isContainer ? hook : { ...hook, directives: { ...hook.directives, deletePolicies } };
  if (plain?.directives.ownership !== 'release') return replacing;
  return {
    ...replacing,
    body: desired.deployType === 'delete' ? hook.body : markAsOurs(hook.body, owner, undefined),
    entry: { ...hook.entry, annotations: plain.entry.annotations },
  };
}

async function planHook(hook: DesiredObject, group: DesiredObject[], context: ManifestContext): Promise<Change> {
  const [key] = [...byDefinition(group, ({ source }) => source)].find(([, each]) => each.source === hook.source) ?? [];
  const earlier = byDefinition(context.desired.history.previous?.objects ?? [], ({ object }) => object).get(key ?? '');
  const previous = new Map<ObjectId, KubeObject>(earlier ? [[hook.id, earlier.object]] : []);
  const plain = group.find(({ directives }) => !directives.hook);
  const plan = await planObject(asReplacement(hook, plain, context), { ...context, previous });
  const note = info('lifecycle', `The ${hookEventsOf(hook.source)} hook. It replaces the object of the same name.`);
  return { ...plan, reviewId: key, notes: [...plan.notes, note] };
}

/** Whether a hook, and no edit, is why the cluster lacks the plain object. */
function isReplaced({ live }: Change, plain: DesiredObject, group: DesiredObject[], context: ManifestContext): boolean {
  if (live) {
    const isOurs = plain.directives.ownership === 'anyone' || ownerOf(live) === context.owner;
    return isOurs && hookEventsOf(live) !== undefined;
  }
  // The inventory holds the hash of the definition that was written last.
  const recorded = context.recorded.get(plain.id);
  const wasOverwritten = recorded !== undefined && recorded.sentHash !== plain.entry.sentHash;
  return wasOverwritten && group.some(({ directives }) => directives.hook && isDeletedOnSuccess(directives));
}

/** Writing a plain object over what its hook left is part of every deploy, and no reason for one. */
async function overHook(
  plan: Unchanged | WriteChange,
  plain: DesiredObject,
  context: ManifestContext,
): Promise<Unchanged | WriteChange> {
  const { live, previous } = plan;
  const kept = live ? pinnedPaths(plain, live, context.desired) : [];
  const routine = {
    ...plan,
    facts: sourceFacts(previous, plain.source, { kept, unbound: unboundPaths(plain, context) }),
    notes: plan.notes.filter(({ topic }) => topic !== 'reverts-edit'),
    editors: undefined,
    passive: isSameSource(plain, previous, context),
  };
  if (!live || rejectionOf(plan)?.failure !== 'immutable') return routine;
  return planRecreate({ ...routine, live }, plain.body, context);
}

/** A hook replaces the object first, so it is written even if it is up to date now, and without reading it again. */
function afterHook(plan: Unchanged | WriteChange, plain: DesiredObject, { desired }: ManifestContext): Change {
  const { live } = plan;
  if (!live && !isChange(plan)) return plan;
  const body =
    plan.write?.body ?? (live ? withLiveValues(plain.body, live, pinnedPaths(plain, live, desired)) : plain.body);
  const { resourceVersion: _version, uid: _uid, ...metadata } = body.metadata;
  const written = { ...plan, write: { body: { ...body, metadata } }, rewrite: undefined, takeover: false };
  if (written.action !== 'unchanged' || !live) return written;
  return { ...written, action: 'update', live, passive: true, preview: live, dryRun: plan.dryRun ?? 'approximate' };
}

/** Plans one definition. `group` holds all of them, also those that this type of deploy leaves out. */
export async function planDefinition(
  definition: DesiredObject,
  group: DesiredObject[],
  context: ManifestContext & { deployType: DeployType },
  target: UpgradeTarget | undefined,
): Promise<Change> {
  if (definition.directives.hook) return { ...(await planHook(definition, group, context)), sharesName: true };
  const first = await planObject(definition, context, target);
  if (isCrd(definition.source) || isNamespace(definition.source)) return first;
  const plan = isReplaced(first, definition, group, context) ? await overHook(first, definition, context) : first;
  const followsHook = group.some(
    (hook) => runsIn('pre', hook, context.deployType) || runsIn('main', hook, context.deployType),
  );
  return { ...(followsHook ? afterHook(plan, definition, context) : plan), sharesName: true };
}
