import { expect } from 'vitest';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';
import { crd, job, object } from '../../support/objects.ts';
import { failureOf } from '../kube/client-fixture.ts';
import { test } from './tracker-fixture.ts';

test.concurrent('a failure from before a new spec does not end the wait', async ({ sandbox, waiter }) => {
  const group = `${sandbox.id}.example.com`;
  await sandbox.api.define(crd(group, 'Database'));
  const database = (size: number) => sandbox.placed(object(`${group}/v1`, 'Database', 'main', {}, { spec: { size } }));
  const before = await sandbox.api.apply(database(1));
  await sandbox.api.patchStatus(before, { phase: 'Failed' });
  const written = await sandbox.api.apply(database(2));

  const { message } = await failureOf(waiter.ready(written, { written, before, timeoutMs: 3000 }));
  expect(message).toContain('not ready after 3s: its status has not changed since this write: status.phase is Failed');

  const wait = failureOf(waiter.ready(written, { written, before }));
  await sandbox.api.patchStatus(before, { message: 'still too small' });
  expect((await wait).message).toContain('failed: status.phase is Failed (still too small)');
});

test.concurrent('a running Job may be silent, unless its annotation sets a limit', async ({ waiter }) => {
  const silent = (name: string, annotations = {}) => job(name, { annotations, image: 'testbed/gated:never' });
  const tracking = { ...parseAnnotations(silent('free')).directives.tracking, noActivityTimeoutMs: 3000 };
  const [free, limited] = await Promise.all([
    failureOf(waiter.deploy(silent('free'), { tracking, timeoutMs: 9000 })),
    failureOf(waiter.deploy(silent('limited', { 'werf.io/no-activity-timeout': '3s' }))),
  ]);
  expect(free.message).toContain('is not ready after 9s');
  expect(limited.message).toContain('showed no activity for 3s');
});
