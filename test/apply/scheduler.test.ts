import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runGraph } from '../../src/apply/scheduler.ts';
import { OperationGraph } from '../../src/plan/order/operation-graph.ts';

const SEEDED = { seed: 20261225, numRuns: 300 };
const nodes = fc.array(
  fc.record({ after: fc.array(fc.nat(), { maxLength: 4 }), fails: fc.nat(15).map((n) => n === 0) }),
  { maxLength: 40 },
);

function graphOf(specs) {
  const graph = new OperationGraph();
  for (const [index, { after }] of specs.entries()) {
    graph.milestone(String(index), undefined, index === 0 ? [] : after.map((n) => graph.operations[n % index]));
  }
  return graph;
}

test('on random graphs, an operation starts once, and exactly when all its dependencies are done', async () => {
  const property = fc.asyncProperty(nodes, fc.scheduler(), async (specs, scheduler) => {
    const { operations } = graphOf(specs);
    const [started, done, early] = [[], new Set(), []];
    const running = runGraph(operations.toReversed(), async (operation) => {
      started.push(operation);
      if (![...operation.after].every((dependency) => done.has(dependency))) early.push(operation.label);
      await scheduler.schedule(Promise.resolve());
      if (!specs[operation.label].fails) done.add(operation);
      return done.has(operation);
    });
    await scheduler.waitFor(running);

    const due = operations.filter(({ after }) => [...after].every((dependency) => done.has(dependency)));
    expect(early).toEqual([]);
    expect(started.map(({ label }) => label).sort()).toEqual(due.map(({ label }) => label).sort());
  });
  await fc.assert(property, SEEDED);
});

test('optional edges never close a cycle, and a forced one is found as its path', () => {
  const property = fc.property(nodes, fc.array(fc.tuple(fc.nat(), fc.nat())), (specs, edges) => {
    fc.pre(specs.length > 0);
    const graph = graphOf(specs);
    const pairs = edges.map((pair) => pair.map((n) => graph.operations[n % specs.length]));
    const refused = pairs.filter(([earlier, later]) => graph.orderWherePossible([earlier], later).length > 0);
    expect(graph.findCycle()).toBeUndefined();

    for (const [earlier, later] of refused) graph.order([earlier], later);
    const cycle = graph.findCycle() ?? [];
    expect(cycle.length > 0).toBe(refused.length > 0);
    expect(cycle.every((operation, index) => operation.after.has(cycle[(index + 1) % cycle.length]))).toBe(true);
  });
  fc.assert(property, SEEDED);
});
