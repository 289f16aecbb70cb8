import { groupBy } from '../../base/group-by.ts';
import type { OperationGraph } from './operation-graph.ts';
import type { Chain, Step } from './step.ts';

/** Definitions of one object are never written at once. Where no weight orders them, the source's order does. */
export function orderSharedNames(graph: OperationGraph, chains: ReadonlyMap<Step, Chain>): void {
  const shared = [...chains].filter(([{ object }]) => object.sharesName);
  for (const group of groupBy(shared, ([{ object, stage }]) => `${object.id} ${stage}`).values()) {
    for (const [index, [, { first }]] of group.entries()) {
      const earlier = group.slice(0, index).map(([, { last }]) => last);
      graph.orderWherePossible(earlier, first);
    }
  }
}
