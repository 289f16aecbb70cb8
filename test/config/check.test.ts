import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkProject } from '../../src/config/check.ts';
import { fixNames } from '../../src/config/fix-names.ts';
import { type Files, folderWith, inspect } from './folder.ts';

describe('selection', () => {
  const files = {
    'tazuna.yaml': `spec:
  providers: [{ name: env, type: envfile, envfile: { path: .env } }]
  manifests:
    - { name: app, type: kustomize, path: ., tags: [web] }
    - { name: addons, type: helmfile, path: ., tags: [web, infra] }
    - { name: vendor, type: oras, oras: { reference: r/a:1, delegate: { type: kustomize } }, tags: [infra] }
    - { name: local, type: genesissecret, path: local.yaml }
    - { name: vault, type: genesissecret, path: vault.yaml }`,
    'kustomization.yaml': '',
    'helmfile.yaml': '',
    'local.yaml': 'spec: { provider: env, outputs: [{ stdout: {} }] }',
    'vault.yaml': 'spec: { outputs: [{ stdout: {} }] }',
  };
  const check = (tags: string[], only: string[]) =>
    checkProject(join(folderWith(files), 'tazuna.yaml'), undefined, { tags, only });

  it.each([
    [['web', 'none'], [], ['app', 'addons'], ['helm', 'helmfile', 'kustomize']],
    [['infra'], ['app', 'vendor'], ['vendor'], ['kustomize', 'oras']],
    [[], ['local'], ['local'], []],
    [[], ['vault', 'local'], ['local', 'vault'], ['op']],
    [['none'], [], [], []],
  ])('by tags %j and names %j', async (tags, only, names, tools) => {
    expect(await check(tags, only)).toMatchObject({ ok: true, manifests: names.map((name) => ({ name })), tools });
  });

  it('refuses an unknown name', async () => {
    expect(await check([], ['adons'])).toMatchObject({ ok: false, problems: [{ remedy: 'Did you mean "addons"?' }] });
  });
});

it('warns of a directory that kustomize cannot build', async () => {
  const project = 'spec: { manifests: [{ name: app, type: kustomize, path: app }] }';
  const { found } = await inspect(project, { requirePaths: true }, { 'app/base/kustomization.yaml': '' });
  expect(found).toEqual([expect.stringMatching(/^warning tazuna.yaml:1:.*app has no kustomization. Give the folder/)]);
});

describe('fixNames', () => {
  async function fixed(files: Files) {
    const contents = await fixNames(join(folderWith(files), 'tazuna.yaml'), undefined);
    return Object.fromEntries([...contents].map(([path, text]) => [basename(path), text]));
  }
  /** Text between « and » is what the fix adds, and text between ‹ and › what it removes. */
  const MARKED = `# A comment {{ "and an action" }}
spec:
  manifests:
    # Before
    - «name: kustomize-my-api
      »type: kustomize   # after
      path: ./Apps/My_API
      unknown: 'kept'
    - {«name: helmfile, » type: helmfile, path: . }
    - name:« kustomize-a-2»
      type: kustomize
      path: a
    - name: ‹""›«kustomize-b» # blank
      type: kustomize
      path: b
    - name: «kustomize-c »# blank
      type: kustomize
      path: c
    - name: kustomize-a
    - name: Never_Repaired
    {{- if true }}
    -
      «name: helm-d
      »type: helm
      path: d
    {{- end }}
`;
  const before = MARKED.replace(/«[^»]*»|[‹›]/g, '');
  const after = MARKED.replace(/‹[^›]*›|[«»]/g, '');

  it('adds names and changes nothing else', async () => {
    expect(await fixed({ 'tazuna.yaml': before })).toEqual({ 'tazuna.yaml': after });
    expect(await fixed({ 'tazuna.yaml': after })).toEqual({});
  });

  it('keeps a byte order mark and CRLF, in an included file too', async () => {
    const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const root = 'spec: { manifests: [{ includes: [{ path: a.yaml }] }] }';
    expect(await fixed({ 'tazuna.yaml': root, 'a.yaml': windows(before) })).toEqual({ 'a.yaml': windows(after) });
  });

  it.each([
    ['a loop', '{{ range 2 }}\n    - type: helm\n{{ end }}'],
    ['an alias', '\n    - &a { type: helm }\n    - *a'],
    ['an action', '\n    - {{ "type: helm" }}'],
    ['a templated name', '\n    - name: {{ .Environment }}\n      type: helm'],
    ['a quoted templated name', '\n    - name: "{{ .Environment }}"\n      type: helm'],
    ['a conditional name', '\n    - type: helm\n      {{- if .Environment }}\n      name: a\n      {{- end }}'],
    ['a merged blank name', '\n    - <<: { name: "" }\n      type: helm\n    - includes: [{ path: missing.yaml }]'],
  ])('leaves alone what comes from %s', async (_, entries) => {
    expect(await fixed({ 'tazuna.yaml': `spec:\n  manifests:${entries}` })).toEqual({});
  });
});
