// The ValidatingAdmissionPolicy that limits an identity where RBAC cannot.
import { TazunaError } from '../../base/errors.ts';
import { hashJson, type JsonMap } from '../../base/json.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { Subject } from './role.ts';

export const ADMISSION = 'admissionregistration.k8s.io';
export const EVERY_WRITE = { apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] };

interface Limit {
  rule: JsonMap;
  /** Which of the rule's requests are judged. */
  condition: { name: string; expression: string };
  /** CEL that is true for a request that may pass. */
  expression: string;
  message: string;
}

export function isSubjectExpression(subject: Subject): string {
  if (subject.kind === 'Group') return `${JSON.stringify(subject.name)} in request.userInfo.groups`;
  const user =
    subject.kind === 'ServiceAccount' ? `system:serviceaccount:${subject.namespace}:${subject.name}` : subject.name;
  return `request.userInfo.username == ${JSON.stringify(user)}`;
}

/**
 * The name includes a hash of the subject. Otherwise a policy for another subject would replace this one, and the
 * bindings left behind would let this subject write.
 */
export function policyName(role: string, subject: Subject): string {
  return `${role}-${hashJson(isSubjectExpression(subject)).slice(0, 10)}`;
}

/** The policy and its binding. */
export function admissionPolicy(name: string, { rule, condition, expression, message }: Limit): KubeObject[] {
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: { resourceRules: [rule] },
    matchConditions: [condition],
    validations: [{ expression, message, reason: 'Forbidden' }],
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
 * without the policy would let the identity write anywhere. `meanwhile` says what to assume on a cluster without it.
 */
export async function assertInstallable(
  { cluster, discovery }: Connection,
  policy: KubeObject[],
  meanwhile: string,
): Promise<void> {
  const danger = 'Without the policy the role could write to the cluster, so nothing was printed.';
  const unserved = policy.filter((object) => !discovery.find(object)).map(({ kind }) => kind);
  if (unserved.length > 0) {
    const message = `The cluster does not serve ${unserved.join(' and ')} in ${ADMISSION}/v1. ${danger}`;
    const remedy = `Use Kubernetes 1.30 or later, with that API switched on. Until then, ${meanwhile}.`;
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
