// The RBAC objects of an identity that can plan: it may make any dry run, but no real write.

import { TazunaError } from '../../base/errors.ts';
import { dig, hashJson, type JsonMap, stringAt } from '../../base/json.ts';
import type { ApiResource } from '../../kube/cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../objects/object.ts';
import {
  accountOf,
  bindingOf,
  clusterRole,
  RBAC,
  READ_AUTOSCALER_STATUS,
  type RoleRequest,
  resourcesByGroup,
  type Subject,
} from './role.ts';

const ADMISSION = 'admissionregistration.k8s.io';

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

function isSubjectExpression(subject: Subject): string {
  if (subject.kind === 'Group') return `${JSON.stringify(subject.name)} in request.userInfo.groups`;
  const user =
    subject.kind === 'ServiceAccount' ? `system:serviceaccount:${subject.namespace}:${subject.name}` : subject.name;
  return `request.userInfo.username == ${JSON.stringify(user)}`;
}

/**
 * The name includes a hash of the subject. Otherwise a policy for another subject would replace this one, and the
 * bindings left behind would let this subject write.
 */
function dryRunOnlyPolicy({ name: role, subject }: RoleRequest): KubeObject[] {
  const expression = isSubjectExpression(subject);
  const name = `${role}-${hashJson(expression).slice(0, 10)}`;
  const message = `${role} may only make dry runs`;
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] }],
    },
    matchConditions: [{ name: 'is-planner', expression }],
    validations: [{ expression: 'has(request.dryRun) && request.dryRun', message, reason: 'Forbidden' }],
  };
  const apiVersion = `${ADMISSION}/v1`;
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'] },
    },
  ];
}

/**
 * Throws unless the caller can install the policy. `kubectl apply` goes on after an object fails, and the roles
 * without the policy would let the planner write anything, even bind itself to cluster-admin.
 */
async function assertInstallable({ cluster, discovery }: Connection, policy: KubeObject[]): Promise<void> {
  const danger = 'Without the policy the role could write to the cluster, so nothing was printed.';
  const unserved = policy.filter((object) => !discovery.find(object)).map(({ kind }) => kind);
  if (unserved.length > 0) {
    const message = `The cluster does not serve ${unserved.join(' and ')} in ${ADMISSION}/v1. ${danger}`;
    const remedy =
      'Use Kubernetes 1.30 or later, with that API switched on. Until then, treat whoever can plan as able to apply.';
    throw new TazunaError('cluster', message, { remedy });
  }
  const denied: string[] = [];
  for (const object of policy) {
    // `kubectl apply` reads each object before it creates it.
    for (const verb of ['get', 'create']) {
      if (!(await cluster.allows(verb, object))) denied.push(`${verb} a ${object.kind}`);
    }
  }
  if (denied.length > 0) {
    const message = `The identity of context "${cluster.context}" may not ${denied.join(', or ')}. ${danger}`;
    const remedy = 'Have a cluster administrator run `tazuna rbac` and apply its output.';
    throw new TazunaError('cluster', message, { remedy });
  }
}

/** The policy comes first in the list, so that the identity never has write verbs without it. */
export async function plannerRole(connection: Connection, request: RoleRequest): Promise<KubeObject[]> {
  const { cluster, discovery } = connection;
  const { name, subject, namespaces } = request;
  const policy = dryRunOnlyPolicy(request);
  await assertInstallable(connection, policy);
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
