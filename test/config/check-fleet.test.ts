import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkFleet } from '../../src/config/check-fleet.ts';
import { folderWith, inspect } from './folder.ts';

function file(environments: string, more = ''): string {
  return `spec:\n  manifests: []\n  environments:\n${environments.replace(/^/gm, '    ')}\n${more}`;
}

function check(text: string, ...patterns: string[]) {
  return checkFleet(join(folderWith({ 'tazuna.yaml': text }), 'tazuna.yaml'), patterns, { tags: [], only: [] });
}

const CHAIN = 'a: { context: x, soak: 10m }\nb: { context: y, after: [a] }\nc: { context: z, after: [b] }';

test.each([
  ['a: { after: [stagin] }\nstaging: {}', /:4:18 after names "stagin".*Did you mean "staging"/],
  ['a: { after: [b] }\nb: { after: [a] }', /:5:18 after forms a cycle: a -> b -> a/],
  ['a: { after: [a] }', /:4:18 "a" depends on itself/],
  ['a: { soak: ten minutes }', /:4:16 "ten minutes" is not a duration/],
  ['a: { soak: -5 }', /:4:16 "-5" is not a duration/],
  ['a: { context: x, sok: 10m }', /:4:22 unknown key "sok". Did you mean "soak"/],
  ['a: { context: }', /:4:.*Name a context/],
])('%s is an error', async (environments, problem) => {
  const { found } = await inspect(file(environments));
  expect(found).toEqual([expect.stringMatching(new RegExp(`^error tazuna.yaml${problem.source}`))]);
});

test('only a file that uses the fields has a stage', async () => {
  const stageOf = async (text: string) => (await inspect(file(text), { environment: 'a' })).project?.stage;
  expect(await stageOf('a: { context_matches: [x] }')).toBeUndefined();
  expect(await stageOf('a:\nb: { after: [a] }')).toMatchObject({ soakMs: 0 });
  expect(await stageOf('a: { soak: 90 }')).toMatchObject({ soakMs: 90_000 });
});

test.each([
  ['a field that is invalid', '  stateNamespace: s-{{ .Environment }}'],
  ['a template that fails', '  stateNamespace: s-{{ slice .Environment 0 1 }}'],
])('describes the selected environments of a file with %s without one', async (_, line) => {
  const { ok, fleet } = await check(file(CHAIN, line), '[ac]', 'other');
  expect(ok).toBe(true);
  expect(fleet).toMatchObject({
    declared: ['a', 'b', 'c'],
    unmatched: ['other'],
    environments: [
      { name: 'a', context: 'x', stateNamespace: 's-a', soakMs: 600_000, waitsFor: [] },
      { name: 'c', context: 'z', stateNamespace: 's-c', waitsFor: ['a'], unselectedAfter: ['b'] },
    ],
  });
});

test.each([
  ['has no environments', 'spec: { manifests: [] }', true, []],
  ['has others', file(CHAIN), true, ['a', 'b', 'c']],
  ['is not YAML', 'spec: [', false, []],
  ['has a list of environments', 'spec: { manifests: [], environments: [prod] }', false, []],
])('a file that %s selects nothing', async (_, text, ok, declared) => {
  expect(await check(text, 'prod')).toMatchObject({ ok, fleet: { declared, unmatched: ['prod'], environments: [] } });
});

test.each([
  ['a: { context: x }\nb: {}', /have no context: b$/],
  ['a: { context: x }\nb: { context: x }', /a, b would share the state in namespace tazuna of context "x"/],
  ['a: { context: x }\nb: { context: y, after: [{{ if eq .Environment "b" }}a{{ end }}] }', /order differ/],
])('%s cannot run together, though each can alone', async (environments, message) => {
  const { ok, problems } = await check(file(environments), '*');
  expect([ok, problems]).toMatchObject([false, [{ message: expect.stringMatching(message) }]]);
  expect((await check(file(environments), 'b')).ok).toBe(true);
});
