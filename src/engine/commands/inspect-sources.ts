// Renders the sources that `init` found, to learn what each would deploy. It only reads from the cluster.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { TazunaError } from '../../base/errors.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import type { InspectedSource } from '../../config/init/choose-sources.ts';
import { namesEnvironment } from '../../config/init/environments.ts';
import { type FoundSource, valuesPath } from '../../config/init/found-source.ts';
import { nameOf } from '../../config/init/layout.ts';
import type { Source } from '../../config/manifest.ts';
import { resolveNamespaces } from '../../desired/source/scope.ts';
import type { Discovery } from '../../kube/cluster.ts';
import { connect } from '../../kube/connect.ts';
import type { KubeContext } from '../../kube/kubeconfig/context.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { groupKindOf, isCustomResource, type KubeObject } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import { needsGitOpsAnnotations } from '../../render/gitops-annotations.ts';
import { renderManifest } from '../../render/render.ts';
import type { RenderContext } from '../../render/render-context.ts';
import { ProvidedSecrets, registerSensitiveValues } from '../../secrets/redaction/known-secrets.ts';
import type { RunContext } from '../session/run-context.ts';

const CONCURRENCY = 4;

export interface Repository {
  directory: string;
  projectWord: string;
  kubeContext?: KubeContext;
}

interface Render {
  source: FoundSource;
  /** Absent if the source was not rendered. */
  objects?: RenderedObject[];
  failure?: string;
}

/** Undefined for a helmfile, which may run commands and read secrets. */
function renderable(found: FoundSource, { directory, projectWord }: Repository, namespace: string): Source | undefined {
  const path = join(directory, found.path);
  if (found.type === 'helmfile') return undefined;
  if (found.type !== 'helm') return { type: found.type, path, options: { defaultNamespace: namespace } };
  // A chart may require a value that only the environments' files set.
  const files = (found.values ?? []).filter(namesEnvironment).slice(0, 1);
  const valuesFiles = files.map((file) => join(directory, valuesPath(file)));
  const release = { releaseName: nameOf(found, projectWord), namespace };
  return { type: 'helm', options: { chart: { path }, ...release, values: {}, valuesFiles, secretValuesFiles: [] } };
}

async function render(found: FoundSource, source: Source | undefined, context: RenderContext): Promise<Render> {
  if (!source) return { source: found };
  try {
    const { objects } = await renderManifest({ name: found.path, source, gitopsAnnotations: true }, context);
    return { source: needsGitOpsAnnotations(objects) ? { ...found, gitopsAnnotations: true } : found, objects };
  } catch (error) {
    if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
    const failure = error.message.replace(`Cannot render manifest ${found.path}: `, '');
    if (error.code !== 'missing-tool') return { source: found, failure };
    context.log.warn(`${found.path} is listed without comparing it to the other sources: ${failure}`);
    return { source: found };
  }
}

/** Asks the cluster for its kinds only if a source uses a custom one. Without an answer, warns of those kinds. */
async function discoveryFor(
  custom: KubeObject[],
  kubeContext: KubeContext | undefined,
  { log, signal, redactor }: RunContext,
): Promise<Discovery | undefined> {
  if (custom.length === 0) return undefined;
  try {
    const cluster =
      kubeContext && (await connect(kubeContext, { concurrency: CONCURRENCY, signal, log, secrets: redactor }));
    if (cluster) return await cluster.discovery().finally(() => cluster.close());
  } catch (error) {
    if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
    log.debug(error.message);
  }
  log.warn(`No cluster answered. Check that yours has the CRDs for: ${kindsOf(custom).join(', ')}.`);
  return undefined;
}

function kindsOf(objects: KubeObject[]): string[] {
  return [...new Set(objects.map(groupKindOf))].sort();
}

export async function inspectSources(
  found: FoundSource[],
  repository: Repository,
  runContext: RunContext,
): Promise<InspectedSource[]> {
  const { env, log, signal, redactor } = runContext;
  const { directory, kubeContext } = repository;
  // Like kubectl and Helm, put objects without a namespace into that of the context.
  const namespace = kubeContext?.namespace || 'default';
  const renders = await withTempFolder(tmpdir(), 'tazuna', (scratch) => {
    const run = { env, log, signal, scratch, secrets: new ProvidedSecrets(redactor), cache: 'use' as const };
    const context = { ...run, directory, providers: [], plannedApiVersions: [], isUpgrade: false };
    return pLimit(CONCURRENCY).map(found, (each) => render(each, renderable(each, repository, namespace), context));
  });
  const all = renders.flatMap(({ objects = [] }) => objects.map(({ object }) => object));
  for (const object of all) registerSensitiveValues(object, redactor);
  const definedTypes = all.flatMap(typesDefinedBy);
  const defined = new Set(definedTypes.map(groupKindOf));
  const needsCrd = (object: KubeObject): boolean => isCustomResource(object) && !defined.has(groupKindOf(object));
  const discovery = await discoveryFor(all.filter(needsCrd), kubeContext, runContext);
  return renders.map(({ source, objects: rendered, failure }) => {
    const objects = resolveNamespaces('', rendered ?? [], { discovery, definedTypes }).objects.map(
      ({ object }) => object,
    );
    const usesDefault = objects.some(
      ({ metadata }, at) => metadata.namespace && !rendered?.[at]?.object.metadata.namespace,
    );
    const needsNamespace = source.type === 'helm' || usesDefault || (!rendered && source.type !== 'helmfile');
    const missing = objects.filter((object) => discovery && needsCrd(object) && !discovery.find(object));
    return {
      source: needsNamespace ? { ...source, namespace } : source,
      objects,
      failure,
      missingKinds: kindsOf(missing),
    };
  });
}
