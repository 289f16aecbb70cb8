import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { largeCrds } from '../../bench/workload.ts';
import { test } from '../../support/e2e.ts';
import { apply, changedLines, changesIn, plan, source } from './plans.ts';

test('megabytes of CRDs apply, fit in state, and give a one-line diff', async ({ sandbox }) => {
  const crds = largeCrds(`${sandbox.id}.example.com`, 5, () => randomBytes(340).toString('base64'));
  source(sandbox, crds);
  await apply(sandbox);
  crds[2].spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.field500.maxLength = 10;
  source(sandbox, crds);

  expect(changesIn(await plan(sandbox)).map(changedLines)).toEqual([['+maxLength: 10']]);
});
