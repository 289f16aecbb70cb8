// Removes a preview with nothing but what its namespace holds.
import { messageOf, reportOf, TazunaError } from '../../base/errors.ts';
import type { Project } from '../../config/project.ts';
import { asListed, type PreviewEntry } from '../../contract/previews.ts';
import { desiredForDestroy } from '../../desired/desired-state.ts';
import { runsAtUninstall } from '../../desired/from-state.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ConfinedCluster } from '../../kube/confined-cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { type KubeObject, namespaceRef } from '../../objects/object.ts';
import { previewRecordOf } from '../../state/preview-record.ts';
import { readState } from '../../state/state.ts';
import { type DeployOptions, deploy } from '../deploy.ts';
import type { RunContext } from '../session/run-context.ts';
import type { StoredPreview } from './inventory.ts';
import { awaitTermination, DEFAULT_REMOVAL_MS } from './termination.ts';

export interface RemovalOptions extends Pick<DeployOptions, 'timeoutMs' | 'actor'> {
  skipHooks: boolean;
  /** What the caller saw of some previews when it decided, in the form of `asListed`. Default: what this run sees. */
  listed?: string[];
}

export interface RemovalContext extends Connection {
  runContext: RunContext;
  /** A project without manifests or checks. */
  project: Project;
}

const EVERYTHING = { tags: [], only: [] };

function hasUninstallHooks({ content, releases = [] }: DesiredManifest): boolean {
  return [...content.objects, ...releases.flatMap(({ dropped }) => dropped?.objects ?? [])].some(runsAtUninstall);
}

/** An error if a deploy has claimed the namespace since the removal was decided. The deploy then keeps it. */
function supersessionOf(
  live: KubeObject | undefined,
  { namespace, record }: StoredPreview,
  { listed = [] }: RemovalOptions,
): TazunaError | undefined {
  if (!live || live.metadata.deletionTimestamp) return undefined;
  const seen = listed.find((each) => each.startsWith(`${namespace}@`)) ?? asListed({ ...record, namespace });
  if (seen === asListed({ ...previewRecordOf(live), namespace })) return undefined;
  return new TazunaError('superseded', `Namespace ${namespace} stays, because another run has deployed it meanwhile.`, {
    remedy: 'Run this again if it should still go.',
  });
}

/** A deploy's claim changes the namespace, so the server refuses a deletion that has not seen that claim. */
async function deleteNamespace(cluster: Cluster, preview: StoredPreview, options: RemovalOptions): Promise<void> {
  const ref = namespaceRef(preview.namespace);
  for (;;) {
    const live = await cluster.get(ref);
    const supersession = supersessionOf(live, preview, options);
    if (supersession) throw supersession;
    if (!live || live.metadata.deletionTimestamp || live.metadata.uid !== preview.uid) return;
    const { uid, resourceVersion } = live.metadata;
    if (await cluster.delete(ref, { uid, resourceVersion }).catch(ignoring('conflict'))) return;
  }
}

/** Without such hooks there is nothing to do, since deleting the namespace deletes every object. */
async function uninstall(context: RemovalContext, preview: StoredPreview, options: RemovalOptions): Promise<void> {
  const { namespace, record } = preview;
  const cluster = new ConfinedCluster(context.cluster, { namespace, isOpen: (): boolean => true });
  const project = { ...context.project, name: record.project, stateNamespace: namespace };
  const session = { ...context, cluster, project, ...(await readState(cluster, namespace)) };
  if (!(await desiredForDestroy(session, EVERYTHING)).desiredManifests.some(hasUninstallHooks)) return;
  const { error, result } = await deploy(session, {
    command: 'destroy',
    desiredStateOf: (current) => desiredForDestroy(current, EVERYTHING),
    actor: options.actor,
    timeoutMs: options.timeoutMs ?? DEFAULT_REMOVAL_MS,
    supersession: async () => supersessionOf(await cluster.get(namespaceRef(namespace)), preview, options),
    allowDestructive: true,
    wait: true,
    announce: () => undefined,
  });
  // A deploy that has overtaken the removal also stops the deletion, which reports it.
  if (error !== undefined && result.error?.code !== 'superseded') throw error;
}

/** Runs the uninstall hooks, and deletes the namespace however they end. Throws only if the run is cancelled. */
export async function removePreview(
  context: RemovalContext,
  preview: StoredPreview,
  options: RemovalOptions,
): Promise<Pick<PreviewEntry, 'status' | 'hookFailure' | 'error'>> {
  const { cluster, runContext } = context;
  const { namespace, isTerminating, record } = preview;
  const runsHooks = !options.skipHooks && !isTerminating && record.deployedAt !== undefined;
  const hookFailure = runsHooks
    ? await uninstall(context, preview, options).then(() => undefined, messageOf)
    : undefined;
  runContext.signal.throwIfAborted();
  if (hookFailure)
    runContext.log.warn(`The uninstall of ${namespace} failed. It is deleted all the same. ${hookFailure}`);
  let status: PreviewEntry['status'] = isTerminating ? 'terminating' : 'active';
  try {
    await deleteNamespace(cluster, preview, options);
    status = 'terminating';
    await awaitTermination(cluster, namespace, runContext, options.timeoutMs);
    return { status: 'removed', hookFailure };
  } catch (thrown) {
    if (!(thrown instanceof TazunaError) || runContext.signal.aborted) throw thrown;
    return { status, hookFailure, error: reportOf(thrown) };
  }
}
