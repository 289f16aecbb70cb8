import { expect } from 'vitest';
import { Api } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, deployment, job, namespace, object, pod, secret } from '../../support/objects.ts';
import { flagsFor, previewNamespace, previewsOf, projectFile } from './project.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const POD_SECURITY = 'pod-security.kubernetes.io/enforce';

test('the identity of rbac --preview runs a whole preview, and the server confines it', async ({ sandbox }) => {
  const { id, api } = sandbox;
  const [own, role] = [sandbox.unique('pr-1'), sandbox.unique('previewer')];
  const notAwaited = { annotations: { 'werf.io/track-termination-mode': 'NonBlocking' } };
  const chart = sandbox.chart('web', [
    deployment('web'),
    job('bye', { annotations: { 'helm.sh/hook': 'pre-delete' } }),
    configMap('found', { size: '{{ lookup `v1` `Secret` .Release.Namespace `none` | len }}' }),
    object('networking.k8s.io/v1', 'Ingress', 'web', notAwaited, {
      spec: { rules: [{ host: `pr-1.${id}.example.com` }] },
    }),
  ]);
  sandbox.write(projectFile(sandbox, { max: 5 }, { manifests: [chart] }));
  await api.apply(sandbox.placed(secret('database', { password: 'production-password' })));
  await api.apply(previewNamespace(sandbox, 7));
  await sandbox.kubectl(
    ['apply', '-n', '', '-f', '-'],
    (await sandbox.succeed(['rbac', '--preview', '-e', 'preview'])).stdout,
  );
  const { token, user } = await api.serviceAccount(role, 'tazuna-previewer');
  const env = { KUBECONFIG: sandbox.writeKubeconfig({ user: { token } }) };
  const previewer = new Api(sandbox.testbed, token);
  const refusal = (request: Promise<unknown>) =>
    request.then(
      () => 'allowed',
      (error) => `${error.status} ${error.message}`,
    );
  const labelled = (name: string, labels: object) =>
    namespace(name, { labels: { 'tazuna.pepabo.com/preview': 'pr-3', ...labels } });
  const tryToCreate = (body: unknown) => refusal(previewer.request('POST', '/api/v1/namespaces?dryRun=All', body));
  await eventually('the policies to take effect', async () => {
    const answers = [
      await tryToCreate(namespace(sandbox.unique('x'))),
      await tryToCreate(labelled(sandbox.unique('pr-3'), {})),
    ];
    return answers[0]?.includes('may only create') && answers[1]?.includes('Pod Security');
  });

  const plan = await sandbox.succeed(['plan', ...flagsFor(1), '-o', 'json'], { env });
  expect(plan.json.notes.map(({ message }) => message).join()).toContain('may not list Ingress');
  await sandbox.succeed(['apply', ...flagsFor(1)], { env });
  await sandbox.succeed(['apply', ...flagsFor(1), '--sync', '--image', 'app=app:2'], { env });
  await sandbox.succeed(['status', ...flagsFor(1)], { env });
  expect((await sandbox.tazuna(['apply', ...flagsFor(2)], { env })).stderr).toContain(`Ingress ${own}/web serves`);

  const bindingIn = (place: string | undefined, name: string, account = user) =>
    object(
      RBAC,
      place ? 'RoleBinding' : 'ClusterRoleBinding',
      sandbox.unique('more'),
      { namespace: place },
      {
        roleRef: { kind: 'ClusterRole', name },
        subjects: [{ kind: 'User', name: account }],
      },
    );
  const relabel = (client: Api, name: string, labels: object) =>
    client.patch(namespace(name), { metadata: { labels } });
  const privileged = pod('root', { namespace: own, podSpec: { hostPID: true } });
  const attempts = {
    "read production's Secret": () =>
      previewer.request('GET', `/api/v1/namespaces/${sandbox.namespace}/secrets/database`),
    'list all Secrets': () => previewer.list({ apiVersion: 'v1', kind: 'Secret' }),
    "list production's ConfigMaps": () =>
      previewer.list({ apiVersion: 'v1', kind: 'ConfigMap', namespace: sandbox.namespace }),
    'write to production': () => previewer.create(sandbox.placed(configMap('intruder'))),
    'bind itself in production': () => previewer.create(bindingIn(sandbox.namespace, role)),
    'bind itself in a namespace that only has the name': () =>
      previewer.create(bindingIn(sandbox.unique('pr-7'), role)),
    'bind itself everywhere': () => previewer.create(bindingIn(undefined, role)),
    'mark production as a preview': () =>
      relabel(previewer, sandbox.namespace, { 'tazuna.pepabo.com/preview': 'pr-3' }),
    'mark a namespace that has the name': () =>
      relabel(previewer, sandbox.unique('pr-7'), { 'tazuna.pepabo.com/preview': 'pr-7', [POD_SECURITY]: 'baseline' }),
    'delete production': () => previewer.delete(namespace(sandbox.namespace)),
    'delete a namespace that only has the name': () => previewer.delete(previewNamespace(sandbox, 7)),
    'create another namespace': () =>
      previewer.create(labelled(sandbox.unique('other'), { [POD_SECURITY]: 'baseline' })),
    'create a preview without Pod Security': () =>
      previewer.create(labelled(sandbox.unique('pr-3'), { [POD_SECURITY]: 'privileged' })),
    'drop Pod Security': () => relabel(previewer, own, { [POD_SECURITY]: null }),
    'pin an old Pod Security': () => relabel(previewer, own, { [`${POD_SECURITY}-version`]: 'v1.0' }),
    'run a privileged pod': () => previewer.create(privileged),
  };
  for (const [what, attempt] of Object.entries(attempts)) expect(await refusal(attempt()), what).toMatch(/^403 /);

  const application = await api.serviceAccount(own, 'application');
  await previewer.create(bindingIn(own, role, application.user));
  const delegate = new Api(sandbox.testbed, application.token);
  await eventually('an account of the preview to be refused by the policy', async () =>
    (await refusal(relabel(delegate, own, { [POD_SECURITY]: 'privileged' }))).includes('must keep its label'),
  );
  for (const client of [previewer, delegate]) client.close();

  const destroyed = await sandbox.succeed(['destroy', ...flagsFor(1), '--force', '-o', 'json'], { env });
  expect(destroyed.json.previews.map(({ status, hookFailure }) => [status, hookFailure])).toEqual([
    ['removed', undefined],
  ]);
  expect((await sandbox.writes(user)).some(({ name, dryRun }) => name === 'bye' && !dryRun)).toBe(true);
  expect(await previewsOf(sandbox)).toEqual(['pr-7']);
});
