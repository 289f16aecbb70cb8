// Finds the changes that start pods, and builds the Pod that each one's controller will ask for.

import { dig, hashJson, type JsonMap, jsonEqual, mapAt, mapsAt, numberAt, stringAt } from '../../../base/json.ts';
import { type KubeObject, podSpecOf, podSpecPath } from '../../../objects/object.ts';
import { type Change, isWrite, type WriteChange } from '../../../plan/change.ts';

export interface Rollout {
  change: WriteChange;
  /** The workload as it will be. */
  workload: KubeObject;
  pod: KubeObject;
  /** False if the pods that run now stay, as when a workload is only scaled up. */
  replacesPods: boolean;
}

/** The kind that owns a workload's pods, where that is not the workload's own. */
const POD_OWNERS: Record<string, string> = { Deployment: 'ReplicaSet', CronJob: 'Job' };

function templateOf(workload: KubeObject): JsonMap {
  return mapAt(workload, ...(podSpecPath(workload) ?? []).slice(0, -1));
}

export function runsToCompletion({ kind }: KubeObject): boolean {
  return kind === 'Job' || kind === 'CronJob';
}

/** How many pods the workload runs at once. A DaemonSet counts as one, since its nodes decide. */
export function replicasOf(workload: KubeObject): number {
  const spec = mapAt(workload, 'spec');
  if (!runsToCompletion(workload)) return numberAt(spec, 'replicas') ?? 1;
  const job = workload.kind === 'Job' ? spec : mapAt(spec, 'jobTemplate', 'spec');
  if (spec.suspend === true || job.suspend === true) return 0;
  return Math.min(numberAt(job, 'parallelism') ?? 1, numberAt(job, 'completions') ?? Number.POSITIVE_INFINITY);
}

/** The pod spec, with the volumes that a StatefulSet adds for its claim templates. */
function specOf(workload: KubeObject): JsonMap {
  const spec = podSpecOf(workload) ?? {};
  const names = claimTemplatesOf(workload).map((claim) => stringAt(claim, 'metadata', 'name'));
  if (names.length === 0) return spec;
  const claims = names.map((name) => ({
    name,
    persistentVolumeClaim: { claimName: `${name}-${workload.metadata.name}-0` },
  }));
  const others = mapsAt(spec, 'volumes').filter((volume) => !names.includes(stringAt(volume, 'name')));
  return { ...spec, volumes: [...claims, ...others] };
}

export function claimTemplatesOf(workload: KubeObject): JsonMap[] {
  return workload.kind === 'StatefulSet' ? mapsAt(workload, 'spec', 'volumeClaimTemplates') : [];
}

/** The Pod has an owner, as the real one will, because some policies refuse a Pod without one. */
export function podOf(workload: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = workload;
  const { labels, annotations } = mapAt(templateOf(workload), 'metadata') as KubeObject['metadata'];
  const uid = hashJson(metadata.name);
  const owner = { apiVersion, kind: POD_OWNERS[kind] ?? kind, name: metadata.name, uid, controller: true };
  const name = `${metadata.name.slice(0, 57).replace(/\.$/, '')}-${uid.slice(0, 5)}`;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: metadata.namespace, labels, annotations, ownerReferences: [owner] },
    spec: specOf(workload),
  };
}

function isPaused(workload: KubeObject): boolean {
  return dig(workload, 'spec', 'paused') === true;
}

function rolloutOf(change: WriteChange): Rollout | undefined {
  // A recreate's preview is merged with the object that it replaces, so its body is the more exact.
  const workload = change.action === 'update' ? change.preview : change.write.body;
  if (!podSpecOf(workload) || replicasOf(workload) === 0 || isPaused(workload)) return undefined;
  const rollout = { change, workload, pod: podOf(workload), replacesPods: true };
  if (change.action !== 'update') return rollout;
  const { live } = change;
  if (workload.kind === 'Pod') return undefined;
  const isNewTemplate = isPaused(live) || !jsonEqual(templateOf(live), templateOf(workload));
  if (!isNewTemplate && replicasOf(workload) <= replicasOf(live)) return undefined;
  const strategy = mapAt(workload, 'spec', 'updateStrategy');
  const keepsPods =
    workload.kind.startsWith('Replica') ||
    strategy.type === 'OnDelete' ||
    (numberAt(strategy, 'rollingUpdate', 'partition') ?? 0) > 0;
  return { ...rollout, replacesPods: isNewTemplate && !keepsPods };
}

export function rolloutsOf(changes: Change[]): Rollout[] {
  return changes.filter(isWrite).flatMap((change) => rolloutOf(change) ?? []);
}
