// What must hold between the targets of a fleet's step. Each target is also held to the invariants of a single one.
import { type Cluster, changesBetween, isChange, revisionsBetween } from './cluster.ts';
import type { RolloutReport } from './comments.ts';
import { factsDone, valueFacts } from './facts.ts';
import { environmentOf, isFollowed } from './fleet.ts';
import { differences, problemIf, wroteNothing } from './invariants.ts';
import type { Memory } from './memory.ts';
import { type FleetRun, type Observation, type Request, tookPart } from './observation.ts';
import { isWorkload, runsLater } from './project.ts';

const nameOf = ({ request }: Observation) => request.target as string;
const outcomeOf = ({ entry }: Observation) => entry?.outcome;
const wasWritten = ({ traffic }: Observation) => traffic?.firstWrite !== undefined;
const wasKilled = ({ exitCode }: FleetRun) => exitCode === null;
const changedObjects = ({ before, after }: Observation) => changesBetween(before, after).length > 0;
const revisionsOf = ({ manifests }: Cluster, manifest?: string) =>
  manifests.find(({ name }) => name === manifest)?.revisions ?? [];
const lastChangeIn = ({ request, before }: Observation) => revisionsOf(before, request.only).findLast(isChange)?.commit;

function predecessorsOf(follower: Observation, { request, observations }: FleetRun): Observation[] {
  const after = environmentOf(request.project, nameOf(follower))?.after;
  return observations.filter((each) => after?.includes(nameOf(each)));
}

/** Each target that a run has written, with each one that it follows. */
function promotionsIn(run: FleetRun): [Observation, Observation][] {
  const written = run.request.command === 'apply' ? run.observations.filter(wasWritten) : [];
  return written.flatMap((follower) =>
    predecessorsOf(follower, run).map((earlier): [Observation, Observation] => [earlier, follower]),
  );
}

/** What the fleet's invariants remember, besides what each target's memory has. */
export class FleetMemory {
  /** The commit that each rollback began to undo. */
  readonly #undoing = new Map<Request, string | undefined>();
  /** The position of the newest commit that a fleet's step has tried to deploy. */
  newest = -1;

  constructor(readonly targets: Record<string, Memory>) {}

  /** The commit that the rollback's first attempt began with, or else the newest that changed its manifest anywhere. */
  commitToUndo({ request, observations }: FleetRun): string | undefined {
    const positions = new Map(Object.values(this.targets).flatMap(({ positions }) => [...positions]));
    const positionOf = (commit = '') => positions.get(commit) ?? -1;
    const commits = observations.map(lastChangeIn).sort((a, b) => positionOf(b) - positionOf(a));
    return this.#undoing.get(request) ?? commits[0];
  }

  learn(run: FleetRun): void {
    const { request, observations } = run;
    if (request.command === 'apply') this.newest = Math.max(this.newest, request.position);
    const began = observations.some(({ before, after }) => revisionsBetween(before, after).length > 0);
    if (request.command === 'rollback' && began) this.#undoing.set(request, this.commitToUndo(run));
  }
}

type FleetInvariant = (run: FleetRun, memory: FleetMemory) => string[];

function whyNotGreen(observation: Observation, memory: Memory): string[] {
  const { request, after, held, fault } = observation;
  const { project, image, only, commit } = request;
  const items = project.items.filter(({ name }) => !runsLater(name));
  const imageOf = ({ name, manifest }) => (isWorkload(name) && (only ?? manifest) === manifest ? image : undefined);
  const behind = project.manifests.filter(({ name }) => after.commits?.[name] !== commit);
  const unhealthy = after.objects.filter(({ item, unhealthy }) => unhealthy && items.some(({ name }) => name === item));
  const soaks = environmentOf(project, request.target)?.soaks;
  return [
    ...problemIf(!wasWritten(observation), 'it has not had its turn'),
    ...items.flatMap((item) => differences({ ...item, values: { ...item.values, image: imageOf(item) } }, after)),
    ...behind.map(({ name }) => `${name} is at another commit`),
    ...unhealthy.map(({ name }) => `${name} is not healthy`),
    ...held.map((name) => `${name} is held`),
    ...problemIf(fault === 'crash', 'it crashed'),
    ...problemIf(soaks && !memory.hasSoaked(observation), 'it has not soaked in full'),
  ];
}

const greenBeforeFollowers: FleetInvariant = (run, { targets }) =>
  promotionsIn(run).flatMap(([earlier, follower]) => {
    const overlaps = (earlier.traffic?.lastWrite ?? 0) > (follower.traffic?.firstWrite ?? 0);
    const reasons = [...whyNotGreen(earlier, targets[nameOf(earlier)]), ...problemIf(overlaps, 'it had not finished')];
    return reasons.map((reason) => `${nameOf(follower)} was written after ${nameOf(earlier)}, but ${reason}`);
  });

/** A value that returns to the target that rolled it back is announced there, by that target's own invariant. */
const rollbackProtectsFollowers: FleetInvariant = (run, { targets }) =>
  promotionsIn(run).flatMap(([earlier, follower]) => {
    const { undoneFacts } = targets[nameOf(earlier)];
    const live = earlier.after.objects.flatMap(({ item, values }) => valueFacts({ name: item, values }));
    const wanted = earlier.request.project.items.flatMap(valueFacts);
    // A target that has been given a value of its own no longer tries the follower's.
    const isTried = (fact: string) => wanted.includes(fact) || fact.includes(' image=');
    const restored = targets[nameOf(follower)].restoredBy(follower);
    return factsDone(follower)
      .filter((fact) => undoneFacts.has(fact) && isTried(fact) && !live.includes(fact) && !restored.includes(fact))
      .map((fact) => `${fact} reached ${nameOf(follower)}, although ${nameOf(earlier)} has rolled it back`);
  });

const stopsOnlyFollowers: FleetInvariant = (run) => {
  const { request, observations } = run;
  if (request.command !== 'apply' || wasKilled(run)) return [];
  const isPartial = ({ after }: Observation) =>
    request.only && request.project.manifests.some(({ name }) => after.commits?.[name] !== request.commit);
  return observations.flatMap((target) => {
    const stopped = predecessorsOf(target, run).find((each) => outcomeOf(each) !== 'succeeded' || isPartial(each));
    if (stopped) return problemIf(wasWritten(target), `${nameOf(target)} went on, though ${nameOf(stopped)} stopped`);
    return problemIf(!tookPart(target), `${nameOf(target)} was skipped, and follows none that stopped: ${run.errors}`);
  });
};

const newerCommitStays: FleetInvariant = ({ request, observations }, { targets }) => {
  const gated = request.command === 'apply' && request.byHand !== 'override' ? observations : [];
  return gated
    .filter((each) => request.position < targets[nameOf(each)].deployed && !wroteNothing(each))
    .map((each) => `${nameOf(each)} was taken back to an older commit`);
};

const rollbackUndoesOneCommit: FleetInvariant = (run, memory) => {
  const { request, observations, exitCode, isRerun } = run;
  if (request.command !== 'rollback') return [];
  const commit = memory.commitToUndo(run);
  const isRolledBack = ({ after }: Observation) => {
    const revisions = revisionsOf(after, request.only);
    const since = revisions.slice(revisions.findLastIndex(isChange));
    return since.findLast(({ type }) => type === 'rollback')?.status === 'succeeded';
  };
  const isDue = (target: Observation) => lastChangeIn(target) === commit;
  const ofTarget = (target: Observation) => {
    const followers = observations.filter((each) => predecessorsOf(each, run).includes(target) && isDue(each));
    const endsLater = ({ traffic }: Observation) => (traffic?.lastWrite ?? 0) > (target.traffic?.firstWrite ?? 0);
    const late = wasWritten(target) ? followers.filter((each) => endsLater(each) || !isRolledBack(each)) : [];
    return [
      ...problemIf(!isDue(target) && !wroteNothing(target), `${nameOf(target)} lost another commit's change`),
      ...problemIf(isDue(target) && exitCode === 0 && !isRolledBack(target), `${nameOf(target)} was not rolled back`),
      ...late.map((each) => `${nameOf(target)} was rolled back before ${nameOf(each)}`),
    ];
  };
  const isKnown = request.project.manifests.some(({ name }) => name === request.only);
  const mayRefuse = isRerun || !isKnown || observations.some((each) => each.fault || tookPart(each));
  return [...observations.flatMap(ofTarget), ...problemIf(exitCode && !mayRefuse, `it was refused: ${run.errors}`)];
};

function untruthsInEntry(observation: Observation): string[] {
  const { request, entry, plan, held } = observation;
  const [name, outcome] = [nameOf(observation), outcomeOf(observation)];
  const isIdle = !['succeeded', 'failed'].includes(outcome);
  const passesHold = request.command === 'apply' && held.length > 0 && isFollowed(request.project, name);
  return [
    ...problemIf(isIdle && !wroteNothing(observation), `${name} was changed, and its outcome is ${outcome}`),
    ...problemIf(entry?.hasChanges === false && changedObjects(observation), `${name} was changed without hasChanges`),
    ...problemIf(entry && entry.digest !== (plan?.digest ?? null), `${name} has another plan's digest`),
    ...problemIf(outcome === 'succeeded' && passesHold, `${name} has succeeded, although it is held`),
  ];
}

const outputsAreTrue: FleetInvariant = (run) => {
  const { request, observations, exitCode, applied, listed } = run;
  if (wasKilled(run)) return [];
  const good = { plan: ['planned'], apply: ['succeeded'] }[request.command] ?? ['succeeded', 'skipped'];
  const isWell = observations.every((each) => good.includes(outcomeOf(each)));
  // A filter that matches nothing selects no target.
  const selected = `${run.errors}`.includes('No target has a manifest named') ? [] : observations;
  const names = selected.map(nameOf).sort().join();
  return [
    ...observations.flatMap(untruthsInEntry),
    ...problemIf(listed && listed.toSorted().join() !== names, `the targets are given as ${listed}`),
    ...problemIf(isWell !== (exitCode === 0), `the exit code is ${exitCode}, which the outcomes do not bear out`),
    ...problemIf(request.command !== 'plan' && isWell !== (applied === 'true'), `applied is ${applied}`),
  ];
};

function untruthsInReport({ verdict, rows }: RolloutReport, run: FleetRun): string[] {
  if (wasKilled(run)) return problemIf(verdict === 'succeeded', 'says that a killed rollout succeeded');
  const wrong = run.observations.filter((each) => {
    const row = rows[nameOf(each)];
    return row ? row !== outcomeOf(each) : outcomeOf(each) !== 'succeeded' || changedObjects(each);
  });
  return [
    ...problemIf(verdict !== (run.exitCode === 0 ? 'succeeded' : 'stopped'), `says that the rollout ${verdict}`),
    ...wrong.map((each) => `gives ${nameOf(each)} as ${rows[nameOf(each)] ?? 'unchanged'}`),
  ];
}

const commentIsTrue: FleetInvariant = (run, { newest, targets }) => {
  const { request, observations, exitCode, written, summary, onOwnPull } = run;
  if (request.command !== 'apply') return [];
  const ofReport = (place: string, report?: RolloutReport) =>
    report ? untruthsInReport(report, run).map((problem) => `the ${place} ${problem}`) : [];
  const problems = [...written.flatMap((report) => ofReport('comment', report)), ...ofReport('summary', summary)];
  // The comment of an overtaken run may tell of the later one.
  const latest = Math.max(newest, ...Object.values(targets).map(({ attempted }) => attempted));
  if (!request.pull || wasKilled(run) || request.position < latest) return problems;
  if (exitCode === 0 && !observations.some(changedObjects)) {
    return [
      ...problems,
      ...problemIf(onOwnPull && onOwnPull.verdict !== 'succeeded', 'an earlier failure still stands'),
    ];
  }
  return [...problems, ...ofReport('comment', onOwnPull), ...problemIf(!onOwnPull, 'the pull request was not told')];
};

export const FLEET_INVARIANTS = {
  'a target waits for green': greenBeforeFollowers,
  'a rollback protects the followers': rollbackProtectsFollowers,
  'a failure stops its followers and no others': stopsOnlyFollowers,
  'a newer commit stays': newerCommitStays,
  'a fleet rollback undoes one commit': rollbackUndoesOneCommit,
  'the outputs are true': outputsAreTrue,
  'the outcome comment is true': commentIsTrue,
} satisfies Record<string, FleetInvariant>;

export function fleetViolationsOf(run: FleetRun, memory: FleetMemory): string[] {
  return Object.entries(FLEET_INVARIANTS).flatMap(([name, invariant]) =>
    invariant(run, memory).map((problem) => `${name}: ${problem}`),
  );
}
