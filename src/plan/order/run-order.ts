// The order of a whole run: deploy, await, test, and only then prune.
import type { Problem } from '../../base/errors.ts';
import type { ClusterTest } from '../../config/manifest.ts';
import { problem, refuseIfAny } from '../../contract/notes.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { describeRef, groupKindOf, isNamespace } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { orderDeletions } from './delete-order.ts';
import { type OrderContext, orderDeploy } from './deploy-order.ts';
import { describeOperation, type Operation } from './operation.ts';
import type { OperationGraph } from './operation-graph.ts';

export interface RunShape {
  /** The project's own tests. */
  tests: ClusterTest[];
  /** No manifest is recorded as succeeded until all have rolled out. */
  atomic?: boolean;
  /** Each manifest's prerequisites, directly or through manifests outside the run. */
  prerequisites(manifest: string): string[];
}

interface Span {
  manifest: ManifestPlan;
  start: Operation;
  end: Operation;
}

function nameOf(manifest: ManifestPlan): string {
  return manifest.desired.manifest.name;
}

function addTests(
  graph: OperationGraph,
  tests: ClusterTest[],
  manifest: ManifestPlan | undefined,
  after: Operation,
): Operation {
  return tests.reduce((earlier, test) => graph.add({ type: 'test', test }, manifest, [earlier]), after);
}

function linkSpans(spans: Span[], shape: RunShape, link: (prerequisite: Span, dependent: Span) => void): void {
  const byName = new Map(spans.map((span) => [nameOf(span.manifest), span]));
  for (const span of spans) {
    for (const prerequisite of shape.prerequisites(nameOf(span.manifest)).map((name) => byName.get(name))) {
      if (prerequisite) link(prerequisite, span);
    }
  }
}

interface Deploy extends Span {
  foundation: Operation;
  deferred: Operation[];
  writes: Map<Change, Operation>;
}

function addDeploy(manifest: ManifestPlan, context: OrderContext): Deploy {
  const { graph } = context;
  const { status, desired } = manifest;
  const start = graph.add(
    status === 'deploy' ? { type: 'begin' } : { type: 'milestone', label: `manifest ${nameOf(manifest)}` },
    manifest,
  );
  const order = status === 'held' ? undefined : orderDeploy(manifest, start, context);
  const tested = order ? addTests(graph, desired.manifest.tests, manifest, order.ends.post) : start;
  const end = graph.milestone(`${nameOf(manifest)} is finished`, manifest, [tested]);
  const deferred = order?.deferred ?? [];
  if (status === 'deploy' || manifest.needsRecording) graph.add({ type: 'commit' }, manifest, [end, ...deferred]);
  return {
    manifest,
    start,
    end,
    deferred,
    foundation: order?.ends.foundation ?? start,
    writes: order?.writes ?? new Map(),
  };
}

/** Objects wait for a namespace or CRD that another manifest brings, even without `dependsOn`. */
function linkFoundations(graph: OperationGraph, deploys: Deploy[]): Problem[] {
  const brought = (deploy: Deploy): [string, Change][] =>
    [...deploy.writes.keys()].flatMap((object) => {
      const types = object.source ? typesDefinedBy(object.source).map(groupKindOf) : [];
      const keys = isNamespace(object.ref) ? [`namespace ${object.ref.name}`] : types;
      return keys.map((key): [string, Change] => [key, object]);
    });
  const providers = new Map(
    deploys
      .toReversed()
      .flatMap((deploy) => brought(deploy).map(([key, object]) => [key, { deploy, object }] as const)),
  );
  return deploys.flatMap((deploy) => {
    const own = new Set(brought(deploy).map(([key]) => key));
    const unchecked = [...deploy.writes.keys()].filter((object) => object.dryRun === 'unchecked');
    const needs = new Set(unchecked.flatMap(({ ref }) => [`namespace ${ref.namespace}`, groupKindOf(ref)]));
    return [...needs].flatMap((key) => {
      const provider = own.has(key) ? undefined : providers.get(key);
      if (!provider || graph.orderWherePossible([provider.deploy.foundation], deploy.foundation).length === 0)
        return [];
      const [name, later] = [nameOf(deploy.manifest), nameOf(provider.deploy.manifest)];
      const message = `it needs ${describeRef(provider.object.ref)}, but manifest ${later} applies that later`;
      return [problem(name, message, `Declare ${later} before ${name}, or correct dependsOn.`)];
    });
  });
}

function addRemoval(
  manifest: ManifestPlan,
  after: Operation,
  context: OrderContext,
): Span & { foundations: Operation[] } {
  const { graph } = context;
  const start = graph.milestone(`pruning of ${nameOf(manifest)}`, manifest, [after]);
  const hooks = manifest.status === 'removed' ? orderDeploy(manifest, start, { ...context, wait: false }) : undefined;
  const { end, foundations } = orderDeletions(manifest, hooks?.ends.main ?? start, graph);
  if (hooks) graph.order([end], hooks.postStart);
  return { manifest, start, end: hooks?.ends.post ?? end, foundations };
}

function cycleProblems(graph: OperationGraph): Problem[] {
  const cycle = graph.findCycle();
  if (!cycle) return [];
  const objects = cycle.filter((operation) => operation.type !== 'ready' && operation.type !== 'external');
  const path = [...new Set(objects.map(describeOperation))];
  const manifest = cycle.find((operation) => operation.manifest)?.manifest;
  const message = `dependency cycle, each waiting for the next: ${[...path, path[0]].join(' -> ')}`;
  return [problem(manifest ? nameOf(manifest) : '', message, 'Remove one of these dependency annotations.')];
}

/** Fills `context.graph`. Throws where no order exists. */
export function orderRun(manifests: ManifestPlan[], shape: RunShape, context: OrderContext): void {
  const { graph } = context;
  const deploys = manifests
    .filter(({ status }) => status !== 'removed')
    .map((manifest) => addDeploy(manifest, context));
  linkSpans(deploys, shape, (prerequisite, dependent) => graph.order([prerequisite.end], dependent.start));
  const misplaced = linkFoundations(graph, deploys);

  const applied = graph.milestone(
    'all is applied',
    undefined,
    deploys.map(({ end }) => end),
  );
  for (const wait of deploys.flatMap(({ deferred }) => deferred)) graph.order([applied], wait);
  const commits = graph.operations.filter((operation) => operation.type === 'commit');
  if (shape.atomic) {
    const rolledOut = graph.milestone('all has rolled out', undefined, [
      applied,
      ...deploys.flatMap(({ deferred }) => deferred),
    ]);
    for (const commit of commits) graph.order([rolledOut], commit);
  }
  const tested = addTests(
    graph,
    shape.tests,
    undefined,
    graph.milestone('all is ready', undefined, [applied, ...commits]),
  );

  const removals = manifests.map((manifest) => addRemoval(manifest, tested, context));
  linkSpans(removals, shape, (prerequisite, dependent) => graph.order([dependent.end], prerequisite.start));
  // The file no longer says what came before or after a manifest that it has dropped, but state does.
  for (const { manifest, start } of removals) {
    const dependents = removals.filter((other) =>
      other.manifest.desired.history.record?.dependsOn.includes(nameOf(manifest)),
    );
    graph.orderWherePossible(
      dependents.map(({ end }) => end),
      start,
    );
  }
  const emptied = graph.milestone('all else is deleted', undefined, [tested, ...removals.map(({ end }) => end)]);
  const foundations = removals.flatMap((removal) => removal.foundations);
  for (const operation of foundations) graph.order([emptied], operation);
  const pruned = graph.milestone('all is pruned', undefined, [emptied, ...foundations]);
  for (const { manifest } of removals) graph.add({ type: 'settle' }, manifest, [pruned]);
  refuseIfAny([...misplaced, ...cycleProblems(graph)]);
}
