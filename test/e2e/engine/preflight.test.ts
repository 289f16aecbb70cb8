// Confirms each kind of finding against the real controllers and the real scheduler. No kubelet runs here.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { type Daemon, startDaemon } from '../../support/daemon.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, configMap, daemonSet, deployment, namespace, object, statefulSet } from '../../support/objects.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { toolPath } from '../../support/tools.ts';

let plane: ControlPlane;
let scheduler: Daemon;

beforeAll(async () => {
  plane = await startControlPlane();
  const { kubeconfig, folder } = plane.info;
  const flags = [`--kubeconfig=${kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
  scheduler = startDaemon(toolPath('kube-scheduler'), flags, join(folder, 'kube-scheduler.log'));
  for (const [pool, cpu, taints] of [
    ['web', '4', []],
    ['batch', '32', [{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }]],
  ] as const) {
    const node = await plane.api.apply(object('v1', 'Node', pool, { labels: { pool } }, { spec: { taints } }));
    const size = { cpu, memory: '64Gi', pods: '110' };
    await plane.api.patchStatus(node, { capacity: size, allocatable: size });
  }
});

afterAll(async () => {
  await scheduler?.stop();
  await plane?.stop();
});

async function newSandbox(): Promise<Sandbox> {
  const sandbox = await Sandbox.create({ ...inject('testbed'), ...plane.info });
  sandbox.reusesProcesses = true;
  onTestFinished(() => sandbox.dispose());
  return sandbox;
}

const main = (fields: object) => ({ containers: [{ name: 'main', image: 'app:1', ...fields }] });
const cpu = (amount: string) => main({ resources: { limits: { cpu: amount } } });
const workload = (name: string, podSpec: object) => deployment(name, { podSpec });
const declare = (sandbox: Sandbox, objects: unknown[]) =>
  sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });

/** Applies without waiting, and returns the findings by the name of their object. */
async function apply(sandbox: Sandbox, objects: unknown[]): Promise<Record<string, string>> {
  declare(sandbox, objects);
  const { json } = await sandbox.succeed(['apply', '--no-wait', '--output', 'json']);
  const messages: string[] = json.plan.notes
    .filter(({ topic }: Loose) => topic === 'preflight')
    .map(({ message }: Loose) => message);
  return Object.fromEntries(messages.map((message) => [/\/([\w-]+):/.exec(message)?.[1], message]));
}

const listOf = ({ api, namespace }: Sandbox, kind: string, labelSelector = '') =>
  api.list({ apiVersion: 'v1', kind, namespace }, { labelSelector });

/** Waits for a controller or the scheduler to report this about the workload or its pods. */
function reported(sandbox: Sandbox, name: string, reason: RegExp): Promise<unknown> {
  const isIt = (event: Loose) => event.involvedObject.name.startsWith(name) && reason.test(event.message);
  return eventually(`${name} to report ${reason}`, async () => (await listOf(sandbox, 'Event')).some(isIt));
}

function scheduled(sandbox: Sandbox, name: string, image = 'app:1'): Promise<unknown> {
  const isIt = ({ spec }: Loose) => spec.nodeName && spec.containers[0].image === image;
  return eventually(`${name} to get a node`, async () => (await listOf(sandbox, 'Pod', `app=${name}`)).some(isIt));
}

test('the pods that it warns of are refused or stay pending, and the others get a node', async () => {
  const sandbox = await newSandbox();
  const { api } = sandbox;
  const labels = { 'pod-security.kubernetes.io/enforce': 'baseline', policed: sandbox.id };
  await api.patch(namespace(sandbox.namespace), { metadata: { labels } });
  const limits = [{ type: 'Container', max: { memory: '1Gi' } }];
  await api.apply(sandbox.placed(object('v1', 'LimitRange', 'limits', {}, { spec: { limits } })));
  const ADMISSION = 'admissionregistration.k8s.io/v1';
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }];
  const validations = [
    { expression: 'has(object.metadata.ownerReferences)', message: 'no bare pods' },
    { expression: "!object.spec.containers[0].image.endsWith(':latest')", message: 'pin the image' },
  ];
  const matchConstraints = { resourceRules, namespaceSelector: { matchLabels: { policed: sandbox.id } } };
  await api.apply(
    object(ADMISSION, 'ValidatingAdmissionPolicy', 'pods', {}, { spec: { matchConstraints, validations } }),
  );
  const binding = { policyName: 'pods', validationActions: ['Deny'] };
  await api.apply(object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'pods', {}, { spec: binding }));
  const bare = object('v1', 'Pod', 'bare', {}, { spec: main({}) });
  const dryRun = () => api.request('POST', `/api/v1/namespaces/${sandbox.namespace}/pods?dryRun=All`, bare);
  await eventually('the policy to take effect', () =>
    dryRun().then(
      () => false,
      ({ message }) => message.includes('no bare pods'),
    ),
  );

  const nodeSelectorTerms = [{ matchExpressions: [{ key: 'pool', operator: 'NotIn', values: ['web', 'batch'] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'gone' } }];
  // Each is the object, our finding, and what Kubernetes then reports.
  const failing: [Loose, RegExp, RegExp][] = [
    [workload('account', { serviceAccountName: 'gone' }), /needs ServiceAccount/, /serviceaccount "gone" not found/],
    [workload('priority', { priorityClassName: 'gone' }), /needs PriorityClass/, /no PriorityClass/],
    [workload('volume', { volumes }), /needs PersistentVolumeClaim/, /persistentvolumeclaim "gone" not found/],
    [claim('storage', {}, 'gone'), /needs StorageClass/, /storageclass.* "gone" not found/],
    [workload('security', { hostPID: true }), /violates PodSecurity/, /violates PodSecurity/],
    [workload('range', main({ resources: { limits: { memory: '2Gi' } } })), /maximum memory/, /maximum memory/],
    [deployment('policy', { image: 'app:latest' }), /pin the image/, /pin the image/],
    [workload('selector', { nodeSelector: { pool: 'gpu' } }), /pool=gpu/, /didn't match Pod's node affinity/],
    [workload('affinity', { affinity }), /node affinity on pool/, /didn't match Pod's node affinity/],
    [workload('taint', { nodeSelector: { pool: 'batch' } }), /dedicated=batch/, /untolerated taint/],
    [workload('size', cpu('8')), /requests 8 of cpu/, /Insufficient cpu/],
  ];
  const starting = [
    workload('tolerant', { ...cpu('8'), tolerations: [{ key: 'dedicated', operator: 'Exists' }] }),
    workload('new-account', { serviceAccountName: 'new', priorityClassName: 'new' }),
    statefulSet('ordinal'),
    daemonSet('agent'),
  ];
  const others = [
    object('v1', 'ServiceAccount', 'new'),
    object('scheduling.k8s.io/v1', 'PriorityClass', 'new', {}, { value: 1 }),
    daemonSet('nowhere', { podSpec: { nodeSelector: { pool: 'gpu' } } }),
  ];

  const findings = await apply(sandbox, [...failing.map(([one]) => one), ...starting, ...others]);

  expect(findings).toEqual(
    Object.fromEntries(failing.map(([one, ours]) => [one.metadata.name, expect.stringMatching(ours)])),
  );
  for (const [one, , theirs] of failing) await reported(sandbox, one.metadata.name, theirs);
  for (const one of starting) await scheduled(sandbox, one.metadata.name);
});

test('a full quota stops a surge and a scale-up, but not a rollout that removes a pod first', async () => {
  const sandbox = await newSandbox();
  const names = ['surge', 'replace', 'grow'];
  // Each workload has a quota of its own, by its PriorityClass.
  const quotas = names.map((name) => {
    const matchExpressions = [{ scopeName: 'PriorityClass', operator: 'In', values: [name] }];
    const spec = { hard: { 'requests.cpu': '200m' }, scopeSelector: { matchExpressions } };
    return sandbox.placed(object('v1', 'ResourceQuota', name, {}, { spec }));
  });
  for (const name of names)
    await sandbox.api.apply(object('scheduling.k8s.io/v1', 'PriorityClass', name, {}, { value: 1 }));
  for (const quota of quotas) await sandbox.api.apply(quota);
  const allUse = (amount: string) =>
    eventually(`each quota to have ${amount} in use`, async () =>
      (await listOf(sandbox, 'ResourceQuota')).every(({ status }) => status.used?.['requests.cpu'] === amount),
    );
  const app = (name: string, image: string, spec = {}) =>
    deployment(name, {
      replicas: 2,
      spec,
      podSpec: { priorityClassName: name, ...main({ image, resources: { limits: { cpu: '100m' } } }) },
    });
  await allUse('0');
  expect(
    await apply(
      sandbox,
      names.map((name) => app(name, 'app:1')),
    ),
  ).toEqual({});
  await allUse('200m');
  for (const name of names) {
    await eventually(
      `${name} to count its pods`,
      async () => (await sandbox.live(deployment(name))).status.replicas === 2,
    );
  }

  const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
  const findings = await apply(sandbox, [
    app('surge', 'app:2'),
    app('replace', 'app:2', { strategy }),
    app('grow', 'app:1', { replicas: 3 }),
  ]);

  expect(findings).toEqual({
    surge: expect.stringMatching(/beside the old ones .* would reach 300m, and the limit is 200m/),
    grow: expect.stringMatching(/would exceed .* would reach 300m/),
  });
  for (const name of ['surge', 'grow']) await reported(sandbox, name, /exceeded quota/);
  // Finish the deletion of the old pod, as a kubelet would.
  const pods = () => listOf(sandbox, 'Pod', 'app=replace');
  const old = await eventually('an old pod to go', async () =>
    (await pods()).find((pod) => pod.metadata.deletionTimestamp),
  );
  await sandbox.api.delete(old, { gracePeriodSeconds: 0 });
  await scheduled(sandbox, 'replace', 'app:2');
});

test("the planner's role covers every check, and a lesser identity is told what was left out", async () => {
  const sandbox = await newSandbox();
  declare(sandbox, [
    workload('secret', main({ envFrom: [{ secretRef: { name: 'gone' } }] })),
    workload('selector', { nodeSelector: { pool: 'gpu' } }),
    claim('storage', {}, 'gone'),
  ]);
  const { stdout } = await sandbox.succeed(['rbac', '--user', 'alice', '--namespaces', sandbox.namespace]);
  await sandbox.kubectl(['--namespace=', 'apply', '-f', '-'], stdout);
  await sandbox.kubectl(['create', 'rolebinding', 'bob', '--clusterrole=edit', '--user=bob']);
  await sandbox.kubectl([
    `--namespace=${sandbox.stateNamespace}`,
    'create',
    'rolebinding',
    'bob',
    '--clusterrole=edit',
    '--user=bob',
  ]);
  const notesFor = async (user: 'alice' | 'bob') => {
    const KUBECONFIG = sandbox.writeKubeconfig({ user: { token: plane.info.tokens[user] } });
    const { json } = await sandbox.succeed(['plan', '--output', 'json'], { env: { KUBECONFIG } });
    return json.notes.map(({ topic, message }: Loose) => `${topic} ${message}`).sort();
  };
  const [secret, selector, storage] = [/needs Secret/, /fit no node/, /needs StorageClass/].map((one) =>
    expect.stringMatching(one),
  );

  expect(await notesFor('alice')).toEqual([secret, selector, storage]);
  expect(await notesFor('bob')).toEqual([expect.stringMatching(/^not-checked .* may not .*list Node objects/), secret]);

  const status = configMap('cluster-autoscaler-status', {}, { namespace: 'kube-system' });
  await sandbox.api.apply(status);
  expect(await notesFor('alice')).toEqual([secret, storage]);
  await sandbox.api.delete(status);
});
