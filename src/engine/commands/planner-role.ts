// The RBAC objects of an identity that can plan: it may make any dry run, but no real write.

import { dig, type JsonMap, stringAt } from '../../base/json.ts';
import type { ApiResource } from '../../kube/cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../objects/object.ts';
import {
  ADMISSION,
  admissionPolicy,
  assertInstallable,
  EVERY_WRITE,
  isSubjectExpression,
  policyName,
} from './admission-policy.ts';
import {
  accountOf,
  bindingOf,
  clusterRole,
  RBAC,
  READ_AUTOSCALER_STATUS,
  type RoleRequest,
  resourcesByGroup,
} from './role.ts';

function rulesFor(types: ApiResource[], unguarded: ReadonlySet<string>): JsonMap[] {
  return resourcesByGroup(types).map(({ group, resources }) => ({
    apiGroups: [group],
    resources,
    // The server checks even a dry run of a role or binding for privilege escalation.
    verbs: [
      'get',
      'list',
      ...(unguarded.has(group) ? [] : ['create', 'patch']),
      ...(group === RBAC ? ['bind', 'escalate'] : []),
    ],
  }));
}

function dryRunOnlyPolicy({ name, subject }: RoleRequest): KubeObject[] {
  return admissionPolicy(policyName(name, subject), {
    rule: EVERY_WRITE,
    condition: { name: 'is-planner', expression: isSubjectExpression(subject) },
    expression: 'has(request.dryRun) && request.dryRun',
    message: `${name} may only make dry runs`,
  });
}

/** The policy comes first in the list, so that the identity never has write verbs without it. */
export async function plannerRole(connection: Connection, request: RoleRequest): Promise<KubeObject[]> {
  const { cluster, discovery } = connection;
  const { name, subject, namespaces } = request;
  const policy = dryRunOnlyPolicy(request);
  await assertInstallable(connection, policy, 'treat whoever can plan as able to apply');
  const services = await cluster.list({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' });
  // Grant no write verbs where the policy may not run: on admission's own configuration and on aggregated APIs.
  const aggregated = services
    .filter((service) => dig(service, 'spec', 'service'))
    .map((service) => stringAt(service, 'spec', 'group') ?? '');
  const unguarded = new Set([ADMISSION, ...aggregated]);
  const role = (roleName: string, namespaced: boolean): KubeObject => {
    const resources = discovery.resources.filter((type) => type.namespaced === namespaced);
    return clusterRole(roleName, [...rulesFor(resources, unguarded), ...(namespaced ? [] : [READ_AUTOSCALER_STATUS])]);
  };
  return [
    ...policy,
    ...accountOf(subject),
    role(name, true),
    role(`${name}-cluster`, false),
    ...(namespaces.length > 0 ? namespaces : [undefined]).map((namespace) => bindingOf(name, subject, namespace)),
    bindingOf(`${name}-cluster`, subject),
  ];
}
