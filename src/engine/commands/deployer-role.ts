// The RBAC objects of an identity that can apply, roll back and destroy.
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../objects/object.ts';
import {
  accountOf,
  bindingOf,
  clusterRole,
  READ_AUTOSCALER_STATUS,
  type RoleRequest,
  resourcesByGroup,
} from './role.ts';

const READ = ['get', 'list', 'watch'];
/** `bind` and `escalate` let it deploy a role that grants something it does not hold itself. */
export const DEPLOY_VERBS = [...READ, 'create', 'update', 'patch', 'delete', 'deletecollection', 'bind', 'escalate'];

/**
 * The role covers every kind, so that one run can install a CRD and use it. With `namespaces`, it is bound only in
 * those, and cluster-scoped objects are read-only.
 */
export function deployerRole({ discovery }: Connection, { name, subject, namespaces }: RoleRequest): KubeObject[] {
  const common = [
    ...accountOf(subject),
    clusterRole(name, [{ apiGroups: ['*'], resources: ['*'], verbs: DEPLOY_VERBS }]),
  ];
  if (namespaces.length === 0) return [...common, bindingOf(name, subject)];
  const clusterScoped = discovery.resources.filter(({ namespaced }) => !namespaced);
  const rules = resourcesByGroup(clusterScoped).map(({ group, resources }) => ({
    apiGroups: [group],
    resources,
    verbs: READ,
  }));
  return [
    ...common,
    clusterRole(`${name}-cluster`, [...rules, READ_AUTOSCALER_STATUS]),
    ...namespaces.map((namespace) => bindingOf(name, subject, namespace)),
    bindingOf(`${name}-cluster`, subject),
  ];
}
