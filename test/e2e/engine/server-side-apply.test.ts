// Changes that a plain server-side apply refuses, or accepts and does not make.
import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, configMap, crd, deployment, job, object, secret, service, statefulSet } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { changesOf } from '../annotations/observe.ts';

const APPLY = ['apply', '--sync', '--no-wait'];

function source(sandbox: Sandbox, objects: Loose[]) {
  sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
}

async function plan(sandbox: Sandbox, env = {}) {
  return (await sandbox.succeed(['plan', '--sync', '--output', 'json'], { env })).json;
}

function changeOf(planned: Loose, name: string) {
  return planned.manifests[0].changes.find((change: Loose) => change.name === name);
}

function notesOf({ manifests: [{ notes, changes }] }: Loose, topic: string) {
  return [...notes, ...changes.flatMap((change: Loose) => change.notes)]
    .filter((note) => note.topic === topic)
    .map(({ message }) => message);
}

function workload(name: string, container = {}, podSpec = {}, spec = {}) {
  const containers = [{ name: 'main', image: 'app:1', ...container }];
  return deployment(name, { replicas: 0, spec, podSpec: { containers, ...podSpec } });
}

async function plannerEnv(sandbox: Sandbox) {
  const { token } = await sandbox.api.serviceAccount(sandbox.namespace, 'planner');
  const rbac = await sandbox.succeed([
    'rbac',
    '--name',
    sandbox.id,
    '--service-account',
    `${sandbox.namespace}/planner`,
  ]);
  await sandbox.kubectl(['apply', '-f', '-'], rbac.stdout);
  return { KUBECONFIG: sandbox.writeKubeconfig({ user: { token } }) };
}

test.concurrent('leftover fields that block a change are removed in place, and no others', async ({ sandbox }) => {
  const budget = (spec: object) => object('policy/v1', 'PodDisruptionBudget', 'budget', {}, { spec });
  const ingress = (port: object) =>
    object(
      'networking.k8s.io/v1',
      'Ingress',
      'ingress',
      {},
      { spec: { defaultBackend: { service: { name: 'web', port } }, rules: [{ host: `${sandbox.id}.example.com` }] } },
    );
  const http = (port: number) => ({ ports: [{ name: 'http', port }] });
  const valueFrom = { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } };
  const pod = (handler: object, variable: object, volume: object, seccompProfile: object) =>
    workload(
      'pod',
      {
        env: [{ name: 'MODE', ...variable }],
        livenessProbe: handler,
        lifecycle: { preStop: handler },
        volumeMounts: [{ name: 'data', mountPath: '/data' }],
      },
      { volumes: [{ name: 'data', ...volume }], securityContext: { seccompProfile } },
    );
  const first = [
    workload('strategy'),
    statefulSet('set', { replicas: 0 }),
    pod(
      { exec: { command: ['true'] } },
      { value: 'a' },
      { emptyDir: {} },
      { type: 'Localhost', localhostProfile: 'p' },
    ),
    budget({ minAvailable: 1 }),
    ingress({ number: 80 }),
    service('shared', {}, http(80)),
    service('type', {}, { type: 'LoadBalancer', externalTrafficPolicy: 'Local', sessionAffinity: 'ClientIP' }),
  ];
  const second = [
    workload('strategy', {}, {}, { strategy: { type: 'Recreate' } }),
    statefulSet('set', { replicas: 0, spec: { updateStrategy: { type: 'OnDelete' } } }),
    pod({ httpGet: { port: 80 } }, { valueFrom }, { configMap: { name: 'c' } }, { type: 'RuntimeDefault' }),
    budget({ maxUnavailable: 1 }),
    ingress({ name: 'http' }),
    service('shared', {}, http(8080)),
    service('type', {}, { type: 'ClusterIP', sessionAffinity: 'None' }),
    service('adopted', {}, http(8080)),
  ];
  source(sandbox, first);
  await sandbox.succeed(APPLY);
  for (const each of first.slice(2, 6)) await sandbox.api.apply(sandbox.placed(each), 'operator');
  await sandbox.api.apply(sandbox.placed(workload('pod', { env: [{ name: 'INJECTED', value: 'b' }] })), 'injector');
  await sandbox.api.patch(sandbox.placed(service('type')), { spec: { loadBalancerSourceRanges: ['10.0.0.0/8'] } });
  await sandbox.api.create(sandbox.placed(service('adopted', {}, http(80))), 'kubectl-client-side-apply');
  const all = () => Promise.all(second.map((each) => sandbox.live(each)));
  const uids = (await all()).map(({ metadata }) => metadata.uid);
  source(sandbox, second);

  const planned = await plan(sandbox, await plannerEnv(sandbox));

  expect(changeOf(planned, 'strategy').diff).toMatch(/^- +rollingUpdate:/m);
  expect(changeOf(planned, 'strategy').facts).toHaveLength(2);
  expect(notesOf(planned, 'field-owner').join('\n')).toContain('env[name=MODE].value (set by operator)');
  expect(notesOf(planned, 'ignored-change')).toEqual([]);
  const applied = await sandbox.succeed([...APPLY, '--output', 'json']);
  expect(applied.json.plan.digest).toBe(planned.digest);
  const after = await all();
  expect(after).toMatchObject(second.map((each, index) => (index === 2 ? {} : each)));
  expect(after[2].spec.template.spec.containers[0].env).toEqual([
    { name: 'MODE', valueFrom },
    { name: 'INJECTED', value: 'b' },
  ]);
  expect(after[5].spec.ports).toEqual([{ name: 'http', port: 8080, targetPort: 8080, protocol: 'TCP' }]);
  expect(changesOf((await sandbox.succeed(['plan', '--output', 'json'])).json)).toEqual([]);

  await sandbox.api.apply(sandbox.placed(budget({ maxUnavailable: 1 })), 'operator');
  await sandbox.succeed(['rollback', 'app', '1', '--no-wait']);
  const restored = await all();
  expect(restored.map(({ metadata }) => metadata.uid)).toEqual(uids);
  expect([restored[0].spec.strategy.type, restored[3].spec]).toEqual(['RollingUpdate', { minAvailable: 1 }]);
});

test.concurrent('managed fields at an old API version neither block a change nor keep a field', async ({ sandbox }) => {
  const group = `${sandbox.id}.example.com`;
  const definition = crd(group, 'Door');
  const version = (name: string, storage: boolean, more = {}) => {
    const spec = { type: 'object', properties: { port: { type: 'integer' }, note: { type: 'string' }, ...more } };
    const status = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status } } };
    return { name, served: true, storage, subresources: { status: {} }, schema };
  };
  const define = (...versions: Loose[]) =>
    sandbox.api.define({ ...definition, spec: { ...definition.spec, versions } });
  const door = (name: string, served: string, spec = {}) => object(`${group}/${served}`, 'Door', name, {}, { spec });
  const next = version('v1', true, { access: { type: 'string', default: 'deny' } });
  const old = { port: 80, note: 'side' };
  await define(version('v1beta1', true));
  source(
    sandbox,
    ['moved', 'late', 'touched'].map((name) => door(name, 'v1beta1', old)),
  );
  await sandbox.succeed(APPLY);
  await sandbox.api.patchStatus(sandbox.placed(door('moved', 'v1beta1')), { open: true });
  await define(next, version('v1beta1', false));

  const moved = door('moved', 'v1', { port: 81, access: 'allow' });
  source(sandbox, [moved, door('late', 'v1beta1', old), door('touched', 'v1beta1', old)]);
  await sandbox.succeed(APPLY);
  expect(await sandbox.live(moved)).toMatchObject({ status: { open: true } });
  expect((await sandbox.live(moved)).spec).toEqual(moved.spec);

  const rest = ['late', 'touched'].map((name) => door(name, 'v1', { port: 80 }));
  const touch = (each: Loose, value: string) =>
    sandbox.api.patch(sandbox.placed(each), { metadata: { labels: { value } } });
  for (const each of rest) await touch(each, 'a');
  await sandbox.api.patchStatus(definition, { storedVersions: ['v1'] });
  await define(next);
  await eventually('the old version to go', () =>
    sandbox.api.request('GET', `/apis/${group}/v1beta1`).then(
      () => false,
      () => true,
    ),
  );
  await touch(rest[1], 'b');
  source(sandbox, [moved, ...rest]);
  await sandbox.succeed(APPLY);
  for (const each of rest) expect((await sandbox.live(each)).spec).toEqual({ port: 80, access: 'deny' });
  expect(changesOf(await plan(sandbox))).toEqual([]);
});

test.concurrent('a change that the server ignores is made, or warned of for as long as it lasts', async ({
  sandbox,
}) => {
  const defaults = { imagePullPolicy: 'IfNotPresent', resources: { requests: { cpu: '500m' } } };
  source(sandbox, [
    service('headless', {}, { clusterIP: 'None' }),
    service('plain', {}, { type: 'ClusterIP', ports: [{ port: 80, targetPort: 80, protocol: 'TCP' }] }),
    workload('account', defaults, { serviceAccountName: 'robot' }),
  ]);
  await sandbox.succeed(APPLY);
  const rest = [service('plain'), workload('account', { resources: { requests: { cpu: '0.5' } } })];
  source(sandbox, [service('headless'), ...rest]);
  const warnings = [expect.stringContaining('keeps the old value of spec.clusterIP,')];

  const applied = await sandbox.succeed([...APPLY, '--output', 'json']);

  expect(notesOf(applied.json.plan, 'ignored-change')).toEqual(warnings);
  expect((await sandbox.live(rest[1])).spec.template.spec).not.toHaveProperty('serviceAccountName');
  const next = await plan(sandbox);
  expect([changesOf(next), notesOf(next, 'ignored-change')]).toEqual([[], warnings]);
  source(sandbox, [service('headless', {}, { clusterIP: 'None' }), ...rest]);
  expect(notesOf(await plan(sandbox), 'ignored-change')).toEqual([]);
});

test.concurrent('an immutable change names the changed field and shows a redacted diff', async ({ sandbox }) => {
  const release = (n: number) => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: `${n}Gi` } } };
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
    const recreated = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
    source(sandbox, [
      statefulSet('db', { replicas: 0, image: `db:${n}`, spec: { volumeClaimTemplates } }),
      claim('disk', {}, n === 1 ? 'standard' : 'on-demand'),
      { ...secret('sealed', { password: `correct-horse-${n}` }), immutable: true },
      job('task', { image: `task:${n}`, annotations: recreated }),
    ]);
  };
  release(1);
  await sandbox.succeed(APPLY);
  release(2);

  const { code, json, output } = await sandbox.tazuna(['plan', '--output', 'json']);

  const problemOf = (name: string) => json.error.problems.find(({ message }: Loose) => message.includes(`/${name}:`));
  expect(code).toBe(1);
  expect(problemOf('db').message).toContain(
    ': spec.volumeClaimTemplates[0].spec.resources.requests.storage is immutable',
  );
  expect(problemOf('db').diff).toMatch(/^\+ +storage: 2Gi/m);
  expect(problemOf('db').diff).not.toMatch(/^- +volumeMode/m);
  expect(problemOf('disk').message).toContain(': spec.storageClassName is immutable');
  expect(problemOf('sealed').diff).toMatch(/^\+ +password: /m);
  expect(output).not.toMatch(new RegExp(`correct-horse|${btoa('correct-hors')}`));
  expect((await sandbox.tazuna(['plan'])).stderr).toMatch(/\+ +storage: 2Gi/);
});

test.concurrent('fields of Flux and Argo CD are taken over, also in an object that is already ours', async ({
  sandbox,
}) => {
  const managers = ['kustomize-controller', 'helm-controller', 'argocd-controller', 'argocd-application-controller'];
  const both = { stays: '1', goes: '1' };
  const names = [...managers, 'adopted'];
  for (const manager of managers) await sandbox.api.create(sandbox.placed(configMap(manager, both)), manager);
  source(
    sandbox,
    names.map((name) => configMap(name, both)),
  );
  await sandbox.succeed(APPLY);
  await sandbox.api.apply(
    sandbox.placed(configMap('adopted', both, { labels: { flux: 'a' } })),
    'kustomize-controller',
  );
  expect(changesOf(await plan(sandbox))).toEqual([]);

  source(
    sandbox,
    names.map((name) => configMap(name, { stays: '1' })),
  );
  await sandbox.succeed(APPLY);

  for (const name of names) expect((await sandbox.live(configMap(name))).data, name).toEqual({ stays: '1' });
});
