// Finds the ResourceQuotas that would stop a rollout, or slow it down.

import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import { type JsonMap, mapAt } from '../../../base/json.ts';
import { describeObject, describeRef, type KubeObject, podSpecOf, type TypeRef } from '../../../objects/object.ts';
import { type Change, isChange } from '../../../plan/change.ts';
import { admittedSpec, rejectionOfPod } from './admission.ts';
import type { Finding } from './finding.ts';
import type { PlannedCluster } from './planned-cluster.ts';
import { currentPods, type Growth, growthOf, isInScope, omits, podUsage } from './quota-usage.ts';
import { amountOf, exceeds, formatAmount, LIMIT_RANGE, withDefaultResources } from './resources.ts';
import { type Rollout, replicasOf } from './rollouts.ts';
import { eligibleNodes } from './scheduling.ts';

export const QUOTA: TypeRef = { apiVersion: 'v1', kind: 'ResourceQuota' };

/** One entry of a quota, such as `requests.cpu`, with the rollouts of its namespace. */
interface Limit {
  quota: KubeObject;
  entry: string;
  rollouts: Rollout[];
  cluster: PlannedCluster;
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** Old and new pods are both estimated from their templates, so that an injected sidecar is left out of both. */
function usageOf(workload: KubeObject, when: 'before' | 'after', { quota, entry, cluster }: Limit): number {
  const { namespace } = quota.metadata;
  const ranges =
    when === 'after' ? cluster.list(LIMIT_RANGE, namespace) : cluster.listLive({ ...LIMIT_RANGE, namespace });
  return podUsage(withDefaultResources(podSpecOf(workload) ?? {}, ranges ?? []), quota, entry);
}

function growthOfRollout(rollout: Rollout, limit: Limit): Growth {
  const { change, workload, replacesPods } = rollout;
  const { live, action } = change;
  const before = live ? { count: currentPods(live), each: usageOf(live, 'before', limit) } : { count: 0, each: 0 };
  const count =
    workload.kind === 'DaemonSet'
      ? (eligibleNodes(rollout, limit.cluster)?.length ?? before.count)
      : replicasOf(workload);
  const after = { count, each: usageOf(workload, 'after', limit) };
  const update = action === 'update' ? 'rolling' : 'recreate';
  return growthOf(workload, { before, after, update: replacesPods ? update : 'none' });
}

/** What a change frees by deleting a workload or scaling it down. */
function freedBy(change: Change, limit: Limit): number {
  const { live } = change;
  if (!live || !isChange(change) || !podSpecOf(live)) return 0;
  if (change.action !== 'delete' && live.kind === 'DaemonSet') return 0;
  const left = change.action === 'delete' ? 0 : replicasOf(change.preview);
  return Math.max(0, currentPods(live) - left) * usageOf(live, 'before', limit);
}

/** What will be in use without the rollouts. A new quota has counted nothing yet, so this is the least it can be. */
function usedOf(limit: Limit): number {
  const { quota, entry, rollouts, cluster } = limit;
  const { name, namespace } = quota.metadata;
  const live = cluster.listLive({ ...QUOTA, namespace })?.find(({ metadata }) => metadata.name === name);
  const counted = mapAt(live ?? quota, 'status', 'used')[entry];
  const workloads = cluster.changes.filter(({ ref, live }) => ref.namespace === namespace && live && podSpecOf(live));
  const own = workloads.map(({ live }) => (live ? currentPods(live) * usageOf(live, 'before', limit) : 0));
  // A deletion that waits for a rollout frees nothing in time for it.
  const inTime = workloads.filter((other) =>
    rollouts.every(({ change }) => change !== other && !cluster.waitsFor(change, other)),
  );
  return (counted === undefined ? sum(own) : amountOf(counted)) - sum(inTime.map((change) => freedBy(change, limit)));
}

function excessOf(limit: Limit): Finding[] {
  const { quota, entry, rollouts } = limit;
  const all = rollouts.map((rollout) => ({ rollout, ...growthOfRollout(rollout, limit) }));
  const users = all.filter(({ rollout }) => usageOf(rollout.workload, 'after', limit) > 0);
  if (users.length === 0) return [];
  const [hard, used] = [amountOf(mapAt(quota, 'spec', 'hard')[entry]), usedOf(limit)];
  const shrinking = sum(all.map(({ final }) => Math.min(0, final)));
  // In the best order, the workloads that shrink go first, and the others one after another.
  const leastFor = ({ least, final }: Growth): number => least + shrinking - Math.min(0, final);
  const report = (growth: number, measure: (one: Growth) => number, verb: string, remedy: string): Finding[] => {
    const [first, ...others] = users.toSorted((a, b) => measure(b) - measure(a));
    if (!first || !exceeds(used + growth, hard)) return [];
    const names = others.filter((one) => measure(one) > 0).map(({ rollout }) => describeRef(rollout.change.ref));
    const subject = names.length > 0 ? `Together with ${enumerate(names, 3)}, it` : 'It';
    const amounts = `${entry} would reach ${formatAmount(entry, used + growth)}, and the limit is ${formatAmount(entry, hard)}`;
    return [
      { object: first.rollout.change.ref, cause: `${subject} ${verb} ${describeObject(quota)}: ${amounts}.`, remedy },
    ];
  };
  const lower = 'Raise the quota, or lower the replicas or the resources.';
  const total = report(sum(all.map(({ final }) => final)), ({ final }) => final, 'would exceed', lower);
  if (total.length > 0) return total;
  const stalled = users.flatMap((one) => {
    const [verb, remedy] = one.rollout.workload.kind.endsWith('Job')
      ? ['would exceed', lower]
      : [
          'cannot start a new pod beside the old ones within',
          'Raise the quota, or set maxUnavailable so that old pods go first.',
        ];
    return report(leastFor(one), (other) => Number(other === one), verb, remedy);
  });
  if (stalled.length > 0) return stalled;
  const rolling = all.filter(({ rollout }) => !rollout.workload.kind.endsWith('Job'));
  const surge = ({ most, final }: Growth): number => most - final;
  const advice = 'Raise the quota, or lower maxSurge.';
  const slowed = report(
    sum(rolling.map(({ most }) => most)),
    surge,
    'will roll out more slowly, as the full surge does not fit',
    advice,
  );
  return slowed.map((finding) => ({ ...finding, onlyDelays: true }));
}

function omissionOf(rollout: Rollout, quota: KubeObject, hard: JsonMap, cluster: PlannedCluster): Finding[] {
  const spec = admittedSpec(rollout, cluster);
  const omitted = isInScope(spec, quota) ? Object.keys(hard).filter((entry) => omits(spec, entry)) : [];
  // If the server refused the Pod for another reason, a webhook may have filled in what the template omits.
  const rejection = rejectionOfPod(rollout, cluster);
  const defaultsAreKnown = cluster.listLive({ ...LIMIT_RANGE, namespace: quota.metadata.namespace });
  const isCertain = rejection ? rejection.message.includes('must specify') : defaultsAreKnown;
  if (omitted.length === 0 || !isCertain) return [];
  const cause = `The server would refuse its pods: ${describeObject(quota)} requires each container to set ${enumerate(omitted)}.`;
  return [{ object: rollout.change.ref, cause, remedy: 'Set them, or add a LimitRange with defaults.' }];
}

export function quotaFindings(all: Rollout[], cluster: PlannedCluster): Finding[] {
  return [...groupBy(all, ({ change }) => change.ref.namespace ?? '')].flatMap(([namespace, rollouts]) =>
    cluster.list(QUOTA, namespace).flatMap((quota) => {
      const hard = mapAt(quota, 'spec', 'hard');
      return [
        ...rollouts.flatMap((rollout) => omissionOf(rollout, quota, hard, cluster)),
        ...Object.keys(hard).flatMap((entry) => excessOf({ quota, entry, rollouts, cluster })),
      ];
    }),
  );
}
