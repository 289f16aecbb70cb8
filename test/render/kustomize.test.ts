import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { renderManifest } from '../../src/render/render.ts';
import { checkout } from '../support/charts.ts';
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
