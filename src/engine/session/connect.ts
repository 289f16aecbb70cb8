import { once } from 'es-toolkit';
import { ahead } from '../../base/ahead.ts';
import { TazunaError } from '../../base/errors.ts';
import { hashJson } from '../../base/json.ts';
import { checkClusterUid, checkContext } from '../../config/context-guard.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import type { Project } from '../../config/project.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { connect } from '../../kube/connect.ts';
import type { Connection } from '../../kube/connection.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { resolveContext } from '../../kube/kubeconfig/context.ts';
import { namespaceRef } from '../../objects/object.ts';
import type { RunContext } from './run-context.ts';

interface ConnectionOptions {
  /** Whether to check the context and the cluster's UID against the project's context guard. */
  guarded: boolean;
  concurrency?: number;
  /** Called before the cluster's UID is checked, to start reads in the same round trip. It must not write. */
  readAhead?(cluster: Cluster): void;
  /** Called when the first requests have been sent, and the process has time to spare. */
  whileWaiting?(): void;
}

const DEFAULT_CONCURRENCY = 64;

async function clusterUidOf(cluster: Cluster): Promise<string | undefined> {
  return (await cluster.get(namespaceRef('kube-system')).catch(ignoring('forbidden')))?.metadata.uid;
}

function hasCharts({ manifests }: Project): boolean {
  return manifests.some(({ source }) => typeInfoOf(source).readsCluster);
}

async function open(
  runContext: RunContext,
  project: Project,
  { guarded, concurrency = DEFAULT_CONCURRENCY, readAhead, whileWaiting }: ConnectionOptions,
): Promise<Connection> {
  const { log, signal, redactor } = runContext;
  const kubeContext = await resolveContext({ ...runContext, context: runContext.context || project.stage?.context });
  if (guarded) await checkContext(project.guard, kubeContext.name, kubeContext.siblings);
  const onReached = whileWaiting && ((): void => void setImmediate(whileWaiting));
  const cluster = await connect(kubeContext, { concurrency, signal, log, secrets: redactor, onReached });
  try {
    const [discovering, identifying] = [cluster.discovery(), ahead(clusterUidOf(cluster))];
    const version = once(() => ahead(cluster.version()));
    // A check of the plan needs the version, so it is read in this round trip.
    if (guarded) void version();
    readAhead?.(cluster);
    // Discovery's error comes first, since it best explains a server that is no cluster.
    const [discovery, clusterUid] = [await discovering, await identifying];
    if (guarded) checkClusterUid(project.guard, clusterUid);
    const { name, environment, stateNamespace } = project;
    const server = clusterUid === undefined ? { server: kubeContext.server.href } : {};
    const id = hashJson({ ...server, clusterUid, stateNamespace, environment }).slice(0, 16);
    const identity = clusterUid === undefined ? { serverHash: hashJson(server).slice(0, 16) } : { clusterUid };
    const target = { id, project: name, environment, context: kubeContext.name, ...identity, stateNamespace };
    return { kubeContext, cluster, discovery, target, version };
  } catch (error) {
    cluster.close();
    throw error;
  }
}

export async function withConnection<T>(
  runContext: RunContext,
  project: Project,
  options: ConnectionOptions,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await open(runContext, project, options);
  try {
    return await work(connection);
  } finally {
    connection.cluster.close();
  }
}

/** For commands that only render. Charts see the cluster if there is one that the guard accepts. */
export async function withOptionalConnection<T>(
  runContext: RunContext,
  project: Project,
  work: (connection: Connection | undefined) => Promise<T>,
): Promise<T> {
  const warnAndContinue = (error: unknown): undefined => {
    if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
    runContext.log.warn(
      `Rendering without a cluster, so charts see default capabilities and lookup finds nothing: ${error.message}`,
    );
    return undefined;
  };
  const connection = hasCharts(project)
    ? await open(runContext, project, { guarded: true }).catch(warnAndContinue)
    : undefined;
  return work(connection).finally(() => connection?.cluster.close());
}
