// Plans an object that has several definitions: hooks that share a name with each other, or with a plain object.
// As with Helm, each definition is written in its own stage, and the last one written stays.

import { info } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { byDefinition, hookEventsOf } from '../../desired/source/repeats.ts';
import type { DeployType } from '../../objects/annotations/directives.ts';
import { isDeletedOnSuccess } from '../../objects/annotations/policies.ts';
import type { KubeObject, ObjectId } from '../../objects/object.ts';
import { markAsOurs } from '../../objects/ownership.ts';
import { type Change, isChange, type RenderedChange, rejectionOf } from '../change.ts';
import { isOurs, type ManifestContext } from '../manifest-context.ts';
import { isNamespaceOrCrd } from '../prune/deletion-causes.ts';
import { planRecreate } from './dry-run/compare-with-server.ts';
import { pinnedPaths, withPinnedValues } from './fields/kept-fields.ts';
import { planObject } from './plan-object.ts';
import { isSameSource, sourceFacts } from './source-facts.ts';
import type { UpgradeTarget } from './upgrade/targets.ts';

/** Deleting a CRD or a namespace would delete its contents, so only the last of its definitions is written. */
export function withoutReplacedContainers(staged: DesiredObject[]): DesiredObject[] {
  const last = new Map(staged.map((object) => [object.id, object]));
  return staged.filter((each) => !isNamespaceOrCrd(each.source) || last.get(each.id) === each);
}

/** Makes the hook replace any object of its name. If that is a plain object, the hook is later pruned in its place. */
function asReplacement(
  hook: DesiredObject,
  plain: DesiredObject | undefined,
  { owner, desired }: ManifestContext,
): DesiredObject {
  const deletePolicies = [...new Set([...hook.directives.deletePolicies, 'before-creation' as const])];
  const replacing = isNamespaceOrCrd(hook.source)
    ? hook
    : { ...hook, directives: { ...hook.directives, deletePolicies } };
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
  if (live) return isOurs(live, plain.directives, context) && hookEventsOf(live) !== undefined;
  // The inventory holds the hash of the definition that was written last.
  const recorded = context.recorded.get(plain.id);
  const wasOverwritten = recorded !== undefined && recorded.sentHash !== plain.entry.sentHash;
  return wasOverwritten && group.some(({ directives }) => directives.hook && isDeletedOnSuccess(directives));
}

/** Every deploy writes the plain object over what its hook left, so that is neither drift nor a reason to deploy. */
async function overHook(plan: RenderedChange, plain: DesiredObject, context: ManifestContext): Promise<RenderedChange> {
  const { live, previous } = plan;
  const { desired } = context;
  const routine = {
    ...plan,
    facts: sourceFacts(previous, plain.source, desired, pinnedPaths(plain, live, desired)),
    notes: plan.notes.filter(({ topic }) => topic !== 'reverts-edit'),
    editors: undefined,
    passive: isSameSource(plan, desired),
  };
  if (!live || rejectionOf(plan)?.failure !== 'immutable') return routine;
  return planRecreate({ ...routine, live }, plain.body, context);
}

/** A hook replaces the object first. So write it even if it is up to date now, and do not expect today's UID. */
function afterHook(plan: RenderedChange, plain: DesiredObject, { desired }: ManifestContext): Change {
  const { live } = plan;
  if (!live && !isChange(plan)) return plan;
  const body = plan.write?.body ?? withPinnedValues(plain, live, desired);
  const { resourceVersion: _version, uid: _uid, ...metadata } = body.metadata;
  const written = { ...plan, write: { body: { ...body, metadata } }, rewrite: undefined, takeover: false };
  if (written.action !== 'unchanged' || !live) return written;
  return { ...written, action: 'update', live, passive: true, preview: live, dryRun: plan.dryRun ?? 'approximate' };
}

/** Plans one definition. `group` holds all of them, also those that this type of deploy leaves out. */
export async function planDefinition(
  definition: DesiredObject,
  group: DesiredObject[],
  deployType: DeployType,
  context: ManifestContext,
  target: UpgradeTarget | undefined,
): Promise<Change> {
  if (definition.directives.hook) return { ...(await planHook(definition, group, context)), sharesName: true };
  const first = await planObject(definition, context, target);
  if (isNamespaceOrCrd(definition.source)) return first;
  const plan = isReplaced(first, definition, group, context) ? await overHook(first, definition, context) : first;
  const followsHook = group.some(
    ({ directives }) =>
      directives.hook && directives.stages[deployType].some((stage) => stage === 'pre' || stage === 'main'),
  );
  return { ...(followsHook ? afterHook(plan, definition, context) : plan), sharesName: true };
}
