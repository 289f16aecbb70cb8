// The order of one manifest's writes: stages, weights, then explicit and automatic dependencies.

import { groupBy } from '../../base/group-by.ts';
import type { Project } from '../../config/project.ts';
import type { Note } from '../../contract/documents.ts';
import { lastRunIsUnfinished } from '../../desired/manifest.ts';
import { hasReadiness } from '../../objects/health/readiness.ts';
import { describeRef, isCrd } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { deletionCausesOf } from '../prune/deletion-causes.ts';
import { type ReleasePlan, releaseOf } from '../release-plan.ts';
import { addAutomaticOrder, inHookOrder } from './automatic-order.ts';
import { externalTarget, type KnownTypes } from './dependencies.ts';
import type { Operation, OperationGraph, Task } from './operation-graph.ts';
import { orderReleases } from './release-order.ts';
import { type Chain, PHASES, type Phase, type Step, stepsOf } from './step.ts';

export interface OrderContext extends KnownTypes {
  graph: OperationGraph;
  project: Pick<Project, 'healthChecks'>;
  /** False under `--no-wait`. */
  wait: boolean;
}

/** A step with explicit dependencies has no weight: it waits only for those. */
function weightOf(step: Step): number | undefined {
  if (step.stage === 'foundation') return 0;
  return step.dependencies.length > 0 ? undefined : step.object.directives.weight;
}

/** Why the step's object is deleted when its stage is done, if it is. */
function cleanupOf(
  { object, stage, writes, repeat }: Step,
  manifest: ManifestPlan,
): 'succeeded' | 'uninstall' | undefined {
  const causes = deletionCausesOf(object, manifest);
  if (causes.includes('succeeded') && (writes || !repeat)) return 'succeeded';
  return causes.includes('uninstall') && stage === object.directives.stages.delete.at(-1) ? 'uninstall' : undefined;
}

/**
 * When to wait for the step to be ready: at once, at the end of the run, or never. `isAwaited`: a later stage or weight
 * has a write.
 */
function readinessWaitOf(
  step: Step,
  isAwaited: boolean,
  manifest: ManifestPlan,
  context: OrderContext,
): 'inline' | 'deferred' | 'never' {
  const { object, stage, writes, required } = step;
  if (isCrd(step.ref)) return writes ? 'inline' : 'never';
  if (!hasReadiness(step.ref, context.project.healthChecks) || !(writes || object.live)) return 'never';
  if (required) return 'inline';
  const isDue = writes || lastRunIsUnfinished(manifest.desired.history);
  if (!isDue || !object.directives.tracking.blocking) return 'never';
  if (isAwaited || stage !== 'main' || cleanupOf(step, manifest)) return 'inline';
  const { wait } = manifest.desired.manifest;
  if (!context.wait || wait === 'never') return 'never';
  return releaseOf(object, manifest)?.wait ? 'inline' : wait;
}

export interface DeployOrder {
  /** Each stage's last operation. */
  ends: Record<Phase, Operation>;
  /** Where the post stage starts: an uninstall's deletions go before it. */
  postStart: Operation;
  /** Readiness waits for the end of the run. */
  deferred: Operation[];
  writes: Map<Change, Operation>;
  notes: Note[];
}

/** What the stages of all releases add to. */
interface Ordered {
  chains: Map<Step, Chain>;
  deferred: Operation[];
}

/** Each of these adds one part of a stage after an operation, and returns the last operation that it added. */
type Stages = Record<'addStage' | 'addCleanups', (stage: Phase, after: Operation) => Operation>;

function stagesOf(manifest: ManifestPlan, steps: Step[], { chains, deferred }: Ordered, context: OrderContext): Stages {
  const { graph } = context;
  const written = steps.filter((step) => step.writes);
  const lastPhase = Math.max(0, ...written.map(({ stage }) => PHASES.indexOf(stage)));
  const inLastPhase = written.filter(({ stage }) => stage === PHASES[lastPhase]);
  const lastWeight = written.length > 0 ? Math.max(...inLastPhase.flatMap((step) => weightOf(step) ?? [])) : 0;

  const addWrite = ({ object, ref, writes, repeat }: Step, after: Operation): Chain => {
    const externals = writes && !isCrd(ref) ? object.directives.externalDependencies : [];
    const first = externals.length > 0 ? graph.milestone(describeRef(ref), manifest, [after]) : undefined;
    const waits = externals.map((dependency) => {
      const target = externalTarget(dependency, ref, manifest, context);
      return graph.add({ type: 'external', dependency, target, object }, manifest, [first ?? after]);
    });
    const task: Task = writes ? { type: 'write', object, repeat } : { type: 'milestone', label: describeRef(ref) };
    const present = graph.add(task, manifest, first ? waits : [after]);
    return { first: first ?? present, present, last: present };
  };

  const addChain = (step: Step, after: Operation, succeededHooks: Change[] = []): Chain => {
    const { object, required } = step;
    const chain = addWrite(step, after);
    chains.set(step, chain);
    const isAwaited = PHASES.indexOf(step.stage) < lastPhase || (weightOf(step) ?? lastWeight) < lastWeight;
    const wait = readinessWaitOf(step, isAwaited, manifest, context);
    if (wait === 'never') return chain;
    const task: Task = { type: 'ready', object, required, deferred: wait === 'deferred', succeededHooks };
    const ready = graph.add(task, manifest, [chain.present]);
    if (wait === 'deferred') deferred.push(ready);
    else chain.last = ready;
    return chain;
  };

  const addCleanups = (stage: Phase, after: Operation): Operation => {
    const cleanups = steps.flatMap((step) => {
      const cause = step.stage === stage && cleanupOf(step, manifest);
      return cause ? graph.add({ type: 'cleanup', object: step.object, cause }, manifest, [after]) : [];
    });
    return cleanups.length > 0 ? graph.milestone(`${stage} stage is cleaned up`, manifest, cleanups) : after;
  };

  const addStage = (stage: Phase, stageStart: Operation): Operation => {
    const inStage = steps.filter((step) => step.stage === stage);
    const weights = [...new Set(inStage.map(weightOf))].filter((weight) => weight !== undefined).sort((a, b) => a - b);
    const succeededHooks: Change[] = [];
    const addHook = (after: Operation, step: Step): Operation => {
      const { last } = addChain(step, after, [...succeededHooks]);
      if (cleanupOf(step, manifest) === 'succeeded') succeededHooks.push(step.object);
      return last;
    };
    const addGroup = (weight: number | undefined, after: Operation): Operation[] => {
      const group = inStage.filter((step) => weightOf(step) === weight);
      const runsInTurn = (step: Step): boolean =>
        step.object.directives.hook && weight !== undefined && stage !== 'foundation';
      const together = group.filter((step) => !runsInTurn(step)).map((step) => addChain(step, after).last);
      const hooks = inHookOrder(group.filter(runsInTurn));
      return hooks.length > 0 ? [...together, hooks.reduce(addHook, after)] : together;
    };
    const weighted = weights.reduce(
      (after, weight) => graph.milestone(`weight ${weight} is done`, manifest, addGroup(weight, after)),
      stageStart,
    );
    const unweighted = addGroup(undefined, stageStart);
    const deployed = graph.milestone(`${stage} stage is done`, manifest, [weighted, ...unweighted]);
    return stage === 'foundation' ? deployed : addCleanups(stage, deployed);
  };

  return { addStage, addCleanups };
}

/** Orders `objects`. Those of `releases` go through the stages release by release, after all Namespaces and CRDs. */
export function orderDeploy(
  manifest: ManifestPlan,
  objects: Change[],
  start: Operation,
  context: OrderContext,
  releases: ReleasePlan[] = [],
): DeployOrder {
  const { graph } = context;
  const { steps, notes } = stepsOf(manifest, objects);
  const ordered: Ordered = { chains: new Map(), deferred: [] };
  const { chains, deferred } = ordered;
  const keys = new Set<string | undefined>(releases.map(({ key }) => key));
  const groups = groupBy(steps, ({ stage, object }) =>
    stage !== 'foundation' && keys.has(object.release) ? object.release : undefined,
  );
  const { addStage, addCleanups } = stagesOf(manifest, groups.get(undefined) ?? [], ordered, context);
  const foundation = addStage('foundation', start);
  const releaseEnds = orderReleases(manifest, releases, foundation, graph, ({ key }, after) => {
    const own = stagesOf(manifest, groups.get(key) ?? [], ordered, context);
    return own.addStage('post', own.addStage('main', own.addStage('pre', after)));
  });
  const pre = addStage('pre', foundation);
  const main = addStage('main', pre);
  const postStart = graph.milestone('post stage starts', manifest, [main, ...releaseEnds]);
  // The later stages may still need a Namespace or CRD that is deleted on success.
  const post = addCleanups('foundation', addStage('post', postStart));
  for (const [step, { first }] of chains) {
    for (const { state, target } of step.dependencies) {
      const chain = chains.get(target);
      if (chain) graph.order([state === 'ready' ? chain.last : chain.present], first);
    }
  }
  addAutomaticOrder(graph, chains);
  const firstWrites = [...chains].filter(([step]) => step.writes && !step.repeat);
  const writes = new Map(firstWrites.map(([step, chain]) => [step.object, chain.present]));
  return { ends: { foundation, pre, main, post }, postStart, deferred, writes, notes };
}
