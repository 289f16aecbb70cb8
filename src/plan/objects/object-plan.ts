// Decides what happens to one rendered object.
import { type FieldPath, formatPath, parsePath, withValueAt } from '../../model/field-path.ts';
import { jsonEqual } from '../../model/json.ts';
import { conditionOf, isJob, type KubeObject, type ObjectId, refOf } from '../../model/object.ts';
import type { InventoryEntry } from '../../state/records.ts';
import { type Intent, lastRunIsUnfinished, managerOf } from '../intent.ts';
import { enumerate, info, warning } from '../notes.ts';
import type { Fact, ObjectPlan, PlanContext, Write } from '../plan.ts';
import { pathsIn, withoutPaths } from '../source/unstable.ts';
import type { UpgradeTarget } from '../upgrade-targets.ts';
import { planCreate, planRecreate, planUpdate } from './compare-with-server.ts';
import { liveHashOf } from './comparison.ts';
import type { Desired } from './desired.ts';
import { type FindAutoscaler, keptFields, REPLICAS, withLiveValues } from './kept-fields.ts';
import { decideByLifecycle, goesByItself, type LifecycleDecision } from './lifecycle.ts';
import { fieldsDropped, findLiveEdits } from './live-edits.ts';
import type { LiveObjects } from './live-objects.ts';
import { editFacts, editNotes, sourceFacts } from './object-facts.ts';
import { hasChangedManager, ownerOf, predecessorsOf } from './ownership.ts';
import { isWithin } from './source-facts.ts';

/** What the objects of one manifest are planned against. */
export interface Surroundings {
  context: PlanContext;
  intent: Intent;
  live: LiveObjects;
  /** The namespaces that exist after this run's creates. */
  plannedNamespaces: ReadonlySet<string>;
  findAutoscaler: FindAutoscaler;
  recorded: ReadonlyMap<ObjectId, InventoryEntry>;
  /** Objects as last deployed successfully, and as attempted since. */
  previous: ReadonlyMap<ObjectId, KubeObject>;
  attempts: ReadonlyMap<ObjectId, KubeObject>[];
}

const RESTORED = 'It was deleted in the cluster, and is created again.';

const WHOLE_OBJECT: FieldPath = [];

/** The object's situation, and a plan that leaves it as it is. */
function startingPoint(desired: Desired, around: Surroundings): ObjectPlan {
  const { id, source, directives } = desired;
  const live = around.live.objects.get(id);
  const recorded = around.recorded.get(id);
  const sameAsRecorded = recorded?.sentHash === desired.entry.sentHash;
  const isComplete = live && isJob(live) && conditionOf(live, 'Complete')?.status === 'True';
  const completed = isComplete || (sameAsRecorded ? recorded?.completed : undefined);
  const entry = { ...desired.entry, uid: live?.metadata.uid ?? recorded?.uid, completed };
  const previous = around.previous.get(id);
  const plan = { id, ref: refOf(source), directives, source, previous, live, entry };
  return { ...plan, action: 'unchanged', passive: false, facts: [], notes: [] };
}

function creationBody({ directives }: Desired, body: KubeObject): KubeObject {
  return directives.replicasOnCreation === undefined
    ? body
    : withValueAt(body, REPLICAS, directives.replicasOnCreation);
}

function whatTheServerLacks({ ref }: ObjectPlan, around: Surroundings): string | undefined {
  const { namespace = '' } = ref;
  const isComing = around.live.missingNamespaces.has(namespace) && around.plannedNamespaces.has(namespace);
  if (isComing) return `this run creates namespace ${namespace}`;
  return around.context.discovery.find(ref) ? undefined : `this run adds the CRD of ${ref.kind}`;
}

function unboundPaths({ id }: Desired, { intent }: Surroundings): FieldPath[] {
  return [...pathsIn(intent.content.unstablePaths, id), ...pathsIn(intent.imagePaths, id)];
}

/** Whether the text around an object's random values has changed, such as another line of the same file. */
function hasSteadyChange(id: ObjectId, { content, history }: Intent): boolean {
  const [was, is] = [history.previous, content].map((revision) => revision?.steadyHashes?.[id]);
  return was !== undefined && is !== undefined && was !== is;
}

/** Whether the source is as last deployed, but for values that differ in every render. */
function isSameSource({ id, source }: Desired, previous: KubeObject | undefined, { intent }: Surroundings): boolean {
  const unstable = pathsIn(intent.content.unstablePaths, id);
  if (!previous || hasSteadyChange(id, intent)) return false;
  return jsonEqual(withoutPaths(previous, unstable), withoutPaths(source, unstable));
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
  const body = creationBody(desired, desired.body);
  const facts = sourceFacts(plan.previous, desired.source, { kept: [], unbound: unboundPaths(desired, around) });
  const notes = reason ? [info('lifecycle', reason)] : [];
  const isGone = !plan.live || plan.live.metadata.deletionTimestamp !== undefined;
  if (intent.deployType === 'delete') facts.push({ kind: 'runs', path: [] });
  else if (isGone && !routine && plan.previous && !goesByItself(desired, lastRunIsUnfinished(intent.history))) {
    facts.push({ kind: 'restores', path: [] });
    const existed = around.recorded.get(plan.id)?.uid !== undefined;
    if (existed) notes.push(warning('reverts-edit', RESTORED));
  }
  const decided = { ...plan, facts, notes, passive: routine && isSameSource(desired, plan.previous, around) };
  if (plan.live) return planRecreate({ ...decided, live: plan.live }, context, { manager, body });
  return planCreate({ ...decided, write: { body } }, context, { manager, missing: whatTheServerLacks(plan, around) });
}

/** An immutable change becomes a recreate where the object's policy allows one. */
async function recreateIfImmutable(
  plan: ObjectPlan,
  desired: Desired,
  around: Surroundings,
  recreation?: KubeObject,
): Promise<ObjectPlan> {
  const { live, rejection, write, directives } = plan;
  if (!live || !write || rejection?.failure !== 'immutable') return plan;
  if (directives.resourcePolicies.includes('skip-recreate')) {
    const note = warning('lifecycle', `Not changed, because of skip-recreate: ${rejection.message}`);
    return { ...startingPoint(desired, around), entry: around.recorded.get(plan.id) ?? plan.entry, notes: [note] };
  }
  if (!directives.deletePolicies.includes('before-creation-if-immutable')) return plan;
  const notes = [
    ...plan.notes,
    info('lifecycle', `${enumerate(rejection.fields) || 'A field'} cannot be updated in place.`),
  ];
  const body = creationBody(desired, recreation ?? write.body);
  return planRecreate({ ...plan, live, notes }, around.context, { manager: managerOf(around.intent.manifest), body });
}

/** Under `--sync`, needs no dry run: source and live fields are both what the last apply left. */
function isUntouched(
  sentHash: string | undefined,
  live: KubeObject,
  recorded: InventoryEntry | undefined,
  manager: string,
): boolean {
  return (
    recorded?.liveHash !== undefined &&
    recorded.sentHash === sentHash &&
    recorded.liveHash === liveHashOf(live, manager)
  );
}

async function planExisting(
  start: ObjectPlan,
  desired: Desired,
  live: KubeObject,
  around: Surroundings,
): Promise<ObjectPlan> {
  const { context, intent } = around;
  const { source, body, directives } = desired;
  const manager = managerOf(intent.manifest);
  const recorded = around.recorded.get(start.id);
  const isNew = directives.ownership === 'release' && ownerOf(live) !== context.owner;
  const predecessors = predecessorsOf(live, manager).names;
  const wasOurManager = predecessors.includes(manager) || hasChangedManager(live, manager);
  const takeover = predecessors.length > 0 && (isNew || (directives.ownership === 'release' && wasOurManager));
  // What an upgrade policy left in our fields is no image of the source.
  const leavesPolicy = intent.history.record?.upgradeBaseline !== undefined;
  const mayTrustRecord = context.sync && !takeover && !leavesPolicy;
  const untouched = mayTrustRecord && isUntouched(desired.entry.sentHash, live, recorded, manager);
  const asRecorded = start.entry && { ...start.entry, liveHash: recorded?.liveHash };
  if (untouched && jsonEqual(start.previous, source)) return { ...start, entry: asRecorded };

  const { kept, unreviewed, notes: keptNotes } = await keptFields(desired, live, intent, around.findAutoscaler);
  const rewrite = (current: KubeObject): Write => ({ body: withLiveValues(body, current, kept) });
  const earlier = [start.previous, ...around.attempts.map((attempt) => attempt.get(start.id))];
  const wasKept = (recorded?.keptPaths ?? []).map(parsePath).filter((path) => path !== undefined);
  const wasImpersonated = recorded?.liveHash !== undefined && recorded.liveHash !== liveHashOf(live, manager);
  const distrusted = leavesPolicy || wasImpersonated ? [WHOLE_OBJECT] : wasKept;
  const edits = findLiveEdits({ live, source, earlier, manager, distrusted }).filter(
    ({ path }) => !isWithin(path, kept),
  );
  const notFromSource = isNew || takeover || leavesPolicy ? [WHOLE_OBJECT] : wasKept;
  const dropped =
    notFromSource.length > 0 ? fieldsDropped(live, body, manager).filter((path) => isWithin(path, notFromSource)) : [];
  const overwrites = [...editFacts(edits), ...dropped.map((path): Fact => ({ kind: 'removes', path }))];
  const facts = [
    ...sourceFacts(start.previous, source, { kept, unbound: unboundPaths(desired, around) }),
    ...overwrites.filter(({ path }) => !isWithin(path, unreviewed)),
  ];
  if (untouched) return { ...start, facts, entry: asRecorded };

  const proposal = {
    ...start,
    live,
    facts,
    takeover,
    notes: keptNotes,
    entry: start.entry && { ...start.entry, keptPaths: kept.length > 0 ? kept.map(formatPath) : undefined },
    write: rewrite(live),
    rewrite: kept.length > 0 ? rewrite : undefined,
  };
  const compared = await planUpdate(proposal, context, manager);
  if (compared.action === 'unchanged') return compared;
  const notes = [...compared.notes, ...editNotes(edits, compared.live ?? live, compared.preview)];
  if (isNew || takeover) {
    const from = predecessors.length > 0 ? ` from ${enumerate(predecessors)}` : '';
    notes.unshift(info('takeover', `Takes over the existing object${from}.`));
  }
  const onlyUnstable = !jsonEqual(start.previous, source) && isSameSource(desired, start.previous, around);
  const passive = onlyUnstable && edits.length === 0 && !isNew && !takeover;
  const editors = edits.flatMap(({ managers }) => managers);
  return recreateIfImmutable({ ...compared, notes, passive, editors }, desired, around);
}

/** The upgrade policy has merged the source into the live object; what it changes there is what gets reviewed. */
async function planUpgraded(
  start: ObjectPlan,
  desired: Desired,
  target: UpgradeTarget,
  around: Surroundings,
): Promise<ObjectPlan> {
  const { context, intent } = around;
  const { live } = start;
  const manager = managerOf(intent.manifest);
  const noted = { ...start, notes: target.notes };
  if (!target.write) return noted;
  const facts = [
    ...sourceFacts(live, target.result, { kept: [], unbound: unboundPaths(desired, around) }),
    ...target.overwritten.map((item): Fact => ({ kind: 'reverts', path: [item] })),
  ];
  if (!live) {
    if (around.recorded.get(start.id)?.uid) noted.notes = [...target.notes, warning('reverts-edit', RESTORED)];
    const write = { body: creationBody(desired, target.write.body) };
    return planCreate({ ...noted, facts, write }, context, { manager, missing: whatTheServerLacks(start, around) });
  }
  const unstable = pathsIn(intent.content.unstablePaths, start.id);
  const passive =
    facts.length > 0 && facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(start.id, intent);
  const proposal = { ...noted, live, facts, passive, write: target.write, rewrite: target.rewrite };
  return recreateIfImmutable(await planUpdate(proposal, context, manager), desired, around, target.recreation);
}

export async function planObject(desired: Desired, around: Surroundings, target?: UpgradeTarget): Promise<ObjectPlan> {
  const start = startingPoint(desired, around);
  const decision = decideByLifecycle(desired, start.live, around.recorded.get(desired.id));
  if (target && (!decision || decision.action === 'create')) return planUpgraded(start, desired, target, around);
  if (decision)
    return planByLifecycle(start, { ...desired, body: target?.recreation ?? desired.body }, decision, around);
  return start.live ? planExisting(start, desired, start.live, around) : start;
}
