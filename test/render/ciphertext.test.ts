import { expect, it } from 'vitest';
import { refuseCiphertext } from '../../src/render/ciphertext.ts';
import { renderManifest } from '../../src/render/render.ts';
import { holdsCiphertext, isEncryptedFile } from '../../src/secrets/sops.ts';
import { chartFiles, checkout, under } from '../support/charts.ts';
import { encrypt } from '../support/sops.ts';

const DATA_ONLY = '--encrypted-regex=^(data|stringData|spec)$';
const object = (apiVersion, kind, body) => `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: db}\n${body}\n`;
const SECRET = object('v1', 'Secret', 'stringData: {password: plain}');

async function deploy(type, files) {
  const { path, context } = checkout(files);
  context.providers = [{ name: 'file', type: 'envfile', path: path('db.env') }];
  const options = {
    helmfile: { vars: {}, extraValueFiles: [], hooks: true },
  }[type];
  const source = { type, path: path(type === 'genesissecret' ? 'genesis.yaml' : '.'), options: options ?? {} };
  refuseCiphertext('app', await renderManifest({ name: 'app', source }, context));
}

it.each([
  ['yaml', 'a: b'],
  ['json', '{"a": "b"}'],
  ['dotenv', 'a=b'],
  ['ini', '[s]\na=b'],
  ['binary', 'bytes'],
])('recognises an encrypted %s file, however it is wrapped', async (type, plain) => {
  const file = await encrypt(type, plain);
  const [value] = /ENC\[.*?\]/.exec(file);
  const forms = [file, `user:${value}@db`, encodeURIComponent(value), `x${btoa(value)}`, btoa(btoa(`ab${value}`))];
  expect([...forms, btoa(file).replace(/.{70}/g, '$&\n')].filter((form) => !holdsCiphertext(form))).toEqual([]);
  expect([file, file.replaceAll('\n', '\r\n'), `a: ${value}`].map(isEncryptedFile)).toEqual([true, true, false]);
});

it('takes no text about SOPS for ciphertext', () => {
  expect(holdsCiphertext('sops:\n  mac: ENC[AES256_GCM,data:...,iv:abc=,tag:def==,type:str]')).toBe(false);
});

const RESOURCE = 'resources: [db.yaml]';
it('refuses ciphertext that is not in a whole encrypted file', async () => {
  const [withoutMetadata] = (await encrypt('yaml', SECRET, DATA_ONLY)).split('sops:');
  await expect(deploy('kustomize', { 'kustomization.yaml': RESOURCE, 'db.yaml': withoutMetadata })).rejects.toThrow(
    /Secret.*db \(data\.password\) is SOPS-encrypted/,
  );
});

it('leaves a SopsSecret to its operator', async () => {
  const text = await encrypt('yaml', object('isindir.github.com/v1alpha3', 'SopsSecret', 'spec: {a: b}'), DATA_ONLY);
  await expect(deploy('kustomize', { 'kustomization.yaml': RESOURCE, 'db.yaml': text })).resolves.toBeUndefined();
});

it.each([
  ['helmfile', 'a: {{ sha256sum .Values.a }}', /a values file of release web is SOPS-encrypted/],
  ['helmfile', '{{ range .Values.a }}{{ end }}', /a values file of release web is SOPS-encrypted/],
])('refuses encrypted values that %s passes to %s', async (type, template, expected) => {
  const files = {
    ...under('chart', chartFiles('db', template)),
    'helmfile.yaml': 'releases: [{name: web, chart: ./chart, values: [db.yaml]}]',
    'db.yaml': await encrypt('yaml', 'a: b'),
  };
  await expect(deploy(type, files)).rejects.toThrow(expected);
});

it.each(['values: [{a: {{ not .Values.debug }} }]', 'installed: "{{ .Values.debug }}"'])(
  "refuses a helmfile's encrypted environment values in %s",
  async (field) => {
    const files = {
      ...under('chart', chartFiles('db', 'a: b')),
      'helmfile.yaml': `environments: {default: {values: [db.yaml]}}\n---\nreleases: [{name: web, chart: ./chart, ${field}}]`,
      'db.yaml': await encrypt('yaml', 'debug: false'),
    };
    await expect(deploy('helmfile', files)).rejects.toThrow('db.yaml is SOPS-encrypted');
  },
);

it("refuses a GenesisSecret's encrypted env file", async () => {
  const spec = 'spec: {provider: file, secrets: [{uri: x, items: {a: {mapTo: a}}}], outputs: [{stdout: {}}]}';
  const files = {
    'genesis.yaml': `apiVersion: tazuna.pepabo.com/v1\nkind: GenesisSecret\n${spec}`,
    'db.env': await encrypt('dotenv', 'a=b'),
  };
  await expect(deploy('genesissecret', files)).rejects.toThrow(
    /db\.env, a value of the stdout output are SOPS-encrypted/,
  );
});
