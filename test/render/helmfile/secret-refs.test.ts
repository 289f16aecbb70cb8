import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { renderHelmfile } from '../../../src/render/helmfile/helmfile.ts';
import { chartFiles, checkout, snapshot, under } from '../../support/charts.ts';

const options = (more = {}) => ({ vars: {}, includeCRDs: false, extraValueFiles: [], hooks: true, ...more });
const CHART = under('chart', chartFiles('app', 'all: {{ toJson .Values | quote }}'));

it('registers the value of each reference that the environment uses, and nothing else', async () => {
  const { path, context, secrets } = checkout(
    {
      ...CHART,
      'app/helmfile.yaml': `environments:
  prod: {values: ["../env/{{ .Environment.Name }}.yaml"]}
---
helmfiles: [nested/helmfile.yaml]
releases:
- name: web
  chart: ../chart
  values:
  - plain.yaml
  - values/{{ .Environment.Name }}.yaml.gotmpl
  - inline: ref+echo://inline-{{ .Environment.Name }}
    embedded: postgres://app:ref+echo://embedded+@db/secretref+echo://second+/x
    fetched: {{ printf "ref+echo://%s-%s" "fetched" .Environment.Name | fetchSecretValue | b64enc }}
    fromVar: {{ .Values.token }}
    public: no-secret
  set: [{name: flag, value: "ref+echo://from-set"}]
`,
      'app/plain.yaml':
        'a: ref+file://db.yaml#/db/password\nb: ref+file://db.yaml#/db/pin\n# old: ref+echo://commented',
      'app/db.yaml': 'db: {password: in-a-map, pin: 987654}\nother: unused',
      'app/values/prod.yaml.gotmpl': `a: ref+echo://{{ .Release.Name }}-templated
b: {{ fetchSecretValue .Values.password | upper }}
c: {{ (dict "k" "ref+echo://expanded" | expandSecretRefs).k | b64enc }}
d: {{ requiredEnv "REFERENCE" }}`,
      'app/values/staging.yaml.gotmpl': 'a: ref+echo://staging-only',
      'app/extra.yaml.gotmpl': 'e: ref+echo://extra-{{ "file" }}',
      'env/prod.yaml': 'password: ref+echo://from-environment',
      'app/nested/helmfile.yaml': `environments: {prod: {}}
---
releases: [{name: inner, chart: ../../chart, values: [{a: "ref+file://key.txt"}]}]`,
      'app/nested/key.txt': 'from-nested',
    },
    'main',
    { environment: 'prod', env: { REFERENCE: 'ref+echo://from-variable' } },
  );
  const before = snapshot(path('.'));
  const vars = { token: { from: 'static', value: 'ref+echo://from-var' } };
  const rendered = await renderHelmfile(
    path('app'),
    options({ vars, extraValueFiles: ['extra.yaml.gotmpl'] }),
    context,
  );

  expect(rendered.warnings).toEqual([]);
  expect(JSON.stringify(rendered.objects)).toContain('postgres://app:embedded@db/second/x');
  expect([...secrets].sort()).toEqual(
    `987654 embedded expanded extra-file fetched-prod from-environment from-nested from-set from-var from-variable
    in-a-map inline-prod second web-templated`.split(/\s+/),
  );
  expect(snapshot(path('.'))).toEqual(before);
  expect(readdirSync(context.scratch)).toEqual([]);
});

it('finds a values file through an absolute path in a variable', async () => {
  const { path, context, secrets } = checkout({
    ...CHART,
    'helmfile.yaml': 'releases: [{name: web, chart: ./chart, values: [\'{{ requiredEnv "SHARED" }}/db.yaml\']}]',
    'a/b/db.yaml': 'a: ref+echo://far-away',
  });
  context.env.SHARED = path('a/b');
  await renderHelmfile(path('.'), options(), context);
  expect([...secrets]).toEqual(['far-away']);
});

it('registers what it can when the helmfile fails', async () => {
  const { path, context, secrets } = checkout({
    ...CHART,
    'helmfile.yaml': `releases: [{name: web, chart: ./chart, values: [{a: "ref+echo://known", b: 'ref+file://absent'}]}]
{{ fail "stop" }}`,
  });
  await expect(renderHelmfile(path('.'), options(), context)).rejects.toThrow('stop');
  expect([...secrets]).toEqual(['known']);
});
