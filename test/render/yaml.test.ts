import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkProject } from '../../src/config/check.ts';
import { renderYaml } from '../../src/render/yaml.ts';
import { folderWith } from '../config/folder.ts';

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n';
const namesOf = ({ objects }) => objects.map(({ object }) => object.metadata.name);

it('reads a folder recursively by name, and names the files that it skips', async () => {
  const folder = folderWith({
    'b.yml': `---\n# Nothing.\n---\n${map('b1')}---\n${map('b2')}---\n`.replaceAll('\n', '\r\n'),
    'a/z.YAML': `\ufeff${map('a')}`,
    'c.json': JSON.stringify({ kind: 'List', items: [json('c1'), json('c2')] }, null, '\t'),
    'empty.yaml': '',
    'values.yaml': 'replicas: 2',
    'README.md': map('readme'),
    '.github/ci.yaml': map('hidden'),
    'tazuna.yaml': 'apiVersion: tazuna.pepabo.com/v1\nkind: Tazuna',
    'team.yaml': 'spec: { manifests: [] }',
  });
  symlinkSync(folder, join(folder, 'loop'));
  symlinkSync(join(folderWith({ file: map('linked') }), 'file'), join(folder, 'd.yaml'));

  const rendered = await renderYaml(folder, { defaultNamespace: 'shop' });

  expect(namesOf(rendered)).toEqual(['a', 'b1', 'b2', 'c1', 'c2', 'linked']);
  expect(rendered.objects[0].defaultNamespace).toBe('shop');
  expect(rendered.warnings).toEqual([
    expect.stringContaining('loop is a link to a folder'),
    expect.stringMatching(/skipped: [^,]+empty.yaml, [^,]+values.yaml.$/),
  ]);
});

it('reads a single file of any name, which must be a manifest', async () => {
  const folder = folderWith({ 'app.txt': map('a'), 'values.yaml': 'replicas: 2' });
  expect(namesOf(await renderYaml(join(folder, 'app.txt'), {}))).toEqual(['a']);
  await expect(renderYaml(join(folder, 'values.yaml'), {})).rejects.toThrow('values.yaml:1 needs a string for');
});

it.each([
  [{ 'a.yaml': `${map('a')}---\n${SECRET}  key: "hunter2\n` }, /a.yaml is not valid YAML at line 1\d/],
  [{ 'a.yaml': `${map('a')}---\n${SECRET}  key: [hunter2]\n` }, /a.yaml:5: Secret db: stringData.key is not a string/],
  [{ 'a.yaml': `${map('a')}---\ndata: { key: hunter2 }\n` }, /a.yaml:5 needs a string for apiVersion/],
  [{ 'a.yaml': `${map('a')}---\nhunter2\n` }, /a.yaml:5 is not a Kubernetes object/],
  [{ 'a.yaml': 'ApiVersion: v1\nKind: Secret' }, /a.yaml:1 needs a string/],
  [{ 'a.json': JSON.stringify([json('a')]) }, /a.json:1 is not a Kubernetes object/],
  [{ 'a.yaml': 'kind: List\nitems: [{ kind: Secret }]' }, /Item 1 of the list in the document at .+a.yaml:1/],
  [{ 'app/kustomization.yaml': '', 'app/patch.yaml': map('a') }, /app is a kustomize source/],
  [{ 'app/Chart.yaml': '' }, /app is a helm source/],
  [{ 'README.md': '' }, /has no .yaml, .yml or .json file/],
])('refuses bad input %#, and quotes no value', async (files, message) => {
  const error = await renderYaml(folderWith(files), {}).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message + error.remedy).not.toContain('hunter2');
});

it('refuses a file or a folder past its limit', async () => {
  const folder = folderWith({ 'a.yaml': '' });
  truncateSync(join(folder, 'a.yaml'), 17 * 2 ** 20);
  await expect(renderYaml(folder, {})).rejects.toThrow('limit of 16 MiB');
  truncateSync(join(folder, 'a.yaml'), 65 * 2 ** 20);
  await expect(renderYaml(folder, {})).rejects.toThrow('or 64 MiB');
  const crowded = folderWith({});
  for (let n = 0; n <= 5000; n++) writeFileSync(join(crowded, `${n}.yaml`), '');
  await expect(renderYaml(crowded, {})).rejects.toThrow('limit of 5000 files');
});

it('is checked without a tool, and is not mistaken for a kustomization', async () => {
  const check = (files) => {
    const project = 'spec: { manifests: [{ name: app, type: yaml, path: app }] }';
    return checkProject(join(folderWith({ ...files, 'tazuna.yaml': project }), 'tazuna.yaml'), undefined, {
      tags: [],
      only: [],
    });
  };
  expect(await check({ 'app/a.yaml': map('a') })).toMatchObject({ ok: true, tools: [] });
  expect((await check({ 'app/kustomization.yaml': '' })).problems).toMatchObject([
    { severity: 'error', remedy: 'Did you mean "type: kustomize"?' },
  ]);
});
