import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import { ahead } from '../../base/ahead.ts';
import { TazunaError } from '../../base/errors.ts';
import { currentSpan } from '../../base/tracing.ts';
import { type Checkout, checkoutOf } from '../../config/checkout.ts';
import { type LoadOptions, loadProject } from '../../config/load.ts';
import type { Project } from '../../config/project.ts';
import { selectManifests } from '../../config/selection.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import { resolveContext } from '../../kube/kubeconfig/context.ts';
import type { CacheMode, Renderer } from '../../render/renderer.ts';
import { readState, type State } from '../../state/state.ts';
import type { PreviewNamespace } from '../preview/namespace.ts';
import { withConnection } from './connect.ts';
import type { RunContext } from './run-context.ts';

/** A loaded project, its cluster, and the state there. */
export interface Session extends Connection, State {
  runContext: RunContext;
  project: Project;
  /** Where the project's file is. Absent for commands that only show state. */
  checkout?: Checkout;
  /** Set in a preview, whose `cluster` then writes nowhere else. */
  previewNamespace?: PreviewNamespace;
  /** Has begun to render the selected manifests. */
  renderer?: Renderer;
}

export interface SessionOptions extends Pick<LoadOptions, 'requirePaths' | 'strictNames' | 'policyFiles'> {
  /** False for commands that only show state: they skip the context guard, and may read any project's state. */
  guarded: boolean;
  /** Whether to warn when no manifest has any state. */
  expectsState?: boolean;
  concurrency?: number;
  /** For commands that render the selected manifests. Those that need no cluster then start while it is connected. */
  rendersWith?: CacheMode;
  /** Called when the first requests have been sent, and the process has time to spare. */
  whileWaiting?(): void;
}

export const READING_STATE: SessionOptions = { guarded: false, expectsState: true };

/** Throws if the state belongs to another project or environment, whose objects we would prune. */
export function refuseForeignState({ project, store }: Session): void {
  const listed = new Set(project.manifests.map(({ name }) => name));
  for (const record of store.records.values()) {
    const concernsUs = project.name !== undefined || listed.has(record.name);
    const otherProject = concernsUs && record.project !== undefined && record.project !== project.name;
    const otherEnvironment = record.environment !== undefined && record.environment !== project.environment;
    if (!otherProject && !otherEnvironment) continue;
    const [owner, advice] = otherProject
      ? [`project ${record.project}`, `set metadata.name to ${record.project}`]
      : [`environment ${record.environment}`, `pass -e ${record.environment}`];
    throw new TazunaError('state', `the state in namespace ${project.stateNamespace} belongs to ${owner}`, {
      remedy: `Give this one its own spec.stateNamespace, such as tazuna-{{ .Environment }}. If that state is the one you mean, ${advice}.`,
    });
  }
}

/** Without the context guard, this warning is the only sign of a wrong context or a forgotten `-e`. */
function warnIfNoState({ runContext, project, target, store, tazuna }: Session): void {
  if (project.manifests.some(({ name }) => store.records.has(name) || tazuna.has(name))) return;
  runContext.log.warn(
    `Namespace ${project.stateNamespace} of context "${target.context}" has no state of these manifests. ` +
      'If they are deployed, check the context and -e.',
  );
}

async function confinedIfPreview(
  connection: Connection,
  runContext: RunContext,
  project: Project,
): Promise<Connection & Pick<Session, 'previewNamespace'>> {
  const { preview } = project;
  if (!preview) return connection;
  const { PreviewNamespace } = await import('../preview/namespace.ts');
  const checkout = await checkoutOf(project.file, runContext);
  const previewNamespace = await PreviewNamespace.open(connection.cluster, { runContext, project, preview, checkout });
  return { ...connection, cluster: previewNamespace.confined, previewNamespace };
}

async function startRendering(runContext: RunContext, project: Project, cache: CacheMode): Promise<Renderer> {
  const { Renderer } = await import('../../render/renderer.ts');
  const renderer = new Renderer(runContext, project, undefined, cache);
  // A wrong selection is reported later, after the guard.
  const [, selected] = attempt(() => selectManifests(project, runContext.selection));
  renderer.startWithoutCluster(selected ?? []);
  return renderer;
}

/** Reads the state, and starts to render, in the same round trip as the guard. Nothing is used before it has passed. */
async function withProjectSession<T>(
  outer: RunContext,
  project: Project,
  options: SessionOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { guarded, rendersWith } = options;
  // Whatever was started ahead, and is still running when the session ends, ends with it.
  const ended = new AbortController();
  const runContext = { ...outer, signal: AbortSignal.any([outer.signal, ended.signal]) };
  setMaxListeners(0, runContext.signal);
  const findingCheckout = guarded ? ahead(checkoutOf(project.file, runContext)) : undefined;
  let readingState: Promise<State> | undefined;
  let startingRenders: Promise<Renderer | undefined> | undefined;
  // Loading code blocks the process, so first let the connection get under way.
  // That takes one turn of the event loop for TCP and, with a nearby server, one more to start the TLS handshake.
  const whileConnecting = async (): Promise<Renderer | undefined> => {
    await setImmediate();
    await setImmediate();
    return rendersWith && startRendering(runContext, project, rendersWith);
  };
  const readAhead = (cluster: Cluster): void => {
    // A preview may use its namespace only once that is known to be its own.
    if (!project.preview) readingState = ahead(readState(cluster, project.stateNamespace));
    startingRenders = ahead(whileConnecting());
  };
  return withConnection(runContext, project, { ...options, readAhead }, async (opened) => {
    const connection = await confinedIfPreview(opened, runContext, project);
    const [state, checkout, renderer] = await Promise.all([
      readingState ?? readState(connection.cluster, project.stateNamespace),
      findingCheckout,
      startingRenders,
    ]);
    const session = { runContext, project, checkout, renderer, ...connection, ...state };
    if (guarded) refuseForeignState(session);
    if (options.expectsState) warnIfNoState(session);
    return work(session);
  }).finally(() => ended.abort());
}

/** Loads the project, passes the guards and reads state. Nothing is written. */
export async function withSession<T>(
  runContext: RunContext,
  options: SessionOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { file, environment, preview, selection, log } = runContext;
  const project = await loadProject(
    {
      ...options,
      file,
      environment,
      preview,
      tags: selection.tags,
      requireEnvironment: options.guarded,
      run: runContext,
    },
    log,
  ).catch(async (error: unknown) => {
    // A run with no credentials at all, such as a fork's, is recognised by its lack of a cluster.
    if (error instanceof TazunaError && error.code === 'secret') await resolveContext(runContext);
    throw error;
  });
  currentSpan()?.annotate({ 'manifests.count': project.manifests.length });
  return withProjectSession(runContext, project, options, work);
}
