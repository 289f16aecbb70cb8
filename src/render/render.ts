import { TazunaError } from '../base/errors.ts';
import { traced } from '../base/tracing.ts';
import type { Manifest, Source } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { Rendered } from '../objects/rendered.ts';
import { withGitOpsAnnotations } from './gitops-annotations.ts';
import { renderKustomize } from './kustomize.ts';
import { manifestSpan } from './manifest-span.ts';
import type { RenderContext } from './render-context.ts';
import { renderChartWithSops } from './sops/chart-values.ts';
import { withDecryptedKustomization } from './sops/kustomization.ts';
import { substitute } from './substitute/substitute.ts';

type Sources = { [Each in Source as Each['type']]: Each };

/** The renderer of each manifest type. Large ones are imported when a manifest needs them. */
const RENDERERS: { [Type in keyof Sources]: (source: Sources[Type], context: RenderContext) => Promise<Rendered> } = {
  kustomize: ({ path, options }, context) =>
    withDecryptedKustomization(path, context, (folder) => renderKustomize(folder, options, context)),
  helm: ({ options }, context) => renderChartWithSops(options, context),
  helmfile: async ({ path, options }, context) =>
    (await import('./helmfile/helmfile.ts')).renderHelmfile(path, options, context),
  oras: async ({ options }, context) => (await import('./oras/oras.ts')).renderOras(options, context),
  genesissecret: async ({ path }, context) => (await import('./genesis-secret.ts')).renderGenesisSecret(path, context),
  yaml: async ({ path, options }, context) => (await import('./yaml.ts')).renderYaml(path, options, context),
};

function renderSource<T extends keyof Sources>(type: T, source: Sources[T], context: RenderContext): Promise<Rendered> {
  return RENDERERS[type](source, context);
}

/** Runs a manifest's renderer. It writes neither to the cluster nor to the checkout, and its errors name the manifest. */
export async function renderManifest(
  manifest: Pick<Manifest, 'name' | 'source' | 'substitute' | 'gitopsAnnotations' | 'unread'>,
  context: RenderContext,
): Promise<Rendered> {
  const nameManifest = (cause: unknown): never => {
    if (!(cause instanceof TazunaError) || cause.code === 'cancelled') throw cause;
    const { code, message, remedy, problems } = cause;
    throw new TazunaError(code, `Cannot render manifest ${manifest.name}: ${message}`, { remedy, problems, cause });
  };
  if (manifest.unread) nameManifest(manifest.unread);
  const { source, substitute: values } = manifest;
  const span = manifestSpan('Build', manifest.name, source.type, source);
  const rendered = await traced(span, () =>
    renderSource(source.type, source, context)
      .then((output) => (values ? substitute(output, values, typeInfoOf(source).providerValues === 'all') : output))
      .then((output) => withGitOpsAnnotations(output, manifest.gitopsAnnotations)),
  ).catch(nameManifest);
  const { again } = rendered;
  return again ? { ...rendered, again: () => traced(span, again).catch(nameManifest) } : rendered;
}
