import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Span } from '../../src/base/tracing.ts';
import { checkFleet } from '../../src/config/check-fleet.ts';
import { fileNeedsOf } from '../../src/render/file-needs.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';
import { casesToTry } from '../support/soak.ts';
import { folderWith, inspect } from './folder.ts';

const DECLARED = 'spec:\n  tfstates: [{ name: s, backend: { type: local, local: { path: state.json } } }]\n';
const read = (name: string, rest = '') => `{{ tfstate "s" "output.${name}"${rest} }}`;
const json = (name: string) => `{{ tfstateJSON "s" "output.${name}" }}`;
const newRun = () => ({ redactor: new Redactor(), signal: new AbortController().signal });

function stateWith(outputs: object): string {
  const entries = Object.entries(outputs).map(([name, value]) => [name, { value, sensitive: name === 'secret' }]);
  return JSON.stringify({ version: 4, outputs: Object.fromEntries(entries) });
}

/** Without `outputs`, the state's file is missing. */
async function load(spec: string, outputs?: object, options = {}, files = {}) {
  const run = newRun();
  const state = outputs && { 'state.json': stateWith(outputs) };
  return { ...run, ...(await inspect(DECLARED + spec, { run, ...options }, { ...files, ...state })) };
}

const chart = (values: string) =>
  `  manifests:\n  - name: a\n    type: helm\n    helm:\n      chart: a\n      values:\n${values.replace(/^/gm, '        ')}\n`;

async function valuesOf(values: string, outputs: object, before = '') {
  const { project, found } = await load(before + chart(values), outputs);
  expect(found).toEqual([]);
  return project.manifests[0].source.options.values;
}

test('any text stays the one scalar that it is, wherever it is printed', async () => {
  const parts = ['\n', '\r', '"', "'", ': ', ' #', '- ', '[', '}', ',', '\\', '*a', '&a', '!', '---', ' ', '<<', '$&'];
  const text = fc.array(fc.constantFrom(...parts, 'a', 'é', '007', 'null', '\ue0000\ue001', '{{'), { maxLength: 6 });
  const places = [
    `bare: ${read('v')}`,
    `double: "${read('v')}"`,
    `single: '${read('v')}'`,
    `part: a-${read('v')}-b # ${read('v')}`,
    `flow: [${read('v')}, b]`,
    `key: { ${read('v')}: b }`,
    `block: |-\n  ${read('v')}`,
    `json: ${json('v')}`,
    `quoted: ${read('v', ' | printf "%q"')}`,
    `js: "${read('v', ' | js')}"`,
    '{{ printf "built: [%s, %q]" (tfstate "s" "output.v") (print (tfstate "s" "output.v") "!") }}',
    'variable: {{ $v := tfstate "s" "output.v" }}{{ $v }}',
    'var: {{ .Vars.v }}',
  ].join('\n');
  const property = fc.asyncProperty(text, async (chosen) => {
    const v = chosen.join('');
    const same = ['bare', 'double', 'single', 'block', 'json', 'quoted', 'js', 'variable'].map((key) => [key, v]);
    const others = { part: `a-${v}-b`, flow: [v, 'b'], key: { [v]: 'b' }, built: [v, `${v}!`], var: `${v}.` };
    const values = await valuesOf(places, { v }, `  vars: { v: ${read('v')}. }\n`);
    expect(values).toEqual({ ...Object.fromEntries(same), ...others });
  });
  await fc.assert(property, { seed: 19, numRuns: casesToTry(400) });
});

const OUTPUTS = { list: ['a', 'b: c'], map: { k: [1, '2'] }, n: 3, on: true, nothing: null, id: '012345', blank: '' };

test.each([
  [`v: ${json('list')}`, ['a', 'b: c']],
  [`v: ${read('list')}`, ['a', 'b: c']],
  [`v: '${read('list')}'`, '["a","b: c"]'],
  [`v: ${json('map')}`, { k: [1, '2'] }],
  [`v: { <<: ${json('map')}, own: 1 }`, { k: [1, '2'], own: 1 }],
  [
    `v: [${read('n')}, "${read('n')}", ${read('on')}, ${json('nothing')}, ${read('id')}]`,
    [3, '3', true, null, '012345'],
  ],
  [`v: |\n  id = ${read('id', ' | printf "%q"')}`, 'id = "012345"\n'],
  ['v: {{ if eq (tfstate "s" "output.on") "true" }}same{{ end }}', 'same'],
  ['v: {{ if tfstate "s" "output.blank" }}some{{ else }}blank{{ end }}', 'blank'],
  ['v: {{ or (tfstate "s" "output.blank") "other" }}', 'other'],
  ['v: {{ with tfstate "s" "output.id" }}{{ slice . 0 2 }}-{{ len . }}{{ end }}', '01-6'],
  ['v: {{ tfstate "s" (printf "output.%s" (tfstate "s" "output.list[0]" | printf "m%sp")) }}', { k: [1, '2'] }],
])('%s means %j', async (values, expected) => {
  expect((await valuesOf(values, OUTPUTS)).v).toEqual(expected);
});

test("an include reads the root file's states, directly and through vars", async () => {
  const included = `spec:\n${chart(`a: ${read('list[1]')}\nb: {{ .Vars.text }}\nc: {{ .Vars.n }}`)}`;
  const root = `  vars: { text: ${read('list[1]')}, n: ${read('n')} }\n  manifests: [{ includes: [{ path: more.yaml }] }]`;
  const { project, found } = await load(root, OUTPUTS, {}, { 'more.yaml': included });
  expect([found, project.manifests[0].source.options.values]).toEqual([[], { a: 'b: c', b: 'b: c', c: 3 }]);
});

test('a state is read on first use, and once in a run', async () => {
  const unused = await load(`${chart('a: b')}{{ if false }}${read('n')}{{ end }}`);
  expect(unused.found).toEqual([]);
  const run = new Span({ name: 'run' });
  const { project, folder, redactor } = await run.cover(() =>
    load(chart(`a: ${read('n')}\nb: ${read('on')}`), OUTPUTS),
  );
  expect(run.children).toMatchObject([{ name: 'TFState.Load', attributes: { 'tfstate.source': 's' } }]);
  rmSync(join(folder, 'state.json'));
  expect((await project.tfstates.read('s', 'output.id', redactor)).value).toBe('012345');
});

test.each([
  [read('secret.password'), 'canary-password'],
  [read('secret'), '"pin":"12"'],
  [read('secret.password', ' | printf "%x"'), '63616e6172792d'],
  ['{{ slice (tfstate "s" "output.secret.password") 2 11 }}', 'nary-pass'],
])('an error about %s is redacted', async (action, secret) => {
  const outputs = { secret: { password: 'canary-password', pin: '12' } };
  const { found, redactor } = await load(`  stateNamespace: "_ ${action}"`, outputs);
  expect(found.join()).toContain(secret);
  expect(redactor.text(found.join())).toContain('"stateNamespace" cannot be "_ (hidden)"');
});

test.each([
  [
    `  x-a: ${read('lst')}`,
    'error tazuna.yaml:3:11 in the Terraform state "s": there is no output lst. Its outputs: b',
  ],
  [`  x-a: ${read('nothing')}`, 'output.nothing is null'],
  ['  x-a: {{ tfstate "t" "output.n" }}', 'there is no Terraform state "t"'],
  ['  x-a: {{ tfstate "s" "vpc" }}', 'the address "vpc" lacks'],
  ['  x-a: {{ tfstate "s" }}', 'tfstate takes two strings'],
  [`  x-a: ${read('long')}`, 'longer than the limit of 524288 characters'],
  ['  providers: [{ name: a, type: tfstate, tfstate: { source: t } }]', 'there is no Terraform state "t"'],
  [
    '  manifests: [{ name: a, type: helmfile, path: ., helmfile: { vars: { a: { from: tfstate, tfstate: { source: s, address: "a..b" } } } } }]',
    'the address "a..b" cannot be read',
  ],
])('%s is an error', async (spec, words) => {
  const { project, found } = await load(spec, { ...OUTPUTS, long: 'x'.repeat(2 ** 19 + 1) }, { requirePaths: true });
  expect(project).toBeUndefined();
  expect(found.filter((line) => line.startsWith('error'))).toEqual([expect.stringContaining(words)]);
});

test.each([
  ['{ name: a, backend: { type: gcs } }', 'Use one of: local, s3'],
  ['{ name: a, backend: { type: s3 } }', 'has no "s3"'],
  ['{ name: a, backend: { type: s3, s3: { key: k } } }', 'has no "bucket"'],
  ['{ name: a, backend: { type: local, local: { path: a }, s3: { bucket: b, key: k } } }', '"s3" cannot be set'],
  ['&a { name: a, backend: { type: local, local: { path: a } } }, *a', 'another Terraform state is named "a"'],
  [`{ name: a, backend: { type: local, local: { path: '${read('id')}' } } }`, 'depends on a value from a Terraform'],
])('the declaration %s is an error', async (declaration, words) => {
  const text = DECLARED.replace(/]\n$/, `, ${declaration}]`);
  const { found } = await inspect(text, { run: newRun() }, { 'state.json': stateWith(OUTPUTS) });
  expect(found).toEqual([expect.stringMatching(new RegExp(`^error .*${words}`))]);
});

describe('without the state', () => {
  const WARNING = expect.stringMatching(
    /^warning .*the Terraform state "s" .* cannot be read: the file does not exist/,
  );
  const CHECK = { requirePaths: true, allowUnread: true };
  const project = (fields: string, spec = '') =>
    `${spec}\n  manifests:\n  - { name: other, type: helm, helm: { chart: a } }\n  - { ${fields} }\n`;

  test.each([
    [`name: a, type: kustomize, path: ${read('v')}, kustomize: { defaultNamespace: ${read('v')} }`],
    [`name: a, type: helm, helm: { chart: a, values: ${json('v')}, valuesFiles: [${read('v')}] }`],
    [`name: a, type: helm, helm: { chart: a, values: { <<: ${json('v')} } }`],
    [`name: a, type: helm, helm: { chart: a }, substitute: { A: {{ slice (tfstate "s" "output.v") 0 40 }} }`],
    [`name: a, type: oras, oras: { reference: ${read('v')}/app, delegate: { type: kustomize } }`],
    ['name: a, type: helm, helm: { chart: a, version: {{ .Vars.v }} }', `  vars: { v: ${read('v')} }`],
  ])('only the render of { %s } is refused', async (fields, spec) => {
    const loaded = await load(project(fields, spec), undefined, { requirePaths: true });
    expect(loaded.found).toEqual([WARNING]);
    expect(loaded.project.manifests.map(({ unread }) => unread?.code)).toEqual([undefined, 'secret']);
    for (const { source } of loaded.project.manifests) fileNeedsOf(source);
  });

  const plain = 'name: a, type: helm, helm: { chart: a }';
  test.each([
    [`name: ${read('v')}, type: helm, helm: { chart: a }`],
    [`name: a, type: ${read('v')}, path: .`],
    [`name: a, type: helm, helm: { chart: a, namespace: ${read('v')} }`],
    [`name: a, type: oras, oras: ${json('v')}`],
    [`${plain}, tags: ${json('v')}`],
    [`${plain}, timeout: ${read('v')}, dependsOn: [${read('v')}]`],
    [`${plain}, <<: ${json('v')}`],
    [`includes: [{ path: ${read('v')} }]`],
    [`${plain}{{ if eq (tfstate "s" "output.v") "a" }}, wait: true{{ end }}`],
    [plain, `  stateNamespace: ${read('v')}`],
    [plain, `  cluster_uid: ${read('v')}`],
    [plain, `  context_matches: ${json('v')}`],
    [`${plain}, description: {{ .Vars.a }}`, `  vars: ${json('v')}`],
  ])('{ %s } %s passes a check, and gives no project to run', async (fields, spec) => {
    const checked = await load(project(fields, spec), undefined, CHECK);
    expect([checked.found, checked.project === undefined]).toEqual([[WARNING], false]);
    expect((await load(project(fields, spec))).project).toBeUndefined();
  });

  test("another environment's guard is not needed, and the run's own is", async () => {
    const spec = project(plain, `  environments: { test: {}, live: { cluster_uid: ${read('v')} } }`);
    expect((await load(spec, undefined, { environment: 'test' })).project.environment).toBe('test');
    expect((await load(spec, undefined, { environment: 'live' })).project).toBeUndefined();
  });

  test('a command that renders needs the providers and the final tests', async () => {
    const spec = project(plain, `  tests: ${json('v')}`);
    expect((await load(spec)).project.manifests).toHaveLength(2);
    expect((await load(spec, undefined, { requirePaths: true })).project).toBeUndefined();
  });

  test('a wrong address or field is still an error', async () => {
    const { found } = await load(`  x-a: {{ tfstate "s" "vpc" }}\n  preflight: never`, undefined, CHECK);
    expect(found).toEqual([expect.stringMatching(/^error .*"vpc"/), expect.stringMatching(/^error .*"preflight"/)]);
  });

  test('an output that is gone does not stop a command that renders nothing', async () => {
    const loaded = await load(project(`${plain}, substitute: { A: ${read('gone')} }`), OUTPUTS);
    expect(loaded.project.manifests[1].unread.message).toContain('there is no output gone');
  });
});

test('a state may decide which environments there are', async () => {
  const text = `${DECLARED}  environments: { {{ if eq (tfstate "s" "output.on") "true" }}live: {}{{ end }} }\n${chart('a: b')}`;
  const file = join(folderWith({ 'tazuna.yaml': text, 'state.json': stateWith(OUTPUTS) }), 'tazuna.yaml');
  const { fleet } = await checkFleet(file, ['*'], { tags: [], only: [] }, [], undefined, newRun());
  expect(fleet.environments.map(({ name }) => name)).toEqual(['live']);
});
