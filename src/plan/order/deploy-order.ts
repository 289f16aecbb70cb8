// The order of one manifest's writes: stages, weights, then explicit and automatic dependencies.
import type { ExternalDependency } from '../../model/directives.ts';
import type { Note } from '../../model/documents.ts';
import { describeRef, isCrd, isNamespace, type ObjectRef, refId, refOf } from '../../model/object.ts';
import { lastRunIsUnfinished } from '../intent.ts';
import { warning } from '../notes.ts';
import { isChange, type ManifestPlan, type ObjectPlan } from '../plan.ts';
import { isDeletedOnSuccess, isKeptByPolicy } from '../removal/leftovers.ts';
import { addAutomaticOrder } from './automatic-order.ts';
import { matchesOf, unmatchedNote } from './dependencies.ts';
import type { Operation } from './operation.ts';
import type { OperationGraph } from './operation-graph.ts';
import { orderSharedNames } from './shared-name-order.ts';
import { type Chain, PHASES, type Phase, type Step } from './step.ts';

export interface OrderContext {
  graph: OperationGraph;
  /** False under `--no-wait`. */
  wait: boolean;
  /** Whether a kind can exist without being ready. */
  hasReadiness(ref: ObjectRef): boolean;
  resolveExternal(dependency: ExternalDependency, object: ObjectPlan, manifest: ManifestPlan): ObjectRef;
  /** Receives what the manifest's plan should say about its order. */
  note(manifest: ManifestPlan, note: Note): void;
}

function stepsOf({ objects, deployType }: ManifestPlan): Step[] {
  return objects.flatMap((object) => {
    const { ref, directives } = object;
    const stages: Phase[] = isCrd(ref) || isNamespace(ref) ? ['foundation'] : directives.stages[deployType];
    const reruns = directives.deletePolicies.some((policy) => policy === 'before-creation' || policy === 'succeeded');
    return stages.map((stage, index): Step => {
      const writes = isChange(object) && (index === 0 || reruns);
      return { object, ref, stage, writes, repeat: index > 0, dependencies: [], required: false };
    });
  });
}

function linkDependencies(steps: Step[], manifest: ManifestPlan, { note }: OrderContext): void {
  const rendered = manifest.intent.content.objects.map(({ object }) => ({ ref: refOf(object) }));
  for (const step of steps.filter(({ stage }) => stage !== 'foundation')) {
    for (const dependency of step.object.directives.deployDependencies) {
      const matches = matchesOf(
        dependency,
        steps.filter(({ object }) => object !== step.object),
        manifest,
      );
      const reachable = matches.filter(({ stage }) => PHASES.indexOf(stage) <= PHASES.indexOf(step.stage));
      for (const target of reachable) {
        if (target.stage === step.stage) step.dependencies.push({ state: dependency.state, target });
        if (dependency.state === 'ready' && step.writes) target.required = true;
      }
      if (matches.length > 0 && reachable.length === 0) {
        const message = `${describeRef(step.ref)}: ${dependency.annotation} names an object of a later stage, so nothing is awaited.`;
        note(manifest, warning('dependency', message));
      } else if (matchesOf(dependency, rendered, manifest).length === 0 && !step.repeat) {
        note(
          manifest,
          unmatchedNote(
            step.object,
            dependency,
            rendered.map(({ ref }) => ref),
          ),
        );
      }
    }
  }
}

/** A step with explicit dependencies waits for those, and for no weight. */
function weightOf(step: Step): number | undefined {
  if (step.stage === 'foundation') return 0;
  return step.dependencies.length > 0 ? undefined : step.object.directives.weight;
}

/** What an uninstall itself deploys goes after its last stage, unless the plan spares it. */
function endsWithRelease({ object, stage }: Step, { deployType, carried, deletions }: ManifestPlan): boolean {
  const { id, live, directives } = object;
  if (deployType !== 'delete' || stage !== directives.stages.delete.at(-1)) return false;
  // A post-delete hook takes the place of a plain object of its name, and then stays like any hook.
  if (object.sharesName && stage === 'post') return false;
  if (live && carried.some((entry) => refId(entry) === id)) return deletions.some((deletion) => deletion.id === id);
  return directives.ownership === 'release' && !isKeptByPolicy(directives);
}

function isCleanedUp(step: Step, manifest: ManifestPlan): boolean {
  const { object, writes, repeat } = step;
  // Left by a run that failed before its cleanup. If it stayed, it would never run again.
  const isLeftOver =
    manifest.status !== 'unchanged' &&
    !repeat &&
    object.live !== undefined &&
    !object.directives.resourcePolicies.includes('skip-update');
  return endsWithRelease(step, manifest) || ((writes || isLeftOver) && isDeletedOnSuccess(object.directives));
}

/** `ordering`: a later write waits for the step's group. */
function readinessWaitOf(
  step: Step,
  ordering: boolean,
  manifest: ManifestPlan,
  context: OrderContext,
): 'inline' | 'deferred' | 'never' {
  const { object, stage, writes, required } = step;
  if (isCrd(step.ref)) return writes ? 'inline' : 'never';
  if (!context.hasReadiness(step.ref) || !(writes || object.live)) return 'never';
  if (required) return 'inline';
  const isDue = writes || lastRunIsUnfinished(manifest.intent.history);
  if (!isDue || !object.directives.tracking.blocking) return 'never';
  if (ordering || stage !== 'main' || isCleanedUp(step, manifest)) return 'inline';
  return context.wait ? manifest.intent.manifest.wait : 'never';
}

export interface DeployOrder {
  /** Each stage's last operation. */
  ends: Record<Phase, Operation>;
  /** Where the post stage starts: an uninstall's deletions go before it. */
  postStart: Operation;
  /** Readiness waits for the end of the run. */
  deferred: Operation[];
  writes: Map<ObjectPlan, Operation>;
}

export function orderDeploy(manifest: ManifestPlan, start: Operation, context: OrderContext): DeployOrder {
  const { graph } = context;
  const steps = stepsOf(manifest);
  linkDependencies(steps, manifest, context);
  const position = (step: Step): [number, number] => [
    PHASES.indexOf(step.stage),
    weightOf(step) ?? Number.NEGATIVE_INFINITY,
  ];
  const [lastPhase, lastWeight] = steps
    .filter((step) => step.writes)
    .map(position)
    .reduce((a, b) => ((b[0] - a[0] || b[1] - a[1]) > 0 ? b : a), [0, 0]);
  const deferred: Operation[] = [];
  const chains = new Map<Step, Chain>();

  const addChain = (step: Step, after: Operation): Chain => {
    const { object, writes, repeat, required } = step;
    const externals = writes && !isCrd(step.ref) ? object.directives.externalDependencies : [];
    const first = externals.length > 0 ? graph.milestone(describeRef(step.ref), manifest, [after]) : undefined;
    const waits = externals.map((dependency) => {
      const target = context.resolveExternal(dependency, object, manifest);
      return graph.add({ type: 'external', dependency, target, object }, manifest, [first ?? after]);
    });
    const task = writes
      ? ({ type: 'write', object, repeat } as const)
      : ({ type: 'milestone', label: describeRef(step.ref) } as const);
    const present = graph.add(task, manifest, first ? waits : [after]);
    const ordering = PHASES.indexOf(step.stage) < lastPhase || (weightOf(step) ?? lastWeight) < lastWeight;
    const wait = readinessWaitOf(step, ordering, manifest, context);
    const ready =
      wait === 'never'
        ? undefined
        : graph.add({ type: 'ready', object, required, deferred: wait === 'deferred' }, manifest, [present]);
    if (ready && wait === 'deferred') deferred.push(ready);
    const chain = { first: first ?? present, present, last: ready && wait === 'inline' ? ready : present };
    chains.set(step, chain);
    return chain;
  };

  const addStage = (stage: Phase, stageStart: Operation): Operation => {
    const inStage = steps.filter((step) => step.stage === stage);
    const weights = [...new Set(inStage.map(weightOf))].filter((weight) => weight !== undefined).sort((a, b) => a - b);
    const addGroup = (weight: number | undefined, after: Operation): Operation[] =>
      inStage.filter((step) => weightOf(step) === weight).map((step) => addChain(step, after).last);
    const weighted = weights.reduce(
      (after, weight) => graph.milestone(`weight ${weight} is done`, manifest, addGroup(weight, after)),
      stageStart,
    );
    const deployed = graph.milestone(`${stage} stage is done`, manifest, [
      weighted,
      ...addGroup(undefined, stageStart),
    ]);
    const cleanups = inStage
      .filter((step) => isCleanedUp(step, manifest))
      .map(({ object }) => graph.add({ type: 'cleanup', object }, manifest, [deployed]));
    return cleanups.length > 0 ? graph.milestone(`${stage} stage is cleaned up`, manifest, cleanups) : deployed;
  };

  const foundation = addStage('foundation', start);
  const pre = addStage('pre', foundation);
  const main = addStage('main', pre);
  const postStart = graph.milestone('post stage starts', manifest, [main]);
  const post = addStage('post', postStart);
  for (const [step, { first }] of chains) {
    for (const { state, target } of step.dependencies) {
      const chain = chains.get(target);
      if (chain) graph.order([state === 'ready' ? chain.last : chain.present], first);
    }
  }
  orderSharedNames(graph, chains);
  addAutomaticOrder(graph, chains);
  const firstWrites = [...chains].filter(([step]) => step.writes && !step.repeat);
  const writes = new Map(firstWrites.map(([step, chain]) => [step.object, chain.present]));
  return { ends: { foundation, pre, main, post }, postStart, deferred, writes };
}
