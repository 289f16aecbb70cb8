// Finds pods that fit no node, even an empty one: by its labels, its taints or its size.

import { enumerate } from '../../../base/enumerate.ts';
import { dig, type JsonMap, mapAt, mapsAt, stringAt, stringsAt } from '../../../base/json.ts';
import { containersOf, groupOf, type KubeObject, type ObjectRef, type TypeRef } from '../../../objects/object.ts';
import { isWrite } from '../../../plan/change.ts';
import { admittedPod, admittedSpec } from './admission.ts';
import type { Cause, Finding } from './finding.ts';
import type { PlannedCluster } from './planned-cluster.ts';
import { amountOf, exceeds, formatAmount, podAmount } from './resources.ts';
import type { Rollout } from './rollouts.ts';

export const NODE: TypeRef = { apiVersion: 'v1', kind: 'Node' };
/** Cluster Autoscaler keeps this, also where the provider runs it. */
export const AUTOSCALER_STATUS: ObjectRef = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'kube-system',
  name: 'cluster-autoscaler-status',
};
/** The API groups of Karpenter and GKE Autopilot. */
const AUTOSCALER_GROUP = /^(karpenter\.sh|auto\.gke\.io)$/;
/** Labels and annotations of the nodes that an autoscaler, EKS Auto Mode or Fargate has made. */
const AUTOSCALER_MARK = /^(karpenter\.sh|cluster-autoscaler\.kubernetes\.io|eks\.amazonaws\.com\/compute-type)\b/;
/** Kubernetes, an autoscaler or a network plugin sets these for a while, as when a node starts or is drained. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/|ByClusterAutoscaler$|not-ready$/;
const REQUIRED_AFFINITY = ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution'];

/** Whether a value satisfies a requirement of the form `{ operator, values }`. */
export function satisfies(value: string | undefined, requirement: JsonMap): boolean {
  const values = stringsAt(requirement, 'values');
  const results: Record<string, boolean> = {
    In: value !== undefined && values.includes(value),
    NotIn: value === undefined || !values.includes(value),
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return results[String(requirement.operator)] ?? true;
}

function matchesAffinity(spec: JsonMap, { metadata }: KubeObject): boolean {
  if (!dig(spec, ...REQUIRED_AFFINITY)) return true;
  return mapsAt(spec, ...REQUIRED_AFFINITY, 'nodeSelectorTerms').some((term) => {
    const results = [
      ...mapsAt(term, 'matchExpressions').map((rule) => satisfies(stringAt(metadata.labels, String(rule.key)), rule)),
      ...mapsAt(term, 'matchFields').map((rule) => satisfies(metadata.name, rule)),
    ];
    return results.length > 0 && results.every(Boolean);
  });
}

function tolerates({ key, operator, value, effect }: JsonMap, taint: JsonMap): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return (operator || 'Equal') !== 'Equal' || (value ?? '') === (taint.value ?? '');
}

function requestedResources(spec: JsonMap): string[] {
  const holders = [spec, ...containersOf(spec)];
  return [...new Set(holders.flatMap((holder) => Object.keys(mapAt(holder, 'resources', 'requests'))))];
}

function blockingTaints(spec: JsonMap, node: KubeObject): string[] {
  // A pod that names its node bypasses the scheduler, and the kubelet heeds only NoExecute.
  const effects = spec.nodeName ? ['NoExecute'] : ['NoExecute', 'NoSchedule'];
  // Admission may add a toleration for each extended resource that the pod requests.
  const implied = requestedResources(spec).map((key) => ({ key, operator: 'Exists' }));
  const tolerations = [...mapsAt(spec, 'tolerations'), ...implied];
  return mapsAt(node, 'spec', 'taints')
    .filter(({ effect, key }) => effects.includes(String(effect)) && !PASSING_TAINT.test(String(key)))
    .filter((taint) => !tolerations.some((toleration) => tolerates(toleration, taint)))
    .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ''}:${effect}`);
}

/** A node that reports no size has any. One that does has none of an extended resource that it does not list. */
function sizeOf(node: KubeObject, resource: string): number {
  const size = { ...mapAt(node, 'status', 'capacity'), ...mapAt(node, 'status', 'allocatable') };
  const isKnown = resource in size || (Object.keys(size).length > 0 && /\/|^hugepages-/.test(resource));
  return isKnown ? amountOf(size[resource]) : Number.POSITIVE_INFINITY;
}

interface Filter {
  passes(node: KubeObject): boolean;
  /** Explains why none of the nodes that passed the earlier filters passes this one. */
  explain(nodes: KubeObject[]): Cause;
}

function placementFilters(spec: JsonMap): Filter[] {
  const selector = Object.entries(mapAt(spec, 'nodeSelector'));
  const labels = enumerate(selector.map(([key, value]) => `${key}=${value}`));
  const taintsOf = (nodes: KubeObject[]): string =>
    enumerate([...new Set(nodes.flatMap((node) => blockingTaints(spec, node)))]);
  return [
    {
      passes: ({ metadata }) => !spec.nodeName || spec.nodeName === metadata.name,
      explain: () => ({ cause: `there is no node ${spec.nodeName}`, remedy: 'Correct nodeName.' }),
    },
    {
      passes: ({ metadata }) => selector.every(([key, value]) => stringAt(metadata.labels, key) === value),
      explain: () => ({
        cause: `none matches the nodeSelector ${labels}`,
        remedy: 'Correct the nodeSelector, or label a node.',
      }),
    },
    {
      passes: (node) => matchesAffinity(spec, node),
      explain: (): Cause => {
        const rules = mapsAt(spec, ...REQUIRED_AFFINITY, 'nodeSelectorTerms').flatMap((term) =>
          mapsAt(term, 'matchExpressions'),
        );
        const keys = enumerate([...new Set(rules.map(({ key }) => String(key)))]) || 'its name';
        return {
          cause: `none matches the required node affinity on ${keys}`,
          remedy: 'Correct the affinity, or label a node.',
        };
      },
    },
    {
      passes: (node) => blockingTaints(spec, node).length === 0,
      explain: (nodes) => ({
        cause: `each that they could use has a taint that they do not tolerate (${taintsOf(nodes)})`,
        remedy: 'Add a toleration, or select other nodes.',
      }),
    },
  ];
}

function sizeFilter(spec: JsonMap, resource: string): Filter {
  const request = podAmount(spec, 'requests', resource);
  return {
    passes: (node) => !exceeds(request, sizeOf(node, resource)),
    explain: (nodes): Cause => {
      const largest = formatAmount(resource, Math.max(...nodes.map((node) => sizeOf(node, resource))));
      return {
        cause: `each requests ${formatAmount(resource, request)} of ${resource}, and the largest node that they could use has ${largest}`,
        remedy: 'Lower the request, or add a larger node.',
      };
    },
  };
}

/** The nodes that the pod may be placed on, whatever their size. Undefined if the nodes are not known. */
export function eligibleNodes(rollout: Rollout, cluster: PlannedCluster): KubeObject[] | undefined {
  if (!cluster.listLive(NODE)) return undefined;
  const filters = placementFilters(admittedSpec(rollout, cluster));
  return cluster.list(NODE).filter((node) => filters.every(({ passes }) => passes(node)));
}

/** Whether nodes come on demand, so that those of today say nothing about what fits. */
export function addsNodes(cluster: PlannedCluster, served: TypeRef[]): boolean {
  const types = [...served, ...cluster.changes.filter(isWrite).map(({ ref }) => ref)];
  const isMarked = ({ metadata: { labels, annotations } }: KubeObject): boolean =>
    Object.keys({ ...labels, ...annotations }).some((key) => AUTOSCALER_MARK.test(key));
  return (
    typeof cluster.get(AUTOSCALER_STATUS) === 'object' ||
    types.some((type) => AUTOSCALER_GROUP.test(groupOf(type))) ||
    cluster.list(NODE).some(isMarked)
  );
}

export function schedulingFindings(rollout: Rollout, cluster: PlannedCluster): Finding[] {
  const spec = admittedSpec(rollout, cluster);
  let nodes = cluster.listLive(NODE) ? cluster.list(NODE) : [];
  const isPlacedByOthers =
    (spec.schedulerName || 'default-scheduler') !== 'default-scheduler' || mapsAt(spec, 'schedulingGates').length > 0;
  // A RuntimeClass may add tolerations, which only an admitted Pod shows.
  const mayTolerateMore = spec.runtimeClassName && !admittedPod(rollout, cluster);
  if (nodes.length === 0 || isPlacedByOthers || mayTolerateMore) return [];
  // A new DaemonSet may be the device plugin that brings an extended resource.
  const addsDaemonSet = cluster
    .changesIn({ apiVersion: 'apps/v1', kind: 'DaemonSet' })
    .some(({ action }) => action === 'create');
  const resources = requestedResources(spec).filter((resource) => !addsDaemonSet || !resource.includes('/'));
  for (const filter of [...placementFilters(spec), ...resources.map((resource) => sizeFilter(spec, resource))]) {
    const left = nodes.filter(filter.passes);
    if (left.length === 0) {
      const { cause, remedy } = filter.explain(nodes);
      return [{ object: rollout.change.ref, cause: `Its pods fit no node: ${cause}.`, remedy }];
    }
    nodes = left;
  }
  return [];
}
