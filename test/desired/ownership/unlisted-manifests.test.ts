import { expect, it } from 'vitest';
import { prunableManifests, unlistedManifests } from '../../../src/desired/ownership/unlisted-manifests.ts';
import { inspect } from '../../config/folder.ts';
import type { Loose } from '../../support/api.ts';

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

const ours = { project: 'shop', environment: 'prod' };
const NEEDS_PRUNE = 'does not list: old. --prune removes them.';
const NEVER = 'does not list: old. They are never pruned';

it.each<[string, Loose, string[], string[]]>([
  ['is removed with --prune', {}, ['old'], []],
  ['stays without --prune', { prune: false }, [], [NEEDS_PRUNE]],
  ['is ignored by a filtered run', { filtered: true }, [], []],
  ['is ignored by a filtered run without --prune', { filtered: true, prune: false }, [], []],
  ['is ignored if another file owns it', { foreign: ['old'] }, [], []],
  ['stays if another project applied it', { record: { ...ours, project: 'blog' } }, [], [NEVER]],
  ['stays if another environment applied it', { record: { ...ours, environment: 'dev' } }, [], [NEVER]],
  ['stays if it was applied without a project name', { record: { environment: 'prod' } }, [], [NEVER]],
  ['stays if the project never had a name', { project: {}, record: {} }, [], [NEVER]],
  ['is removed without environments', { project: { name: 'shop' }, record: { project: 'shop' } }, ['old'], []],
  ['stays if only Go Tazuna knows it', { record: null, tazuna: ['old'] }, [], [NEVER]],
  ['is removed once if Go Tazuna knows it too', { tazuna: ['old'] }, ['old'], []],
  ['gets its own advice', { prune: false, tazuna: ['go'] }, [], [NEEDS_PRUNE, 'list: go. They are never']],
])('an unlisted manifest %s', (_, input, removed, notes) => {
  const { project = { name: 'shop', environment: 'prod' }, record = ours, tazuna = [], foreign = [] } = input;
  const records = new Map([['web', { name: 'web', ...ours }]]);
  if (record) records.set('old', { name: 'old', ...record });
  const context: Loose = {
    project: { ...project, manifests: [{ name: 'web' }] },
    store: { records },
    tazuna: new Map(tazuna.map((name: string) => [name, {}])),
  };
  const result = unlistedManifests(context, { filtered: false, prune: true, ...input, foreign: new Set(foreign) });
  expect(result.removed.map(({ name }) => name)).toEqual(removed);
  expect(result.notes.map(({ message }) => message)).toEqual(notes.map((text) => expect.stringContaining(text)));
});
