// Renders manifests concurrently, and registers their secrets for redaction.

import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { ahead } from '../base/ahead.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { Project } from '../config/project.ts';
import { readerWithin } from '../kube/confined-cluster.ts';
import type { Connection } from '../kube/connection.ts';
import { unlessAborted } from '../kube/waiting.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import type { TypeRef } from '../objects/object.ts';
import type { PathsByObject, ReleaseValues, Rendered, RenderedObject } from '../objects/rendered.ts';
import { ProvidedSecrets, registerSensitiveValues } from '../secrets/redaction/known-secrets.ts';
import type { Redactor } from '../secrets/redaction/redactor.ts';
import { combinedFailure } from './failures.ts';
import { renderManifest } from './render.ts';
import type { RenderCluster, RenderContext } from './render-context.ts';

export type RendererContext = Pick<RenderContext, 'env' | 'log' | 'signal'> & { redactor: Redactor };

export type CacheMode = RenderContext['cache'];

function apiVersionsOf(types: TypeRef[]): string[] {
  return [...new Set(types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
}

/** Whether the render may start before the guard. A kustomization's plugins and charts are code, so they may not. */
function needsOnlyFiles({ source }: Manifest): boolean {
  const { readsCluster, providerValues } = typeInfoOf(source);
  const runsCode = source.type === 'kustomize' && (source.options.enablePlugins || source.options.enableHelm);
  return !readsCluster && providerValues === 'none' && !runsCode;
}

const FIRST_INSTALL: ReleaseValues = { isUpgrade: false, revision: 1 };

export class Renderer {
  readonly provided: ProvidedSecrets;
  readonly #runContext: RendererContext;
  readonly #project: Project;
  #connection: Connection | undefined;
  readonly #cache: CacheMode;
  readonly #limit = pLimit(availableParallelism() * 2);
  /** Renders that began before `renderAll` asked for them. Each is used at most once. */
  readonly #started = new Map<Manifest, { values: ReleaseValues; rendered: Promise<Rendered> }>();
  /** Pending from `startWithoutCluster` until `connect`. */
  #guardPassed = Promise.resolve();
  #onGuardPassed: (() => void) | undefined;
  #scratch: string | undefined;
  #cluster: Promise<RenderCluster> | undefined;

  constructor(runContext: RendererContext, project: Project, connection: Connection | undefined, cache: CacheMode) {
    this.#runContext = runContext;
    this.#project = project;
    this.#connection = connection;
    this.#cache = cache;
    this.provided = new ProvidedSecrets(runContext.redactor);
    for (const secret of project.tfstates?.secrets ?? []) this.provided.add(secret);
  }

  /**
   * Starts the renders that need no cluster, for a renderer whose connection is still being opened. One that finds an
   * encrypted file waits there until `connect`.
   */
  startWithoutCluster(manifests: Manifest[]): void {
    this.#guardPassed = new Promise((resolve) => {
      this.#onGuardPassed = resolve;
    });
    for (const manifest of manifests.filter(needsOnlyFiles)) this.start(manifest, FIRST_INSTALL);
  }

  /** Gives a renderer that was made without a connection the one that has passed the guard. */
  connect(connection: Connection): this {
    this.#connection ??= connection;
    this.#onGuardPassed?.();
    return this;
  }

  /** Starts a render with the values that it will probably need. If `renderAll` needs others, it renders again. */
  start(manifest: Manifest, values: ReleaseValues): void {
    this.#started.set(manifest, { values, rendered: ahead(this.#render(manifest, values, [])) });
  }

  async #renderUnlessStarted(manifest: Manifest, values: ReleaseValues, planned: string[]): Promise<Rendered> {
    const started = this.#started.get(manifest);
    this.#started.delete(manifest);
    if (started && (needsOnlyFiles(manifest) || isDeepStrictEqual(started.values, values))) return started.rendered;
    // Two first renders of one chart would fill its cache at the same time.
    if (started) await Promise.allSettled([started.rendered]);
    return this.#render(manifest, values, planned);
  }

  /** If the rendered CRDs add API versions, the charts that check API versions are rendered a second time. */
  async renderAll(
    manifests: Manifest[],
    isUpgrade: (manifest: Manifest) => boolean,
    valuesOf?: (manifest: Manifest) => Partial<ReleaseValues>,
  ): Promise<Map<Manifest, Rendered>> {
    const renderOne = async (manifest: Manifest, planned: string[]): Promise<[Manifest, Rendered]> => {
      const values = { isUpgrade: isUpgrade(manifest), revision: 1, ...valuesOf?.(manifest) };
      return [manifest, await this.#renderUnlessStarted(manifest, values, planned)];
    };
    const renderEach = async (chosen: Manifest[], planned: string[]): Promise<[Manifest, Rendered][]> => {
      const renders = chosen.map((manifest) => renderOne(manifest, planned));
      // Wait for every render before failing, so that none still writes to the scratch folder when it is removed.
      const failures = (await Promise.allSettled(renders)).filter((result) => result.status === 'rejected');
      if (failures.length > 0) throw combinedFailure(failures.map(({ reason }) => reason));
      return Promise.all(renders);
    };
    const first = new Map(await renderEach(manifests, []));
    const { preview, manifests: all } = this.#project;
    if (preview) {
      // A preview installs no CRD, so no chart needs a second render.
      const { relocate } = await import('./preview/relocate.ts');
      return relocate(first, { namespace: preview.namespace, manifests: all, discovery: this.#connection?.discovery });
    }
    const defined = [...first.values()].flatMap(({ objects }) =>
      objects.flatMap(({ object }) => typesDefinedBy(object)),
    );
    const planned = apiVersionsOf(defined.filter((type) => !this.#connection?.discovery.find(type)));
    const affected = planned.length > 0 ? manifests.filter((manifest) => first.get(manifest)?.seesApiVersions) : [];
    return new Map([...first, ...(await renderEach(affected, planned))]);
  }

  /** The fields that hold a sensitive value from a Terraform state, if there are any. */
  tfstatePathsOf(objects: RenderedObject[]): PathsByObject | undefined {
    const secrets = new ProvidedSecrets(this.#runContext.redactor);
    for (const secret of this.#project.tfstates?.secrets ?? []) secrets.add(secret);
    const { secretPaths } = secrets.locate(objects);
    return Object.keys(secretPaths).length > 0 ? secretPaths : undefined;
  }

  /** The folder is created on first use, and removed when the process exits. */
  #scratchFolder(): string {
    if (this.#scratch) return this.#scratch;
    const folder = mkdtempSync(join(tmpdir(), 'tazuna-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    this.#scratch = folder;
    return folder;
  }

  async #describeCluster(connection: Connection): Promise<RenderCluster> {
    const { kubeContext, cluster, discovery } = connection;
    const [kubeconfigPath, version] = await Promise.all([
      kubeContext.writeKubeconfig(this.#scratchFolder()),
      connection.version(),
    ]);
    const { preview } = this.#project;
    const reader = preview ? readerWithin(cluster, preview.namespace) : cluster;
    return { kubeconfigPath, version, apiVersions: apiVersionsOf(discovery.resources), reader };
  }

  async #render(manifest: Manifest, values: ReleaseValues, plannedApiVersions: string[]): Promise<Rendered> {
    const { env, log, signal, redactor } = this.#runContext;
    const { directory, environment, providers, tfstates } = this.#project;
    const { readsCluster } = typeInfoOf(manifest.source);
    if (readsCluster && this.#connection) this.#cluster ??= this.#describeCluster(this.#connection);
    const context: RenderContext = {
      directory,
      environment,
      namespace: this.#project.preview?.namespace,
      providers,
      tfstates,
      env,
      log,
      signal,
      plannedApiVersions,
      ...values,
      cluster: readsCluster ? await this.#cluster : undefined,
      cache: this.#cache,
      scratch: this.#scratchFolder(),
      secrets: this.provided,
      untilGuardPassed: () => unlessAborted(this.#guardPassed, signal),
    };
    const rendered = await this.#limit(() => renderManifest(manifest, context));
    for (const { object } of rendered.objects) registerSensitiveValues(object, redactor);
    const { again } = rendered;
    return {
      ...rendered,
      again: again && ((): Promise<RenderedObject[]> => this.#limit(again)),
      withValues: (other: ReleaseValues): Promise<Rendered> => this.#render(manifest, other, plannedApiVersions),
    };
  }
}
