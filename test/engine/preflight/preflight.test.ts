import { expect, test } from 'vitest';
import { claim, configMap, deployment, namespace, object, secret, statefulSet } from '../../support/objects.ts';
import { create, keep, main, remove, runPreflight, type Scene, update, web } from './scene.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const SECURITY = 'violates PodSecurity "baseline:latest": privileged';
const LIMIT = 'maximum cpu usage per Container is 1, but limit is 2';
const WEBHOOK = 'admission webhook "pods.example.com" denied the request: no';
const POLICY = "ValidatingAdmissionPolicy 'signed' with binding 'signed' denied request: no";
const range = object('v1', 'LimitRange', 'limits');
const account = object('v1', 'ServiceAccount', 'web');
const policy = object(ADMISSION, 'ValidatingAdmissionPolicy', 'signed');
const hooks = (name: string) => object(ADMISSION, 'ValidatingWebhookConfiguration', 'w', {}, { webhooks: [{ name }] });
const refused = (refusal: string, ...others: unknown[]): Scene => ({ plan: [create(web()), ...others], refusal });
const withNewAccount = (refusal: string): Scene => ({
  plan: [create(web({ serviceAccountName: 'web' })), create(account)],
  refusal,
});
const needs = (name: string) => main({ envFrom: [{ secretRef: { name } }] });

test.for<[string, Scene, string]>([
  [
    'Pod Security',
    refused(SECURITY),
    `Deployment shop/web: The server would refuse its pods: ${SECURITY}. Change the pod template, or`,
  ],
  ['a LimitRange', refused(LIMIT, keep(range)), "namespace's LimitRange"],
  ['a webhook', refused(WEBHOOK), WEBHOOK],
  ['a policy', refused(POLICY, keep(policy)), POLICY],
  ['Pod Security beside a new LimitRange', refused(SECURITY, create(range)), SECURITY],
  ['a webhook beside another', refused(WEBHOOK, create(hooks('other.example.com'))), WEBHOOK],
  ['Pod Security with a new account', withNewAccount(SECURITY), SECURITY],
  [
    'a missing account, once',
    { plan: [create(web({ serviceAccountName: 'web' }))], refusal: 'error looking up service account shop/web' },
    'needs ServiceAccount',
  ],
])('warns of %s', async ([, scene, message]) => {
  expect((await runPreflight(scene)).messages).toEqual([expect.stringContaining(message)]);
});

test.for<[string, Scene]>([
  ['a namespace that the plan creates', refused('namespaces "shop" not found', create(namespace('shop')))],
  ['a namespace that the plan relabels', refused(SECURITY, update(namespace('shop'), namespace('shop')))],
  ['a LimitRange that the plan changes', refused(LIMIT, update(range, range))],
  ['a LimitRange that the plan deletes', refused(LIMIT, remove(range))],
  ['a webhook that the plan changes', refused(WEBHOOK, create(hooks('pods.example.com')))],
  ['a policy that the plan changes', refused(POLICY, update(policy, policy))],
  ['a policy that the plan deletes', refused(POLICY, remove(policy))],
  ["a policy engine's new exception", refused(WEBHOOK, create(object('kyverno.io/v2', 'PolicyException', 'e')))],
  ['a policy that saw the Pod without its new account', withNewAccount(POLICY)],
  [
    'a new RuntimeClass',
    refused(
      'pod rejected: RuntimeClass "gvisor" not found',
      create(object('node.k8s.io/v1', 'RuntimeClass', 'gvisor')),
    ),
  ],
])('is silent on %s', async ([, scene]) => {
  expect((await runPreflight(scene)).messages).toEqual([]);
});

test("the dry run's Pod has its owner, labels and claims, but no account that is yet to be made", async () => {
  const options = { podSpec: { serviceAccountName: 'web' }, spec: { volumeClaimTemplates: [claim('data')] } };
  const { pods } = await runPreflight({ plan: [create(statefulSet('db', options)), create(account)] });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data-db-0' } }];
  const metadata = { labels: { app: 'db' }, ownerReferences: [{ kind: 'StatefulSet', name: 'db' }] };
  expect(pods).toMatchObject([{ metadata, spec: { volumes, serviceAccountName: undefined } }]);
});

test('sends all its requests at once, each once, and none for what the plan has read', async () => {
  const workloads = ['live', 'live', 'planned'].map((name, index) =>
    create(deployment(`d${index}`, { podSpec: needs(name) })),
  );
  const plan = [...workloads, keep(secret('planned', {})), remove(configMap('old')), create(claim('data'))];
  const { requests, sentAtOnce } = await runPreflight({ plan });
  expect(sentAtOnce).toBe(requests.length);
  const count = (request: string) => requests.filter((one) => one === request).length;
  expect(['get Secret', 'list Node', 'list ResourceQuota', 'create Pod'].map(count)).toEqual([1, 1, 1, 3]);
});

test.for<[string, Scene]>([
  ['no pod changes', { plan: [keep(web(needs('db'))), update(configMap('c'), configMap('c', { key: 'new' }))] }],
  ["only a workload's labels change", { plan: [update(web(), web({}, { labels: { team: 'a' } }))] }],
  ['it is off', { plan: [create(web(needs('db')))], mode: 'off' }],
])('asks nothing when %s', async ([, scene]) => {
  expect(await runPreflight(scene)).toMatchObject({ requests: [], notes: [] });
});

test('says once what the identity may not read, and denies nothing for it', async () => {
  const plan = ['a', 'b'].map((name) => create(deployment(name, { podSpec: needs(name) })));
  const { notes } = await runPreflight({
    plan,
    mode: 'deny',
    failures: { Secret: 'forbidden', Node: 'forbidden', Pod: 'forbidden' },
  });
  const message =
    'Preflight did not check everything. This identity may not get Secret objects, list Node objects, create a Pod in a dry run.';
  expect(notes).toEqual([{ severity: 'info', topic: 'not-checked', message }]);
});

test.for([
  ['warn', undefined],
  ['deny', true],
] as const)('under %s, a finding or an outage denies: %s', async ([mode, denies]) => {
  const { notes } = await runPreflight({ plan: [create(web(needs('db')))], mode, failures: { Node: 'unreachable' } });
  expect(notes.map((note) => note.denies)).toEqual([denies, denies]);
});
