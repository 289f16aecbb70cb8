import { expect } from 'vitest';
import { configMap, deployment, object, secret } from '../../support/objects.ts';
import { canary, documents, plainObjects, test, withEnv, withFile } from './canary.ts';

const PASSWORD = '{{ .Values.password }}';
const LOGIN = '{{ werf_secret_file `login` }}';
const HELM_TEMPLATE = `{{ dump_debug .Values }}${documents(withEnv('helm-env', `db://${PASSWORD}@db`), withFile('helm-file', LOGIN))}`;
const HELMFILE_TEMPLATE = documents(withEnv('op-env', PASSWORD), withFile('op-file', PASSWORD));
const BY_HAND = { 'override-reason': 'test' };

test.concurrent('no secret shows in takeover, drift, rotation, rollback or removal', async ({
  canaries,
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  const everySource = (generation: string) =>
    canaries.project(
      canaries.kustomize('plain', documents(...plainObjects(generation))),
      canaries.helm('chart', HELM_TEMPLATE, generation),
      canaries.helmfile('release', HELMFILE_TEMPLATE, generation),
      canaries.genesis('envfile', generation),
      canaries.genesis('onepassword', generation),
      canaries.oras('artifact'),
    );
  const deploy = async (changes) => {
    const pull = repository.open(changes);
    const plan = await canaries.run(repository.pullRequestEvent(pull), 0);
    await canaries.run(repository.merge(pull), 0);
    return plan;
  };
  const liveDsn = async () =>
    (await sandbox.live(deployment('helm-env'))).spec.template.spec.containers[0].env[0].value;

  // Client-side apply copies each value into the last-applied annotation.
  const byKubectl = [...plainObjects('kubectl'), withEnv('op-env', canary('op-var', 'kubectl'))];
  await sandbox.kubectl(['apply', '-f', '-'], documents(...byKubectl));
  const first = await deploy(everySource('one'));
  expect(JSON.parse(first.outputs.summary)).toMatchObject({ create: 6, update: 4 });
  expect(first.log).toMatch(/password.*\(hidden\)/);
  expect(await liveDsn()).toContain(canary('secret-values', 'one'));

  const [data, , marked] = plainObjects('edited');
  for (const edit of [
    data,
    marked,
    withEnv('op-env', canary('op-var', 'edited')),
    withFile('helm-file', canary('secret-file', 'edited')),
  ]) {
    await sandbox.api.patch(sandbox.placed(edit), edit, 'kubectl-edit');
  }
  await canaries.run(repository.branchEvent('schedule'), 0);
  expect(repository.issues[0].body).toContain('4 modified');

  expect(JSON.parse((await deploy(everySource('two'))).outputs.summary)).toMatchObject({ update: 9 });

  const rollback = { ...BY_HAND, command: 'rollback', only: 'chart' };
  await canaries.run(repository.branchEvent('workflow_dispatch'), 0, { inputs: rollback });
  expect(await liveDsn()).toContain(canary('secret-values', 'one'));

  // The run that removes the secrets can no longer read them, but the cluster still holds them.
  const removal = canaries.project(
    canaries.kustomize('plain', documents(configMap('marked', { licence: 'public' }))),
    canaries.kustomize('release', documents(withEnv('op-env', 'public'), withFile('op-file', 'public'))),
  );
  expect(JSON.parse((await deploy(removal)).outputs.summary)).toMatchObject({ update: 3, delete: 7 });
});

test.concurrent('no secret shows when rendering fails', async ({ canaries, scenario }) => {
  const value = canary('source', 'one');
  const envfile = canaries.genesis('envfile', 'one');
  const unquoted = `apiVersion: v1\nkind: Secret\nmetadata: { name: a }\nstringData:\n  a: {{${value}}}\n`;
  const failing = '{{ fail (printf "bad %s %s" .Values.password (werf_secret_file "login" | b64enc)) }}';
  const failures = [
    [canaries.helm('chart', failing, 'one'), 'bad (hidden)'],
    [canaries.helmfile('release', '', 'one', '{{ .StateValues.password }}: ]'), 'helmfile failed'],
    [canaries.kustomize('plain', unquoted), 'invalid map key'],
    [canaries.oras('artifact', canary('oras', 'wrong')), 'Cannot pull'],
    [{ ...envfile, files: { ...envfile.files, 'ci.env': value } }, 'ci.env, line 1'],
  ] as const;
  for (const [manifest, evidence] of failures) {
    const pull = scenario.repository.open(canaries.project(manifest));
    const { errors } = await canaries.run(scenario.repository.pullRequestEvent(pull), 1);
    expect(errors).toContain(`Cannot render manifest ${manifest.entry.name}`);
    expect(errors).toContain(evidence);
  }
});

test.concurrent('no secret shows when the API server quotes it', async ({ canaries, scenario }) => {
  const labelled = (name: string, value: string) => configMap(name, {}, { labels: { login: value } });
  const annotations = { 'werf.io/sensitive-paths': '$.metadata.labels.login' };
  const plain = [
    object('v1', 'Secret', 'not-base64', {}, { data: { a: canary('data', 'one') } }),
    { ...secret('not-json', { '.dockerconfigjson': canary('docker', 'one') }), type: 'kubernetes.io/dockerconfigjson' },
    configMap('marked', {}, { annotations, labels: { login: canary('sensitive-paths', 'one') } }),
  ];
  const pull = scenario.repository.open(
    canaries.project(
      canaries.kustomize('plain', documents(...plain)),
      canaries.helm('chart', documents(labelled('values', PASSWORD), labelled('file', LOGIN)), 'one'),
      canaries.helmfile('release', documents(labelled('var', PASSWORD)), 'one'),
      canaries.genesis('envfile', 'one', 'kubernetes.io/tls'),
    ),
  );

  const { log } = await canaries.run(scenario.repository.pullRequestEvent(pull), 1);

  for (const name of ['marked', 'values', 'file', 'var'])
    expect(log).toMatch(new RegExp(`${name}.*Invalid value: "\\(hidden\\)"`));
  for (const name of ['not-base64', 'not-json', 'envfile']) expect(log).toContain(name);
});

test.concurrent('no secret shows in the logs of a crashing pod, or in the automatic rollback', async ({
  canaries,
  scenario,
}) => {
  const { repository } = scenario;
  const withPod = (generation: string, pod: object) => {
    const chart = canaries.helm('chart', `${HELM_TEMPLATE}\n---\n${documents(pod)}`, generation);
    return canaries.project(
      canaries.kustomize('plain', documents(...plainObjects(generation))),
      canaries.helmfile('release', HELMFILE_TEMPLATE, generation),
      canaries.genesis('envfile', generation),
      canaries.oras('artifact'),
      chart,
    );
  };
  const inputs = { 'require-reviewed-plan': 'false', 'auto-rollback': 'true' };
  await canaries.run(repository.push(withPod('one', deployment('api'))), 0, { inputs });

  // A pod may print the value from before a rotation too.
  const sources = ['data', 'stringData', 'sensitive-paths', 'secret-values', 'secret-file', 'op-var', 'envfile'];
  const values = [...sources.map((source) => canary(source, 'two')), canary('data', 'one'), canary('oras', 'valid')];
  const logs = values.map((value) => `cannot log in as ${value} or ${btoa(value)}`);
  const crashing = deployment('api', { image: 'testbed/crash', logs });
  const { log, summary } = await canaries.run(repository.push(withPod('two', crashing)), 1, { inputs });

  for (const shown of [log, summary]) expect(shown).toContain('cannot log in as (hidden) or (hidden)');
  expect((await scenario.sandbox.live(deployment('api'))).spec.template.spec.containers[0].image).toBe('app:1');
});
