import { TazunaError } from '../base/errors.ts';

/**
 * Before 1.22, server-side apply does not record who scaled a workload, and cannot tell a status from a spec by its
 * manager. An apply would then take an autoscaler's replicas for its own, and reset them.
 */
const OLDEST_MINOR = 22;

/** Throws if `gitVersion` is of a release that is too old. A version in any other form passes. */
export function refuseOldServer(gitVersion: string, context: string): void {
  const minor = /^v?1\.(\d+)\b/.exec(gitVersion)?.[1];
  if (minor === undefined || Number(minor) >= OLDEST_MINOR) return;
  const message =
    `Context "${context}" runs Kubernetes ${gitVersion}, whose server-side apply does not track who set every field. ` +
    'A deploy could undo the work of an autoscaler, so nothing was planned or changed.';
  throw new TazunaError('cluster', message, {
    remedy: `Upgrade the cluster to Kubernetes 1.${OLDEST_MINOR} or later.`,
  });
}
