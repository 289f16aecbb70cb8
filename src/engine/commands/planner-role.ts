// The identity that pull requests plan as: it may ask for any dry run, and can change nothing.

import { TazunaError } from '../../base/errors.ts';
import { dig, hashJson, type JsonMap, stringAt } from '../../base/json.ts';
import type { ApiResource } from '../../kube/cluster.ts';
import type { Connection } from '../../kube/connection.ts';
import { groupOf, type KubeObject } from '../../objects/object.ts';

export type Subject =
  { kind: 'ServiceAccount'; namespace: string; name: string } | { kind: 'User' | 'Group'; name: string };

export interface RoleRequest {
  name: string;
  subject: Subject;
  /** Empty: every namespace. */
  namespaces: string[];
}

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

function rulesFor(resources: ApiResource[], unguarded: ReadonlySet<string>): JsonMap[] {
  const stored = resources.filter(({ verbs }) => verbs.includes('get') && verbs.includes('patch'));
  return [...new Set(stored.map(groupOf))].sort().map((group) => ({
    apiGroups: [group],
    resources: [...new Set(stored.filter((type) => groupOf(type) === group).map(({ plural }) => plural))].sort(),
    // A dry run of a role or binding is checked for escalation like the real thing.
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

/** Named after its subject: were it replaced by another's, bindings that remain would let this one write. */
function dryRunOnlyPolicy({ name: role, subject }: RoleRequest): KubeObject[] {
  const expression = isSubjectExpression(subject);
  const name = `${role}-${hashJson(expression).slice(0, 10)}`;
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] }],
    },
    matchConditions: [{ name: 'is-planner', expression }],
    validations: [
      {
        expression: 'has(request.dryRun) && request.dryRun',
        message: `${role} may only make dry runs`,
        reason: 'Forbidden',
      },
    ],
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
    throw new TazunaError(
      'cluster',
      `The cluster does not serve ${unserved.join(' and ')} in ${ADMISSION}/v1. ${danger}`,
      {
        remedy:
          'Use Kubernetes 1.30 or later, with that API switched on. Until then, treat whoever can plan as able to apply.',
      },
    );
  }
  const denied: string[] = [];
  for (const object of policy) {
    // `kubectl apply` reads each object before it creates it.
    for (const verb of ['get', 'create']) {
      if (!(await cluster.allows(verb, object))) denied.push(`${verb} a ${object.kind}`);
    }
  }
  if (denied.length > 0) {
    throw new TazunaError(
      'cluster',
      `The identity of context "${cluster.context}" may not ${denied.join(', or ')}. ${danger}`,
      {
        remedy: 'Have a cluster administrator run `tazuna rbac` and apply its output.',
      },
    );
  }
}

/** The policy comes first, so that the identity never has the verbs without it. */
export async function plannerRole(connection: Connection, request: RoleRequest): Promise<KubeObject[]> {
  const { cluster, discovery } = connection;
  const { name, subject, namespaces } = request;
  const policy = dryRunOnlyPolicy(request);
  await assertInstallable(connection, policy);
  const services = await cluster.list({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' });
  // No policy guards admission's own configuration, and an extension server need not run admission at all.
  const aggregated = services
    .filter((service) => dig(service, 'spec', 'service'))
    .map((service) => stringAt(service, 'spec', 'group') ?? '');
  const unguarded = new Set([ADMISSION, ...aggregated]);
  const apiVersion = `${RBAC}/v1`;
  const role = (roleName: string, namespaced: boolean): KubeObject => {
    const rules = rulesFor(
      discovery.resources.filter((type) => type.namespaced === namespaced),
      unguarded,
    );
    return { apiVersion, kind: 'ClusterRole', metadata: { name: roleName }, rules };
  };
  const binding = (roleName: string, namespace?: string): KubeObject => ({
    apiVersion,
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name: roleName, namespace },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: roleName },
    subjects: [subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC, ...subject }],
  });
  const account = subject.kind === 'ServiceAccount' && {
    apiVersion: 'v1',
    kind: subject.kind,
    metadata: { name: subject.name, namespace: subject.namespace },
  };
  return [
    ...policy,
    ...(account ? [account] : []),
    role(name, true),
    role(`${name}-cluster`, false),
    ...(namespaces.length > 0 ? namespaces.map((namespace) => binding(name, namespace)) : [binding(name)]),
    binding(`${name}-cluster`),
  ];
}
