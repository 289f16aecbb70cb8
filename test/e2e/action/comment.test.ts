import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { configMap, deployment } from '../../support/objects.ts';
import { env, workload } from '../../upgrade/site.ts';
import { app, infra, limits, planComment, planComments, projectFile, settings, test } from './scenario.ts';

test.concurrent('the comment shows highlights, renames, embedded files and taken fields', async ({
  scenario,
  sandbox,
}) => {
  const lines = Array.from({ length: 40 }, (_, index) => `setting${index} = on`).join('\n');
  const generator = { resources: ['objects.yaml'], configMapGenerator: [{ name: 'conf', files: ['app.conf'] }] };
  await scenario.deployed({
    'app/kustomization.yaml': JSON.stringify({ namespace: sandbox.namespace, ...generator }),
    'app/app.conf': lines,
    ...app(deployment('api', { image: 'shop/api:1.4.1', replicas: 1 })),
  });
  await sandbox.api.patch(sandbox.placed(limits('')), { data: { memory: '1Gi' } }, 'other-operator');

  const pull = await scenario.propose({
    'app/app.conf': lines.replace('setting20 = on', 'setting20 = off'),
    ...app(deployment('api', { image: 'shop/api:1.5.0', replicas: 3 })),
    ...infra(configMap('limits', { cpu: '1', memory: '2Gi' })),
  });

  const { body } = planComment(pull);
  expect(body).toMatch(/1\.4\.1.? → .?1\.5\.0/);
  expect(body).toContain('replicas 1 → 3');
  expect(body).toContain('renamed from');
  expect(body).toMatch(/^\+ +setting20 = off$/m);
  expect(body).not.toContain('setting1 = on');
  expect(body).toContain('other-operator');
  expect(body).toContain('```mermaid');
});

test.concurrent('matrix jobs keep to their own comments, also when one fails early', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  const pull = repository.open(app(settings('two')));
  const tokyo = { matrix: { cluster: 'tokyo' } };
  // Another state namespace makes another target, as another cluster would.
  const osaka = {
    matrix: { cluster: 'osaka' },
    files: projectFile(sandbox, { stateNamespace: sandbox.unique('osaka') }),
  };
  await scenario.plan(pull, tokyo);
  await scenario.plan(pull, osaka);
  const [first, second] = planComments(pull);
  const untouched = second.body;

  await scenario.refuses(repository.pullRequestEvent(pull), { ...tokyo, inputs: { kubeconfig: 'no/such/file' } });

  expect(pull.comments).toEqual([first, second]);
  expect(first.body).toContain('Tazuna plan failed for tokyo');
  expect(first.body).not.toContain('mode: two');
  expect(second.body).toBe(untouched);
  expect(repository.statuses.map(({ context, state }) => `${context} ${state}`)).toEqual([
    'tazuna (tokyo) success',
    'tazuna (osaka) success',
    'tazuna (tokyo) failure',
  ]);
  expect((await scenario.refuses(repository.merge(pull), tokyo)).errors).toContain('The last plan of #1 failed');
});

test.concurrent('a slow older run never overwrites a newer plan', async ({ scenario }) => {
  const { repository } = scenario;
  const pull = repository.open(app(settings('old-head')));
  const oldHead = repository.pullRequestEvent(pull);
  repository.addCommit(pull, app(settings('two')));
  const oldBase = repository.pullRequestEvent(pull);
  repository.push(infra(limits('new-base')));
  await scenario.plan(pull);
  const { body } = planComment(pull);

  const late = await Promise.all([scenario.passes(oldHead), scenario.passes(oldBase)]);

  expect(body).toContain('new-base');
  expect(planComment(pull).body).toBe(body);
  expect(late[0].summary).toContain('old-head');
  expect(repository.statuses).toHaveLength(1);
});

test('a plan of 5,000 objects fits in the comment and still gates', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  // In a namespace that the plan creates, so that the test spends no time on dry runs. A chart renders them fastest.
  const namespace = sandbox.unique('many');
  const manifests = [
    { name: 'app', type: 'kustomize', path: 'app' },
    { name: 'many', type: 'helm', path: 'many', helm: { namespace } },
  ];
  const template = `{{- range until 5000 }}\n---\n${JSON.stringify(configMap('item-{{ . }}', { index: '{{ . }}' }))}\n{{- end }}`;
  const pull = repository.open({
    ...projectFile(sandbox, { manifests }),
    'many/Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'many', version: '1.0.0' }),
    'many/templates/items.yaml': template,
  });

  const { outputs } = await scenario.plan(pull);

  const { body } = planComment(pull);
  expect(body.length).toBeLessThanOrEqual(65_536);
  expect(body).toMatch(/5,?002 to create/);
  expect(body.match(/<details\b/g)?.length).toBe(body.match(/<\/details>/g)?.length);
  expect(readFileSync(outputs['plan-file'], 'utf8')).toContain('item-4999');

  // The merge queue's status is the gate's verdict, without the time that 5,000 writes would take.
  const queued = repository.enqueue(pull);
  const oneDiffers = {
    'many/templates/items.yaml': template.replace('"index":"', '"index":"{{ if eq . 77 }}x{{ end }}'),
  };
  await scenario.passes(queued);
  const refused = await scenario.refuses(repository.mergeQueued(), { files: oneDiffers });

  expect(scenario.statusOf({ head: queued.sha })).toMatchObject({ state: 'success' });
  expect(refused.errors).toContain('not reviewed');
});

test.concurrent("an upgrade policy's news gets a comment, though no object changes", async ({ scenario, sandbox }) => {
  const [on, off] = [projectFile(sandbox, {}, { upgradePolicy: {} }), projectFile(sandbox)];
  const web = (theme: string) => app(workload('web', { env: env({ THEME: theme }) }, { replicas: 0 }));
  await scenario.deployed(web('classic'));

  const turnedOn = await scenario.propose(on);
  await scenario.passes(scenario.repository.merge(turnedOn));
  const [held, turnedOff, idle] = await Promise.all(
    [web('dark'), off, { 'README.md': 'Hello' }].map((changes) => scenario.propose(changes)),
  );

  expect(planComment(turnedOn).body).toMatch(/No changes.*upgrade ?policy/is);
  expect(planComment(held).body).toMatch(/No changes.*Held back by the upgrade policy.*THEME/s);
  expect(planComment(turnedOff).body).toMatch(/No changes.*upgrade ?policy/is);
  expect(idle.comments).toEqual([]);
});
