import { expect } from 'vitest';
import { deployment, job } from '../../support/objects.ts';
import { app, planComment, settings, test } from './scenario.ts';

test.concurrent('a pull request deploys after another changed its generated ConfigMap and added a workload', async ({
  scenario,
  sandbox,
}) => {
  const generator = { name: 'flags', files: ['log', 'gifts'] };
  const kustomization = { namespace: sandbox.namespace, resources: ['objects.yaml'], configMapGenerator: [generator] };
  const podSpec = { volumes: [{ name: 'flags', configMap: { name: 'flags' } }] };
  const [web, report] = ['web', 'report'].map((name) => deployment(name, { image: 'shop:1', replicas: 0, podSpec }));
  const files = { 'app/kustomization.yaml': JSON.stringify(kustomization), 'app/log': 'info', 'app/gifts': 'off' };
  await scenario.deployed({ ...files, ...app(web) }, ['--image', 'shop=shop:a']);
  const pull = await scenario.propose({ 'app/gifts': 'on' }, { inputs: { images: 'shop=shop:shown' } });
  await scenario.deployed({ 'app/log': 'warn', ...app(web, report) }, ['--image', 'shop=shop:b']);

  await scenario.passes(scenario.repository.merge(pull), { inputs: { images: 'shop=shop:merged' } });

  const { containers, volumes } = (await sandbox.live(report)).spec.template.spec;
  expect(containers[0].image).toBe('shop:merged');
  expect(await scenario.data(volumes[0].configMap.name)).toEqual({ log: 'warn', gifts: 'on' });
  expect(planComment(pull).body).toContain('may differ from those shown');
});

test.concurrent('a revert of a merge that waits to deploy is warned, though its plan is empty', async ({
  scenario,
}) => {
  await scenario.deployed();
  scenario.repository.push(app(settings('two')));
  const revert = scenario.repository.open(app(settings('one')));

  const { log, outputs } = await scenario.plan(revert);

  expect(outputs['has-changes']).toBe('false');
  for (const text of [log, planComment(revert).body]) expect(text).toContain('main is not yet deployed');
});

test.concurrent('a rollback hook is refused in a direct push, and shown in a pull request', async ({ scenario }) => {
  await scenario.deployed();
  const hook = job('restore', { image: 'restore:1', annotations: { 'helm.sh/hook': 'pre-rollback' } });

  await scenario.refuses(scenario.repository.push(app(settings('one'), hook)));
  const pull = await scenario.propose({ 'README.md': 'Hello' });
  await scenario.passes(scenario.repository.merge(pull));

  expect(planComment(pull).body).toMatch(/applied on rollback.*restore:1/s);
  scenario.sandbox.write(scenario.repository.tip().files);
  expect((await scenario.sandbox.succeed(['plan', '--sync', '-o', 'json'])).json.hasChanges).toBe(false);
});
