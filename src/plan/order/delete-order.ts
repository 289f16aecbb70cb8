// The order of one manifest's deletions: the reverse of what a deploy would need.
import { isCustomResource, podSpecPath } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { isNamespaceOrCrd } from '../prune/deletion-causes.ts';
import { matchesOf } from './dependencies.ts';
import type { Operation, OperationGraph } from './operation-graph.ts';
import { isWebhookConfiguration } from './references.ts';

/** Custom resources go while their controller can still finalize them, and workloads before what they use. */
function tierOf({ ref }: Change): number {
  if (isCustomResource(ref)) return 0;
  if (isWebhookConfiguration(ref) || ref.kind === 'APIService') return 1;
  if (podSpecPath(ref)) return 2;
  return ref.kind.endsWith('RoleBinding') ? 3 : 4;
}

const LAST = Number.POSITIVE_INFINITY;
const TIERS = 5;

/** Higher weights go first. Namespaces and CRDs go last of all. */
function rankOf(object: Change): number {
  return isNamespaceOrCrd(object.ref) ? LAST : tierOf(object) - object.directives.weight * TIERS;
}

interface DeleteOrder {
  /** Follows all deletions but `foundations`. */
  end: Operation;
  /** The deletions of Namespaces and CRDs, and those that depend on them. They wait for all other manifests. */
  foundations: Operation[];
}

export function orderDeletions(
  manifest: ManifestPlan,
  deletions: Change[],
  start: Operation,
  graph: OperationGraph,
): DeleteOrder {
  // An object that an uninstall deploys is left out here, and cleaned up after its stage.
  const deployed = new Set(manifest.objects.map(({ id }) => id));
  const pruned = deletions.filter((object) => !deployed.has(object.id) || rankOf(object) === LAST);
  const nodes = pruned.map((object) => ({
    ref: object.ref,
    object,
    rank: rankOf(object),
    operation: graph.add({ type: 'delete', object }, manifest),
  }));
  const edges = nodes.flatMap((node) =>
    node.object.directives.deleteDependencies
      .flatMap((dependency) => matchesOf(dependency, nodes, manifest))
      .filter((target) => target !== node)
      .map((target) => ({ node, target })),
  );
  for (const { node, target } of edges) graph.order([target.operation], node.operation);
  // An object with a delete dependency gets at least the rank of the object that it waits for.
  for (let moved = true; moved; ) {
    const early = edges.filter(({ node, target }) => node.rank < target.rank);
    for (const { node, target } of early) node.rank = Math.max(node.rank, target.rank);
    moved = early.length > 0;
  }
  const ranked = (rank: number): Operation[] =>
    nodes.filter((node) => node.rank === rank).map((node) => node.operation);
  const ranks = [...new Set(nodes.map((node) => node.rank))].filter((rank) => rank !== LAST).sort((a, b) => a - b);
  const end = ranks.reduce((after, rank) => {
    const operations = ranked(rank);
    for (const operation of operations) graph.order([after], operation);
    return graph.milestone('deleted so far', manifest, operations);
  }, start);
  return { end, foundations: ranked(LAST) };
}
