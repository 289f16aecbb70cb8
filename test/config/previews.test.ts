import { join } from 'node:path';
import { expect, it } from 'vitest';
import { outlineOf } from '../../src/config/outline.ts';
import { previewOutlineOf } from '../../src/config/preview-outline.ts';
import { folderWith, inspect } from './folder.ts';

const file = (preview: string, { name = 'shop', other = '{}', spec = '' } = {}) => `
metadata: { ${name && `name: ${name}`} }
spec:
  environments:
    production: ${other}
    preview:
      context_matches: [dev]
      preview: ${preview}
${spec}`;
const IN_PREVIEW = { environment: 'preview', preview: 'pr-12' };

it('resolves a preview, with its name in templates and vars, and its own freezes only', async () => {
  const freeze = (name: string) => `freezes: [{ name: ${name}, from: 2026-01-01, until: 2026-01-02 }]`;
  const spec = `      ${freeze('own')}\n  ${freeze('shared')}\n  vars: { host: "{{ .Preview }}.example.com" }`;
  const text = file('{ label: try, url: "https://{{ .Vars.host }}", ttl: 900h, max: 2 }', { spec });
  const { project, found } = await inspect(text, IN_PREVIEW);
  expect(found).toEqual([]);
  expect(project).toMatchObject({
    stateNamespace: 'shop-pr-12',
    freezes: [{ name: 'own' }],
    preview: { name: 'pr-12', label: 'try', url: 'https://pr-12.example.com', ttlMs: 900 * 3_600_000, max: 2 },
  });
  const production = (await inspect(text, { environment: 'production' })).project;
  expect([production?.preview, production?.stateNamespace, production?.freezes.length]).toEqual([
    undefined,
    'tazuna',
    1,
  ]);
  expect((await inspect(text, { environment: 'preview' })).project?.preview?.url).toBe('https://pr-1.example.com');
});

it.each([
  [file(''), 'Write "preview: {}"'],
  [file('{ lable: x }'), 'label'],
  [file('{ label: }'), 'Name a label'],
  [file('{ ttl: 3d }'), 'Three days are 72h'],
  [file('{ max: 0 }'), '1 or more'],
  [file('{ url: "javascript:alert(1)" }'), 'not a web address'],
  [file('{}', { name: '' }), 'need metadata.name'],
  [file('{}', { name: 'My_Shop' }), 'such as "my-shop"'],
  [file('{}', { name: 'a'.repeat(58) }), 'not a valid name'],
  [file('{}', { other: '{ after: [preview] }' }), 'is an environment of previews'],
  [file('{}', { spec: '      soak: 5m' }), 'cannot have "soak"'],
])('refuses file %#', async (text, words) => {
  const { project, found } = await inspect(text, IN_PREVIEW);
  expect([project, found.join('\n')]).toEqual([undefined, expect.stringContaining(words)]);
});

it('lets no glob select it', async () => {
  const path = join(folderWith({ 'tazuna.yaml': file('{}') }), 'tazuna.yaml');
  expect((await outlineOf(path, ['*', 'pre*'])).selected).toEqual(['production']);
});

it.each([
  [file('{}'), undefined, ['dev']],
  [file('{}', { spec: '  manifests: [{ type: kustomize, path: gone }]' }), undefined, ['dev']],
  [file('{}', { spec: '  manifests: 7' }), 'is not valid', ['dev']],
  ['{{ broken', 'is not valid', []],
  ['spec: {}', 'has no preview block', []],
])('reads what it can of file %# for a removal', async (text, fault, patterns) => {
  const outline = await previewOutlineOf({
    file: join(folderWith({ 'tazuna.yaml': text }), 'tazuna.yaml'),
    environment: 'preview',
  });
  expect([outline.fault, outline.project.guard.patterns]).toEqual([fault && expect.stringContaining(fault), patterns]);
});
