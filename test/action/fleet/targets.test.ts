import { afterEach, expect, test } from 'vitest';
import { assertImagesMatch, assertSeparateState } from '../../../src/action/commands/fleet/conflicts.ts';
import { selectTargets } from '../../../src/action/engine/targets.ts';
import { filePatternsOf, findFiles } from '../../../src/action/workflow/files.ts';
import { digestFor, fleetDigest } from '../../../src/action/workflow/fleet-digest.ts';
import { identityOf } from '../../../src/action/workflow/identity.ts';
import { assertFitsFleet, readInputs } from '../../../src/action/workflow/inputs.ts';
import { folderWith } from '../../config/folder.ts';

const read = (given = {}) => readInputs((name) => given[name] ?? '');
const start = process.cwd();
afterEach(() => process.chdir(start));

function inRepository() {
  const folders = ['.', 'apps/a', 'apps/b', 'apps/[c]', 'apps/a/node_modules/x', 'x, y (z)'];
  process.chdir(folderWith(Object.fromEntries(folders.map((folder) => [`${folder}/tazuna.yaml`, '']))));
}

test.each(['tazuna.yaml', 'apps/[c]/tazuna.yaml', 'x, y (z)/tazuna.yaml', 'missing.yaml'])('%s is one path', (path) => {
  inRepository();
  expect(filePatternsOf(path)).toEqual([]);
});

test.each([
  ['apps/**/tazuna.yaml', ['apps/[c]', 'apps/a', 'apps/b']],
  ['apps/b/tazuna.yaml\r\n\r\n ./apps/{a,b}/tazuna.yaml', ['apps/b', 'apps/a']],
  ['!apps/a/*.yaml\napps/*/tazuna.yaml', ['apps/[c]', 'apps/b']],
  ['apps/[c]/tazuna.yaml\nx, y (z)/tazuna.yaml', ['apps/[c]', 'x, y (z)']],
  ['apps/*/tazuna.yaml\n!apps/[c]/tazuna.yaml', ['apps/a', 'apps/b']],
])('%j names the files of %j', async (input, folders) => {
  inRepository();
  expect(await findFiles(filePatternsOf(input))).toEqual(folders.map((folder) => `${folder}/tazuna.yaml`));
});

test.each([
  ['apps/*/tazuna.yml', '"apps/*/tazuna.yml" in the file input matches no file'],
  ['apps/*/tazuna.yaml\n!aps/a/*', '"!aps/a/*" in the file input matches no file'],
  ['!apps/*/tazuna.yaml', 'leaves no file'],
])('refuses the file input %j', async (input, message) => {
  inRepository();
  await expect(findFiles(filePatternsOf(input))).rejects.toThrow(message);
});

test.each([
  [{ environment: 'a' }, 'environments and environment cannot be used together'],
  [{ context: 'a' }, 'environments and context cannot be used together'],
  [{ command: 'destroy' }, 'destroy takes one target'],
  [{ revision: '2' }, 'revision takes one target'],
  [{ 'max-parallel': '0' }, 'max-parallel is "0"'],
])('refuses environments with %j', (given, message) => {
  expect(() => assertFitsFleet(read({ environments: '*', ...given }))).toThrow(message);
});

test("a fleet's step is named from its inputs as written, and owns no single target's comment", () => {
  const identity = (given) => identityOf(read(given), []);
  expect(identity({ environments: 'staging\nprod-*' }).label).toBe('staging, prod-*');
  expect(identity({ environments: '*', file: 'apps/*/tazuna.yaml' }).label).toBe('apps/*/tazuna.yaml, *');
  expect(identity({ environments: 'a,b' }).slot).toBe(identity({ environments: 'b\na' }).slot);
  expect(identity({ environments: 'a' }).slot).not.toBe(identity({ environment: 'a' }).slot);
});

const environment = (name, more = {}) => ({
  ...{ name, context: name, stateNamespace: 'tazuna', manifests: ['app'], waitsFor: [] },
  ...more,
});
const check = (file, environments, more = {}) => ({
  file,
  document: { fleet: { declared: environments.map(({ name }) => name), unmatched: [], environments, ...more } },
});
const select = (checks, given = {}) =>
  selectTargets(checks, read({ environments: '*', file: checks.map(({ file }) => file).join('\n'), ...given }));

test('targets come in waves, and order holds through one in which the filter selects nothing', () => {
  const environments = [
    environment('c', { waitsFor: ['b'], manifests: ['app', 'db'] }),
    environment('b', { waitsFor: ['a'], manifests: ['other'] }),
    environment('a'),
  ];
  const checks = [check('shop/tazuna.yaml', environments), check('x.yaml', [], { declared: ['z'], unmatched: ['*'] })];
  expect(select(checks).map(({ name }) => name)).toEqual(['shop a', 'shop b', 'shop c']);
  expect(select(checks, { only: 'app,db' })).toMatchObject([
    { name: 'shop a', only: ['app'], after: [], earlier: [] },
    { name: 'shop c', only: ['app', 'db'], after: ['shop a'], earlier: [{ name: 'shop b' }, { name: 'shop a' }] },
  ]);
});

test.each([
  ['matches no environment', [check('a', [environment('prod')], { unmatched: ['prd'] })], { environments: 'prod,prd' }],
  ['no spec.environments in b', [check('a', [environment('x')]), check('b', [])], {}],
  ['No target has a manifest named "ap"', [check('a', [environment('x')])], { only: 'ap' }],
  ['select no target', [check('a', [environment('x', { manifests: [] })])], { tags: 'typo' }],
  [
    'have no context: b y',
    [check('a', [environment('x')]), check('b', [environment('y', { context: undefined })])],
    {},
  ],
  [
    'share the state in namespace tazuna of one cluster: a x, b x',
    ['a', 'b'].map((f) => check(f, [environment('x')])),
    {},
  ],
  [
    '257 targets, and takes at most 256',
    [
      check(
        'a',
        Array.from({ length: 257 }, (_, n) => environment(`e${n}`)),
      ),
    ],
    {},
  ],
])('refuses: %s', (message, checks, given) => {
  expect(() => select(checks, given)).toThrow(message);
});

test('two contexts share state if they reach one cluster', () => {
  const at = (name, clusterUid, serverHash = name) => ({
    name,
    target: { clusterUid, serverHash, stateNamespace: 's' },
  });
  expect(() => assertSeparateState([at('a', '1'), at('b', '2'), at('c'), at('d'), { name: 'e' }])).not.toThrow();
  expect(() => assertSeparateState([at('a', '1'), at('b', '2'), at('c', '1')])).toThrow('one cluster: a, c');
  expect(() => assertSeparateState([at('a'), at('b', undefined, 'a')])).toThrow('one cluster: a, b');
});

test('an image must match in one target, unless a filter may have left it out', () => {
  const warnings = [];
  const step = (given) => ({ inputs: read(given), log: { warn: (text) => warnings.push(text) } });
  const targets = [
    { name: 'a', plan: { images: ['api=api:2'] } },
    { name: 'b', plan: {} },
  ];
  assertImagesMatch(step({ images: 'api=api:2' }), targets);
  expect(() => assertImagesMatch(step({ images: 'api=api:2,web=web:2' }), targets)).toThrow(/any target: web\.$/);
  expect(() => assertImagesMatch(step({ images: 'web=web:2' }), [...targets, { name: 'c' }])).toThrow('may match in c');
  assertImagesMatch(step({ images: 'web=web:2', tags: 'x' }), targets);
  expect(warnings).toEqual([expect.stringContaining('web')]);
});

test("a fleet's digest gives each target its own, and no other target any", () => {
  const job = (file, environment) => ({ inputs: { file }, environment });
  const plans = [job('a.yaml', 'x'), job('a.yaml', 'y'), job('b.yaml')].map((job, n) => ({ job, digest: `d${n}` }));
  const digest = fleetDigest(plans);
  expect(plans.map(({ job }) => digestFor(job, digest, false))).toEqual(['d0', 'd1', 'd2']);
  expect(digestFor(job('./a.yaml', 'y'), digest, true)).toBe('d1');
  expect(digestFor(job('b.yaml', 'x'), digest, true)).toBeUndefined();
  const alone = fleetDigest(plans.slice(0, 1));
  expect([true, false].map((isAlone) => digestFor(plans[0].job, alone, isAlone))).toEqual(['d0', undefined]);
});
