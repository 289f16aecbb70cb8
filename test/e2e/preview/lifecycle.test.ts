import { once } from 'es-toolkit';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, configMap, job, namespace, object } from '../../support/objects.ts';
import { app, flagsFor, inPreview, previewNamespace, previewsOf, projectFile, settings } from './project.ts';

const ingress = (host: string) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
    'web',
    { annotations: { 'werf.io/track-termination-mode': 'NonBlocking' } },
    { spec: { rules: [{ host }] } },
  );

test.concurrent('a preview takes no namespace and no host that is not its own', async ({ sandbox }) => {
  const failure = async (...args: string[]) => (await sandbox.tazuna([...args, '-o', 'json'])).json.error;
  const host = `${sandbox.id}.example.com`;
  sandbox.write({ ...projectFile(sandbox), ...app(ingress(host)) });
  await sandbox.api.apply(sandbox.placed(ingress(host)));
  await sandbox.api.apply(previewNamespace(sandbox, 2));

  expect(await failure('apply', '-e', 'preview')).toMatchObject({
    code: 'usage',
    remedy: expect.stringContaining('--preview'),
  });
  expect(await failure('apply', '--preview', 'pr-1')).toMatchObject({ code: 'usage' });
  expect(await failure('apply', '-e', 'preview', '--preview', 'main')).toMatchObject({ code: 'usage' });
  const taken = await failure('apply', ...flagsFor(1));
  expect([taken.code, taken.problems[0].message]).toEqual([
    'preview',
    expect.stringContaining(`Ingress ${sandbox.namespace}/web serves ${host}`),
  ]);
  expect(await failure('apply', ...flagsFor(2))).toMatchObject({
    message: expect.stringContaining('no preview made it'),
  });
  await sandbox.succeed(['destroy', ...flagsFor(2), '--force']);
  await sandbox.succeed(['previews', 'remove', '-e', 'preview', sandbox.namespace]);
  expect(await sandbox.writes()).toEqual([]);

  sandbox.write(app(ingress(`pr-1.${host}`)));
  const inRepository = (name: string) => ({ env: { GITHUB_REPOSITORY: name, GITHUB_WORKSPACE: sandbox.dir } });
  const workflow = { env: { ...inRepository(`acme/${sandbox.id}`).env, GITHUB_REPOSITORY_ID: sandbox.id } };
  await sandbox.succeed(['apply', ...flagsFor(1)], workflow);
  // A clone does not know the repository's ID, and must not erase it.
  await sandbox.succeed(['apply', ...flagsFor(1)], inRepository(`acme/${sandbox.id}`));
  const renamed = { env: { ...workflow.env, GITHUB_REPOSITORY: 'acme/renamed' } };
  const late = await sandbox.tazuna(
    ['previews', 'remove', '-e', 'preview', `${sandbox.unique('pr-1')}@never`],
    renamed,
  );
  expect([late.code, late.stderr]).toEqual([1, expect.stringContaining('another run has deployed it meanwhile')]);
  const stranger = inRepository(`other/${sandbox.id}`);
  expect((await sandbox.tazuna(['apply', ...flagsFor(1)], stranger)).stderr).toContain(
    `environment preview in acme/${sandbox.id}`,
  );
  await sandbox.succeed(['destroy', ...flagsFor(1), '--force'], stranger);
  expect((await sandbox.api.get(previewNamespace(sandbox, 1))).status.phase).toBe('Active');
});

test.concurrent('no gate, hook or broken file keeps a preview, and a stuck finalizer is named', async ({ sandbox }) => {
  const freezes = [{ name: 'always', from: '2000-01-01', until: '2999-01-01' }];
  const policies = [{ name: 'never', match: { actions: ['delete'] }, expression: 'false' }];
  const hook = job('drop-database', { image: 'testbed/crash', annotations: { 'helm.sh/hook': 'pre-delete' } });
  const stuck = configMap('stuck');
  sandbox.write({ ...projectFile(sandbox, {}, { freezes, policies }), ...app(settings('one'), claim('data'), hook) });
  const apply = (commit: string, ...more: string[]) => [
    'apply',
    ...flagsFor(1),
    '--prune',
    '--commit',
    commit,
    ...more,
  ];
  await sandbox.succeed(apply('one', '--if-deployed', 'none'));
  sandbox.write(app(settings('two'), hook));
  const late = await sandbox.tazuna(apply('late', '--if-deployed', 'none', '-o', 'json'));
  expect(late.json.error.code).toBe('superseded');
  await sandbox.succeed(apply('two', '--if-deployed', 'one'));
  expect(await inPreview(sandbox, 1, claim('data'))).toBeUndefined();

  const metadata = { name: 'stuck', namespace: sandbox.unique('pr-1'), finalizers: ['example.com/backup'] };
  await sandbox.api.apply({ ...stuck, metadata });
  sandbox.write({ 'tazuna.yaml': '{{ broken' });
  const KUBECONFIG = sandbox.writeKubeconfig({ context: 'production' });
  const destroy = ['destroy', ...flagsFor(1), '--force'];
  expect((await sandbox.tazuna(destroy, { env: { KUBECONFIG } })).stderr).toContain(
    'context "production" is not allowed',
  );
  expect((await sandbox.api.get(previewNamespace(sandbox, 1))).status.phase).toBe('Active');

  const first = await sandbox.tazuna([...destroy, '--timeout', '15s', '-o', 'json']);
  expect(first.json.previews).toMatchObject([
    { status: 'terminating', hookFailure: expect.stringContaining('drop-database') },
  ]);
  await eventually('the finalizer to be named', async () => {
    const { code, stderr } = await sandbox.tazuna([...destroy, '--timeout', '2s']);
    return code === 1 && stderr.includes('example.com/backup');
  });

  sandbox.write({ ...projectFile(sandbox), ...app(settings('three')) });
  const reopened = sandbox.spawn(apply('three', '--if-deployed', 'none'));
  await reopened.printed('to be deleted');
  await sandbox.api.patch({ ...stuck, metadata }, { metadata: { finalizers: null } });
  expect(await reopened.done).toMatchObject({ code: 0 });
  expect((await inPreview(sandbox, 1, settings(''))).data).toEqual({ mode: 'three' });
});

test.concurrent('an older run that reaches the lock last does not overwrite a newer one', async ({ sandbox }) => {
  const apply = (commit: string, seen: string) => [
    'apply',
    ...flagsFor(1),
    '--commit',
    commit,
    '--if-deployed',
    seen,
    '-o',
    'json',
  ];
  sandbox.write({ ...projectFile(sandbox), ...app(settings('older')) });
  const proxy = await sandbox.faultProxy();
  const deployNewer = once(() => {
    sandbox.write(app(settings('newer')));
    return sandbox.succeed(apply('newer', 'older')).then(() => sandbox.write(app(settings('older'))));
  });
  proxy.add({ match: /^(POST|PUT) .*leases/, run: deployNewer });

  const older = await sandbox.tazuna(apply('older', 'none'), { env: { KUBECONFIG: proxy.kubeconfig } });

  expect(older.json).toMatchObject({ outcome: 'refused', error: { code: 'superseded' } });
  expect((await inPreview(sandbox, 1, settings(''))).data).toEqual({ mode: 'newer' });
});

test.concurrent('runs that race for the last places never pass max, and evict no one', async ({ sandbox }) => {
  sandbox.write({ ...projectFile(sandbox, { max: 2 }), ...app(settings('one')) });
  await sandbox.succeed(['apply', ...flagsFor(9)]);
  // Each run has counted the previews before any of them creates its namespace.
  const proxy = await sandbox.faultProxy();
  let waiting = 0;
  const run = () => ++waiting && eventually('the other runs', () => waiting === 3);
  proxy.add({ match: /^POST \/api\/v1\/namespaces\?/, times: 3, run });
  const env = { KUBECONFIG: proxy.kubeconfig };
  const outcomes = await Promise.all(
    [1, 2, 3].map((number) => sandbox.tazuna(['apply', ...flagsFor(number), '-o', 'json'], { env })),
  );

  expect(waiting).toBe(3);
  expect(outcomes.map(({ json }) => json.error?.code ?? json.outcome).sort()).toEqual([
    'preview-limit',
    'preview-limit',
    'succeeded',
  ]);
  await eventually('the losers to be gone', async () => (await previewsOf(sandbox)).length === 2);
  expect((await sandbox.api.get(namespace(sandbox.unique('pr-9')))).status.phase).toBe('Active');
  await sandbox.succeed(['apply', ...flagsFor(9)]);
});
