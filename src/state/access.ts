import type { Cluster, Scope } from '../kube/cluster.ts';
import { failedWith, KubeError } from '../kube/kube-error.ts';
import type { KubeObject } from '../objects/object.ts';

/** Lists objects in the state namespace. Someone who may not read that namespace is told how to choose another. */
export async function listState(cluster: Cluster, scope: Scope & { namespace: string }): Promise<KubeObject[]> {
  try {
    return await cluster.list(scope);
  } catch (thrown) {
    if (!failedWith(thrown, 'forbidden')) throw thrown;
    throw new KubeError('forbidden', thrown.message, {
      status: thrown.status,
      cause: thrown,
      remedy:
        `Tazuna keeps this project's state in namespace ${scope.namespace}. For a new project, set ` +
        'spec.stateNamespace in tazuna.yaml to a namespace of your own. For one that is deployed, grant the identity ' +
        'access to Secrets, ConfigMaps and Leases there: `tazuna rbac` prints a role that can plan.',
    });
  }
}
