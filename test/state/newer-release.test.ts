import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { decode } from '../../src/state/format.ts';
import { contentSchema, manifestSchema } from '../../src/state/records.ts';
import { readBaseline } from '../../src/upgrade/baseline.ts';

const REF = { apiVersion: 'v1', kind: 'Secret', namespace: 'tazuna', name: 'head' };
const REVISION = { number: 1, status: 'succeeded', type: 'install', startedAt: '', content: `${'0'.repeat(20)}-1` };
const RECORD = { name: 'web', type: 'helm', dependsOn: [], revisions: [REVISION], inventory: [] };
const CONTENT = {
  objects: [],
  sourceHash: '',
  createNamespaces: [],
  images: [],
  unstablePaths: {},
  secretPaths: {},
  secretValues: [],
};

const stored = (value: object) => gzipSync(JSON.stringify(value));
const record = (fields: object) => () => decode(stored({ ...RECORD, ...fields }), manifestSchema, REF);
const policy = (upgradePolicy: object) => () => decode(stored({ ...CONTENT, upgradePolicy }), contentSchema, REF);

test.each([
  ['a manifest type', record({ type: 'later' })],
  ['a manifest type whose other fields differ', record({ name: 7, type: 'later', inventory: null })],
  ['a revision status', record({ revisions: [{ ...REVISION, status: 'later' }] })],
  ['a revision type', record({ revisions: [{ ...REVISION, type: 'later' }] })],
  ['a governance mode', policy({ governanceMode: 'later' })],
  ['a row of the rules', policy({ rules: { later: [] } })],
  ['a verb of the rules', policy({ rules: { env: ['later'] } })],
  ['an accepted row', policy({ accept: [{ row: 'later' }] })],
  [
    'a row of the baseline',
    async () => readBaseline({ formatVersion: 1, objects: [{ stableId: 'a', id: 'a', row: 'later', units: [] }] }),
  ],
])('%s that is unknown comes from a newer release', async (_, read) => {
  await expect(read()).rejects.toMatchObject({
    code: 'state',
    message: expect.stringMatching(/is from a newer tazuna: .* "later"/),
    remedy: expect.stringContaining('Upgrade'),
  });
});

test.each([undefined, null, 7, '', 'two\nlines'])('the manifest type %j is damage', async (type) => {
  await expect(record({ type })()).rejects.toThrow('is damaged');
});

test('a stored policy is read whole, with fields that are unknown', async () => {
  const upgradePolicy = { governanceMode: 'built-in-mesh', rules: { env: ['add'] }, accept: [], later: true };
  expect((await policy(upgradePolicy)()).upgradePolicy).toEqual(upgradePolicy);
});
