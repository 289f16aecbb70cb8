// OpenTofu's own s3 backend writes the states that these tests read.
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { freePort } from '../../support/daemon.ts';
import { configMap, secret } from '../../support/objects.ts';
import { AWS_KEYS, applyTofu, BUCKET, type S3Server, startS3 } from '../../support/terraform.ts';
import { app, planComment, projectFile, settings, test } from '../action/scenario.ts';

let s3: S3Server;
beforeAll(async () => {
  s3 = await startS3();
});
afterAll(() => s3.stop());

const keyed = { env: AWS_KEYS };
const read = (address: string) => `{{ tfstate \`infra\` \`${address}\` }}`;

function provision(sandbox, host: string, password: string) {
  const main = `${s3.backend(sandbox.id)}
    resource "terraform_data" "db" { input = { host = "${host}", password = sensitive("${password}") } }
    output "host" { value = "${host}" }
    output "ports" { value = [5432, 9007199254740993] }`;
  return applyTofu(join(sandbox.home, 'terraform'), { 'main.tf': main }, 'live');
}

function tfstates(sandbox, fields = {}) {
  const location = { bucket: BUCKET, key: sandbox.id, workspace: 'live' };
  const server = { region: 'us-east-1', endpoint: s3.endpoint, usePathStyle: true };
  return [{ name: 'infra', backend: { type: 's3', s3: { ...location, ...server, ...fields } } }];
}

const PASSWORD = 'terraform_data.db.output.value.password';
const substitute = { HOST: read('output.host'), PASSWORD: read(PASSWORD) };
const database = configMap('database', { host: `\${HOST}`, password: `\${PASSWORD}` });

test.concurrent('templates, a provider and helmfile vars read a state, and only a render needs it', async ({
  sandbox,
}) => {
  const { namespace } = sandbox;
  const variable = (address: string) => ({ from: 'tfstate', tfstate: { source: 'infra', address } });
  const data = '{ port: "{{ index .Values.ports 1 }}", password: "{{ .Values.password }}" }';
  sandbox.chart('chart', [
    '{ apiVersion: v1, kind: ConfigMap, metadata: { name: released }, data: {{ toJson .Values }} }',
  ]);
  sandbox.write({
    'helmfile.yaml.gotmpl': `releases: [{ name: chart, namespace: ${namespace}, chart: ./chart, values: [${data}] }]`,
    'credentials.yaml': {
      spec: {
        provider: 'terraform',
        secrets: [{ items: { [PASSWORD]: { mapTo: 'password' } } }],
        outputs: [{ kubernetesSecret: { namespace, name: 'credentials' } }],
      },
    },
  });
  const vars = { ports: variable('output.ports'), password: variable(PASSWORD) };
  sandbox.project({
    tfstates: tfstates(sandbox),
    providers: [{ name: 'terraform', type: 'tfstate', tfstate: { source: 'infra' } }],
    manifests: [
      sandbox.kustomization('plain', [configMap('plain')]),
      sandbox.kustomization('app', [database], { substitute }),
      { name: 'credentials', type: 'genesissecret', path: 'credentials.yaml' },
      { name: 'releases', type: 'helmfile', path: '.', helmfile: { vars, defaultNamespace: namespace } },
    ],
  });
  const outputs = [];
  const succeed = async (args, options?) => {
    const outcome = await sandbox.succeed(args, options);
    outputs.push(outcome.output);
    return outcome;
  };
  const dataOf = async (object) => (await sandbox.live(object))?.data;

  await provision(sandbox, 'one: #db', 'canary-first');
  await succeed(['apply', '--sync', '--log-level=debug'], keyed);
  expect(await dataOf(database)).toEqual({ host: 'one: #db', password: 'canary-first' });
  expect(await dataOf(configMap('released'))).toEqual({ port: '9007199254740993', password: 'canary-first' });
  expect(await dataOf(secret('credentials', {}))).toEqual({ password: btoa('canary-first') });

  await provision(sandbox, 'two.db', 'canary-second');
  const keyless = await sandbox.tazuna(['apply', '--sync']);
  expect(keyless.code).toBe(1);
  for (const name of ['app', 'credentials', 'releases']) {
    const location = `s3://${BUCKET}/env:/live/${sandbox.id}`;
    expect(keyless.output).toContain(`manifest ${name}: the Terraform state "infra" (${location}) cannot be read`);
  }
  await succeed(['apply', '--sync', '--only=plain']);
  expect((await succeed(['apply', '--sync'], keyed)).stdout).toContain('two.db');

  // The visible value goes back, and the rotated password stays.
  await succeed(['rollback', 'app']);
  expect(await dataOf(database)).toEqual({ host: 'one: #db', password: 'canary-second' });
  await succeed(['state', 'drift', '--detailed-exitcode']);
  await succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await dataOf(database)).toBeUndefined();
  expect(outputs.join('\n')).not.toContain('canary-');
});

test.concurrent('a value that changes after the review is refused unless it is secret, and a fork passes', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  const files = (spec = {}) => projectFile(sandbox, { tfstates: tfstates(sandbox), ...spec }, { substitute });
  await provision(sandbox, 'one.db', 'canary-first');
  const first = await scenario.propose({ ...files(), ...app(settings('one'), database) }, keyed);
  expect(planComment(first).body).toContain('one.db');
  expect(planComment(first).body).not.toContain('canary-');
  await provision(sandbox, 'one.db', 'canary-second');
  await scenario.passes(repository.merge(first), keyed);
  expect(await scenario.data('database')).toEqual({ host: 'one.db', password: 'canary-second' });

  const second = await scenario.propose(app(settings('two'), database), keyed);
  await provision(sandbox, 'other.db', 'canary-second');
  const { log } = await scenario.refuses(repository.merge(second), keyed);
  expect(log).toMatch(/not (been )?reviewed|unreviewed/i);
  expect(log).not.toContain('canary-');

  const forks: [object, string][] = [
    [{}, 'Cannot render manifest app: the Terraform state "infra"'],
    [{ cluster_uid: read('output.uid') }, 'there are no AWS credentials'],
  ];
  for (const [spec, words] of forks) {
    const fork = repository.open({ ...files(spec), ...app(settings('three'), database) }, { fork: true });
    const { summary } = await scenario.plan(fork, { env: { KUBECONFIG: undefined } });
    expect(summary).toContain(words);
  }
});

test.concurrent('check names what keeps it from a state, and fails only if the file is wrong', async ({ sandbox }) => {
  await provision(sandbox, 'one.db', 'canary-first');
  await s3.put('large', Buffer.alloc(32 * 2 ** 20 + 1, ' '));
  const profile = `[reader]\naws_access_key_id=${AWS_KEYS.AWS_ACCESS_KEY_ID}\naws_secret_access_key=${AWS_KEYS.AWS_SECRET_ACCESS_KEY}`;
  sandbox.write({ '../home/.aws/credentials': profile });
  const cases: [object, object, string?, string?][] = [
    [{ profile: 'reader' }, {}],
    [{ region: undefined }, { ...AWS_KEYS, AWS_REGION: 'us-east-1' }],
    [{}, {}, 'warning', 'there are no AWS credentials'],
    [{ region: undefined }, AWS_KEYS, 'warning', 'no AWS region is set'],
    [{}, { ...AWS_KEYS, AWS_SECRET_ACCESS_KEY: 'another' }, 'warning', 'S3 rejects the AWS credentials'],
    [{ endpoint: `http://127.0.0.1:${await freePort()}` }, AWS_KEYS, 'warning', 'ECONNREFUSED'],
    [{ bucket: 'absent' }, AWS_KEYS, 'error', 'the bucket does not exist'],
    [{ workspace: 'absent' }, AWS_KEYS, 'error', 'the bucket has no such key'],
    [{ key: 'large', workspace: 'default' }, AWS_KEYS, 'error', 'larger than the limit of 32 MiB'],
  ];
  for (const [fields, env, severity, words] of cases) {
    const manifests = [sandbox.kustomization('app', [database], { substitute })];
    sandbox.project({ tfstates: tfstates(sandbox, fields), manifests });
    const { code, json, stderr } = await sandbox.tazuna(['check', '--output=json'], { env });
    expect(json.problems).toMatchObject(words ? [{ severity, message: expect.stringContaining(words) }] : []);
    expect([code, stderr]).toEqual([severity === 'error' ? 1 : 0, '']);
  }
});
