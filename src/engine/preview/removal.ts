// Removes a preview with nothing but what its namespace holds.
import { messageOf, reportOf, TazunaError } from '../../base/errors.ts';
import type { Project } from '../../config/project.ts';
import type { PreviewEntry } from '../../contract/previews.ts';
import { desiredForDestroy } from '../../desired/desired-state.ts';
import { runsAtUninstall } from '../../desired/from-state.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import { ConfinedCluster } from '../../kube/confined-cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import { namespaceRef } from '../../objects/object.ts';
import { readState } from '../../state/state.ts';
import { type DeployOptions, deploy } from '../deploy.ts';
import type { RunContext } from '../session/run-context.ts';
import type { StoredPreview } from './inventory.ts';
import { awaitTermination, DEFAULT_REMOVAL_MS } from './termination.ts';

export interface RemovalOptions extends Pick<DeployOptions, 'timeoutMs' | 'actor'> {
  skipHooks: boolean;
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

/** Without such hooks there is nothing to do, since deleting the namespace deletes every object. */
async function uninstall(
  context: RemovalContext,
  { namespace, record }: StoredPreview,
  options: RemovalOptions,
): Promise<void> {
  const cluster = new ConfinedCluster(context.cluster, { namespace, isOpen: (): boolean => true });
  const project = { ...context.project, name: record.project, stateNamespace: namespace };
  const session = { ...context, cluster, project, ...(await readState(cluster, namespace)) };
  if (!(await desiredForDestroy(session, EVERYTHING)).desiredManifests.some(hasUninstallHooks)) return;
  const { error } = await deploy(session, {
    command: 'destroy',
    desiredStateOf: (current) => desiredForDestroy(current, EVERYTHING),
    actor: options.actor,
    timeoutMs: options.timeoutMs ?? DEFAULT_REMOVAL_MS,
    allowDestructive: true,
    wait: true,
    announce: () => undefined,
  });
  if (error !== undefined) throw error;
}

/** Runs the uninstall hooks, and deletes the namespace however they end. Throws only if the run is cancelled. */
export async function removePreview(
  context: RemovalContext,
  preview: StoredPreview,
  options: RemovalOptions,
): Promise<Pick<PreviewEntry, 'status' | 'hookFailure' | 'error'>> {
  const { cluster, runContext } = context;
  const { namespace, uid, isTerminating, record } = preview;
  const runsHooks = !options.skipHooks && !isTerminating && record.deployedAt !== undefined;
  const hookFailure = runsHooks
    ? await uninstall(context, preview, options).then(() => undefined, messageOf)
    : undefined;
  runContext.signal.throwIfAborted();
  if (hookFailure)
    runContext.log.warn(`The uninstall of ${namespace} failed. It is deleted all the same. ${hookFailure}`);
  let status: PreviewEntry['status'] = isTerminating ? 'terminating' : 'active';
  try {
    if (!isTerminating) await cluster.delete(namespaceRef(namespace), { uid });
    status = 'terminating';
    await awaitTermination(cluster, namespace, runContext, options.timeoutMs);
    return { status: 'removed', hookFailure };
  } catch (thrown) {
    if (!(thrown instanceof TazunaError) || runContext.signal.aborted) throw thrown;
    return { status, hookFailure, error: reportOf(thrown) };
  }
}
