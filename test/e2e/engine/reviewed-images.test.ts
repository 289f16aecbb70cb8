import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { deployment } from '../../support/objects.ts';
import { apply, plan, SYNC, source } from './plans.ts';

test.concurrent('a digest needs its images, and a run without images keeps those of a failed run', async ({
  sandbox,
}) => {
  const web = deployment('web', { image: 'web:1', replicas: 0 });
  const images = ['--image', 'web=web:new', '--image', 'side=testbed/crash'];
  const run = async (...flags: string[]) => {
    const { json } = await sandbox.tazuna(['apply', ...SYNC, ...flags]);
    return [json.outcome, (await sandbox.live(web)).spec.template.spec.containers[0].image];
  };
  source(sandbox, [web, deployment('side', { image: 'side:1' })]);
  await apply(sandbox, '--image', 'web=web:old');
  const { digest } = await plan(sandbox, ...images);

  expect(await run('--plan-digest', digest)).toEqual(['refused', 'web:old']);
  expect(await run('--plan-digest', digest, ...images.with(1, 'web=web:other'))).toEqual(['refused', 'web:old']);
  expect(await run('--plan-digest', digest, ...images)).toEqual(['failed', 'web:new']);
  expect(await run('--image', 'side=side:fixed')).toEqual(['succeeded', 'web:new']);
});
