import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { loadProject } from '../../src/config/load.ts';
import { jsonSchema } from '../../src/config/schema/json-schema.ts';
import { folderWith, inspect } from './folder.ts';

const FULL = readFileSync(new URL('fixtures/tazuna.yaml', import.meta.url), 'utf8');
const APP = '{ name: app, type: kustomize, path: . }';

describe('a valid file', () => {
  it('resolves every field', async () => {
    const { folder, project, found } = await inspect(FULL);
    expect(found).toEqual([]);
    const usual = { description: '', tags: [], dependsOn: [], tests: [], ignoreFields: [] };
    const testDefaults = { intervalMs: 2000, minConsecutiveSuccesses: 1, minConsecutiveFailures: 0 };
    expect(project).toEqual({
      file: join(folder, 'tazuna.yaml'),
      directory: folder,
      name: 'shop',
      movedFrom: [],
      includes: expect.any(Map),
      blankFiles: [],
      stateNamespace: 'shop-state',
      guard: { patterns: ['kind-.*'], mode: 'and', clusterUids: ['6f1c2a9e-0b7d-4c55-9a31-2e8f5d7b1c04'] },
      protectedKinds: ['Cluster.postgresql.cnpg.io'],
      healthChecks: [],
      preflight: 'warn',
      policies: [],
      freezes: [],
      providers: [
        { name: 'vault', type: 'onepassword' },
        { name: 'local', type: 'envfile', path: join(folder, 'ci.env') },
      ],
      manifests: [
        {
          ...usual,
          name: 'base',
          description: '手綱 café',
          source: { type: 'kustomize', path: join(folder, 'my base'), options: { defaultNamespace: 'shop' } },
          tags: ['infra'],
          wait: 'never',
          ignoreFields: [{ kind: 'Secret', name: 'tls', paths: [['data', 'tls.key']] }],
        },
        {
          ...usual,
          name: 'addons',
          dependsOn: ['base'],
          wait: 'inline',
          timeoutMs: 90_000,
          source: {
            type: 'helmfile',
            path: join(folder, 'addons'),
            options: {
              hooks: false,
              includeCRDs: true,
              kubeVersion: '1.30',
              extraValueFiles: ['extra.yaml'],
              vars: {
                region: { from: 'env', env: 'REGION' },
                tag: { from: 'static', value: '1.10' },
                blank: { from: 'static', value: '' },
                zones: { from: 'static', value: ['no', '01'] },
                labels: { from: 'static', value: { on: 'yes' } },
                token: { from: 'op', key: 'label', vault: 'v', item: 'i', field: 'f' },
              },
            },
          },
        },
        {
          ...usual,
          name: 'db',
          wait: 'inline',
          timeoutMs: 600_000,
          source: {
            type: 'helm',
            options: {
              chart: { name: 'postgresql', repo: 'https://charts.example.com', version: '16.0' },
              releaseName: 'db',
              namespace: 'default',
              values: { replicas: 2, tls: true, mode: 420, tag: '1.10', probe: null },
              valuesFiles: [join(folder, 'values.yaml')],
              secretValuesFiles: [],
            },
          },
          upgradePolicy: {
            governanceMode: 'kubernetes-native',
            select: ['db'],
            components: { web: { connectsTo: ['db'] } },
            rules: { k8sResources: ['add', 'update'], env: [] },
            accept: [{ row: 'ports', object: 'Deployment/web', item: '8080' }],
          },
        },
        {
          ...usual,
          name: 'vendor',
          wait: 'inline',
          timeoutMs: 30_000,
          source: {
            type: 'oras',
            options: {
              reference: 'registry.example.com/vendor:1',
              plainHTTP: false,
              insecureSkipVerify: false,
              auth: { username: 'me', password: '' },
              delegate: {
                type: 'helmfile',
                options: { vars: {}, includeCRDs: false, extraValueFiles: [], hooks: true },
              },
            },
          },
          tests: [
            {
              ...testDefaults,
              check: { type: 'ExistNonExist', shouldExist: false },
              resource: { apiVersion: 'v1', kind: 'Namespace' },
              name: 'old',
            },
          ],
        },
      ],
      tests: [
        {
          ...testDefaults,
          check: { type: 'WaitUntil', condition: 'object.status.readyReplicas >= 1' },
          resource: { apiVersion: 'apps/v1', kind: 'Deployment' },
          namespace: 'shop',
          name: 'api',
          timeoutMs: 60_000,
          minConsecutiveSuccesses: 3,
        },
      ],
    });
  });

  it('passes the JSON Schema, which a misspelt key does not', () => {
    const validate = new Ajv({ coerceTypes: true, strict: false }).compile(jsonSchema());
    expect(validate(parse(FULL.replace('staging:', 'staging: {}'))) || validate.errors).toBe(true);
    expect(validate({ spec: { context_match: [] } })).toBe(false);
  });

  it.each([
    ['kustomize', '', { wait: 'deferred', timeoutMs: undefined }],
    ['kustomize', 'wait: yes, timeout: 45', { wait: 'inline', timeoutMs: 45_000 }],
    ['helm', 'wait: off', { wait: 'never' }],
    ['helmfile', 'helmfile: { wait: false, timeoutSeconds: -1 }', { wait: 'deferred', timeoutMs: undefined }],
    [
      'helmfile',
      'wait: false, timeout: 1m, helmfile: { wait: true, timeoutSeconds: 5 }',
      { wait: 'never', timeoutMs: 60_000 },
    ],
  ])('folds the waiting of %s with %j', async (type, fields, expected) => {
    const { project } = await inspect(`spec: { manifests: [{ name: a, type: ${type}, path: ., ${fields} }] }`);
    expect(project?.manifests[0]).toMatchObject(expected);
  });
});

describe('environments', () => {
  it('replace the patterns, and inherit the mode and the cluster UID', async () => {
    const guardOf = async (environment: string) => (await inspect(FULL, { environment })).project?.guard;
    expect(await guardOf('prod')).toEqual({ patterns: ['prod-.*', '.*-tokyo'], mode: 'and', clusterUids: ['a', 'b'] });
    expect(await guardOf('staging')).toEqual({
      patterns: [],
      mode: 'and',
      clusterUids: [expect.stringMatching(/^6f1c/)],
    });
  });

  it.each(['prd', 'constructor'])('refuse the undeclared %s only where that is asked for', async (environment) => {
    expect((await inspect(FULL, { environment })).found).toEqual([
      expect.stringContaining(
        `10:3 the environment "${environment}" is not declared. Add it to spec.environments, or use one of: prod, staging.`,
      ),
    ]);
    const { project } = await inspect(FULL, { environment, requireEnvironment: false });
    expect(project).toMatchObject({ environment, guard: { patterns: ['kind-.*'] } });
  });
});

describe('includes', () => {
  const root = `spec:
  manifests:
    - includes: [{ path: sub/a.yaml }]
    - { name: last, type: kustomize, path: ., dependsOn: [app-prod] }`;

  it('expand in place, templated, with paths from the root', async () => {
    const included =
      'kind: Tazuna\nspec: { manifests: [{ name: "app-{{ .Environment }}", type: kustomize, path: x }] }';
    const options = { environment: 'prod', requireEnvironment: false };
    const { folder, project, found } = await inspect(root, options, { 'sub/a.yaml': included });
    expect(found).toEqual([]);
    expect(project?.manifests).toMatchObject([
      { name: 'app-prod', source: { path: join(folder, 'x') } },
      { name: 'last' },
    ]);
  });

  it('report a missing file once, where it is named', async () => {
    expect((await inspect(root)).found).toEqual([
      expect.stringMatching(/^error tazuna.yaml:3:26 .*a.yaml does not exist/),
    ]);
  });

  it('report what is ignored, nested or repeated, each in its own file', async () => {
    const { found } = await inspect(
      `spec:\n  manifests:\n    - ${APP}\n    - { includes: [{ path: a.yaml }], type: other }`,
      {},
      { 'a.yaml': `spec:\n  context_matches: [a]\n  manifests:\n    - ${APP}\n    - includes: [{ path: a.yaml }]` },
    );
    expect(found).toEqual([
      expect.stringContaining('warning a.yaml:2:3 "context_matches" is ignored'),
      expect.stringMatching(/^error a.yaml:4:15 the name "app" is taken at .*tazuna.yaml:3/),
      expect.stringContaining('error a.yaml:5:7 an included file cannot include'),
      expect.stringContaining('warning tazuna.yaml:4:39 "type" is ignored'),
    ]);
  });
});

describe('names, where they are not strict', () => {
  const text = `spec:
  manifests:
    - { type: kustomize, path: ./Apps/My_API/ }
    - { name: Bad_Name, type: helmfile, path: . }
    - { name: kustomize-my-api, type: kustomize, path: a }`;

  it('are derived, with a logged warning', async () => {
    const warnings: string[] = [];
    const log = {
      debugEnabled: false,
      debug() {},
      info() {},
      waiting() {},
      warn: (line: string) => void warnings.push(line),
    };
    const options = { file: join(folderWith({ t: text }), 't'), requireEnvironment: false, requirePaths: false };
    const { manifests } = await loadProject({ ...options, strictNames: false }, log);
    expect(manifests.map(({ name }) => name)).toEqual(['kustomize-my-api-2', 'helmfile', 'kustomize-my-api']);
    expect(warnings).toEqual([
      expect.stringContaining('t:3:7: a manifest has no name'),
      expect.stringContaining('Bad_Name'),
    ]);
    await expect(loadProject({ ...options, strictNames: true }, log)).rejects.toMatchObject({
      code: 'config',
      problems: [{ line: 3 }, { line: 4 }],
    });
  });

  it('become strict once dependsOn is used', async () => {
    const { project } = await inspect(text.replace('path: . ', 'path: ., dependsOn: [kustomize-my-api] '), {
      strictNames: false,
    });
    expect(project).toBeUndefined();
  });
});

describe('files as people write them', () => {
  const clean = `spec:
  manifests:
    - name: a
      type: helmfile
      path: x
      wait: true
    - name: b
      type: helmfile
      path: x
      wait: true
`;
  it.each([
    ['a mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['document markers', `%YAML 1.1\n---\n# empty\n---\n${clean}...\n---\n`],
    ['YAML 1.1 booleans', clean.replace('true', 'Yes').replace('true', 'on')],
    ['keys in another case', clean.replace('spec', 'Spec').replaceAll('path', 'PATH')],
    [
      'empty keys',
      `apiVersion: ""\nmetadata:\n${clean}      tags:\n      helmfile:\n      oras: ~\n  tests:\n  tfstates: []\n  context_match_mode: ""\n`,
    ],
    [
      'anchors',
      'common: &c { type: helmfile, path: y }\nx-more: &m { wait: true, type: oras }\nspec:\n  manifests:\n    - &a { <<: [*c, *m], name: a, path: x }\n    - { <<: *a, name: b }',
    ],
    ['JSON with tabs', JSON.stringify(parse(clean), undefined, '\t')],
  ])('read %s as the clean file', async (_, text) => {
    const [expected, actual] = [await inspect(clean), await inspect(text)];
    expect(actual.found).toEqual([]);
    expect(JSON.stringify(actual.project).replaceAll(actual.folder, expected.folder)).toBe(
      JSON.stringify(expected.project),
    );
  });
});
