import { expect, it } from 'vitest';
import { prunableManifests } from '../../../src/desired/ownership/dropped-manifests.ts';
import { inspect } from '../../config/folder.ts';

const ROOT = 'spec: { manifests: [{ includes: [{ path: ./team.yaml }] }] }';
const DROPPED = [
  { name: 'included', origin: { path: 'tazuna.yaml', include: 'team.yaml' } },
  { name: 'direct', origin: { path: 'tazuna.yaml' } },
  { name: 'older' },
];

async function pruning(root: string, team = '') {
  const { project, found } = await inspect(root, {}, { 'team.yaml': team });
  const { removed, notes } = prunableManifests(DROPPED, project ?? expect.unreachable(found.join()));
  return { removed, found, said: notes.map(({ message }) => message).join('\n') };
}

it.each([
  '',
  '\uFEFF\r\n',
  '---\n',
  '{}',
  'apiVersion: tazuna.pepabo.com/v1\nkind: Tazuna\n',
  'spec:\n',
  'spec:\n  manifests:\n',
  'spec:\n  manifests:\n  # - name: {{ .Environment }}\n  #   type: helm\n',
  'spec:\n  manifest:\n    - { name: included, type: kustomize, path: . }\n',
])('an include of %j keeps what it listed, and only that', async (team) => {
  const { removed, said, found } = await pruning(ROOT, team);
  expect(removed).toEqual(['direct']);
  expect(said).toMatch(/Not pruned.*team\.yaml: included, older/);
  expect(found).toContainEqual(expect.stringMatching(/^warning .*team\.yaml has no spec\.manifests/));
});

it.each([
  'spec: { manifests: [] }',
  'spec:\n  manifests:\n    - { name: first, type: kustomize, path: . }\n',
  'spec:\n  manifests:\n{{ if .Environment }}\n    - { name: included, type: kustomize, path: . }\n{{ end }}',
])('an include of %j prunes, and the plan names it', async (team) => {
  expect(await pruning(ROOT, team)).toEqual({
    removed: ['included', 'direct', 'older'],
    said: expect.stringMatching(/team\.yaml listed before: included\.$/),
    found: [],
  });
});

it.each(['', 'metadata: { name: shop }', 'spec:\n  manifests:\n'])(
  'a root file of %j keeps everything',
  async (root) => {
    expect(await pruning(root)).toMatchObject({ removed: [], said: expect.stringContaining('tazuna.yaml: included') });
  },
);

it('warns before an empty list in the root file removes everything', async () => {
  expect(await pruning('spec: { manifests: [] }')).toMatchObject({
    removed: ['included', 'direct', 'older'],
    said: expect.stringContaining('tazuna.yaml lists no manifest now'),
  });
});
