// The parts that the planning and the deploying identity have in common.
import type { JsonMap } from '../../base/json.ts';
import type { ApiResource } from '../../kube/cluster.ts';
import { groupOf, type KubeObject } from '../../objects/object.ts';
import { AUTOSCALER_STATUS } from '../checks/preflight/scheduling.ts';

export type Subject =
  { kind: 'ServiceAccount'; namespace: string; name: string } | { kind: 'User' | 'Group'; name: string };

export interface RoleRequest {
  name: string;
  subject: Subject;
  /** Empty: every namespace. */
  namespaces: string[];
}

export const RBAC = 'rbac.authorization.k8s.io';

/** Lets preflight see that Cluster Autoscaler runs, even if the identity is confined to other namespaces. */
export const READ_AUTOSCALER_STATUS: JsonMap = {
  apiGroups: [''],
  resources: ['configmaps'],
  resourceNames: [AUTOSCALER_STATUS.name],
  verbs: ['get'],
};

/** The plural names of the kinds that can be deployed, for each API group. */
export function resourcesByGroup(resources: ApiResource[]): { group: string; resources: string[] }[] {
  const stored = resources.filter(({ verbs }) => verbs.includes('get') && verbs.includes('patch'));
  return [...new Set(stored.map(groupOf))].sort().map((group) => ({
    group,
    resources: [...new Set(stored.filter((type) => groupOf(type) === group).map(({ plural }) => plural))].sort(),
  }));
}

export function clusterRole(name: string, rules: JsonMap[]): KubeObject {
  return { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name }, rules };
}

/** Binds a ClusterRole in one namespace, or in the whole cluster. */
export function bindingOf(role: string, subject: Subject, namespace?: string): KubeObject {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name: role, namespace },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
    subjects: [subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC, ...subject }],
  };
}

/** The subject's ServiceAccount. A user or group has no object. */
export function accountOf(subject: Subject): KubeObject[] {
  if (subject.kind !== 'ServiceAccount') return [];
  return [{ apiVersion: 'v1', kind: subject.kind, metadata: { name: subject.name, namespace: subject.namespace } }];
}
