import { readdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { encrypt } from '../../../src/secrets/files/cipher.ts';
import { chartFiles, HELMS, serveCharts, snapshot, under } from '../../support/charts.ts';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, crd, deployment, job, object, secret } from '../../support/objects.ts';
import { pathWithTools, run } from '../../support/tools.ts';

const KEY = '000102030405060708090a0b0c0d0e0f';
const seal = (plain) => encrypt(Buffer.from(plain), KEY);
const hook = (name, events) => job(name, { annotations: { 'helm.sh/hook': events } });
const KEPT_PASSWORD = `apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ lookup "v1" "Secret" .Release.Namespace "db" | dig "data" "password" (randAlphaNum 32 | b64enc) }}`;
const changesOf = (plan) =>
  plan.manifests.flatMap(({ changes }) => changes.map(({ action, name }) => `${action} ${name}`)).sort();

function commands(sandbox, toolset) {
  const env = { PATH: pathWithTools(toolset), NELM_SECRET_KEY: KEY };
  return {
    plan: async (...flags) => (await sandbox.succeed(['plan', '--output=json', ...flags], { env })).json,
    apply: (...flags) => sandbox.succeed(['apply', ...flags], { env }),
    helm: (...args) =>
      run('helm', [...args, `--namespace=${sandbox.namespace}`], { cwd: sandbox.dir, env: { ...sandbox.env, ...env } }),
  };
}

describe.each(HELMS)('under $helm', ({ toolset }) => {
  test.concurrent('a chart installs with hooks, CRDs and secrets, and keeps a password through lookup', async ({
    sandbox,
  }) => {
    const { plan, apply } = commands(sandbox, toolset);
    const [namespace, group] = [sandbox.unique('new'), `${sandbox.id}.example.com`];
    const live = (template) => sandbox.live({ ...template, metadata: { ...template.metadata, namespace } });
    const entry = sandbox.chart(
      'app',
      [
        KEPT_PASSWORD,
        'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {token: {{ .Values.token }}, file: {{ werf_secret_file "key" }}, upgrade: "{{ .Values.show | and .Release.IsUpgrade }}"}',
        `{{ if .Capabilities.APIVersions.Has "${group}/v1/Widget" }}\napiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: widget}\n{{ end }}`,
        hook('install', 'pre-install'),
        hook('upgrade', 'pre-upgrade'),
        hook('probe', 'test'),
      ],
      { helm: { namespace, values: { show: false } } },
    );
    sandbox.write({
      'app/crds/widget.yaml': crd(group, 'Widget'),
      'app/secret-values.yaml': { token: seal('token-plaintext') },
      'app/secret/key': seal('file-plaintext'),
    });
    sandbox.project({ manifests: [entry] });
    const before = snapshot(sandbox.dir);

    const first = await plan();
    expect(changesOf(first)).toEqual(expect.arrayContaining(['create db', 'create install', 'create widget']));
    expect(JSON.stringify(first)).not.toContain('plaintext');
    expect(await sandbox.writes()).toEqual([]);

    expect((await apply()).output).not.toContain('plaintext');
    expect((await live(configMap('settings'))).data).toMatchObject({
      token: 'token-plaintext',
      file: 'file-plaintext',
    });
    expect(await live(object(`${group}/v1`, 'Widget', 'widget'))).toBeDefined();
    expect((await live(job('install'))).status.succeeded).toBe(1);
    expect([await live(job('upgrade')), await live(job('probe'))]).toEqual([undefined, undefined]);
    const { data } = await live(secret('db', {}));
    const second = await plan('--sync');
    expect(second.hasChanges).toBe(false);
    expect(JSON.stringify(second)).not.toContain('unstable');
    expect(snapshot(sandbox.dir)).toEqual(before);

    sandbox.project({ manifests: [{ ...entry, helm: { namespace, values: { show: true } } }] });
    await apply('--sync');
    expect((await live(configMap('settings'))).data.upgrade).toBe('true');
    expect((await live(job('upgrade'))).status.succeeded).toBe(1);
    expect((await live(secret('db', {}))).data).toEqual(data);
  });

  test.concurrent('a release passes from Helm to the engine and back without a restart', async ({ sandbox }) => {
    const { plan, apply, helm } = commands(sandbox, toolset);
    const extra = '{{ if .Values.extra }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n{{ end }}';
    const entry = sandbox.chart(
      'app',
      [deployment('web'), configMap('settings', { mode: '{{ .Values.words.verb }} {{ .Values.mode }}' }), extra],
      { helm: { values: { mode: 'ours' } } },
    );
    sandbox.write({ 'app/values.yaml': { words: { verb: 'is' } } });
    sandbox.project({ manifests: [entry] });
    const pods = async () =>
      (await sandbox.api.list({ apiVersion: 'v1', kind: 'Pod', namespace: sandbox.namespace })).map(
        ({ metadata }) => metadata.uid,
      );
    const history = async () =>
      JSON.parse(await helm('history', 'app', '--output=json')).map(({ revision, status }) => `${revision} ${status}`);
    await helm('install', 'app', './app', '--set=mode=theirs');
    await eventually('one Pod', async () => (await pods()).length === 1);
    const running = await pods();

    expect((await plan('--sync')).manifests[0].deployType).toBe('upgrade');
    await apply('--sync');
    expect(JSON.parse(await helm('list', '--output=json'))).toMatchObject([
      { name: 'app', revision: '2', chart: 'app-1.0.0', status: 'deployed' },
    ]);
    expect(JSON.parse(await helm('get', 'values', 'app', '--output=json'))).toEqual({ mode: 'ours' });
    expect(await helm('get', 'all', 'app')).toContain('is ours');

    await helm('upgrade', 'app', './app', '--reuse-values', '--set=mode=theirs,extra=true');
    expect((await sandbox.live(configMap('settings'))).data.mode).toBe('is theirs');
    const imported = await plan('--sync');
    // Helm 4 also removes the owner annotation from the Deployment, which the plan puts back.
    expect(changesOf(imported).filter((change) => change !== 'update web')).toEqual(['update settings']);
    expect(imported.manifests[0].notes).toContainEqual(
      expect.objectContaining({ topic: 'not-pruned', message: expect.stringContaining('extra') }),
    );
    await apply('--sync');
    expect(await sandbox.live(configMap('extra'))).toBeDefined();
    expect(await history()).toEqual(['1 superseded', '2 superseded', '3 superseded', '4 deployed']);
    expect((await plan('--sync')).hasChanges).toBe(false);
    expect(await pods()).toEqual(running);
  });

  test('a helmfile deploys into a new namespace, and a random value neither deploys nor trips the gate', async ({
    sandbox,
  }) => {
    const { plan, apply } = commands(sandbox, toolset);
    const namespace = sandbox.unique('new');
    const repo = await serveCharts([chartFiles('remote', 'size: {{ .Values.size }}\nnonce: x{{ randAlphaNum 16 }}')]);
    sandbox.chart('local', [KEPT_PASSWORD, hook('install', 'post-install')]);
    sandbox.write({
      'helmfile.yaml': `repositories: [{name: charts, url: "${repo}"}]
releases:
- {name: a, namespace: ${namespace}, chart: charts/remote, values: [{size: {{ .StateValues.size }} }]}
- {name: b, namespace: ${sandbox.namespace}, chart: ./local}`,
    });
    const sized = (size) =>
      sandbox.project({
        manifests: [
          { name: 'apps', type: 'helmfile', path: '.', helmfile: { vars: { size: { from: 'static', static: size } } } },
        ],
      });
    const remote = async () => (await sandbox.live(configMap('a-remote', {}, { namespace }))).data;

    sized('small');
    await apply('--sync');
    expect((await remote()).size).toBe('small');
    expect((await sandbox.live(job('install'))).status.succeeded).toBe(1);
    const unchanged = await plan('--sync');
    expect(unchanged).toMatchObject({ hasChanges: false, manifests: [{ origin: 'chart remote 1.0.0' }] });

    sized('large');
    const changed = await plan('--sync', '--out', 'plan.json');
    expect(changesOf(changed)).toEqual(['update a-remote']);
    const [{ notes, changes }] = changed.manifests;
    expect([...notes, ...changes[0].notes]).toContainEqual(
      expect.objectContaining({ topic: 'unstable', message: expect.stringContaining('data.nonce') }),
    );
    // The apply draws another nonce than the reviewed plan did.
    await apply('--sync', '--plan', 'plan.json');
    expect((await remote()).size).toBe('large');
  });
});

test('a wrong key or a failed render stops the run before any write, and leaks nothing', async ({ sandbox }) => {
  sandbox.write(
    under(
      'app',
      chartFiles('app', 'a: {{ printf_debug "got %s" .Values.token }}{{ fail (print "bad " .Values.token) }}', {
        'secret-values.yaml': `token: ${seal('token-plaintext')}`,
      }),
    ),
  );
  sandbox.project({
    manifests: [
      sandbox.kustomization('first', [configMap('first')]),
      { name: 'app', type: 'helm', path: 'app', helm: { namespace: sandbox.namespace } },
    ],
  });
  const attempt = (key) => sandbox.tazuna(['apply', '-l', 'debug'], { env: { NELM_SECRET_KEY: key } });
  const [wrongKey, failed] = [await attempt('f'.repeat(32)), await attempt(KEY)];

  expect(wrongKey).toMatchObject({ code: 1, stderr: expect.stringMatching(/manifest app.*the key is wrong/) });
  expect(failed).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/got \(hidden\).*manifest app.*bad \(hidden\)/s),
  });
  expect(wrongKey.output + failed.output).not.toMatch(new RegExp(`plaintext|${KEY}|f{32}`));
  expect(await sandbox.writes()).toEqual([]);
  expect(readdirSync(sandbox.env.TMPDIR)).toEqual([]);
});
