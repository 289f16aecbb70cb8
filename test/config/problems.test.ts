import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { casesToTry } from '../support/soak.ts';
import { folderWith, inspect } from './folder.ts';

const spec = (fields: string) => `spec: { ${fields} }`;
const manifest = (fields: string) => spec(`manifests: [{ name: a, ${fields} }]`);
const kustomize = (fields: string) => manifest(`type: kustomize, path: ., ${fields}`);
const variable = (fields: string) => manifest(`type: helmfile, path: ., helmfile: { vars: { v: { ${fields} } } }`);
const condition = (cel: string) =>
  spec(
    `tests: [{ type: WaitUntil, waitUntil: { resource: { apiVersion: v1, kind: Pod }, name: p, condition: "${cel}" } }]`,
  );

async function expectOnly(severity: string, text: string, ...parts: string[]) {
  const { project, problems, found } = await inspect(text);
  expect(found).toHaveLength(1);
  for (const part of parts) expect(found[0]).toContain(part);
  expect(problems[0]).toMatchObject({ severity, line: expect.any(Number), remedy: expect.any(String) });
  expect(project === undefined).toBe(severity === 'error');
}

describe('one mistake gives one error', () => {
  it.each([
    ['apiVersion: v2\nspec: {}', '1:13 "apiVersion" cannot be "v2". Use tazuna.pepabo.com/v1'],
    ['- a', 'the file must be a map, not a list'],
    ['spec:\n\tmanifests: []', 'Indent with spaces'],
    ['```yaml\nspec: {}\n```', 'Markdown fence'],
    ['kind:\u00a0Tazuna\nspec: {}', 'no-break'],
    ['spec:\n  a: b: c', 'invalid YAML'],
    ['spec: &a { tests: *a }', 'alias *a has no finished anchor'],
    ['spec: { <<: 1 }', 'takes a map'],
    [spec('minimumSupportedTazunaVersion: 1.10'), 'needs tazuna 1.10, and this is'],
    [spec('minimumSupportedTazunaVersion: latest'), 'not a semantic version'],
    [spec('context_matches: prod'), 'must be a list'],
    [spec('environments: { other: { context_matches: ["(?=a)"] } }'), 'not a regular expression'],
    [spec('context_matches: ["a)(b"]'), 'not a regular expression'],
    [spec('context_match_mode: xor'), 'Use one of: or, and'],
    [spec('environments: { "": {} }'), 'a key of "environments" cannot be ""'],
    [spec('cluster_uid: ""'), '"cluster_uid" has no value'],
    [spec('stateNamespace: My_State'), 'a namespace name'],
    [spec('protectedKinds: [clusters]'), 'Kind or Kind.group'],
    [spec('tfstates: [{ name: a }]'), 'has no "backend"'],
    [spec('providers: [{ name: a, type: tfstate }]'), 'has no "tfstate"'],
    [spec('providers: [{ name: default-op, type: onepassword }]'), 'the built-in provider'],
    [spec('providers: [{ name: a, type: onepassword }, { name: a, type: onepassword }]'), 'an earlier provider'],
    [spec('providers: [{ type: onepassword }]'), 'has no "name"'],
    [spec('providers: [{ name: a, type: envfile }]'), 'has no "envfile"'],
    [spec('providers: [{ name: a, type: envfile, envfile: {} }]'), 'has no "path"'],
    [spec('manifests: [{ includes: [{}] }]'), 'an include has no "path"'],
    [spec('manifests: [{ name: _metadata, type: kustomize, path: . }]'), 'reserved'],
    [spec(`manifests: [{ name: ${'a'.repeat(241)}, type: kustomize, path: . }]`), 'up to 240'],
    [manifest('path: .'), 'has no "type"'],
    [manifest('type: kustomize'), 'has no "path"'],
    [manifest('type: kustomise, path: .'), 'Did you mean "kustomize"?'],
    [manifest('type: parallel, path: .'), '"parallel", which is not supported'],
    [manifest('type: oras'), 'has no "oras"'],
    [manifest('type: oras, oras: { delegate: { type: kustomize } }'), 'has no "reference"'],
    [manifest('type: oras, oras: { reference: r, delegate: { type: helm } }'), 'helmfile, kustomize'],
    [manifest('type: helm'), 'exactly one chart'],
    [manifest('type: helm, path: ., helm: { chart: c }'), 'exactly one chart'],
    [manifest('type: helm, path: ., helm: { releaseName: A }'), 'release name'],
    [kustomize('dependsOn: [a]'), 'depends on itself'],
    [kustomize('dependsOn: [b]'), 'which is no manifest'],
    [kustomize('timeout: soon'), 'such as 90s'],
    [kustomize('timeout: 0'), 'above zero'],
    [kustomize('ignoreFields: [{ kind: Pod, paths: ["a[0]"] }]'), 'not the path of a field'],
    [kustomize('upgradePolicy: ~'), 'upgradePolicy: {}'],
    [kustomize('upgradePolicy: { rules: { envs: [add] } }'), 'Use one of: components, appPlugins'],
    [kustomize('upgradePolicy: { rules: { env: [remove] } }'), 'add, update, delete'],
    [kustomize('upgradePolicy: { rules: { env: ~ } }'), '"env" has no value'],
    [kustomize('upgradePolicy: { governanceMode: istio }'), 'kubernetes-native, built-in-mesh'],
    [kustomize('upgradePolicy: { accept: [{ row: env, object: web }] }'), 'Kind/name'],
    [manifest('type: helmfile, path: ., helmfile: { vars: { v: text } }'), 'Known there: from, '],
    [variable(''), 'has no "from"'],
    [variable('from: env'), 'needs "env"'],
    [variable('from: tfstate'), 'needs "tfstate"'],
    [variable('from: static, static: a, staticSlice: [b]'), 'exactly one of'],
    [variable('from: op, op: { key: name, vault: v, item: i, field: f }'), 'id, label'],
    [spec('tests: [{ type: waituntil }]'), 'Did you mean "WaitUntil"?'],
    [spec('tests: [{ type: WaitUntil }]'), 'has no "waitUntil"'],
    [condition('object.a =='), 'the condition is not valid'],
    [condition('true').replace('type:', 'timeoutSeconds: 1.5, type:'), 'a whole number'],
  ])('%s', (text, message) => expectOnly('error', text, message));
});

describe('a guard that would not guard is an error', () => {
  it.each([
    [spec('context_match: [a]'), 'Did you mean "context_matches"?'],
    [spec('contextMatches: [a]'), 'Did you mean "context_matches"?'],
    [spec('contexts: [a]'), 'Did you mean "context_matches"?'],
    [spec('context-match-mode: and'), 'Did you mean "context_match_mode"?'],
    [spec('environments: { a: { clusterUID: a } }'), 'Did you mean "cluster_uid"?'],
    [spec('cluster_uids: [a]'), 'Did you mean "cluster_uid"?'],
    ['context_matches: [a]\nspec: {}', 'guards nothing at this level'],
    [kustomize('cluster_uid: a'), 'guards nothing at this level'],
    [spec('enviroments: { a: { context_matches: [a] } }'), 'Did you mean "environments"?'],
    [spec('environments: { context_matches: [a] }'), 'must be a map'],
  ])('%s', (text, message) => expectOnly('error', text, message));
});

describe('warnings', () => {
  it.each([
    [kustomize('dependOn: [b]'), 'unknown key "dependOn" is ignored. Did you mean "dependsOn"?'],
    [manifest('type: helm, path: ., namespace: shop'), 'is ignored. Move it under "helm".'],
    [kustomize('defaultNamespace: shop'), 'Move it under "kustomize".'],
    ['spec: {}\nmanifests: []', 'Move it under "spec".'],
    [kustomize('constructor: a'), 'unknown key "constructor"'],
    [kustomize('helmfile: { vars: { v: { from: nowhere } } }'), 'read only with "type: helmfile"'],
    [kustomize('path: b'), '"path" is set twice'],
    [kustomize('<<: { path: b }'), 'Put "<<" first'],
    [manifest('type: helm, path: ., helm: { values: { tag: 1.10 } }'), 'read as the number 1.1'],
    [spec('context_matches: [^staging-]'), 'write "staging-.*"'],
    [spec('context_matches: [-tokyo$]'), 'write ".*-tokyo"'],
    ['spec: {}\n---\nspec: {}', 'only the first YAML document'],
    ['', 'no "spec"'],
  ])('%s', (text, message) => expectOnly('warning', text, message));
});

describe('a slip in a path or a flag is named with what was meant', () => {
  const files = { 'apps/api/Chart.yaml': '', 'apps/api/values-prod.yaml': '', 'plain/a.yaml': '', 'tazuna.yml': '' };
  it.each([
    [manifest('type: helm, path: aps/Api'), {}, /^error.*Did you mean "apps\/api"/],
    [manifest('type: helm, path: apps/api, helm: { valuesFiles: [values-prod.yaml] }'), {}, /"apps\/api\/values-prod/],
    [manifest('type: kustomize, path: apps/api'), {}, /^warning.*no kustomization. Did you mean "type: helm"/],
    [manifest('type: kustomize, path: plain'), {}, /^warning.*For plain YAML files/],
    [manifest('type: helm, path: apps'), {}, /^warning.*has no Chart.yaml/],
    [manifest('type: helm, path: apps/api, tags: [web]'), { tags: ['web', 'wbe'] }, /^warning.*"wbe".*mean "web"/],
    [spec('environments: { prod: {} }'), { environment: 'prd', requireEnvironment: false }, /^warning.*mean "prod"/],
  ])('%s %j', async (text, options, expected) => {
    const { found } = await inspect(text, { requirePaths: true, ...options }, files);
    expect(found).toEqual([expect.stringMatching(expected)]);
  });

  it.each(['tazuna.yaml', 'apps/api/tazuna.yml'])('the root file is not %s', async (name) => {
    const { found } = await inspect('', { file: join(folderWith(files), name) });
    expect(found).toEqual([expect.stringMatching(/If you mean .*config \w+\/tazuna.yml,/)]);
  });
});

it('reports all problems at once, each where it is', async () => {
  const text = `spec:
  context_match_mode: xor
  manifests:
    - name: a
      type: kustomize
      path: missing
      wait: [1]
      dependsOn: [b]
    - name: b
      type: kustomize
      path: secret.yaml
      dependsOn: [a]
    - name: c
      type: genesissecret
      path: secret.yaml
`;
  const secret = 'spec:\n  secrets:\n    - uri: op://vault/item\n  outputs: [{}]';
  const { found } = await inspect(text, { requirePaths: true }, { 'secret.yaml': secret });
  expect(found).toEqual([
    expect.stringContaining('error secret.yaml:3:12 "uri" is not the address'),
    expect.stringContaining('warning secret.yaml:4:13 an output must be of exactly one kind'),
    expect.stringContaining('error tazuna.yaml:2:23 "context_match_mode"'),
    expect.stringMatching(/^error tazuna.yaml:6:13 .*missing does not exist/),
    expect.stringContaining('error tazuna.yaml:7:7 "wait" must be a single value'),
    expect.stringMatching(/^error tazuna.yaml:11:13 .*secret.yaml is not a directory/),
    expect.stringContaining('error tazuna.yaml:12:19 dependsOn forms a cycle: a -> b -> a'),
  ]);
});

describe('limits', () => {
  const laughs = [...'bcdefghij'].map((name, at) => `${name}: &${name} [${`*${'abcdefghi'[at]},`.repeat(9)}]`);
  it.each([
    ['size', '#'.repeat(2 ** 19 + 1), 'larger than the limit'],
    ['nesting', `a: ${'['.repeat(70)}${']'.repeat(70)}`, 'limit of 64 levels'],
    ['nesting past the stack', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'limit of 64 levels'],
    ['aliases of aliases', `a: &a [x]\n${laughs.join('\n')}`, 'limit of 200000 values'],
    ['aliases of long text', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(200)}]`, 'limit of 200000 values'],
    ['tokens', ']'.repeat(300_000), 'limit of 200000 tokens'],
    ['patterns', spec(`context_matches: [${'"a{1000}",'.repeat(3000)}]`), 'limit of 16384 characters'],
    ['manifests', spec(`manifests: [${'{},'.repeat(2001)}]`), 'limit of 2000'],
  ])('refuse %s', async (_, text, message) => {
    expect((await inspect(text)).found).toEqual([expect.stringContaining(message)]);
  });
});

it('gives a project or a located error for any damage to a valid file', async () => {
  const full = readFileSync(new URL('fixtures/tazuna.yaml', import.meta.url), 'utf8');
  const insertions = fc.constantFrom(
    '',
    '\n',
    ' ',
    '[',
    '{',
    ': ',
    '- ',
    '? ',
    '*a',
    '&a ',
    '!!set ',
    '!!binary ',
    '~',
    '|',
    '__proto__: ',
  );
  const property = fc.asyncProperty(fc.nat(full.length), fc.nat(30), insertions, async (at, length, insertion) => {
    const { project, problems } = await inspect(full.slice(0, at) + insertion + full.slice(at + length));
    expect(problems.some(({ severity }) => severity === 'error')).toBe(!project);
    expect(problems.filter(({ line, remedy }) => !line || !remedy || remedy.includes('undefined'))).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: casesToTry(200, 15) });
});
