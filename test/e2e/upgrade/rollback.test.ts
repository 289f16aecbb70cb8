import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { mainOf, workload } from '../../upgrade/site.ts';
import { apply, plan, source } from '../engine/plans.ts';

const imageOf = async (sandbox: Sandbox, name: string) => mainOf(await sandbox.live(workload(name))).image;

test.concurrent('what a killed upgrade wrote is rolled back, and not taken for a customisation', async ({
  sandbox,
}) => {
  source(sandbox, [workload('web', { image: 'web:1' })], { upgradePolicy: {} });
  await apply(sandbox);
  source(sandbox, [workload('web', { image: 'testbed/never-ready' })], { upgradePolicy: {} });
  const upgrade = sandbox.spawn(['apply']);
  await upgrade.printed('updated Deployment');
  upgrade.child.kill('SIGKILL');
  await upgrade.done;

  await sandbox.succeed(['rollback', 'app']);

  expect(await imageOf(sandbox, 'web')).toBe('web:1');
});

test.concurrent('an upgrade that selects one component at a time is rolled back one at a time', async ({ sandbox }) => {
  const names = ['db', 'web'];
  const release = (image: string, select?: string[]) =>
    source(
      sandbox,
      names.map((name) => workload(name, { image }, { replicas: 0 })),
      { upgradePolicy: { select } },
    );
  for (const [image, ...select] of [
    ['app:1', ...names],
    ['app:2', 'db'],
    ['app:2', ...names],
  ] as const) {
    release(image, select);
    await apply(sandbox);
  }

  await sandbox.succeed(['rollback', 'app']);

  expect(await Promise.all(names.map((name) => imageOf(sandbox, name)))).toEqual(['app:2', 'app:1']);
  release('app:2', ['web']);
  expect((await plan(sandbox)).summary.update).toBe(1);
});
