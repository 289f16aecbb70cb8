// A team's work with the built action, from the first pull request to a destroy.
import { expect } from 'vitest';
import { app, infra, outcomeOf, planComment, projectFile, type Scenario, settings } from '../e2e/action/scenario.ts';
import { eventually } from '../support/eventually.ts';
import type { Files } from '../support/github/repository.ts';
import { claim, configMap, crd, deployment, job, object, secret, service, statefulSet } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';

const PASSWORD = 'correct-horse-battery';

function chart(version: number): Files {
  const objects = [
    statefulSet('db', { image: `db:${version}` }),
    secret('db', { password: PASSWORD }),
    configMap('seen', { minor: '{{ .Capabilities.KubeVersion.Minor }}' }),
    job('migrate', { image: `migrate:${version}`, annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } }),
  ];
  return {
    'db/Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'db', version: `${version}.0.0` }),
    'db/templates/objects.yaml': objects.map((each) => JSON.stringify(each)).join('\n---\n'),
  };
}

function project(sandbox: Sandbox): Files {
  const manifests = [
    { name: 'infra', type: 'kustomize', path: 'infra' },
    { name: 'db', type: 'helm', path: 'db', helm: { namespace: sandbox.namespace }, dependsOn: ['infra'] },
    { name: 'app', type: 'kustomize', path: 'app', dependsOn: ['db'] },
  ];
  return projectFile(sandbox, { manifests, environments: { staging: { context: 'testbed', soak: '2s' } } });
}

export async function runMainJob(scenario: Scenario, minor: number): Promise<void> {
  const { sandbox, repository } = scenario;
  scenario.inputs = { environment: 'staging' };
  const group = `${sandbox.id}.example.com`;
  const widget = (spec: object) => object(`${group}/v1`, 'Widget', 'widget', {}, { spec });
  const imageOf = async (workload: unknown) => (await sandbox.live(workload)).spec.template.spec.containers[0].image;
  const drift = async () => (await scenario.passes(repository.branchEvent('schedule'))).outputs['has-changes'];
  const dispatch = () => repository.branchEvent('workflow_dispatch');

  const lasting = [service('api'), claim('files')];
  const first = await scenario.propose({
    ...project(sandbox),
    ...chart(1),
    ...infra(crd(group, 'Widget')),
    ...app(
      settings('one'),
      deployment('api', { replicas: 1 }),
      configMap('old'),
      widget({ size: 1, colour: 'red' }),
      ...lasting,
    ),
  });
  expect(planComment(first).body).toContain('mode: one');
  expect(planComment(first).body).not.toContain(btoa(PASSWORD));
  expect(await sandbox.writes()).toEqual([]);

  const installed = await scenario.passes(repository.merge(first));
  expect(installed.outputs.applied).toBe('true');
  expect(outcomeOf(first)).toMatch(/soak/i);
  expect((await sandbox.live(deployment('api'))).status.readyReplicas).toBe(1);
  expect(await scenario.data('seen')).toEqual({ minor: String(minor) });

  expect(await drift()).toBe('false');

  // An autoscaler's replicas outlast the upgrade that hands them over. Before 1.22 they do not.
  await sandbox.api.request(
    'PATCH',
    `${await sandbox.api.path(sandbox.placed(deployment('api')))}/scale?fieldManager=autoscaler`,
    { spec: { replicas: 2 } },
    'application/merge-patch+json',
  );

  const second = await scenario.propose({
    ...chart(2),
    ...app(settings('two'), deployment('api', { image: 'app:2' }), widget({ size: 2 }), ...lasting),
  });
  expect(planComment(second).body).toMatch(/^\+.*image: db:2/m);
  expect(planComment(second).body).toMatch(/^-.*colour: red/m);
  await scenario.passes(repository.merge(second));
  expect([await imageOf(statefulSet('db')), await imageOf(job('migrate'))]).toEqual(['db:2', 'migrate:2']);
  expect((await sandbox.live(deployment('api'))).status).toMatchObject({ updatedReplicas: 2, readyReplicas: 2 });
  expect((await sandbox.live(widget({}))).spec).toEqual({ size: 2 });
  expect(await scenario.data('old')).toBeUndefined();

  const misspelt = repository.open(app(settings('two'), deployment('api', { spec: { replica: 3 } }), ...lasting));
  const refused = await scenario.refuses(repository.pullRequestEvent(misspelt));
  expect(refused.errors).toContain('replica');

  await sandbox.api.patch(sandbox.placed(settings('')), { data: { mode: 'edited' } }, 'kubectl-edit');
  expect(await drift()).toBe('true');
  expect(repository.issues).toMatchObject([{ state: 'open', body: expect.stringContaining('mode: edited') }]);

  await scenario.passes(dispatch(), { inputs: { command: 'rollback', only: 'app' } });
  expect([await scenario.data('settings'), await scenario.data('old')]).toEqual([{ mode: 'one' }, { key: 'value' }]);
  expect(await imageOf(deployment('api'))).toBe('app:1');
  expect(await drift()).toBe('false');

  const inputs = { command: 'destroy', 'override-reason': 'retired' };
  await scenario.passes(dispatch(), { inputs, env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  const left = () => sandbox.kubectl(['get', 'deployments,statefulsets,services,pvc', '-o', 'name']);
  await eventually('the workloads to go', async () => (await left()) === '');
  expect([await scenario.data('settings'), await sandbox.live(secret('db', {}))]).toEqual([undefined, undefined]);
}
