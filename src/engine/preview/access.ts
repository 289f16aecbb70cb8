// Gives the identity of `tazuna rbac --preview` its rights in a preview's namespace.
import type { Cluster } from '../../kube/cluster.ts';
import { failedWith, ignoring } from '../../kube/kube-error.ts';
import { pause } from '../../kube/waiting.ts';
import { AS_TAZUNA } from '../../state/format.ts';
import { RBAC } from '../commands/role.ts';

const ACCESS_TRIES = 100;
const POLL_MS = 100;

/** `inside` is bound in each preview. `outside` is bound in the whole cluster, and its binding says to whom. */
export function previewRoleNames(project: string): { inside: string; outside: string } {
  return { inside: `${project}-previewer`, outside: `${project}-previewer-cluster` };
}

/** Does nothing on a cluster without that identity. Any caller binds it, so that it can later update the preview. */
export async function grantAccess(
  cluster: Cluster,
  project: string,
  namespace: string,
  signal: AbortSignal,
): Promise<void> {
  const { inside, outside } = previewRoleNames(project);
  const apiVersion = `${RBAC}/v1`;
  const installed = await cluster
    .get({ apiVersion, kind: 'ClusterRoleBinding', name: outside })
    .catch(ignoring('forbidden'));
  if (!installed) return;
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: inside };
  const binding = { apiVersion, kind: 'RoleBinding', metadata: { name: inside, namespace }, roleRef };
  await cluster.create({ ...binding, subjects: installed.subjects }, AS_TAZUNA).catch(ignoring('conflict'));
  // The server's authorizer learns of a binding a moment after it is stored.
  for (let tries = 1; ; tries++) {
    try {
      await cluster.get({ apiVersion, kind: binding.kind, namespace, name: inside });
      return;
    } catch (thrown) {
      if (!failedWith(thrown, 'forbidden') || tries === ACCESS_TRIES) throw thrown;
    }
    await pause(POLL_MS, signal);
  }
}
