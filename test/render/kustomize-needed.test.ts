import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkProject } from '../../src/config/check.ts';
import { fileNeedsOf } from '../../src/render/file-needs.ts';
import { folderWith } from '../config/folder.ts';

const HELMFILE = 'type: helmfile, path: .';
const ARTIFACT = 'type: oras, oras: {reference: a/b:1, delegate: {type: kustomize, kustomize: {enableHelm: true}}}';

it.each([
  [HELMFILE, 'releases: [{name: a, chart: r/a}]\n# jsonPatches: []', 'helm helmfile', undefined],
  [HELMFILE, 'releases: [{name: a, chart: r/a, transformers: [t.yaml]}]', 'helm helmfile kustomize', undefined],
  [HELMFILE, 'helmfiles: [nested/*.yaml]', 'helm helmfile kustomize', undefined],
  [HELMFILE, 'releases:\r\n- name: a\r\n  chart: ./app\r\n', 'helm helmfile kustomize', true],
  ['type: kustomize, path: app', '', 'kustomize', undefined],
  ['type: kustomize, path: app, kustomize: {enablePlugins: true}', '', 'kustomize', true],
  ['type: kustomize, path: app, kustomize: {enableHelm: true}', '', 'helm kustomize', true],
  [ARTIFACT, '', 'helm kustomize oras', true],
])('check lists the tools for %s %j', async (entry, helmfile, tools, standalone) => {
  const folder = folderWith({
    'tazuna.yaml': `spec:\n  manifests: [{name: a, ${entry}}]`,
    'helmfile.yaml': helmfile,
    'nested/a.yaml': 'releases:\n- strategicMergePatches: [p.yaml]',
    'app/kustomization.yaml': '',
  });
  const check = await checkProject(join(folder, 'tazuna.yaml'), undefined, { tags: [], only: [] }, [], fileNeedsOf);
  expect([check.tools.join(' '), check.standaloneKustomize]).toEqual([tools, standalone]);
});
