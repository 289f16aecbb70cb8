// The order of one manifest's writes: stages, weights, then explicit and automatic dependencies.

import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import { lastRunIsUnfinished } from '../../desired/manifest.ts';
import type { ExternalDependency } from '../../objects/annotations/directives.ts';
import { describeRef, isCrd, isNamespace, type ObjectRef, refOf } from '../../objects/object.ts';
import { type Change, isChange } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { deletionCausesOf } from '../prune/deletion-causes.ts';
import { addAutomaticOrder } from './automatic-order.ts';
import { matchesOf, unmatchedNote } from './dependencies.ts';
import { inHookOrder } from './hook-order.ts';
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
  resolveExternal(dependency: ExternalDependency, object: Change, manifest: ManifestPlan): ObjectRef;
  /** Receives what the manifest's plan should say about its order. */
  note(manifest: ManifestPlan, note: Note): void;
}

function stepsOf(manifest: ManifestPlan): Step[] {
  const { objects, deployType } = manifest;
  return objects.flatMap((object) => {
    const { ref, directives } = object;
    const stages: Phase[] = isCrd(ref) || isNamespace(ref) ? ['foundation'] : directives.stages[deployType];
    const reruns = deletionCausesOf(object, manifest).some((cause) => cause === 'next-stage' || cause === 'succeeded');
    return stages.map((stage, index): Step => {
      const writes = isChange(object) && (index === 0 || reruns);
      return { object, ref, stage, writes, repeat: index > 0, dependencies: [], required: false };
    });
  });
}

function linkDependencies(steps: Step[], manifest: ManifestPlan, { note }: OrderContext): void {
  const rendered = manifest.desired.content.objects.map(({ object }) => ({ ref: refOf(object) }));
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

/** Why the step's object is deleted when its stage is done, if it is. */
function cleanupOf(
  { object, stage, writes, repeat }: Step,
  manifest: ManifestPlan,
): 'succeeded' | 'uninstall' | undefined {
  const causes = deletionCausesOf(object, manifest);
  if (causes.includes('succeeded') && (writes || !repeat)) return 'succeeded';
  return causes.includes('uninstall') && stage === object.directives.stages.delete.at(-1) ? 'uninstall' : undefined;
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
  const isDue = writes || lastRunIsUnfinished(manifest.desired.history);
  if (!isDue || !object.directives.tracking.blocking) return 'never';
  if (ordering || stage !== 'main' || cleanupOf(step, manifest)) return 'inline';
  return context.wait ? manifest.desired.manifest.wait : 'never';
}

/** `waits` are what the step's write follows. `first` is absent for a step without external dependencies. */
function addExternalWaits(
  { object, ref, writes }: Step,
  after: Operation,
  manifest: ManifestPlan,
  { graph, resolveExternal }: OrderContext,
): { first?: Operation; waits: Operation[] } {
  const externals = writes && !isCrd(ref) ? object.directives.externalDependencies : [];
  if (externals.length === 0) return { waits: [after] };
  const first = graph.milestone(describeRef(ref), manifest, [after]);
  const waits = externals.map((dependency) => {
    const target = resolveExternal(dependency, object, manifest);
    return graph.add({ type: 'external', dependency, target, object }, manifest, [first]);
  });
  return { first, waits };
}

export interface DeployOrder {
  /** Each stage's last operation. */
  ends: Record<Phase, Operation>;
  /** Where the post stage starts: an uninstall's deletions go before it. */
  postStart: Operation;
  /** Readiness waits for the end of the run. */
  deferred: Operation[];
  writes: Map<Change, Operation>;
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

  const addChain = (step: Step, after: Operation, succeededHooks: Change[] = []): Chain => {
    const { object, writes, repeat, required } = step;
    const { first, waits } = addExternalWaits(step, after, manifest, context);
    const task = writes
      ? ({ type: 'write', object, repeat } as const)
      : ({ type: 'milestone', label: describeRef(step.ref) } as const);
    const present = graph.add(task, manifest, waits);
    const ordering = PHASES.indexOf(step.stage) < lastPhase || (weightOf(step) ?? lastWeight) < lastWeight;
    const wait = readinessWaitOf(step, ordering, manifest, context);
    const ready =
      wait === 'never'
        ? undefined
        : graph.add({ type: 'ready', object, required, deferred: wait === 'deferred', succeededHooks }, manifest, [
            present,
          ]);
    if (ready && wait === 'deferred') deferred.push(ready);
    const chain = { first: first ?? present, present, last: ready && wait === 'inline' ? ready : present };
    chains.set(step, chain);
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
    const deployed = graph.milestone(`${stage} stage is done`, manifest, [
      weighted,
      ...addGroup(undefined, stageStart),
    ]);
    return stage === 'foundation' ? deployed : addCleanups(stage, deployed);
  };

  const foundation = addStage('foundation', start);
  const pre = addStage('pre', foundation);
  const main = addStage('main', pre);
  const postStart = graph.milestone('post stage starts', manifest, [main]);
  // The later stages may still need a Namespace or CRD that is deleted on success.
  const post = addCleanups('foundation', addStage('post', postStart));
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
