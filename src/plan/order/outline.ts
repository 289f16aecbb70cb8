// Simplifies the operation graph for display.
import type { OrderGraph } from '../../contract/documents.ts';
import { describeOperation, type Operation, type OperationGraph } from './operation-graph.ts';

function isShown(operation: Operation): boolean {
  return ['write', 'external', 'delete', 'test'].includes(operation.type);
}

function manifestOf(operation: Operation): string {
  return operation.manifest?.desired.manifest.name ?? '';
}

function labelOf(operation: Operation): string {
  const verb = operation.type === 'write' && operation.object.action === 'recreate' ? 'recreate ' : '';
  return verb + describeOperation(operation);
}

/** Past this many objects, only manifests are shown. */
const DETAIL_LIMIT = 1000;

/** The operations that `keep` accepts, each with the nearest ones that it waits for (a transitive reduction). */
function reduce(
  graph: OperationGraph,
  keep: (operation: Operation, nearest: number) => boolean,
): Map<Operation, Operation[]> {
  const kept = new Map<Operation, Operation[]>();
  const bits = new Map<Operation, bigint>();
  const ancestors = new Map<Operation, bigint>();
  const frontiers = new Map<Operation, Operation[]>();
  for (const operation of graph.sorted()) {
    const candidates = [...new Set([...operation.after].flatMap((earlier) => frontiers.get(earlier) ?? []))];
    const implied = candidates.reduce((all, candidate) => all | (ancestors.get(candidate) ?? 0n), 0n);
    const nearest = candidates.filter((candidate) => ((bits.get(candidate) ?? 0n) & implied) === 0n);
    const shown = keep(operation, nearest.length);
    frontiers.set(operation, shown ? [operation] : nearest);
    if (!shown) continue;
    bits.set(operation, 1n << BigInt(kept.size));
    const all = nearest.reduce((found, earlier) => found | (bits.get(earlier) ?? 0n), implied);
    ancestors.set(operation, all);
    kept.set(operation, nearest);
  }
  return kept;
}

function leadsToShown(graph: OperationGraph): Set<Operation> {
  const leading = new Set(graph.operations.filter(isShown));
  for (const operation of leading) for (const earlier of operation.after) leading.add(earlier);
  return leading;
}

export function outlineOf(graph: OperationGraph): OrderGraph {
  const detailed = graph.operations.filter(isShown).length <= DETAIL_LIMIT;
  const useful = leadsToShown(graph);
  // Show a milestone that joins many operations, because that needs far fewer edges.
  const isJunction = (operation: Operation, nearest: number): boolean =>
    operation.type === 'milestone' && nearest > 3 && useful.has(operation);
  const kept = reduce(graph, (operation, nearest) =>
    detailed ? isShown(operation) || isJunction(operation, nearest) : operation.type === 'begin',
  );
  const ids = new Map([...kept.keys()].map((operation, index) => [operation, `n${index}`]));
  return {
    nodes: [...ids].map(([operation, id]) => ({
      id,
      manifest: manifestOf(operation),
      label: detailed ? labelOf(operation) : manifestOf(operation),
    })),
    edges: [...kept].flatMap(([operation, earlier]) =>
      earlier.map((from) => ({ from: ids.get(from) ?? '', to: ids.get(operation) ?? '' })),
    ),
  };
}
