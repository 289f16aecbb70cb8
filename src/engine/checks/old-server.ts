import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import { ignoreKubeError } from '../../kube/kube-error.ts';
import type { PlanCheck } from './check.ts';

/**
 * Before 1.22, server-side apply does not record who scaled a workload. An apply then takes an autoscaler's replicas for
 * its own, and can reset them.
 */
const OLDEST_MINOR = 22;

/** No notes for a release that is new enough, or for a version in a form that we do not know. */
export function oldServerNotes(gitVersion: string): Note[] {
  const minor = /^v?1\.(\d+)\b/.exec(gitVersion)?.[1];
  if (minor === undefined || Number(minor) >= OLDEST_MINOR) return [];
  const message =
    `The cluster runs Kubernetes ${gitVersion}, which does not track who set every field. A deploy can undo the work ` +
    `of an autoscaler or a controller. Upgrade the cluster to Kubernetes 1.${OLDEST_MINOR} or later.`;
  return [warning('not-checked', message)];
}

/** Warns of a server that is too old to support. It never refuses, since deploys to such a server often work. */
export const oldServer: PlanCheck = async (_plan, session) => ({
  notes: oldServerNotes((await session.version().catch(ignoreKubeError)) ?? ''),
});
