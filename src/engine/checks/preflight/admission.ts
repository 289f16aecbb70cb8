// Judges the server's answer to the dry run of a workload's Pod.

import { type JsonMap, mapAt } from '../../../base/json.ts';
import { KubeError } from '../../../kube/kube-error.ts';
import { groupOf, type KubeObject } from '../../../objects/object.ts';
import { type Change, isChange, isWrite } from '../../../plan/change.ts';
import { mayFix } from '../../../plan/rejections.ts';
import type { Finding } from './finding.ts';
import { needsOf } from './needs.ts';
import type { PlannedCluster } from './planned-cluster.ts';
import { LIMIT_RANGE, withDefaultResources } from './resources.ts';
import type { Rollout } from './rollouts.ts';

/** The rules on references and quotas judge these, since they know what the plan creates and frees. */
const JUDGED_ELSEWHERE =
  /(exceeded|failed|status unknown for) quota|error looking up service account|no PriorityClass with name/;
const POD_SECURITY = /violates PodSecurity/;
const LIMITS = /usage per (Container|Pod)|limit to request ratio|must be less than or equal to \S+ limit/;
const WEBHOOK = /admission webhook/;
/** The API groups of the policy engines, whose webhooks enforce their custom resources. */
const POLICY_GROUPS = /(^|\.)(kyverno\.io|gatekeeper\.sh|kubewarden\.io|sigstore\.dev)$/;

/** The fields of the pod spec that name an account or a PriorityClass which this run has yet to create. */
function fieldsNamingNewObjects({ workload }: Rollout, cluster: PlannedCluster): string[] {
  const fields: Record<string, string[]> = {
    ServiceAccount: ['serviceAccountName', 'serviceAccount'],
    PriorityClass: ['priorityClassName'],
  };
  const created = needsOf(workload).filter(({ ref }) => cluster.changeOf(ref)?.action === 'create');
  return created.flatMap(({ ref }) => fields[ref.kind] ?? []);
}

/** Leaves out what does not exist yet, which would be refused before Pod Security has seen the Pod. */
export function podToDryRun(rollout: Rollout, cluster: PlannedCluster): KubeObject | undefined {
  const { workload, pod } = rollout;
  // The plan has already dry-run a bare Pod.
  if (workload.kind === 'Pod' || cluster.namespaceAction(pod.metadata.namespace) === 'create') return undefined;
  const omitted = fieldsNamingNewObjects(rollout, cluster).map((field) => [field, undefined]);
  return { ...pod, spec: { ...mapAt(pod, 'spec'), ...Object.fromEntries(omitted) } };
}

export function rejectionOfPod({ change }: Rollout, { answers }: PlannedCluster): KubeError | undefined {
  const answer = answers.pods.get(change);
  return answer instanceof KubeError ? answer : undefined;
}

/** What the server made of the Pod, unless the plan changes the defaults that it filled in. */
export function admittedPod({ change }: Rollout, cluster: PlannedCluster): KubeObject | undefined {
  const answer = cluster.answers.pods.get(change);
  const defaultsChange = cluster.changesIn({ ...LIMIT_RANGE, namespace: change.ref.namespace }).some(isChange);
  return answer instanceof KubeError || defaultsChange ? undefined : answer;
}

/** The pod spec after admission: the server's if there is one, and otherwise an estimate. */
export function admittedSpec(rollout: Rollout, cluster: PlannedCluster): JsonMap {
  const { pod } = rollout;
  const admitted = admittedPod(rollout, cluster);
  if (admitted) return mapAt(admitted, 'spec');
  return withDefaultResources(mapAt(pod, 'spec'), cluster.list(LIMIT_RANGE, pod.metadata.namespace));
}

/** Whether a change of the plan may remove the reason for the rejection. */
function mayLift(change: Change, { change: rejected }: Rollout, rejection: KubeError): boolean {
  const { ref } = change;
  const { message } = rejection;
  if (!isChange(change)) return false;
  if (ref.kind === 'LimitRange') return ref.namespace === rejected.ref.namespace && LIMITS.test(message);
  if (ref.kind.startsWith('Mutating')) return true;
  if (POLICY_GROUPS.test(groupOf(ref))) return WEBHOOK.test(message);
  // A namespace's labels select the webhooks and policies that apply in it.
  if (ref.kind === 'Namespace') return ref.name === rejected.ref.namespace && !LIMITS.test(message);
  if (isWrite(change)) return mayFix(change, rejected, rejection);
  return ref.kind.startsWith('Validating') && !POD_SECURITY.test(message) && !LIMITS.test(message);
}

function remedyFor(message: string): string {
  if (POD_SECURITY.test(message)) return "Change the pod template, or the namespace's Pod Security level.";
  if (LIMITS.test(message)) return "Change the containers' resources, or the namespace's LimitRange.";
  return 'Change the pod template, or the rule that refuses it.';
}

export function admissionFindings(rollout: Rollout, cluster: PlannedCluster): Finding[] {
  const rejection = rejectionOfPod(rollout, cluster);
  if (!rejection || JUDGED_ELSEWHERE.test(rejection.message)) return [];
  const { message } = rejection;
  // A policy may object to the very fields that the dry run left out.
  const wasAltered = fieldsNamingNewObjects(rollout, cluster).length > 0;
  if (wasAltered && !POD_SECURITY.test(message) && !LIMITS.test(message)) return [];
  if (cluster.changes.some((change) => mayLift(change, rollout, rejection))) return [];
  const reason = message.replace(/^Cannot create \S+ \S+: (pods "[^"]*" is forbidden: )?/, '').replace(/[.\s]*$/, '');
  return [
    { object: rollout.change.ref, cause: `The server would refuse its pods: ${reason}.`, remedy: remedyFor(message) },
  ];
}
