import { describe, expect, it, onTestFinished } from 'vitest';
import { renderHelm } from '../../../src/render/helm/helm.ts';
import { encrypt } from '../../../src/secrets/files/cipher.ts';
import {
  archiveOf,
  chartFiles,
  checkout,
  dataByName,
  HELMS,
  pushChart,
  serveCharts,
  snapshot,
  under,
} from '../../support/charts.ts';
import { startRegistry } from '../../support/registry.ts';

const KEY = '000102030405060708090a0b0c0d0e0f';
const seal = (plain) => encrypt(Buffer.from(plain), KEY);
const options = (chart, more = {}) => ({
  chart,
  releaseName: 'web',
  namespace: 'shop',
  values: {},
  valuesFiles: [],
  secretValuesFiles: [],
  ...more,
});
const hook = (name, events) =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}, annotations: {helm.sh/hook: "${events}"}}\n`;
const crd = (name) =>
  `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ${name}}\n`;

describe.each(HELMS)('a helm manifest under $helm', ({ toolset }) => {
  it('renders a local chart with its values, capabilities, CRDs and hooks', async () => {
    const data = `values: {{ toJson .Values | quote }}
seen: {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "live.io/v1/A" }} {{ .Capabilities.APIVersions.Has "planned.io/v1" }} {{ .Release.IsUpgrade }} {{ .Release.Namespace }}`;
    const files = chartFiles('app', data, {
      'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: 2\n',
      'values.yaml': 'gone: 1\nkept: 1\n',
      'crds/both.yaml': `${crd('one')}---\n# Source: generator/templates/two.yaml\n${crd('two')}`,
      'templates/crd.yaml': crd('three'),
      'templates/hooks.yaml': `${hook('migrate', 'pre-upgrade')}---\n${hook('probe', 'test')}`,
    });
    const { path, context } = checkout(
      { ...under('app', files), 'windows.yaml': Buffer.from('\ufeffa: {b: é, c: file}\r\ngone:\r\n', 'utf16le') },
      toolset,
      {
        isUpgrade: true,
        plannedApiVersions: ['planned.io/v1'],
        cluster: { kubeconfigPath: '', version: 'v1.31.2', apiVersions: ['live.io/v1/A'] },
      },
    );
    const rendered = await renderHelm(
      options({ path: path('app') }, { valuesFiles: [path('windows.yaml')], values: { a: { c: 'no' } } }),
      context,
    );
    expect(dataByName(rendered)['web-app']).toEqual({
      values: '{"a":{"b":"é","c":"no"},"kept":1}',
      seen: 'v1.31.2 true true true shop',
    });
    expect(rendered.objects.map(({ object, fromCrdsFolder }) => [object.metadata.name, fromCrdsFolder])).toEqual([
      ['one', true],
      ['two', true],
      ['web-app', undefined],
      ['three', undefined],
      ['migrate', undefined],
    ]);
    expect(rendered.objects[2]).toMatchObject({
      defaultNamespace: 'shop',
      release: { name: 'web', namespace: 'shop' },
    });
    expect(rendered).toMatchObject({ createNamespaces: ['shop'], chart: { metadata: { appVersion: '2' } } });
    expect(rendered.again).toBeUndefined();
  });

  it('fetches repository and OCI charts, and builds dependencies outside the checkout', async () => {
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    const versioned = (name, version) => chartFiles(name, 'version: {{ .Chart.Version }}', {}, version);
    const repo = await serveCharts([versioned('db', '1.2.0'), versioned('db', '2.0.0')]);
    await pushChart(registry.host, versioned('cache', '3.0.0'));
    const needing = (name, dependencies) =>
      chartFiles(name, 'a: b', {
        'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version: '1.0.0', dependencies }),
      });
    const { path, context } = checkout(
      {
        ...under(
          'app',
          needing('app', [
            { name: 'common', version: '1.0.0', repository: 'file://../common' },
            { name: 'cache', version: '3.0.0', repository: `oci://${registry.host}/charts` },
          ]),
        ),
        ...under('common', needing('common', [{ name: 'db', version: '^1', repository: repo }])),
      },
      toolset,
    );
    const before = snapshot(context.directory);
    const [local, fromRepo, fromOci] = await Promise.all(
      [
        { path: path('app') },
        { name: 'db', repo, version: '1.x' },
        { name: `oci://${registry.host}/charts/cache` },
      ].map((chart) => renderHelm(options(chart), context)),
    );
    expect(dataByName(local)).toMatchObject({ 'web-db': { version: '1.2.0' }, 'web-cache': { version: '3.0.0' } });
    expect([local.origin, fromRepo.origin, fromOci.origin]).toEqual([undefined, 'chart db 1.2.0', 'chart cache 3.0.0']);
    expect(snapshot(context.directory)).toEqual(before);
    await expect(renderHelm(options({ name: 'db', repo: `${repo}/absent` }), context)).rejects.toThrow('404');
  });

  it("decrypts secrets and provides Nelm's functions, leaving no plaintext on disk", async () => {
    const data = `password: {{ .Values.db.password }}
direct: {{ werf_secret_file "tls/key.pem" | quote }}
binary: {{ "blob" | werf_secret_file | b64enc }}
helper: {{ include "key" "tls/key.pem" | quote }}
fromValues: {{ tpl .Values.text . | quote }}
debug: a{{ dump_debug .Values.db }}{{ printf_debug "n=%d }}" (add 1 2) -}} b{{ include_debug "name" . | upper }}{{ (tpl_debug "{{ .Chart.Name }}" .) }}
text: werf_secret_file {{ "dump_debug" }}{{/* printf_debug */}}`;
    const files = chartFiles('app', data, {
      '.helmignore': 'templates/ignored.yaml',
      'templates/ignored.yaml': '{{ fail "ignored" }}',
      'templates/_helpers.tpl':
        '{{ define "key" }}{{ werf_secret_file . }}{{ end }}{{ define "name" }}{{ .Application.Instance.Name }}{{ end }}',
      'values.yaml': `text: '{{ werf_secret_file "tls/key.pem" | trim }} of {{ .Application.Instance.Name }}'`,
      'secret-values.yaml': `db: {password: "${seal('overridden')}"}`,
      'secret/tls/key.pem': `${seal('private\nkey\n')}\n`,
      'secret/blob': seal([0, 255, 1]),
      'charts/sub-1.0.0.tgz': archiveOf(
        chartFiles('sub', 'seen: {{ .Application.Instance.Name }} {{ werf_secret_file "blob" | len }}'),
      ),
    });
    const { root, path, context, secrets, logged } = checkout(
      { ...under('app', files), 'more.yaml': `db: {password: "${seal('hunter2')}"}` },
      toolset,
      { env: { NELM_SECRET_KEY: KEY } },
    );
    const release = options(
      { path: path('app') },
      { secretValuesFiles: [path('more.yaml')], values: { db: { password: 'plain' } } },
    );
    const rendered = await renderHelm(release, context);
    expect(dataByName(rendered)).toEqual({
      'web-app': {
        password: 'hunter2',
        direct: 'private\nkey\n',
        binary: 'AP8B',
        helper: 'private\nkey\n',
        fromValues: 'private\nkey of web',
        debug: 'abWEBapp',
        text: 'werf_secret_file dump_debug',
      },
      'web-sub': { seen: 'web 3' },
    });
    expect(rendered.chart.values).toEqual({ db: { password: 'plain' } });
    expect([...secrets]).toEqual(expect.arrayContaining(['overridden', 'hunter2', 'private\nkey\n', 'AP8B', KEY]));
    expect(logged.join()).not.toContain('n=3');

    const debugged = await renderHelm(release, { ...context, log: { ...context.log, debugEnabled: true } });
    expect(debugged.objects).toEqual(rendered.objects);
    expect(logged).toEqual(
      expect.arrayContaining([
        'dump_debug:\n{\n  "password": "hunter2"\n}',
        'n=3 }}',
        'include_debug name:\nweb',
        'tpl_debug {{ .Chart.Name }}:\napp',
      ]),
    );
    expect(Object.values(snapshot(root)).join()).not.toMatch(/hunter2|private/);
  });

  it('reports an unknown secret file at its line, without any content', async () => {
    const files = chartFiles('app', 'a: {{ werf_secret_file "./key" }}', { 'secret/key': seal('hunter2') });
    const { path, context } = checkout(files, toolset, { env: { NELM_SECRET_KEY: KEY } });
    const { message } = await renderHelm(options({ path: path('.') }), context).catch((error) => error);
    expect(message).toMatch(/templates\/config.yaml:6.*no file "\.\/key" under secret\//s);
    expect(message).not.toMatch(/hunter2|aHVudGVyMg/);
  });
});

describe('a helm manifest', () => {
  it('renders a chart that reads the clock again in another second', async () => {
    const { path, context } = checkout(chartFiles('app', 'at: {{ now | unixEpoch | quote }}'));
    const rendered = await renderHelm(options({ path: path('.') }), context);
    expect((await rendered.again())[0].object.data).not.toEqual(rendered.objects[0].object.data);
  });

  it('takes vendored dependencies as they are, also where their source is gone', async () => {
    const dependencies = [{ name: 'sub', version: '1.x', repository: 'file://../gone' }];
    const { path, context } = checkout(
      chartFiles('app', 'a: b', {
        'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'app', version: '1.0.0', dependencies }),
        'charts/sub-1.0.0.tgz': archiveOf(chartFiles('sub', 'a: b')),
      }),
    );
    expect(dataByName(await renderHelm(options({ path: path('.') }), context))).toHaveProperty('web-sub');
    expect(snapshot(context.scratch)).toEqual({});
  });

  it('uses the credentials that helm repo add stored', async () => {
    const repo = await serveCharts([chartFiles('db', 'a: b')], 'me:hunter2');
    const { path, context } = checkout({
      'repos.yaml': `repositories: [{name: mine, url: "${repo}/", username: me, password: hunter2}]`,
    });
    await expect(renderHelm(options({ name: 'db', repo, version: '1' }), context)).rejects.toThrow('401');
    context.env.HELM_REPOSITORY_CONFIG = path('repos.yaml');
    expect((await renderHelm(options({ name: 'db', repo }), context)).origin).toBe('chart db 1.0.0');
  });

  it('explains a folder that is no chart and a values file that is no map', async () => {
    const { path, context } = checkout({ ...under('app', chartFiles('app', 'a: b')), 'list.yaml': '- a' });
    await expect(renderHelm(options({ path: path('.') }), context)).rejects.toThrow('has no Chart.yaml');
    await expect(
      renderHelm(options({ path: path('app') }, { valuesFiles: [path('list.yaml')] }), context),
    ).rejects.toThrow('list.yaml is not a map of values');
  });
});
