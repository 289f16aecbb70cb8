import { chmodSync, readdirSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { renderHelmfile } from '../../../src/render/helmfile/helmfile.ts';
import { resolveVars } from '../../../src/render/helmfile/vars.ts';
import {
  chartFiles,
  checkout,
  dataByName,
  HELMS,
  pushChart,
  serveCharts,
  snapshot,
  under,
} from '../../support/charts.ts';
import { standInForOp } from '../../support/op/stand-in.ts';
import { startRegistry } from '../../support/registry.ts';

const options = (more = {}) => ({ vars: {}, includeCRDs: false, extraValueFiles: [], hooks: true, ...more });
const fixed = (value) => ({ from: 'static', value });
const ECHO = chartFiles(
  'echo',
  '{{- range $key, $value := .Values }}\n{{ $key }}: {{ tpl (toString $value) $ | quote }}\n{{- end }}',
);
const EXTRAS = {
  'crds/a.yaml': 'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: crd}\n',
  'templates/hook.yaml':
    'apiVersion: v1\nkind: Pod\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}\n',
  'templates/test.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: {name: test, annotations: {helm.sh/hook: test}}\n',
};

describe.each(HELMS)('a helmfile under $helm', ({ toolset }) => {
  it("renders upstream's dialect with vars, hints and extra values", async () => {
    const { root, path, context, secrets } = checkout(
      {
        ...under('app/charts/echo', { ...ECHO, ...EXTRAS, 'values.yaml': 'kube: "{{ .Capabilities.KubeVersion }}"' }),
        'app/helmfile.yaml': `releases:
- name: web
  namespace: shop
  chart: charts/echo
  values:
  - env: {{ .Environment.Name }}
    vars: {{ .StateValues.tag }} {{ .Values.password }} {{ join "+" .Values.zones }} {{ .Values.size }}
    unset: {{ .StateValues.unset | default "fallback" }}
    last: helmfile
`,
        'app/extra.yaml': '\ufefflast: extra\r\n',
        'app/extra.yaml.gotmpl': 'templated: {{ .StateValues.tag }}-{{ .Environment.Name }}',
        'tazuna.hint.yaml': 'vars: {size: {type: string, default: small}}',
      },
      toolset,
      { environment: 'staging' },
    );
    const op = standInForOp(
      root,
      { team: { db: [{ id: 'p', label: 'password', value: 'hunter2' }] } },
      context.env.PATH,
    );
    context.env = { ...context.env, ...op.env, TAG: 'v1' };
    const vars = {
      tag: { from: 'env', env: 'TAG' },
      password: { from: 'op', key: 'label', vault: 'team', item: 'db', field: 'password' },
      zones: fixed(['a', 'b']),
    };
    const rendered = await renderHelmfile(
      path('app'),
      options({
        vars,
        includeCRDs: true,
        kubeVersion: '1.29.0',
        defaultNamespace: 'other',
        extraValueFiles: ['extra.yaml', 'extra.yaml.gotmpl'],
      }),
      context,
    );
    expect(dataByName(rendered)).toStrictEqual({
      crd: undefined,
      hook: undefined,
      'web-echo': {
        env: 'staging',
        vars: 'v1 hunter2 a+b small',
        unset: 'fallback',
        last: 'extra',
        templated: 'v1-staging',
        kube: 'v1.29.0',
      },
    });
    expect(rendered.objects[0]).toMatchObject({
      fromCrdsFolder: true,
      defaultNamespace: 'other',
      release: { name: 'web', namespace: 'shop' },
    });
    expect(rendered.warnings).toEqual([expect.stringContaining('reads the var unset')]);
    expect(secrets).toContain('hunter2');
    expect(readdirSync(context.scratch)).toEqual([]);
  });

  it('renders the full format from repositories and registries, and leaves the checkout alone', async () => {
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    const repo = await serveCharts([ECHO], 'me:hunter2');
    await pushChart(registry.host, chartFiles('cache', 'a: b', {}, '3.0.0'));
    const { path, context } = checkout(
      {
        ...under('parent', {
          ...chartFiles('parent', 'a: b'),
          ...EXTRAS,
          'Chart.yaml':
            'apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{name: echo, version: 1.0.0, repository: "@private"}]',
        }),
        ...under('echo', ECHO),
        'deploy/helmfile.yaml.gotmpl': `environments: {production: {values: [{size: large}]}}
---
helmDefaults: {createNamespace: false, kubeContext: elsewhere}
repositories:
- {name: private, url: "${repo}", username: me, password: hunter2}
- {name: marked, url: "${registry.host}/charts", oci: true}
- {name: unmarked, url: "oci://${registry.host}/charts"}
releases:
- {name: local, namespace: made, chart: ../parent, createNamespace: true}
- {name: http, namespace: given, chart: private/echo, version: 1.0.0, set: [{name: size, value: {{ .Values.size }} }], values: [{key: "{{ env "NELM_SECRET_KEY" }}"}]}
- {name: a, chart: marked/cache, version: 3.0.0}
- {name: b, chart: unmarked/cache, version: 3.0.0}
- {name: removed, namespace: gone, chart: ../echo, installed: false, createNamespace: true}
`,
      },
      toolset,
      { environment: 'production', env: { NELM_SECRET_KEY: 'withheld' } },
    );
    const before = snapshot(context.directory);
    const rendered = await renderHelmfile(path('deploy'), options({ hooks: false }), context);
    expect(Object.keys(dataByName(rendered)).sort()).toEqual([
      'a-cache',
      'b-cache',
      'http-echo',
      'local-echo',
      'local-parent',
    ]);
    expect(dataByName(rendered)['http-echo']).toEqual({ size: 'large', key: '' });
    expect(rendered.objects.find(({ release }) => release.name === 'http').defaultNamespace).toBe('given');
    expect(rendered.createNamespaces).toEqual(['made']);
    expect(rendered.origin).toBe('charts cache 3.0.0, echo 1.0.0');
    expect(rendered.warnings).toEqual([
      expect.stringContaining('kubeContext elsewhere is ignored'),
      expect.stringContaining('crds/ folder of release made/local'),
    ]);
    expect(snapshot(context.directory)).toEqual(before);
    expect(Object.values(snapshot(context.env.HOME)).join()).not.toContain('hunter2');
  });
});

describe('a helmfile', () => {
  it('renders for an environment that it does not declare, and says so', async () => {
    const helmfile =
      'environments: {dev: {}}\n---\nreleases: [{name: web, chart: ./echo, values: [{env: {{ .Environment.Name }} }]}]';
    const { path, context } = checkout({ ...under('echo', ECHO), 'helmfile.yaml': helmfile }, 'main', {
      environment: 'qa',
    });
    const rendered = await renderHelmfile(path('helmfile.yaml'), options(), context);
    expect(dataByName(rendered)).toEqual({ 'web-echo': { env: 'qa' } });
    expect(rendered.warnings).toEqual([expect.stringContaining('does not declare the environment qa')]);
  });

  it('warns of a helmfile.d that has nothing for the environment', async () => {
    const helmfile = 'environments: {dev: {}}\n---\nreleases: [{name: web, chart: ../echo}]';
    const { path, context } = checkout({ 'helmfile.d/web.yaml': helmfile }, 'main', { environment: 'qa' });
    const { warnings } = await renderHelmfile(path('.'), options(), context);
    expect(warnings).toEqual([
      'The helmfile has no release in the environment qa.',
      expect.stringContaining('passes over helmfile.d/web.yaml'),
    ]);
  });

  it('gives each release its own revision, also where helmfile patches it', async () => {
    const patch = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'patched-counted' }, data: { by: 'patch' } };
    const releases = [{ name: 'new' }, { name: 'old' }, { name: 'patched', strategicMergePatches: [patch] }];
    const { path, context } = checkout({
      ...under('counted', chartFiles('counted', 'at: r{{ .Release.Revision }} {{ .Release.IsUpgrade }}')),
      'helmfile.yaml': `releases: ${JSON.stringify(
        releases.map((each) => ({ ...each, chart: './counted' })),
        null,
        1,
      )}`,
    });
    const values = {
      'default/old': { isUpgrade: true, revision: 7 },
      'default/patched': { isUpgrade: true, revision: 3 },
    };
    const rendered = await renderHelmfile(path('.'), options(), { ...context, releases: values });
    expect(dataByName(rendered)).toEqual({
      'new-counted': { at: 'r1 false' },
      'old-counted': { at: 'r7 true' },
      'patched-counted': { at: 'r3 true', by: 'patch' },
    });
    expect(rendered.releases?.map(({ reads }) => reads?.revision)).toEqual([1, 7, 3]);
  });

  it('reads what helmfile sync would do, and warns of what is not done', async () => {
    const { path, context } = checkout(
      {
        ...under('echo', ECHO),
        ...under('operator', { ...ECHO, ...EXTRAS }),
        'first.yaml': 'environments: {live: {}}\n---\nreleases: [{name: first, chart: ./echo}]',
        'other.yaml': 'releases: [{name: other, chart: ./echo}]',
        'helmfile.yaml': `environments: {live: {}}
---
helmfiles: [first.yaml, other.yaml]
helmDefaults: {wait: true, timeout: 30}
releases:
- {name: api, namespace: shop, chart: ./echo, needs: [db], atomic: true, wait: false, force: true}
- {name: db, namespace: shop, chart: ./operator, wait: false, timeout: 5, hooks: [{events: [presync], command: "true"}]}
- {name: extra, chart: ./echo, labels: {tier: extra}}
- {name: gone, chart: ./echo, installed: false, hooks: [{events: [preuninstall], command: "true"}]}
`,
      },
      'main',
      { environment: 'production' },
    );
    const rendered = await renderHelmfile(
      path('.'),
      options({ environment: 'live', selectors: ['tier!=extra'] }),
      context,
    );
    expect(rendered.releases?.map(({ metadata, reads, namespace, ...settings }) => settings)).toEqual([
      { name: 'first', needs: [] },
      { name: 'api', needs: ['default/first', 'shop/db'], wait: true, atomic: true, timeoutMs: 30_000 },
      { name: 'db', needs: ['default/first'], timeoutMs: 5000 },
    ]);
    expect(rendered).toMatchObject({ leftOut: ['default/extra'], syncHooks: [] });
    expect(rendered.warnings).toEqual(
      [
        'passes over other.yaml',
        'presync hooks of release shop/db are skipped',
        'preuninstall hooks of release default/gone are skipped',
        'crds/ folder of release shop/db',
        'force is ignored, for shop/api',
      ].map((text) => expect.stringContaining(text)),
    );

    const none = await renderHelmfile(path('.'), options({ environment: 'live', selectors: ['name=typo'] }), context);
    expect(none.leftOut).toHaveLength(5);
    expect(none.warnings).toContain('No release matches helmfile.selectors: name=typo.');
  });

  it("evaluates a sync hook's templates without running it, and runs a script beside the helmfile", async () => {
    const { path, context } = checkout({
      'hook.sh': '#!/bin/sh\ntouch ran; echo "$1"',
      ...under('echo', ECHO),
      'helmfile.yaml': `values: [{region: eu}]
---
releases:
- name: web
  chart: ./echo
  hooks:
  - {events: [postsync], command: ./hook.sh, args: ['{{\`{{ .Release.Name }} "{{ .Values.region }}"\`}}', '']}
  - {events: [presync], kubectlApply: {filename: crds.yaml}}
`,
    });
    chmodSync(path('hook.sh'), 0o755);
    const { syncHooks = [] } = await renderHelmfile(path('.'), options({ syncHooks: true }), context);
    expect(syncHooks).toMatchObject([
      { event: 'presync', command: 'kubectl', args: ['apply', '-f', 'crds.yaml'] },
      { event: 'postsync', command: './hook.sh', args: ['web "eu"', ''] },
    ]);
    expect(readdirSync(path('.'))).not.toContain('ran');
    expect(await syncHooks[1]?.run(context.signal, 10_000)).toBe('web "eu"\n');
  });

  it('follows nested helmfiles and patches, and renders again', async () => {
    const patch = '{apiVersion: v1, kind: ConfigMap, metadata: {name: web-echo}, data: {patched: "yes"}}';
    const { path, context } = checkout(
      {
        ...under('echo', { ...ECHO, 'values.yaml': 'upgrade: "{{ .Release.IsUpgrade }}"' }),
        'helmfile.yaml': 'helmfiles: [nested/helmfile.yaml]',
        'nested/helmfile.yaml': `releases: [{name: web, chart: ../echo, values: [{random: x{{ randAlpha 20 }} }], strategicMergePatches: [${patch}]}]`,
      },
      'main',
      { isUpgrade: true },
    );
    const { objects, again } = await renderHelmfile(path('.'), options(), context);
    expect(objects).toMatchObject([{ object: { data: { patched: 'yes', upgrade: 'true' } } }]);
    expect((await again())[0].object.data.random).not.toBe(objects[0].object.data.random);
  });

  it('lists the releases of a helmfile.d in one order, and a CRD that they share once', async () => {
    const { path, context } = checkout({
      ...under('echo', { ...ECHO, 'crds/a.yaml': EXTRAS['crds/a.yaml'] }),
      'helmfile.d/1.yaml': 'releases: [{name: c, chart: ../echo}, {name: a, chart: ../echo, needs: [c]}]',
      'helmfile.d/2.yaml': 'releases: [{name: b, chart: ../echo}]',
    });
    const { objects } = await renderHelmfile(path('.'), options({ includeCRDs: true }), context);
    expect(objects.map(({ object }) => object.metadata.name)).toEqual(['crd', 'a-echo', 'b-echo', 'c-echo']);
  });

  it('names the release that fails, and stays strict about its own values', async () => {
    const { path, context } = checkout({
      ...under('bad', chartFiles('bad', 'a: {{ required "a is needed" .Values.a }}')),
      'bad.yaml': 'releases: [{name: web, chart: ./bad}]',
      'typo.yaml': 'values: [{size: 1}]\n---\nreleases: [{name: "{{ .Values.sise }}", chart: ./bad}]',
    });
    await expect(renderHelmfile(path('bad.yaml'), options(), context)).rejects.toThrow(
      /^release web: helm.*a is needed/s,
    );
    await expect(renderHelmfile(path('typo.yaml'), options(), context)).rejects.toThrow('no entry for key "sise"');
    await expect(renderHelmfile(path('bad'), options(), context)).rejects.toThrow('holds no helmfile');
    expect(readdirSync(context.scratch)).toEqual([]);
  });
});

describe('vars', () => {
  const resolve = (hint, vars) => {
    const { path, context } = checkout({ 'tazuna.hint.yaml': hint }, 'main', { env: { EMPTY: '' } });
    return resolveVars(vars, [path('helmfile.yaml')], context);
  };

  it('fills in defaults and passes unmentioned vars through', async () => {
    const hint =
      'vars: {a: {type: slice}, b: {type: map}, c: {type: string, format: url}, d: {type: string, default: 3}}';
    expect(await resolve(hint, { e: { from: 'env', env: 'EMPTY' } })).toEqual({ a: [], b: {}, c: '', d: 3, e: '' });
    await expect(resolve('', { e: { from: 'env', env: 'UNSET' } })).rejects.toThrow('variable UNSET, which is not set');
  });

  it('lists every violation', async () => {
    const hint = `vars:
  a: {type: string, required: true}
  b: {type: slice}
  c: {type: string, required_with: [b]}
  d: {type: string, required_without: [a, c], default: x}
rules: [{type: oneof_required, vars: [a, c], message: pick one}, {type: oneof_required, vars: [a, b]}]`;
    const { message } = await resolve(hint, { b: fixed('text') }).catch((error) => error);
    expect(message.split('\n  ').slice(1)).toEqual([
      'a is required',
      'b must be a slice, not a string',
      'c is required when b is set',
      'd is required unless a or c is set',
      'pick one',
    ]);
  });

  it.each([
    ['hostname', 'db-1.example.com', 'db_1'],
    ['url', 'https://example.com/a', 'example.com'],
    ['email', 'a@example.com', 'example.com'],
    ['ip', '::1', '127.0.0.256'],
    ['cidr', '127.0.0.0/8', '127.0.0.0/33'],
    ['uuid', '123e4567-e89b-12d3-a456-426614174000', '123e4567'],
    ['semver', 'v1.2.3-rc.1', '1.2'],
    ['datetime', '2024-01-02T03:04:05+09:00', '2024-01-02'],
  ])('checks the format %s', async (format, good, bad) => {
    const hint = `vars: {a: {type: string, format: ${format}}}`;
    expect(await resolve(hint, { a: fixed(good) })).toEqual({ a: good });
    await expect(resolve(hint, { a: fixed(bad) })).rejects.toThrow(new RegExp(`a is not a valid ${format}$`));
  });

  it.each([
    ['vars: {a: {type: number}}', 'vars.a.type'],
    ['vars: {a: {type: string, required: true, default: x}}', 'required cannot be combined'],
    ['vars: {a: {type: map, format: ip}}', 'only a string can have a format'],
    ['vars: {a: {type: string, required_with: [b]}}', 'b is not declared'],
  ])('refuses the hint %s', async (hint, message) => {
    await expect(resolve(hint, {})).rejects.toThrow(message);
  });
});
