// Plans an object that has several definitions: hooks that share a name with each other, or with a plain object.
// As with Helm, each definition is written in its own stage, and the last one written stays.

import { groupBy } from '../../base/group-by.ts';
import { info } from '../../contract/notes.ts';
import { managerOf } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { byDefinition, hookEventsOf } from '../../desired/source/repeats.ts';
import type { DeployType, Stage } from '../../objects/annotations/directives.ts';
import { isDeletedOnSuccess } from '../../objects/annotations/policies.ts';
import { isCrd, isNamespace, type KubeObject, type ObjectId } from '../../objects/object.ts';
import { markAsOurs, ownerOf } from '../../objects/ownership.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { type Change, isChange } from '../plan.ts';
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
  { context, desired }: ManifestContext,
): DesiredObject {
  const deletePolicies = [...new Set([...hook.directives.deletePolicies, 'before-creation' as const])];
  const isContainer = isCrd(hook.source) || isNamespace(hook.source);
  const replacing = isContainer ? hook : { ...hook, directives: { ...hook.directives, deletePolicies } };
  if (plain?.directives.ownership !== 'release') return replacing;
  return {
    ...replacing,
    body: desired.deployType === 'delete' ? hook.body : markAsOurs(hook.body, context.owner, undefined),
    entry: { ...hook.entry, annotations: plain.entry.annotations },
  };
}

async function planHook(hook: DesiredObject, group: DesiredObject[], around: ManifestContext): Promise<Change> {
  const [key] = [...byDefinition(group, ({ source }) => source)].find(([, each]) => each.source === hook.source) ?? [];
  const earlier = byDefinition(around.desired.history.previous?.objects ?? [], ({ object }) => object).get(key ?? '');
  const previous = new Map<ObjectId, KubeObject>(earlier ? [[hook.id, earlier.object]] : []);
  const plain = group.find(({ directives }) => !directives.hook);
  const plan = await planObject(asReplacement(hook, plain, around), { ...around, previous });
  const note = info('lifecycle', `The ${hookEventsOf(hook.source)} hook. It replaces the object of the same name.`);
  return { ...plan, reviewId: key, notes: [...plan.notes, note] };
}

/** Whether a hook, and no edit, is why the cluster lacks the plain object. */
function isReplaced({ live }: Change, plain: DesiredObject, group: DesiredObject[], around: ManifestContext): boolean {
  if (live) {
    const isOurs = plain.directives.ownership === 'anyone' || ownerOf(live) === around.context.owner;
    return isOurs && hookEventsOf(live) !== undefined;
  }
  // The inventory holds the hash of the definition that was written last.
  const recorded = around.recorded.get(plain.id);
  const wasOverwritten = recorded !== undefined && recorded.sentHash !== plain.entry.sentHash;
  return wasOverwritten && group.some(({ directives }) => directives.hook && isDeletedOnSuccess(directives));
}

/** Writing a plain object over what its hook left is part of every deploy, and no reason for one. */
async function overHook(plan: Change, plain: DesiredObject, around: ManifestContext): Promise<Change> {
  const { live, previous, rejection } = plan;
  const kept = live ? pinnedPaths(plain, live, around.desired) : [];
  const routine: Change = {
    ...plan,
    facts: sourceFacts(previous, plain.source, { kept, unbound: unboundPaths(plain, around) }),
    notes: plan.notes.filter(({ topic }) => topic !== 'reverts-edit'),
    editors: undefined,
    passive: isSameSource(plain, previous, around),
  };
  if (!live || rejection?.failure !== 'immutable') return routine;
  const manager = managerOf(around.desired.manifest);
  return planRecreate({ ...routine, live }, around.context, { manager, body: plain.body });
}

/** A hook replaces the object first, so it is written even if it is up to date now, and without reading it again. */
function afterHook(plan: Change, plain: DesiredObject, { desired }: ManifestContext): Change {
  const { live } = plan;
  if (!live && !isChange(plan)) return plan;
  const body =
    plan.write?.body ?? (live ? withLiveValues(plain.body, live, pinnedPaths(plain, live, desired)) : plain.body);
  const { resourceVersion: _version, uid: _uid, ...metadata } = body.metadata;
  const written = { ...plan, write: { body: { ...body, metadata } }, rewrite: undefined, takeover: false };
  return isChange(plan) ? written : { ...written, action: 'update', passive: true, preview: live };
}

/** Plans one definition. `group` holds all of them, also those that this type of deploy leaves out. */
export async function planDefinition(
  definition: DesiredObject,
  group: DesiredObject[],
  around: ManifestContext & { deployType: DeployType },
  target: UpgradeTarget | undefined,
): Promise<Change> {
  if (definition.directives.hook) return { ...(await planHook(definition, group, around)), sharesName: true };
  const first = await planObject(definition, around, target);
  if (isCrd(definition.source) || isNamespace(definition.source)) return first;
  const plan = isReplaced(first, definition, group, around) ? await overHook(first, definition, around) : first;
  const followsHook = group.some(
    (hook) => runsIn('pre', hook, around.deployType) || runsIn('main', hook, around.deployType),
  );
  return { ...(followsHook ? afterHook(plan, definition, around) : plan), sharesName: true };
}
