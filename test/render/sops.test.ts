import { readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { TazunaError } from '../../src/base/errors.ts';
import { checkProject } from '../../src/config/check.ts';
import { refuseCiphertext } from '../../src/render/ciphertext.ts';
import { combinedFailure } from '../../src/render/failures.ts';
import { fileNeedsOf } from '../../src/render/file-needs.ts';
import { renderManifest } from '../../src/render/render.ts';
import { decryptSopsFile } from '../../src/secrets/files/sops.ts';
import { chartFiles, checkout, dataByName, under } from '../support/charts.ts';
import { encrypt, newAgeKey, SOPS_ENV } from '../support/sops.ts';
import { pathWithTools } from '../support/tools.ts';

const DATA_ONLY = '--encrypted-regex=^(data|stringData|spec)$';
const secret = (name, value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {a: ${value}}\n`;
const LOCKED = await encrypt('yaml', secret('locked', 'hunter2-locked'), DATA_ONLY);
const DAMAGED = LOCKED.replace('name: locked', 'name: edited');

function project(files, env = {}) {
  const made = checkout(files, 'sops', { env: { ...SOPS_ENV, ...env } });
  const render = async (source) => {
    const rendered = await renderManifest({ name: 'app', source: { options: {}, ...source } }, made.context);
    refuseCiphertext('app', rendered);
    return rendered;
  };
  return { ...made, render };
}

it.each([
  ['yaml', '# note-1\na: [one-1, 22]\nb_unencrypted: open\n---\nc: two-2\n', ['one-1', '22', 'two-2', '# note-1']],
  ['yaml', `${secret('db', 'one-1')}type: Opaque\n`, ['one-1']],
  ['json', '{"a": {"b": "one-1"}, "c_unencrypted": "open"}', ['one-1']],
  ['dotenv', 'a=one=1\\nmore\nb_unencrypted=open\n', ['one=1\nmore']],
  ['ini', '[s]\na=one-1\nb=`x;y`\nc_unencrypted=open\n', ['one-1', 'x;y']],
  ['binary', 'one-1\ntwo-2', ['one-1\ntwo-2']],
])('registers only the encrypted values of %s, whatever its name and line endings', async (type, plain, expected) => {
  const { context, secrets } = project({});
  const text = `\ufeff${(await encrypt(type, plain)).replaceAll('\n', '\r\n')}`;
  await decryptSopsFile({ path: 'file.enc', text }, context);
  expect([...secrets]).toEqual([SOPS_ENV.SOPS_AGE_KEY, ...expected]);
});

it('decrypts what a kustomization reads, and nothing else', async () => {
  const bytes = Buffer.from([0xff, 0, 0xfe, 10]);
  const { path, render, context } = project({
    'real/base/kustomization.yaml': 'resources: [whole.yaml, patched.yaml]',
    'real/base/whole.yaml': await encrypt('yaml', secret('whole', 'one-1')),
    'real/base/patched.yaml': secret('patched', 'old'),
    'app/kustomization.yaml': `
      resources: [../linked] # damaged.yaml
      patches: [{path: patch.yaml}]
      generatorOptions: {disableNameSuffixHash: true}
      secretGenerator: [{name: made, envs: [a.env], files: [damaged.yaml=blob.enc, plain.bin]}]`.replace(/^ +/gm, ''),
    'app/patch.yaml': await encrypt('yaml', secret('patched', 'two-2'), DATA_ONLY),
    'app/a.env': await encrypt('dotenv', 'a=three-3'),
    'app/blob.enc': await encrypt('binary', bytes),
    'app/plain.bin': bytes,
    'app/damaged.yaml': DAMAGED,
  });
  symlinkSync('real/base', path('linked'));
  expect(dataByName(await render({ type: 'kustomize', path: path('app') }))).toEqual({
    whole: { a: btoa('one-1') },
    patched: { a: btoa('two-2') },
    made: { a: btoa('three-3'), 'damaged.yaml': bytes.toString('base64'), 'plain.bin': bytes.toString('base64') },
  });
  expect(readdirSync(context.scratch)).toEqual([]);
});

it("keeps plaintext and the copy's path out of kustomize's error", async () => {
  const { path, render } = project({
    'kustomization.yaml': 'resources: [a.yaml]',
    'a.yaml': await encrypt('yaml', 'password: hunter2-leak\n'),
  });
  const { message } = await render({ type: 'kustomize', path: path('.') }).catch((error) => error);
  expect(message).toContain('a.yaml');
  expect(message).not.toMatch(/hunter2|decrypted-/);
});

it('decrypts plain YAML', async () => {
  const { path, render } = project({ 'a.yaml': LOCKED });
  expect(dataByName(await render({ type: 'yaml', path: path('.') }))).toEqual({
    locked: { a: btoa('hunter2-locked') },
  });
});

it.each([
  ['another key', LOCKED, { SOPS_AGE_KEY: (await newAgeKey()).key }, 'secret', 'no key of this run opens it'],
  ['no key', LOCKED, { SOPS_AGE_KEY: undefined }, 'secret', 'no key of this run opens it'],
  ['an edited field', DAMAGED, {}, 'secret', 'changed after it was encrypted'],
  ['a moved value', LOCKED.replace(' a: ENC', ' b: ENC'), {}, 'secret', 'changed after it was encrypted'],
  ['no sops', LOCKED, { PATH: '' }, 'missing-tool', 'sops is not on the PATH'],
])('explains %s', async (_, text, env, code, cause) => {
  const { path, render } = project({ 'a.yaml': text }, env);
  const error = await render({ type: 'yaml', path: path('.') }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringMatching(`a.yaml is SOPS-encrypted.*${cause}`) });
});

const chartSource = (path, ...names) => ({
  type: 'helm',
  options: {
    chart: { path: path('chart') },
    releaseName: 'web',
    namespace: 'shop',
    values: {},
    valuesFiles: names.map(path),
    secretValuesFiles: [],
  },
});

it("decrypts a chart's values files in their order, and keeps them out of the release record", async () => {
  const { path, render } = project({
    ...under('chart', chartFiles('db', 'a: {{ .Values.a }}-{{ .Values.b }}-{{ hasKey .Values "sops" }}')),
    'first.yaml': await encrypt('yaml', 'a: one\nb: two'),
    'second.yaml': 'b: later',
  });
  const rendered = await render(chartSource(path, 'first.yaml', 'second.yaml'));
  expect(Object.values(dataByName(rendered))).toEqual([{ a: 'one-later-false' }]);
  expect(rendered.chart.values).toEqual({ b: 'later' });
});

it('needs no key for values that a chart hands to an operator', async () => {
  const files = {
    'chart/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
    'chart/templates/a.yaml':
      'apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: db}\n{{ toYaml .Values }}',
    'db.yaml': await encrypt('yaml', 'spec: {a: b}'),
  };
  const { path, render } = project(files, { SOPS_AGE_KEY: undefined });
  expect((await render(chartSource(path, 'db.yaml'))).objects[0].object.spec.a).toMatch(/^ENC\[/);
});

it('reports a broken manifest before missing keys, and otherwise every missing key', () => {
  const [a, b, broken] = [
    new TazunaError('secret', 'a'),
    new TazunaError('secret', 'b'),
    new TazunaError('render', 'c'),
  ];
  expect(combinedFailure([a, broken, b])).toBe(broken);
  expect(combinedFailure([a, b])).toMatchObject({ code: 'secret', message: 'a\nb' });
});

const helmfileSource = (path) => ({ type: 'helmfile', path, options: { vars: {}, extraValueFiles: [], hooks: true } });

it.each(['main', 'helm3'])("decrypts a helmfile's secrets outside the checkout (%s)", async (toolset) => {
  const { path, render, secrets, context } = project({
    ...under('chart', chartFiles('db', 'a: {{ .Values.a }}-{{ .Values.b }}')),
    'app/helmfile.yaml': [
      'environments: {default: {secrets: [../keys/default.yaml]}, other: {secrets: [../keys/other.yaml]}}',
      '---',
      'releases:',
      '- name: web',
      '  chart: ../chart',
      '  secrets: [../keys/web.yaml]',
      '  values: [{a: "{{ .Values.token }}", c: "ref+echo://three-3"}]',
      '  transformers: [{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {a: b}}]',
    ].join('\n'),
    'keys/default.yaml': await encrypt('yaml', 'token: one-1'),
    'keys/web.yaml': await encrypt('yaml', 'b: two-2'),
    'keys/other.yaml': DAMAGED,
  });
  context.env.PATH = pathWithTools(toolset, 'sops');
  // A folder's time shows a file that was written and removed again.
  const times = () => readdirSync(path('.'), { recursive: true }).map((name) => [name, statSync(path(name)).mtimeMs]);
  const before = times();
  expect(Object.values(dataByName(await render(helmfileSource(path('app')))))).toEqual([{ a: 'one-1-two-2' }]);
  expect([...secrets]).toEqual(expect.arrayContaining(['one-1', 'two-2', 'three-3']));
  expect(times()).toEqual(before);
});

it("registers the values of the references in a helmfile's secrets", async () => {
  const { path, render, secrets } = project({
    ...under('chart', chartFiles('db', 'a: {{ .Values.a }}-{{ .Values.b }}-{{ .Values.c }}')),
    'helmfile.yaml': 'helmfiles: [app/helmfile.yaml]',
    'app/helmfile.yaml': [
      'environments: {default: {secrets: [default.yaml]}}',
      '---',
      'releases: [{name: web, chart: ../chart, secrets: [web.yaml], values: [{a: "{{ .Values.token }}"}]}]',
    ].join('\n'),
    'app/default.yaml': await encrypt('yaml', 'token: ref+echo://one-1'),
    'app/web.yaml': await encrypt('yaml', 'b: ref+echo://two-2\nc: ref+file://key.txt'),
    'app/key.txt': 'three-3',
  });
  const rendered = await render(helmfileSource(path('.')));
  expect(Object.values(dataByName(rendered))).toEqual([{ a: 'one-1-two-2-three-3' }]);
  expect([...secrets]).toEqual(expect.arrayContaining(['one-1', 'two-2', 'three-3']));
  expect(rendered.warnings).toEqual([]);
});

it("warns of a reference that a template puts together in a helmfile's secrets", async () => {
  const { path, render, secrets } = project({
    ...under('chart', chartFiles('db', 'a: {{ .Values.a }}')),
    'helmfile.yaml': 'releases: [{name: web, chart: ./chart, secrets: [web.yaml.gotmpl]}]',
    'web.yaml.gotmpl': await encrypt('yaml', 'a: ref+echo://{{ .Release.Name }}-1'),
  });
  const { warnings } = await render(helmfileSource(path('.')));
  expect(warnings).toEqual([expect.stringMatching(/^web\.yaml\.gotmpl has a template in a ref\+ reference/)]);
  expect([...secrets]).not.toContain('{{');
});

it.each([
  ['without its key', () => 'a.yaml', 'secret', 'no key of this run opens it'],
  ['by an absolute path', (path) => path('a.yaml'), 'render', 'would write its plaintext beside it'],
])("refuses a helmfile's secret %s", async (_, nameOf, code, cause) => {
  const { path, render } = project({ 'a.yaml': LOCKED }, { SOPS_AGE_KEY: undefined });
  writeFileSync(path('helmfile.yaml'), `environments: {default: {secrets: [${nameOf(path)}]}}\n---\nreleases: []`);
  const error = await render(helmfileSource(path('.'))).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
});

const genesisSecret = (key) =>
  `apiVersion: tazuna.pepabo.com/v1\nkind: GenesisSecret\nspec: {provider: file, secrets: [{items: {${key}: {mapTo: a}}}], outputs: [{stdout: {}}]}`;

it('reads the nested keys of a sops provider', async () => {
  const { path, render, context } = project({
    'keys.yaml': await encrypt('yaml', 'db: {password: one-1}'),
    'found.yaml': genesisSecret('db.password'),
    'map.yaml': genesisSecret('db'),
  });
  context.providers = [{ name: 'file', type: 'sops', path: path('keys.yaml') }];
  expect((await render({ type: 'genesissecret', path: path('found.yaml') })).stdout).toBe('a=one-1\n');
  await expect(render({ type: 'genesissecret', path: path('map.yaml') })).rejects.toThrow('no single value at db');
});

it('lists sops among the tools of just the manifests that need it', async () => {
  const manifests = [
    { name: 'kustomize', type: 'kustomize', path: 'overlay' },
    { name: 'yaml', type: 'yaml', path: 'keys' },
    { name: 'helm', type: 'helm', path: 'chart', helm: { namespace: 'shop', valuesFiles: ['keys/a.yaml'] } },
    { name: 'helmfile', type: 'helmfile', path: 'helmfile.yaml' },
    { name: 'provider', type: 'genesissecret', path: 'genesis.yaml' },
    { name: 'plain', type: 'kustomize', path: 'plain' },
  ];
  const providers = [{ name: 'file', type: 'sops', sops: { path: 'keys/a.yaml' } }];
  const { path } = project({
    'tazuna.yaml': JSON.stringify({
      apiVersion: 'tazuna.pepabo.com/v1',
      kind: 'Tazuna',
      spec: { providers, manifests },
    }),
    ...under('chart', chartFiles('db', 'a: b')),
    'overlay/kustomization.yaml': 'resources: [../base]',
    'base/kustomization.yaml': 'resources: [a.yaml]',
    'base/a.yaml': LOCKED,
    'keys/a.yaml': LOCKED,
    'plain/kustomization.yaml': 'resources: []',
    'plain/unused.yaml': LOCKED,
    'helmfile.yaml': 'releases: [{name: web, chart: ./chart, secrets: [keys/a.yaml]}]',
    'genesis.yaml': genesisSecret('a'),
  });
  for (const { name } of manifests) {
    const { ok, tools } = await checkProject(
      path('tazuna.yaml'),
      undefined,
      { tags: [], only: [name] },
      [],
      fileNeedsOf,
    );
    expect([name, ok, tools.includes('sops')]).toEqual([name, true, name !== 'plain']);
  }
});

it("decrypts the values file of a kustomization's chart, in a second build too", async () => {
  const { path, render } = project({
    ...under('charts/db', chartFiles('db', 'a: {{ .Values.a }}')),
    'charts/db/values.yaml': 'a: default',
    'kustomization.yaml': 'helmCharts: [{name: db, releaseName: web, valuesFile: a.yaml}]',
    'a.yaml': await encrypt('yaml', 'a: one-1'),
  });
  const rendered = await render({ type: 'kustomize', path: path('.'), options: { enableHelm: true } });
  expect(Object.values(dataByName(rendered))).toEqual([{ a: 'one-1' }]);
  expect(await rendered.again()).toEqual(rendered.objects);
});
