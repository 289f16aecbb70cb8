import { expect, test } from 'vitest';
import { FailurePolicy } from '../../src/apply/executor.ts';
import type { Operation } from '../../src/plan/order/operation-graph.ts';
import type { ManifestPlan } from '../../src/plan/plan.ts';

const [failing, begun, notBegun] = [{}, {}, {}] as ManifestPlan[];

test.each([
  ['a write of the failed manifest', { type: 'write', manifest: failing }, false],
  ['a write of another that has begun', { type: 'write', manifest: begun }, true],
  ['its wait', { type: 'ready', manifest: begun }, true],
  ['its wait at the end of the run', { type: 'ready', manifest: begun, deferred: true }, false],
  ['a manifest that has not begun', { type: 'begin', manifest: notBegun }, false],
  ['a test of the project', { type: 'test' }, false],
])('after a failure, %s', (_, operation, goesOn) => {
  const run = new AbortController();
  const policy = new FailurePolicy(run.signal);
  policy.unfinished.add(failing).add(begun);
  expect(policy.allows(operation as Operation)).toBe(true);
  policy.fail({ type: 'write', manifest: failing } as Operation);
  expect(policy.allows(operation as Operation)).toBe(goesOn);
  run.abort();
  expect(policy.allows(operation as Operation)).toBe(false);
});
