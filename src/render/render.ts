import { join } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import type { HelmOptions, Manifest, Source } from '../config/manifest.ts';
import type { Rendered } from '../objects/rendered.ts';
import { blameEncryptedFiles, encryptedAmong } from './ciphertext.ts';
import { readInputFiles } from './input-files.ts';
import { renderKustomize } from './kustomize.ts';
import type { RenderContext } from './render-context.ts';

async function renderChart(options: HelmOptions, context: RenderContext): Promise<Rendered> {
  const { chart, valuesFiles, secretValuesFiles } = options;
  const defaults = 'path' in chart ? [join(chart.path, 'values.yaml')] : [];
  const files = readInputFiles([...defaults, ...valuesFiles, ...secretValuesFiles]);
  const { renderHelm } = await import('./helm/helm.ts');
  const rendered = await renderHelm(options, context).catch((error: unknown) => {
    throw blameEncryptedFiles(error, files);
  });
  return { ...rendered, encryptedFiles: encryptedAmong(files) };
}

async function renderSource(source: Source, context: RenderContext): Promise<Rendered> {
  switch (source.type) {
    case 'kustomize':
      return renderKustomize(source.path, source.options, context);
    case 'helm':
      return renderChart(source.options, context);
    case 'helmfile':
      return (await import('./helmfile/helmfile.ts')).renderHelmfile(source.path, source.options, context);
    case 'oras':
      return (await import('./oras/oras.ts')).renderOras(source.options, context);
    case 'genesissecret':
      return (await import('./genesis-secret.ts')).renderGenesisSecret(source.path, context);
  }
}

/** Runs a manifest's renderer. It writes neither to the cluster nor to the checkout, and its errors name the manifest. */
export async function renderManifest(manifest: Manifest, context: RenderContext): Promise<Rendered> {
  const nameManifest = (cause: unknown): never => {
    if (!(cause instanceof TazunaError) || cause.code === 'cancelled') throw cause;
    const { code, message, remedy, problems } = cause;
    throw new TazunaError(code, `Cannot render manifest ${manifest.name}: ${message}`, { remedy, problems, cause });
  };
  const rendered = await renderSource(manifest.source, context).catch(nameManifest);
  const { again } = rendered;
  return again ? { ...rendered, again: () => again().catch(nameManifest) } : rendered;
}
