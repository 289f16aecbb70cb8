import { describe, expect, it } from 'vitest';
import { renderManifest } from '../../../src/render/render.ts';
import { chartFiles, checkout, HELMS, under } from '../../support/charts.ts';

/** One that looks random, and one of plain words. */
const CANARY = 'Zq7hunter2!x';
const PHRASE = 'walrus tangerine';
const LEAK = new RegExp(
  `hunter|my-secret|walrus|tangerine|104 117|${btoa(CANARY).slice(0, 8)}|${btoa(PHRASE).slice(0, 8)}`,
  'i',
);

const secret = (body) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: database\n${body}\n`;
const holding = (value) => secret(`stringData:\n  password: ${value}`);
const kustomization = (text, more = {}) => ({ 'kustomization.yaml': text, 'base.yaml': holding('old'), ...more });
const resource = (text) => kustomization('resources: [db.yaml]', { 'db.yaml': text });
const patched = (text) => kustomization('resources: [base.yaml]\npatches:\n- path: patch.yaml', { 'patch.yaml': text });
const inline = (patch) =>
  kustomization(`resources: [base.yaml]\npatches:\n- target: {kind: Secret}\n  patch: ${JSON.stringify(patch)}`);
const generator = (fields, more) => kustomization(`secretGenerator: [{ name: database, ${fields} }]`, more);

async function expectFailure(type, files, expected, toolset = 'main', values = {}) {
  const { path, context } = checkout(files, toolset, { env: { DB_PASSWORD: PHRASE } });
  const options = {
    kustomize: {},
    helm: {
      chart: { path: path('.') },
      releaseName: 'web',
      namespace: 'shop',
      values,
      valuesFiles: [],
      secretValuesFiles: [],
    },
    helmfile: { vars: {}, extraValueFiles: [], hooks: true },
  }[type];
  const manifest = { name: 'app', source: { type, path: path('.'), options } };
  const { message } = await renderManifest(manifest, context).catch((error) => error);
  expect(message).toMatch(expected);
  expect(message).not.toMatch(LEAK);
}

it.each([
  [
    'a patch with a list for a map',
    patched(secret(`stringData:\n- password: ${CANARY}\n- b: ${PHRASE}`)),
    /wrong node kind/,
  ],
  ['a patch without a kind', patched(`stringData:\n  url: ${PHRASE}`), /patch\.yaml|unable to parse/],
  [
    'a resource without a name',
    resource(`kind: Secret\nstringData: {name: ${PHRASE}}`),
    /db\.yaml.*missing metadata\.name/s,
  ],
  ['a resource without a kind', resource(`stringData:\n  a: |\n    ${PHRASE}\n    ${CANARY}`), /db\.yaml.*missing/s],
  ['a bare password', resource(CANARY), /db\.yaml/],
  ['an alias', resource(holding(`*${PHRASE}`)), /db\.yaml/],
  ['a bad indent', resource(holding(`${CANARY}\n    b: ${PHRASE}`)), /line 7.*db\.yaml/s],
  ['a repeated key', resource(holding(`${CANARY}\n  password: ${PHRASE}`)), /"password" already/],
  ['a JSON patch of a missing path', inline(`- {op: replace, path: /data/x, value: ${PHRASE}}`), /\/data\/x/],
  ['a JSON patch with a wrong op', inline(`- {op: ad, path: /data/x, value: ${CANARY}}`), /Unexpected kind|operation/],
  ['a password of common words', patched(secret('stringData: [my-secret-token]')), /wrong node kind/],
  [
    'a commented-out value',
    patched(secret('stringData:\n- a: b\n  # old password: walrus\n  c: d')),
    /wrong node kind/,
  ],
  ['a literal without a key', generator(`literals: ["${PHRASE}"]`), /expected key=value/],
  ['a repeated literal', generator(`literals: ["a=${PHRASE}", "a=${CANARY}"]`), /repeats the key/],
  ['a literal among the files', generator(`files: ["a=${CANARY}"]`), /no such file/],
  ['an absent file', kustomization('resources: [db-v2.yaml]'), /work\/db-v2\.yaml: no such file/],
  ['a misspelt field', kustomization('resourcez: []'), /unknown field "resourcez"/],
])('kustomize explains %s without a secret', (_, files, expected) => expectFailure('kustomize', files, expected));

describe.each(HELMS)('$helm', ({ toolset }) => {
  const schema = (rule) => ({ 'values.schema.json': JSON.stringify({ properties: { a: rule, b: rule } }) });
  it.each([
    ['a schema pattern', 'a: b', schema({ pattern: '^[0-9]+$' }), /'\/a'.*does not match pattern '\^\[0-9\]\+\$'/],
    ['a schema format', 'a: b', schema({ format: 'email', maxLength: 3 }), /'\/a'/],
    ['fail', '{{ fail (printf "weak: %s, %s" .Values.a .Values.b) }}', {}, /config\.yaml:6:\d+\): weak/],
    ['an encoded value', '{{ fail (print (b64enc .Values.a) " " (b64enc .Values.b)) }}', {}, /config\.yaml:6/],
    ['an escaped value', '{{ fail (quote (print "x to\\n" .Values.b)) }}', {}, /config\.yaml:6/],
    ['a chart for Nelm', '{{ werf_secret_file "a" }}{{ nope .Values.a }}', {}, /"nope" not defined/],
    [
      'a chart with documentation',
      '{{ range .Values.b }}{{ end }}',
      { 'README.md': 'iterate', 'values.yaml': '## iterate over' },
      /can't iterate over/,
    ],
    ['range over a string', '{{ range .Values.b }}{{ end }}', {}, /config\.yaml:6.*range can't iterate over/s],
    ['tpl', '{{ tpl (print "{{" .Values.b) . }}', {}, /config\.yaml:6.*not defined/s],
    ['a conversion', '{{ mustToDate "2006" .Values.a }}', {}, /config\.yaml:6.*cannot parse/s],
    ['a value that breaks the YAML', 'a: *{{ .Values.b }}', {}, /YAML parse error on db\/templates\/config\.yaml/],
    ['a nil pointer', '{{ .Values.s3Bucket.name }}', {}, /\.Values\.s3Bucket\.name.*nil pointer evaluating/s],
    ['required', '{{ required "Set ingress.host to your domain" .Values.c }}', {}, /Set ingress\.host to your domain/],
  ])('explains %s without a secret', (_, template, more, expected) =>
    expectFailure('helm', chartFiles('db', template, more), expected, toolset, { a: CANARY, b: PHRASE }),
  );
});

const release = (values) => `releases:\n- name: web\n  chart: ./db\n  values:\n  - ${values}\n`;
it.each([
  ['bad YAML', release(`a: ${CANARY}\n     b: ${PHRASE}`), {}, /helmfile\.yaml.*line \d/s],
  ['a variable in bad YAML', release('a: *{{ requiredEnv "DB_PASSWORD" }}'), {}, /helmfile\.yaml/],
  ['a wrong type', `releases: ${PHRASE}`, {}, /line 1: cannot unmarshal/],
  [
    'a bad values file',
    release('v.yaml.gotmpl'),
    { 'v.yaml.gotmpl': `a: ${PHRASE}\nb: {{ nope }}` },
    /v\.yaml\.gotmpl.*"nope" not defined/s,
  ],
  [
    'fromYaml',
    release('a: {{ readFile "p.txt" | fromYaml | keys | first | fail }}'),
    { 'p.txt': `{"${CANARY} x"}` },
    /calling fail/,
  ],
  ['a command', release(`a: {{ exec "sh" (list "-c" "exit 3" "${PHRASE}" "${CANARY}") }}`), {}, /exit status 3/],
  [
    'a hook',
    `hooks: [{events: [prepare], command: "false", args: [${CANARY}, ${PHRASE}]}]\n${release('a: b')}`,
    {},
    /exit status 1/,
  ],
  ['a missing file', release('prod-2.yaml'), {}, /prod-2\.yaml.*does not exist/],
  ['a missing reference', release('a: ref+file://absent.txt'), {}, /absent\.txt: no such file/],
  [
    'a reference that Helm refuses',
    release('a: ref+file://p.txt'),
    { 'p.txt': PHRASE, 'db/values.schema.json': '{"properties": {"a": {"pattern": "^x"}}}' },
    /does not match pattern/,
  ],
])('helmfile explains %s without a secret', (_, text, more, expected) =>
  expectFailure('helmfile', { ...under('db', chartFiles('db', 'a: b')), 'helmfile.yaml': text, ...more }, expected),
);
