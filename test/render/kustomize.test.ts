import { chmodSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { kustomizationFiles } from '../../src/config/inputs/kustomization-files.ts';
import { renderManifest } from '../../src/render/render.ts';
import { chartFiles, checkout, dataByName, serveCharts, snapshot, under } from '../support/charts.ts';
import { encrypt, SOPS_ENV } from '../support/sops.ts';
import { toolPath } from '../support/tools.ts';

const FILES = { 'app/kustomization.yaml': 'configMapGenerator: [{name: settings, literals: [mode=on]}]' };
const manifest = (path, options = {}) => ({ name: 'app', source: { type: 'kustomize', path, options } });

describe('a kustomize manifest', () => {
  it('renders alike with kustomize and with kubectl alone', async () => {
    const { path, context } = checkout(FILES);
    const app = manifest(path('app'), { defaultNamespace: 'shop' });
    const rendered = await renderManifest(app, context);
    expect(rendered.objects).toMatchObject([{ defaultNamespace: 'shop', object: { data: { mode: 'on' } } }]);
    symlinkSync(toolPath('kubectl'), path('kubectl'));
    expect(await renderManifest(app, { ...context, env: { PATH: path('.') } })).toEqual(rendered);
  });

  it('refuses output past the limit before it builds, and counts a base as often as it is used', async () => {
    const overlays = Array.from({ length: 26 }, (_, index) => `o${index}`);
    const generators = Array.from({ length: 10 }, (_, index) => `{name: c${index}, files: [a=blob]}`);
    const { path, context } = checkout({
      'base/blob': 'x'.repeat(2 ** 20),
      'base/kustomization.yaml': `configMapGenerator: [${generators}]`,
      ...Object.fromEntries(
        overlays.map((name) => [`${name}/kustomization.yaml`, `{namespace: ${name}, resources: [../base]}`]),
      ),
      'app/kustomization.yaml': `resources: [${overlays.map((name) => `../${name}`)}]`,
      'patched/kustomization.yaml': `patches: [${Array(300).fill('{path: ../base/blob}')}]`,
    });
    await expect(renderManifest(manifest(path('app')), context)).rejects.toThrow('pass the limit of 256 MiB');
    expect(kustomizationFiles(path('patched')).outputBytes).toBe(0);
  });

  it('names the manifest when the build fails or the tool is missing', async () => {
    const { path, context } = checkout({ 'app/kustomization.yaml': 'resources: [absent.yaml]' });
    await expect(renderManifest(manifest(path('app')), context)).rejects.toThrow(
      /manifest app: kustomize.*absent.yaml/s,
    );
    await expect(renderManifest(manifest(path('app')), { ...context, env: {} })).rejects.toMatchObject({
      code: 'missing-tool',
      message: expect.stringContaining('manifest app: kustomize is needed'),
    });
  });
});

describe("kustomize's options", () => {
  const PLUGIN = {
    'app/kustomization.yaml': `${FILES['app/kustomization.yaml']}\ntransformers: [plugin.yaml]`,
    'app/plugin.yaml': `apiVersion: example.com/v1
kind: Edit
metadata: {name: edit, annotations: {config.kubernetes.io/function: 'exec: {path: ./edit.sh}'}}`,
    'app/edit.sh': '#!/bin/sh\nsed s/mode:/edited:/',
  };
  const remedy = (text) => ({ remedy: expect.stringContaining(text) });

  it('renders pulled and local charts of a linked base, and leaves the checkout as it was', async () => {
    const repo = await serveCharts([chartFiles('remote', 'from: repo', { 'values.yaml': '{}' })]);
    const { path, context } = checkout({
      'app/kustomization.yaml': 'resources: [../link]',
      'base/kustomization.yaml': `helmCharts:
        - {name: remote, repo: "${repo}", version: 1.0.0, releaseName: a}
        - {name: local, releaseName: b}`,
      ...under('base/charts/local', chartFiles('local', 'from: checkout', { 'values.yaml': '{}' })),
    });
    symlinkSync('base', path('link'));
    const before = snapshot(path('base'));
    await expect(renderManifest(manifest(path('app')), context)).rejects.toMatchObject(remedy('kustomize.enableHelm'));
    const rendered = await renderManifest(manifest(path('app'), { enableHelm: true }), context);
    expect(Object.values(dataByName(rendered))).toEqual(
      expect.arrayContaining([{ from: 'repo' }, { from: 'checkout' }]),
    );
    expect(await rendered.again?.()).toEqual(rendered.objects);
    expect(snapshot(path('base'))).toEqual(before);
  });

  it.each(['empty', 'vendor/missing'])('pulls a chart for the chartHome %s outside the checkout', async (home) => {
    const repo = await serveCharts([chartFiles('remote', 'from: repo', { 'values.yaml': '{}' })]);
    const { path, context } = checkout({
      'app/kustomization.yaml': `helmGlobals: {chartHome: ../${home}}
helmCharts: [{name: remote, repo: "${repo}", releaseName: a}]`,
      'vendor/README': '',
    });
    mkdirSync(path('empty'));
    const rendered = await renderManifest(manifest(path('app'), { enableHelm: true, loadRestrictor: 'none' }), context);
    expect(dataByName(rendered)).toEqual({ 'a-remote': { from: 'repo' } });
    expect([readdirSync(path('empty')), readdirSync(path('vendor'))]).toEqual([[], ['README']]);
  });

  it('pulls a chart beside a local one when a values file is encrypted', async () => {
    const repo = await serveCharts([chartFiles('remote', 'from: {{ .Values.from }}', { 'values.yaml': '{}' })]);
    const files = {
      'app/kustomization.yaml': `helmCharts: [{name: remote, repo: "${repo}", releaseName: a, additionalValuesFiles: [v.yaml]}]`,
      'app/v.yaml': await encrypt('yaml', 'from: hunter2'),
      ...under('app/charts/local', chartFiles('local', 'a: b')),
    };
    const { path, context } = checkout(files, 'sops', { env: SOPS_ENV });
    const before = snapshot(path('.'));
    const rendered = await renderManifest(manifest(path('app'), { enableHelm: true }), context);
    expect(dataByName(rendered)).toEqual({ 'a-remote': { from: 'hunter2' } });
    expect(await rendered.again?.()).toEqual(rendered.objects);
    expect(snapshot(path('.'))).toEqual(before);
  });

  it.each([false, true])('reads a file outside the folder only when asked (enableHelm: %s)', async (enableHelm) => {
    const { path, context } = checkout({
      'app/kustomization.yaml': 'configMapGenerator: [{name: settings, envs: [linked.env]}]',
      'shared.env': 'mode=on',
    });
    symlinkSync('../shared.env', path('app/linked.env'));
    await expect(renderManifest(manifest(path('app'), { enableHelm }), context)).rejects.toMatchObject({
      ...remedy('kustomize.loadRestrictor'),
      message: expect.stringContaining(`'${path('app')}'`),
    });
    const rendered = await renderManifest(manifest(path('app'), { enableHelm, loadRestrictor: 'none' }), context);
    expect(rendered.objects).toMatchObject([{ object: { data: { mode: 'on' } } }]);
  });

  it('runs an exec function only when asked, and never lets kubectl skip it', async () => {
    const { path, context } = checkout(PLUGIN);
    chmodSync(path('app/edit.sh'), 0o755);
    await expect(renderManifest(manifest(path('app')), context)).rejects.toMatchObject(remedy('enablePlugins'));
    const app = manifest(path('app'), { enablePlugins: true });
    expect((await renderManifest(app, context)).objects).toMatchObject([{ object: { data: { edited: 'on' } } }]);
    symlinkSync(toolPath('kubectl'), path('kubectl'));
    await expect(renderManifest(app, { ...context, env: { PATH: path('.') } })).rejects.toThrow('exec function');
  });
});
