// The order of a whole run: deploy, await, test, and only then prune.
import type { Problem } from '../../base/errors.ts';
import type { ClusterTest } from '../../config/manifest.ts';
import { dependenciesOf, type Project } from '../../config/project.ts';
import type { Note } from '../../contract/documents.ts';
import { problem } from '../../contract/notes.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { describeRef, groupKindOf, isNamespace } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { type ReleasePlan, releaseOf } from '../release-plan.ts';
import { orderDeletions } from './delete-order.ts';
import { findType, type KnownTypes } from './dependencies.ts';
import { type DeployOrder, type OrderContext, orderDeploy } from './deploy-order.ts';
import { describeOperation, type Operation, OperationGraph } from './operation-graph.ts';
import { orderReleases } from './release-order.ts';

export interface Pacing {
  wait: boolean;
  /** No manifest is recorded as succeeded until all have rolled out. */
  atomic?: boolean;
}

interface OrderOptions extends Pacing, Pick<KnownTypes, 'discovery'> {
  project: Project;
  /** The project's own tests. */
  tests: ClusterTest[];
}

export interface Ordering {
  graph: OperationGraph;
  notes: ReadonlyMap<ManifestPlan, Note[]>;
  /** If there are any, the graph must not be run. */
  problems: Problem[];
}

/** The deploy, or the pruning, of one manifest. */
interface Span {
  order?: DeployOrder;
  manifest: ManifestPlan;
  start: Operation;
  end: Operation;
}

function nameOf(manifest: ManifestPlan): string {
  return manifest.desired.manifest.name;
}

/** When the revision is recorded as succeeded. A rollback's deletions are part of it, so that a rerun finishes them. */
function commitOf({ status, needsRecording, desired }: ManifestPlan): 'before pruning' | 'after pruning' | undefined {
  if (status !== 'deploy' && !needsRecording) return undefined;
  return desired.kind === 'rollback' ? 'after pruning' : 'before pruning';
}

function addTests(
  graph: OperationGraph,
  tests: ClusterTest[],
  manifest: ManifestPlan | undefined,
  after: Operation,
): Operation {
  return tests.reduce((earlier, test) => graph.add({ type: 'test', test }, manifest, [earlier]), after);
}

/** Each pair of a manifest and one that it depends on, directly or through manifests outside the run. */
function dependentPairs(spans: Span[], manifests: ManifestPlan[], project: Project): [first: Span, dependent: Span][] {
  const inRun = new Set(manifests.map(nameOf));
  const dependencies = new Map(project.manifests.map(({ name }) => [name, dependenciesOf(project, name)]));
  const byName = new Map(spans.map((span) => [nameOf(span.manifest), span]));
  return spans.flatMap((span) => {
    const reached = new Set(dependencies.get(nameOf(span.manifest)));
    for (const other of reached) {
      if (!inRun.has(other)) for (const next of dependencies.get(other) ?? []) reached.add(next);
    }
    return [...reached].flatMap((name) => byName.get(name) ?? []).map((first): [Span, Span] => [first, span]);
  });
}

function addDeploy(manifest: ManifestPlan, context: OrderContext): Span {
  const { graph } = context;
  const { status, desired } = manifest;
  const start = graph.add(
    status === 'deploy' ? { type: 'begin' } : { type: 'milestone', label: `manifest ${nameOf(manifest)}` },
    manifest,
  );
  const releases = manifest.releases?.filter(({ dropped }) => !dropped);
  const objects = manifest.objects.filter((object) => !releaseOf(object, manifest)?.dropped);
  const order = status === 'held' ? undefined : orderDeploy(manifest, objects, start, context, releases);
  const tested = order ? addTests(graph, desired.manifest.tests, manifest, order.ends.post) : start;
  const end = graph.milestone(`${nameOf(manifest)} is finished`, manifest, [tested]);
  const deferred = order?.deferred ?? [];
  if (commitOf(manifest) === 'before pruning') graph.add({ type: 'commit' }, manifest, [end, ...deferred]);
  return { manifest, start, end, order };
}

/** The names of the namespaces and types that a manifest's writes create, each with its Namespace or CRD. */
function providedBy({ order }: Span): [string, Change][] {
  return [...(order?.writes.keys() ?? [])].flatMap((object) => {
    const types = object.source ? typesDefinedBy(object.source).map(groupKindOf) : [];
    const keys = isNamespace(object.ref) ? [`namespace ${object.ref.name}`] : types;
    return keys.map((key): [string, Change] => [key, object]);
  });
}

/** Objects wait for a Namespace or CRD that another manifest creates, even without `dependsOn`. */
function linkFoundations(graph: OperationGraph, deploys: Span[]): Problem[] {
  const foundationOf = ({ order, start }: Span): Operation => order?.ends.foundation ?? start;
  const providers = new Map(
    deploys.toReversed().flatMap((span) => providedBy(span).map(([key, object]) => [key, { span, object }] as const)),
  );
  return deploys.flatMap((deploy) => {
    const own = new Set(providedBy(deploy).map(([key]) => key));
    const unchecked = [...(deploy.order?.writes.keys() ?? [])].filter((object) => object.dryRun === 'unchecked');
    const needs = new Set(unchecked.flatMap(({ ref }) => [`namespace ${ref.namespace}`, groupKindOf(ref)]));
    const needed = [...needs].filter((key) => !own.has(key)).flatMap((key) => providers.get(key) ?? []);
    return needed.flatMap(({ span, object }) => {
      if (graph.orderWherePossible([foundationOf(span)], foundationOf(deploy)).length === 0) return [];
      const [name, later] = [nameOf(deploy.manifest), nameOf(span.manifest)];
      const message = `it needs ${describeRef(object.ref)}, but manifest ${later} applies that later`;
      return [problem(name, message, `Declare ${later} before ${name}, or correct dependsOn.`)];
    });
  });
}

/** Adds the deferred readiness waits and the project's tests. Returns the operation that pruning waits for. */
function addRunEnd(graph: OperationGraph, deploys: Span[], { atomic, tests }: OrderOptions): Operation {
  const ends = deploys.map(({ end }) => end);
  const applied = graph.milestone('all is applied', undefined, ends);
  const deferred = deploys.flatMap(({ order }) => order?.deferred ?? []);
  for (const wait of deferred) graph.order([applied], wait);
  const commits = graph.operations.filter((operation) => operation.type === 'commit');
  if (atomic) {
    const rolledOut = graph.milestone('all has rolled out', undefined, [applied, ...deferred]);
    for (const commit of commits) graph.order([rolledOut], commit);
  }
  return addTests(
    graph,
    tests,
    undefined,
    graph.milestone('all is ready', undefined, [applied, ...deferred, ...commits]),
  );
}

/** Adds a manifest's deletions, and the hooks of what it uninstalls: first its releases, and then the rest. */
function addRemoval(
  manifest: ManifestPlan,
  after: Operation,
  context: OrderContext,
): Span & { foundations: Operation[] } {
  const { graph } = context;
  const start = graph.milestone(`pruning of ${nameOf(manifest)}`, manifest, [after]);
  const releases = manifest.releases?.filter(({ status }) => status === 'removed') ?? [];
  const foundations: Operation[] = [];
  const remove = (release: ReleasePlan | undefined, from: Operation): Pick<Span, 'order' | 'end'> => {
    const isOwn = (change: Change): boolean => releases.find(({ key }) => key === change.release) === release;
    const order =
      (release ?? manifest).status === 'removed'
        ? orderDeploy(manifest, manifest.objects.filter(isOwn), from, { ...context, wait: false })
        : undefined;
    const deleted = orderDeletions(manifest, manifest.deletions.filter(isOwn), order?.ends.main ?? from, graph);
    foundations.push(...deleted.foundations);
    if (order) graph.order([deleted.end], order.postStart);
    return { order, end: order?.ends.post ?? deleted.end };
  };
  const ends = orderReleases(manifest, releases, start, graph, (release, from) => remove(release, from).end);
  // Namespaces and CRDs go after their release is uninstalled, and so are no part of it.
  for (const operation of foundations) operation.release = undefined;
  const rest = ends.length > 0 ? graph.milestone('releases are uninstalled', manifest, ends) : start;
  return { manifest, start, ...remove(undefined, rest), foundations };
}

/** Prunes dependents before what they depend on, and Namespaces and CRDs after everything else. */
function addPruning(manifests: ManifestPlan[], after: Operation, project: Project, context: OrderContext): Span[] {
  const { graph } = context;
  const removals = manifests.map((manifest) => addRemoval(manifest, after, context));
  for (const [first, dependent] of dependentPairs(removals, manifests, project))
    graph.order([dependent.end], first.start);
  // Also follow the `dependsOn` in state, because tazuna.yaml no longer has that of a dropped manifest.
  for (const { manifest, start } of removals) {
    const dependentEnds = removals
      .filter((other) => other.manifest.desired.history.record?.dependsOn.includes(nameOf(manifest)))
      .map(({ end }) => end);
    graph.orderWherePossible(dependentEnds, start);
  }
  const emptied = graph.milestone('all else is deleted', undefined, [after, ...removals.map(({ end }) => end)]);
  const foundations = removals.flatMap((removal) => removal.foundations);
  for (const operation of foundations) graph.order([emptied], operation);
  const pruned = graph.milestone('all is pruned', undefined, [emptied, ...foundations]);
  for (const manifest of manifests) {
    const last = commitOf(manifest) === 'after pruning' ? graph.add({ type: 'commit' }, manifest, [pruned]) : pruned;
    graph.add({ type: 'settle' }, manifest, [last]);
  }
  return removals;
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

function unknownTypeProblems(context: OrderContext): Problem[] {
  return context.graph.operations.flatMap((wait) => {
    if (wait.type !== 'external' || !wait.manifest || !context.discovery || findType(wait.dependency.type, context))
      return [];
    const { annotation, type } = wait.dependency;
    const message = `${describeRef(wait.object.ref)}: annotation ${annotation} names the type "${type}", which the cluster does not serve`;
    const remedy = 'Write it as kubectl takes it, or add its CRD to a selected manifest.';
    return problem(nameOf(wait.manifest), message, remedy);
  });
}

export function orderOperations(manifests: ManifestPlan[], options: OrderOptions): Ordering {
  const { project, discovery, wait } = options;
  const graph = new OperationGraph();
  const sources = manifests.flatMap(({ objects }) => objects.flatMap(({ source }) => source ?? []));
  const context = { graph, project, wait, discovery, defined: sources.flatMap(typesDefinedBy) };
  const deploys = manifests.filter(({ status }) => status !== 'removed').map((plan) => addDeploy(plan, context));
  for (const [first, dependent] of dependentPairs(deploys, manifests, project))
    graph.order([first.end], dependent.start);
  const misplaced = linkFoundations(graph, deploys);
  const removals = addPruning(manifests, addRunEnd(graph, deploys, options), project, context);

  const notes = new Map(
    [...deploys, ...removals].flatMap(({ manifest, order }) => (order ? [[manifest, order.notes]] : [])),
  );
  const conflicts = [...misplaced, ...cycleProblems(graph)];
  return { graph, notes, problems: conflicts.length > 0 ? conflicts : unknownTypeProblems(context) };
}
