// What must hold after every job. Each invariant is a pure function that lists the ways in which it is broken.
import { type Cluster, changesBetween, type LiveObject, revisionsBetween } from './cluster.ts';
import {
  deleteFact,
  factsDone,
  factsNeeded,
  liveOf,
  SETS_IMAGE,
  stoppedRecreates,
  valueFact,
  valueFacts,
} from './facts.ts';
import { environmentOf } from './fleet.ts';
import { isPlain, MENTIONS_ROLLBACK, type Memory, signatureOf, targetOf } from './memory.ts';
import { type Observation, plannedChanges, type Request } from './observation.ts';
import {
  BAD_IMAGE,
  CANARY,
  checksumOf,
  type Item,
  isHook,
  isWorkload,
  itemsOf,
  KEYS,
  runsLater,
  SOURCE_IMAGE,
} from './project.ts';

type Invariant = (observation: Observation, memory: Memory) => string[];

const without = (all: string[], known: string[]) => all.filter((each) => !known.includes(each));
export const problemIf = (broken: unknown, problem: string) => (broken ? [problem] : []);
const itemOfFact = (fact: string) => fact.split(' ')[0];
const isGreen = ({ request, green }: Observation, command: string) => green && request.command === command;
const listedBy = ({ manifests }: Cluster, counts: (name: string) => boolean) =>
  manifests.filter(({ name }) => counts(name)).flatMap(({ inventory }) => inventory);

export function wroteNothing({ before, after }: Observation): boolean {
  return changesBetween(before, after).length + revisionsBetween(before, after).length === 0;
}

/** The manifests that a green apply claims to have deployed. */
function deployedBy({ request: { project, only }, held }: Observation): string[] {
  const selected = only ? [only] : project.manifests.map(({ name }) => name);
  return without(selected, held);
}

/** A review covers that an image is set, and not its tag. A new workload may also get an image that is already in use. */
function asReviewed(fact: string, { request, before }: Observation, memory: Memory): string[] {
  const [, item, image] = /^(\S+) image=(.*)/.exec(fact) ?? [];
  if (!image) return [fact];
  if (image === request.image) return [SETS_IMAGE];
  const known = [SOURCE_IMAGE, ...before.objects.map(({ values }) => values.image), ...memory.lastImages.values()];
  if (liveOf(before, item).length === 0 && known.includes(image)) return [];
  return [image === memory.lastImages.get(item) ? SETS_IMAGE : fact];
}

const onlyWhatWasShown: Invariant = (observation, memory) => {
  const { request } = observation;
  const shownSince = (position: number) => [
    ...memory.reviewsFor(request, position).flatMap(({ shown }) => shown),
    ...memory.acceptedByHand.filter((accepted) => accepted.position > position).flatMap(({ facts }) => facts),
  ];
  const recreating = [...memory.halfRecreated, ...stoppedRecreates(observation).map(({ item }) => deleteFact(item))];
  const done = without(factsDone(observation), [...memory.restoredBy(observation), ...recreating]);
  // Any earlier review may cover a hook that was stored to run later.
  const hooks = done.filter((fact) => runsLater(itemOfFact(fact)) && !fact.endsWith('(none)'));
  const gated = request.command === 'apply' && !request.byHand;
  const others = gated ? done.filter((fact) => !runsLater(itemOfFact(fact))) : [];
  const shown = shownSince(memory.deployed);
  const toReview = without(others, shown).flatMap((fact) => asReviewed(fact, observation, memory));
  const unshown = [...without(hooks, shownSince(-1)), ...without(toReview, shown)];
  return unshown.map((fact) => `${fact}, which no merged plan showed`);
};

const asPlanned: Invariant = (observation) => {
  const { request, before, after, green, plan } = observation;
  if (request.command === 'plan') return problemIf(!wroteNothing(observation), 'a plan changed the cluster');
  const undoneAgain =
    request.command === 'apply' && revisionsBetween(before, after).some(({ type }) => type === 'rollback');
  if (undoneAgain || (!plan && !green)) return [];
  const listed = (changes: { action: string; name: string }[]) =>
    changes.filter(({ name }) => !isHook(name)).map(({ action, name }) => `${action} ${name}`);
  const planned = listed(plannedChanges(plan));
  const done = listed(changesBetween(before, after).map(({ action, object }) => ({ action, name: object.name })));
  // A run that stops in the middle of a recreate has only deleted.
  const halves = green ? [] : planned.map((change) => change.replace(/^recreate/, 'delete'));
  return [
    ...without(done, [...planned, ...halves]).map((change) => `${change} was not planned`),
    ...(green ? without(planned, done) : []).map((change) => `${change} was planned, and not done`),
  ];
};

export function differences({ name, values, keep }: Item, cluster: Cluster): string[] {
  const live = liveOf(cluster, name).filter((object) => KEYS.every((key) => object.values[key] === values[key]));
  const [object] = live;
  if (!object) return [`no live ${name} has ${valueFacts({ name, values }).join(', ')}`];
  return [
    ...problemIf(values.image && values.image !== object.values.image, `${name} runs ${object.values.image}`),
    ...problemIf(Boolean(keep) !== Boolean(object.keep), `${name} has the wrong resource policy`),
    ...problemIf(object.reads && !cluster.objects.some((each) => each.name === object.reads), `${name} reads nothing`),
  ];
}

const greenMeansDeployed: Invariant = (observation) => {
  if (!isGreen(observation, 'apply')) return [];
  const { request, after, warnings, unsettled } = observation;
  const deployed = deployedBy(observation);
  const items = deployed.flatMap((name) => itemsOf(request.project, name)).filter(({ name }) => !runsLater(name));
  const ofItem = (item: Item) => {
    const image = isWorkload(item.name) ? request.image : undefined;
    const live = liveOf(after, item.name);
    const stale = live.some(({ checksum }) => checksum !== checksumOf(request.project, item));
    const unhealthy = live.length > 0 && live.every((object) => object.unhealthy) && !warnings.includes(item.name);
    return [
      ...differences({ ...item, values: { ...item.values, image } }, after),
      ...problemIf(stale, `${item.name} has the checksum of other settings`),
      ...problemIf(unhealthy, `${item.name} is not healthy, and no warning says so`),
    ];
  };
  const among = (names: string[] = []) => names.filter((name) => deployed.includes(name));
  return [
    ...items.flatMap(ofItem),
    ...among(unsettled?.drifted).map((name) => `${name} has drifted`),
    ...(unsettled?.pending ?? []).map((name) => `the next plan deploys ${name}`),
  ];
};

/** Without `images`, a workload keeps its image. Only one that is new, or whose deploy is unfinished, may get another. */
const imagesStay: Invariant = (observation, memory) => {
  const { request, before, after } = observation;
  if (request.command !== 'apply' || request.image) return [];
  const restored = memory.restoredBy(observation);
  return changesBetween(before, after).flatMap(({ action, object: { item, values } }) => {
    const was = liveOf(before, item)[0]?.values.image;
    const reset = action === 'update' && values.image === SOURCE_IMAGE && was !== SOURCE_IMAGE;
    const excused = restored.includes(valueFact(item, 'image', values.image)) || was?.startsWith(BAD_IMAGE);
    return problemIf(reset && !excused, `${item} went from ${was} back to the source's image`);
  });
};

const rollbackRestores: Invariant = (observation, memory) => {
  const { request, before, after, green } = observation;
  if (request.command !== 'rollback') return [];
  const others = listedBy(before, (name) => name !== request.only);
  const onlyOthers = without(
    others,
    listedBy(before, (name) => name === request.only),
  );
  const theirs = [...onlyOthers, ...memory.handedOver(observation)];
  const taken = changesBetween(before, after).filter(
    ({ object }) => theirs.includes(object.name) && !isHook(object.item),
  );
  const problems = taken.map(({ action, object }) => `${action} ${object.name}, which another manifest owns`);
  const back = request.revision || memory.intendedTarget(observation) ? [] : factsDone(observation);
  for (const fact of back) if (memory.undoneFacts.has(fact)) problems.push(`${fact} is back after a second rollback`);
  if (!green) return problems;
  const made = revisionsBetween(before, after).at(-1);
  const target = memory.intendedTarget(observation) ?? (made && targetOf(made));
  const isOurs = ({ name }: Item) => !isHook(name) && !others.some((other) => other.startsWith(name));
  // A later deploy may have replaced what an earlier run of this rollback restored.
  const wasDone = !made && memory.rollbackTargets.has(request);
  const items = wasDone ? [] : (memory.revisions.get(`${request.only} ${target}`) ?? []);
  return [...problems, ...items.filter(isOurs).flatMap((item) => differences(item, after))];
};

const rollbackStays: Invariant = (observation, memory) => {
  const { request, plan, held, warnings } = observation;
  if (request.command !== 'apply') return [];
  const undone = [...memory.undoneFacts, ...[...memory.undoneRemovals.keys()].map(deleteFact)];
  const back = without(factsDone(observation), memory.restoredBy(observation)).filter((fact) => undone.includes(fact));
  const notes = [plan, ...(plan?.manifests ?? [])].flatMap((holder) => holder?.notes ?? []);
  const warned = notes.some(({ severity, message }) => severity === 'warning' && MENTIONS_ROLLBACK.test(message));
  // Plans that are older than the rollback cannot mention it.
  const reviews = request.byHand ? [] : memory.reviewsFor(request, memory.deployed);
  const silent = reviews.filter(
    ({ rollbacks, mentionsRollback }) => rollbacks === memory.rollbacks && !mentionsRollback,
  );
  // A job that is killed may leave no plan.
  const announced = (fact: string) => (warned || !plan) && !silent.some(({ shown }) => shown.includes(fact));
  const wasUndone = (name: string) => memory.undoneSources.has(signatureOf(itemsOf(request.project, name)));
  return [
    ...back.filter((fact) => !announced(fact)).map((fact) => `${fact} is back after its rollback, unannounced`),
    ...(observation.green ? held : []).flatMap((name) => [
      ...problemIf(!wasUndone(name), `${name} is held, but no rollback undid this source`),
      ...problemIf(!warnings.includes(name), `${name} is held, and no warning names it`),
    ]),
  ];
};

/** Whether all that the commit needs was in the plans merged since the last deploy, and nothing has outdated them. */
function isIndependent({ request, before }: Observation, memory: Memory): boolean {
  if (!request.pull || request.position < memory.attempted) return false;
  const reviews = memory.reviewsFor(request, memory.partlyDeployed);
  if (reviews.some(({ disturbances }) => disturbances !== memory.disturbances)) return false;
  const planned = reviews.flatMap(({ needed }) => needed);
  return without(factsNeeded(before, request), planned).length === 0;
}

const isFrozen = ({ command, project, target, byHand }: Request) =>
  ['apply', 'destroy'].includes(command) && byHand !== 'override' && environmentOf(project, target)?.frozen;

const freezeHolds: Invariant = ({ request, before, after }) =>
  isFrozen(request) ? changesBetween(before, after).map(({ action, object }) => `${action} ${object.name}`) : [];

/** Whether the run passed its gates, and then found an object missing or unhealthy that it had not selected. */
function foundUnhealthy({ after, errors }: Observation): boolean {
  const healthy = after.objects.filter(({ unhealthy }) => !unhealthy).map(({ name }) => name);
  const listed = listedBy(after, () => true).filter((name) => !isHook(name));
  return errors.includes('is not green') && without(listed, healthy).length > 0;
}

const notRefused: Invariant = (observation, memory) => {
  const { request, green, fault, errors } = observation;
  if (request.command !== 'apply' || green || fault || !wroteNothing(observation)) return [];
  if (isFrozen(request) || foundUnhealthy(observation)) return [];
  const { refused } = memory;
  const isUnchanged = refused && wroteNothing({ ...observation, before: refused.after });
  // A digest does not allow a destructive change.
  const needsLabel = plannedChanges(refused?.plan).some(({ destructive }) => destructive);
  const digestIsCurrent = isUnchanged && request.digest && request.digest === refused.plan?.digest && !needsLabel;
  return [
    ...problemIf(isIndependent(observation, memory), `an independent pull request was refused: ${errors}`),
    ...problemIf(
      digestIsCurrent && request.position >= memory.attempted,
      `a refused job's digest was refused: ${errors}`,
    ),
    ...problemIf(request.byHand === 'override', `an override was refused: ${errors}`),
  ];
};

const failsOnlyForACause: Invariant = (observation, memory) => {
  const { request, green, fault, errors } = observation;
  if (green) return problemIf(fault, `the job is green, although it met the fault ${fault}`);
  if (/is a bug/.test(errors)) return [`the job crashed: ${errors}`];
  const metFreeze = isFrozen(request) && errors.includes('deploys are frozen');
  const isRefusal = (['apply', 'rollback'].includes(request.command) || metFreeze) && wroteNothing(observation);
  if (foundUnhealthy(observation)) return [];
  // A fleet's rollback may be run again before it has begun in this target.
  const isRepeated = memory.rollbackTargets.has(request) || (request.inFleet && observation.isRerun);
  const firstRollback = request.command === 'rollback' && !isRepeated;
  const mayRefuse = !(firstRollback && memory.revisions.has(`${request.only} ${memory.intendedTarget(observation)}`));
  const badImage = request.image ? request.image.startsWith(BAD_IMAGE) : memory.badImage;
  const cannotRollOut = request.command === 'apply' && (badImage || request.project.items.some(({ broken }) => broken));
  return problemIf(!fault && !(isRefusal && mayRefuse) && !cannotRollOut, `the job failed for no cause: ${errors}`);
};

const nothingLost: Invariant = (observation, memory) => {
  const { request, before, after } = observation;
  const target = memory.revisions.get(`${request.only} ${memory.intendedTarget(observation)}`);
  const wanted = { apply: request.project.items, rollback: target ?? [] }[request.command] ?? [];
  const restored = memory.restoredBy(observation);
  return changesBetween(before, after).flatMap(({ action, object: { name, item } }) => {
    const was = before.objects.find((object) => object.name === name);
    const isWanted = wanted.some((each) => each.name === name);
    const mayTakeOver =
      isWanted || (request.command === 'rollback' && !target) || restored.some((fact) => itemOfFact(fact) === item);
    const removed = action === 'delete' || action === 'recreate';
    const mustStay = isWanted && isPlain(item) && !restored.includes(`${item} is deleted`);
    return [
      ...problemIf(was && memory.strangers.has(was.uid) && (removed || !mayTakeOver), `${action} a stranger's ${name}`),
      ...problemIf(removed && was?.keep, `${action} ${name}, which was to be kept`),
      ...problemIf(removed && mustStay, `${action} ${name}, which the source still has`),
    ];
  });
};

function strandedObjects(observation: Observation, memory: Memory): LiveObject[] {
  const { request, after, held } = observation;
  const ours = after.objects.filter(({ name, item }) => !isHook(item) && !memory.mayStay.has(name));
  const listed = listedBy(after, () => true);
  if (!isGreen(observation, 'apply') || request.only) return ours.filter(({ name }) => !listed.includes(name));
  const ofHeld = listedBy(after, (name) => held.includes(name));
  const rest = ours.filter(({ name }) => !ofHeld.includes(name));
  const isOnlyCopy = (item: string) => rest.filter((object) => object.item === item).length === 1;
  const isRendered = (item: string) => request.project.items.some(({ name }) => name === item);
  return rest.filter(({ name, item }) => !listed.includes(name) || !isRendered(item) || !isOnlyCopy(item));
}

function strandedRecords(observation: Observation): string[] {
  const { request, after, held, green } = observation;
  const { command, project, only } = request;
  if (!green || !['apply', 'destroy'].includes(command)) return [];
  const stored = after.manifests.map(({ name }) => name);
  if (only) return problemIf(command === 'destroy' && stored.includes(only), `the state of ${only} is left`);
  const manifests = command === 'apply' ? project.manifests : [];
  const releases = manifests.filter(({ type }) => type === 'helm').map(({ release }) => release);
  const left = without(
    stored,
    manifests.map(({ name }) => name),
  );
  if (held.length > 0) return [];
  return [
    ...left.map((name) => `the state of ${name} is left`),
    ...without(after.releases, releases).map((name) => `Helm's record of ${name} is left`),
    ...without(releases, after.releases).map((name) => `Helm's record of ${name} is lost`),
  ];
}

const nothingStranded: Invariant = (observation, memory) => {
  const { request, before, after, green, fault } = observation;
  const named = after.manifests.flatMap(({ revisions }) => revisions.map(({ content }) => content));
  const cleansUp = green && (request.command === 'destroy' || !wroteNothing(observation));
  const tookLock = after.lockHolder !== before.lockHolder || !wroteNothing(observation);
  return [
    ...strandedObjects(observation, memory).map(({ name }) => `${name} is stranded`),
    ...strandedRecords(observation),
    ...(cleansUp ? without(after.chunks, named) : []).map((id) => `the chunk ${id} is stranded`),
    ...without(named, after.chunks).map((id) => `the chunk ${id} is lost`),
    ...problemIf(after.lockHolder && tookLock && fault !== 'kill', 'the lock is still held'),
  ];
};

/** Base64 spells the canary in three ways, by where in a text it starts. */
const CANARY_FORMS = [CANARY, ...[0, 1, 2].map((offset) => btoa(CANARY.slice(offset, offset + 18)))];

const nothingLeaked: Invariant = ({ published }) =>
  CANARY_FORMS.filter((form) => published.includes(form)).map((form) => `the secret was published as ${form}`);

export const INVARIANTS = {
  'what changed was shown in a merged plan': onlyWhatWasShown,
  'a job does what its plan says': asPlanned,
  'green means deployed': greenMeansDeployed,
  'an image from CI stays': imagesStay,
  'a rollback restores its target': rollbackRestores,
  'no rollback is undone unannounced': rollbackStays,
  'an independent pull request is not refused': notRefused,
  'a frozen target is not changed': freezeHolds,
  'a job fails only for a cause': failsOnlyForACause,
  'nothing is lost': nothingLost,
  'nothing is stranded': nothingStranded,
  'nothing is leaked': nothingLeaked,
} satisfies Record<string, Invariant>;

export function violationsOf(observation: Observation, memory: Memory): string[] {
  return Object.entries(INVARIANTS).flatMap(([name, invariant]) =>
    invariant(observation, memory).map((problem) => `${name}: ${problem}`),
  );
}
