import { expect, test } from 'vitest';
import type { Execution } from '../../src/apply/executor.ts';
import { failedManifests } from '../../src/engine/auto-rollback.ts';
import type { Plan } from '../../src/engine/planning.ts';

const [db, app, broken, later] = ['db', 'app', 'broken', 'later'].map((name) => ({ name }));
const outcomes = new Map<object, object>([
  [{ type: 'begin', manifest: db }, { outcome: 'done' }],
  [{ type: 'begin', manifest: app }, { outcome: 'done' }],
  [{ type: 'begin', manifest: broken }, { outcome: 'failed' }],
  [{ type: 'commit', manifest: later }, { outcome: 'done' }],
]);

test.each([
  ['a failed wait', { type: 'ready', manifest: app }, [app]],
  ["a manifest's test", { type: 'test', manifest: db }, [db]],
  ["the project's test", { type: 'test' }, [db, app]],
  ['a failed prune', { type: 'delete', manifest: app }, []],
  ['a failure to record a prune', { type: 'settle', manifest: app }, []],
  ['a manifest that could not begin', { type: 'begin', manifest: broken }, []],
])('what is rolled back after %s', (_, operation, expected) => {
  const plan = { manifests: [db, app, broken, later] } as unknown as Plan;
  expect(failedManifests(plan, { outcomes, failures: [{ operation }] } as Execution)).toEqual(expected);
});
