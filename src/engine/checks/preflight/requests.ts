// All that preflight asks the server. No request depends on another's answer, so they take one round trip.

import type { Cluster, Scope } from '../../../kube/cluster.ts';
import type { Connection } from '../../../kube/connection.ts';
import { failedWith, KubeError } from '../../../kube/kube-error.ts';
import { groupKindOf, type ObjectRef, refId } from '../../../objects/object.ts';
import { podToDryRun } from './admission.ts';
import { type Answers, type PlannedCluster, scopeId } from './planned-cluster.ts';
import { SECRET_PRODUCERS } from './producers.ts';
import { QUOTA } from './quotas.ts';
import { newUses, removalsOf, userScopes, VOLUME } from './references.ts';
import { LIMIT_RANGE } from './resources.ts';
import type { Rollout } from './rollouts.ts';
import { AUTOSCALER_STATUS, NODE } from './scheduling.ts';

/** A request that got no usable answer. `action` is such as `list Node objects`. */
export interface Unanswered {
  action: string;
  error: KubeError;
}

function unique<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** What the plan does not already know. */
function readsFor(rollouts: Rollout[], planned: PlannedCluster): { refs: ObjectRef[]; scopes: Scope[] } {
  const needed = newUses(rollouts, planned).map(({ ref }) => ref);
  const removals = removalsOf(planned);
  const doubtful = [...needed.filter((ref) => typeof planned.get(ref) !== 'object'), ...removals];
  const scopes = [
    ...(rollouts.length > 0 ? [NODE] : []),
    ...rollouts.flatMap(({ change: { ref } }) =>
      [QUOTA, LIMIT_RANGE].map((type) => ({ ...type, namespace: ref.namespace })),
    ),
    ...doubtful.flatMap(({ kind, namespace }) =>
      kind === 'Secret' ? SECRET_PRODUCERS.map((type) => ({ ...type, namespace })) : [],
    ),
    ...(doubtful.some(({ kind }) => kind === 'StorageClass') ? [VOLUME] : []),
    ...userScopes(removals),
  ];
  return {
    refs: unique(needed, refId).filter((ref) => !planned.get(ref)),
    scopes: unique(scopes, scopeId).filter((scope) => !planned.listLive(scope)),
  };
}

export async function askServer(
  connection: Pick<Connection, 'cluster' | 'discovery'>,
  rollouts: Rollout[],
  planned: PlannedCluster,
): Promise<{ answers: Answers; unanswered: Unanswered[] }> {
  // The dry run of a Pod would repeat the warnings of its workload.
  const cluster: Cluster = connection.cluster.withWarnings(() => {});
  const answers: Answers = { objects: new Map(), lists: new Map(), pods: new Map() };
  const attempt = async (action: string, request: () => Promise<unknown>): Promise<Unanswered[]> => {
    try {
      await request();
      return [];
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      return [{ action, error }];
    }
  };
  const get = (ref: ObjectRef): Promise<Unanswered[]> =>
    attempt(`get ${ref.kind} objects`, async () =>
      answers.objects.set(refId(ref), (await cluster.get(ref)) ?? 'absent'),
    );
  const list = (scope: Scope): Promise<Unanswered[]> =>
    attempt(`list ${scope.kind} objects`, async () => {
      const served = connection.discovery.resources.find((type) => groupKindOf(type) === groupKindOf(scope));
      answers.lists.set(scopeId(scope), served ? await cluster.list({ ...scope, apiVersion: served.apiVersion }) : []);
    });
  const dryRun = (rollout: Rollout): Promise<Unanswered[]> =>
    attempt('create a Pod in a dry run', async () => {
      const pod = podToDryRun(rollout, planned);
      if (!pod) return;
      const answer = await cluster.create(pod, { manager: 'tazuna', dryRun: true }).catch((error: unknown) => {
        if (failedWith(error, 'rejected') && !error.message.includes('does not support dry run')) return error;
        throw error;
      });
      answers.pods.set(rollout.change, answer);
    });

  const { refs, scopes } = readsFor(rollouts, planned);
  // Most identities may not read the autoscaler's status. It only silences findings, so its failure is not reported.
  const autoscaler = rollouts.length > 0 ? [get(AUTOSCALER_STATUS).then(() => [])] : [];
  const failures = await Promise.all([...refs.map(get), ...scopes.map(list), ...rollouts.map(dryRun), ...autoscaler]);
  return { answers, unanswered: failures.flat() };
}
