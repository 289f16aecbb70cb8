// How much of a quota one pod uses, and how much more a rollout needs than its workload uses now.

import { dig, type Json, type JsonMap, mapAt, mapsAt, numberAt, stringAt, stringsAt } from '../../../base/json.ts';
import { containersOf, type KubeObject } from '../../../objects/object.ts';
import { type Bound, podAmount } from './resources.ts';
import { runsToCompletion } from './rollouts.ts';
import { satisfies } from './scheduling.ts';

function isBestEffort(spec: JsonMap): boolean {
  const bounds: Bound[] = ['requests', 'limits'];
  return bounds.every((bound) => podAmount(spec, bound, 'cpu') + podAmount(spec, bound, 'memory') === 0);
}

function looksAcrossNamespaces(spec: JsonMap): boolean {
  return ['podAffinity', 'podAntiAffinity']
    .map((field) => mapAt(spec, 'affinity', field))
    .flatMap((affinity) => [
      ...mapsAt(affinity, 'requiredDuringSchedulingIgnoredDuringExecution'),
      ...mapsAt(affinity, 'preferredDuringSchedulingIgnoredDuringExecution').map((term) =>
        mapAt(term, 'podAffinityTerm'),
      ),
    ])
    .some((term) => term.namespaceSelector !== undefined || stringsAt(term, 'namespaces').length > 0);
}

const SCOPES: Record<string, (spec: JsonMap, requirement: JsonMap) => boolean> = {
  Terminating: (spec) => spec.activeDeadlineSeconds !== undefined,
  NotTerminating: (spec) => spec.activeDeadlineSeconds === undefined,
  BestEffort: isBestEffort,
  NotBestEffort: (spec) => !isBestEffort(spec),
  PriorityClass: (spec, requirement) => satisfies(stringAt(spec, 'priorityClassName') || undefined, requirement),
  CrossNamespacePodAffinity: looksAcrossNamespaces,
};

export function isInScope(spec: JsonMap, quota: KubeObject): boolean {
  const requirements = [
    ...stringsAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...mapsAt(quota, 'spec', 'scopeSelector', 'matchExpressions'),
  ];
  return requirements.every((requirement) => SCOPES[String(requirement.scopeName)]?.(spec, requirement));
}

/** Splits a quota's entry, such as `limits.cpu`. One without a prefix is about requests. */
function partsOf(entry: string): [Bound, string] {
  return [entry.startsWith('limits.') ? 'limits' : 'requests', entry.replace(/^(requests|limits)\./, '')];
}

export function podUsage(spec: JsonMap, quota: KubeObject, entry: string): number {
  if (!isInScope(spec, quota)) return 0;
  return entry === 'pods' || entry === 'count/pods' ? 1 : podAmount(spec, ...partsOf(entry));
}

/** A quota on CPU or memory refuses a pod that does not state that amount, for itself or for each container. */
export function omits(spec: JsonMap, entry: string): boolean {
  const [bound, resource] = partsOf(entry);
  if (!['cpu', 'memory'].includes(resource) || Object.keys(mapAt(spec, 'resources')).length > 0) return false;
  return containersOf(spec).some((container) => dig(container, 'resources', bound, resource) === undefined);
}

/** How many pods a live workload has now. */
export function currentPods(live: KubeObject): number {
  const status = mapAt(live, 'status');
  if (live.kind === 'Pod') return status.phase === 'Succeeded' || status.phase === 'Failed' ? 0 : 1;
  const count =
    numberAt(status, 'replicas') ?? numberAt(status, 'currentNumberScheduled') ?? numberAt(status, 'active');
  return count ?? mapsAt(status, 'active').length;
}

function countOf(value: Json, replicas: number, round: (count: number) => number): number {
  return typeof value === 'string' ? round((Number.parseInt(value, 10) * replicas) / 100) : Number(value);
}

/** How many pods a rolling update may add, and how many it may take away first. Undefined if it adds none. */
function surgeOf(workload: KubeObject, replicas: number): { surge: number; unavailable: number } | undefined {
  const isDeployment = workload.kind === 'Deployment';
  const strategy = mapAt(workload, 'spec', isDeployment ? 'strategy' : 'updateStrategy');
  if (strategy.type === 'Recreate') return undefined;
  const { maxSurge = isDeployment ? '25%' : 0, maxUnavailable = '25%' } = mapAt(strategy, 'rollingUpdate');
  const surge = countOf(maxSurge, replicas, Math.ceil);
  return surge > 0 ? { surge, unavailable: countOf(maxUnavailable, replicas, Math.floor) } : undefined;
}

export interface PodCounts {
  /** The number of pods now and afterwards, and what each one uses. */
  before: { count: number; each: number };
  after: { count: number; each: number };
  /** How the old pods give way: step by step, all at once, or not at all. */
  update: 'rolling' | 'recreate' | 'none';
}

/** Amounts on top of today's use. They are negative where a workload shrinks. */
export interface Growth {
  /** Once the rollout is over. */
  final: number;
  /** The least with which the rollout can finish, one pod at a time. */
  least: number;
  /** With the full surge. */
  most: number;
}

export function growthOf(workload: KubeObject, { before, after, update }: PodCounts): Growth {
  const now = before.count * before.each;
  const all = after.count * after.each;
  if (runsToCompletion(workload)) return { final: 0, least: after.each - now, most: all - now };
  const added = after.count - before.count;
  const final = update === 'none' ? added * (added > 0 ? after.each : before.each) : all - now;
  const limits = update === 'rolling' ? surgeOf(workload, after.count) : undefined;
  if (!limits) return { final, least: final, most: final };
  // The controller removes an old pod only while enough others are available.
  const withNewPods = (ready: number): number => {
    const old = Math.min(before.count, Math.max(0, after.count - limits.unavailable - ready));
    return (ready + 1) * after.each + old * before.each - now;
  };
  const least = Math.max(withNewPods(0), withNewPods(after.count - 1));
  return { final, least, most: Math.max(least, final + Math.min(limits.surge, before.count) * before.each) };
}
