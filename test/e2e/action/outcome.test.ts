import { expect } from 'vitest';
import { crd, deployment, object } from '../../support/objects.ts';
import { app, infra, outcomeOf, settings, test } from './scenario.ts';

test.concurrent('a deploy warns and comments about unhealthy and paused objects, even without changes', async ({
  scenario,
  sandbox,
}) => {
  const group = `${sandbox.id}.example.com`;
  await sandbox.api.define(crd(group, 'Canary'));
  const canary = sandbox.placed(object(`${group}/v1`, 'Canary', 'idle', {}, { spec: { size: 1 } }));
  await scenario.deployed(infra(deployment('sick', { image: 'testbed/never-ready' }), canary), ['--no-wait']);
  await sandbox.api.patchStatus(canary, { phase: 'Paused' });
  const pull = scenario.repository.open({ 'README.md': 'Words' });

  const { annotations } = await scenario.passes(scenario.repository.merge(pull));

  expect(annotations.filter(({ level }) => level === 'warning').map(({ message }) => message)).toEqual([
    expect.stringMatching(/^Paused, waiting for a person: Canary \S+\/idle /),
    expect.stringMatching(/^Unchanged, but not healthy: Deployment \S+\/sick /),
  ]);
  expect(outcomeOf(pull)).toMatch(/succeeded.*Paused, waiting for a person.*idle.*not healthy.*sick/s);
});

test.concurrent('the command in the comment on a failed rollout rolls it back', async ({ scenario }) => {
  const { repository } = scenario;
  await scenario.deployed(app(settings('one'), deployment('api')));
  const pull = await scenario.propose(app(settings('two'), deployment('api', { image: 'testbed/crash' })));
  expect((await scenario.run(repository.merge(pull))).code).toBe(1);

  const fields = outcomeOf(pull).matchAll(/ -f ([\w-]+)=(\S+)/g);
  const inputs = Object.fromEntries([...fields].map(([, name, value]) => [name, value]));
  expect(inputs).toEqual({ command: 'rollback', only: 'app', revision: '1' });
  await scenario.passes(repository.branchEvent('workflow_dispatch'), { inputs });

  expect(await scenario.data('settings')).toEqual({ mode: 'one' });
});

test.concurrent('a refusal names an earlier direct push and the images, and its command deploys', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  await scenario.deployed(infra(deployment('api')));
  const { sha } = repository.push(app(settings('pushed')));
  const pull = repository.open({ 'README.md': 'Words' });

  const { errors } = await scenario.refuses(repository.merge(pull), { inputs: { images: 'app=app:built' } });

  expect(errors).toContain(`Commit ${sha.slice(0, 7)} was pushed without a pull request.`);
  expect(errors).toContain("This job's images input names app");
  const inputs = Object.fromEntries(
    [...errors.matchAll(/ -f ([\w-]+)=(\S+)/g)].map(([, name, value]) => [name, value]),
  );
  await scenario.passes(repository.branchEvent('workflow_dispatch'), { inputs });
  expect((await sandbox.live(deployment('api'))).spec.template.spec.containers[0].image).toBe('app:built');
});
