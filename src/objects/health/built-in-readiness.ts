import { dig, type JsonMap, mapAt, numberAt, stringAt } from '../../base/json.ts';
import { conditionOf, type KubeObject } from '../object.ts';
import type { Readiness, Rule } from './result.ts';
import { describeCondition, explanationOf, failed, ready, UNOBSERVED, waiting } from './result.ts';

const count = (object: KubeObject, field: string): number => numberAt(object, 'status', field) ?? 0;
const wanted = (object: KubeObject): number => numberAt(object, 'spec', 'replicas') ?? 1;

function trueCondition(object: KubeObject, type: string): JsonMap | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' ? condition : undefined;
}

/** Whether a workload's status describes its current spec. */
export function isObserved(workload: KubeObject): boolean {
  return count(workload, 'observedGeneration') >= (workload.metadata.generation ?? 1);
}

function onceObserved(rule: Rule): Rule {
  return (workload) => {
    if (wanted(workload) === 0 && workload.metadata.generation === 1) return ready('it has no replicas');
    return isObserved(workload) ? rule(workload) : UNOBSERVED;
  };
}

/** Waits while the count in the status `field` is below `goal`. Undefined once it is reached. */
function shortOf(workload: KubeObject, field: string, goal: number, what: string): Readiness | undefined {
  if (count(workload, field) >= goal) return undefined;
  const cause = explanationOf(trueCondition(workload, 'ReplicaFailure'));
  return waiting(`${count(workload, field)} of ${goal} ${what}${cause ? ` (${cause})` : ''}`);
}

function surplus(workload: KubeObject): Readiness | undefined {
  const extra = count(workload, 'replicas') - wanted(workload);
  return extra > 0 ? waiting(`${extra} old ${extra === 1 ? 'replica is' : 'replicas are'} still running`) : undefined;
}

function rollout(deployment: KubeObject): Readiness {
  const goal = wanted(deployment);
  const progress = conditionOf(deployment, 'Progressing');
  const unfinished =
    shortOf(deployment, 'updatedReplicas', goal, 'replicas are updated') ??
    surplus(deployment) ??
    shortOf(deployment, 'availableReplicas', goal, 'replicas are available');
  if (!unfinished) return ready('it has rolled out');
  return progress?.reason === 'ProgressDeadlineExceeded' ? failed(explanationOf(progress)) : unfinished;
}

function deployment(object: KubeObject): Readiness {
  return dig(object, 'spec', 'paused') === true ? ready('it is paused') : onceObserved(rollout)(object);
}

function statefulSet(object: KubeObject): Readiness {
  const strategy = mapAt(object, 'spec', 'updateStrategy');
  // Pods below the partition, and all pods under OnDelete, keep their revision until someone acts.
  const notUpdated =
    strategy.type === 'OnDelete' ? wanted(object) : (numberAt(strategy, 'rollingUpdate', 'partition') ?? 0);
  const switching =
    notUpdated === 0 && dig(object, 'status', 'updateRevision') !== dig(object, 'status', 'currentRevision');
  // Older servers do not count available replicas, and drop minReadySeconds too.
  const available = numberAt(object, 'spec', 'minReadySeconds') ? wanted(object) : 0;
  return (
    shortOf(object, 'updatedReplicas', wanted(object) - notUpdated, 'replicas are updated') ??
    shortOf(object, 'readyReplicas', wanted(object), 'replicas are ready') ??
    shortOf(object, 'availableReplicas', available, 'replicas are available') ??
    surplus(object) ??
    (switching ? waiting('its last replica is being updated') : ready('it has rolled out'))
  );
}

function daemonSet(object: KubeObject): Readiness {
  if (stringAt(object, 'spec', 'updateStrategy', 'type') === 'OnDelete') return ready('it updates only on delete');
  if (!isObserved(object)) return UNOBSERVED;
  const nodes = count(object, 'desiredNumberScheduled');
  return (
    shortOf(object, 'updatedNumberScheduled', nodes, 'pods are updated') ??
    shortOf(object, 'numberAvailable', nodes, 'pods are available') ??
    ready('it has rolled out')
  );
}

function replicaSet(object: KubeObject): Readiness {
  const unavailable = shortOf(object, 'availableReplicas', wanted(object), 'replicas are available');
  return unavailable ?? surplus(object) ?? ready('its replicas are available');
}

function job(object: KubeObject): Readiness {
  const failure = trueCondition(object, 'Failed');
  if (failure) return failed(explanationOf(failure) || 'it has failed');
  if (trueCondition(object, 'Complete')) return ready('it is complete');
  if (dig(object, 'spec', 'suspend') === true) return ready('it is suspended');
  const failures = count(object, 'failed');
  return waiting(`it is not complete${failures > 0 ? ` (failed attempts: ${failures})` : ''}`);
}

function pod(object: KubeObject): Readiness {
  const status = mapAt(object, 'status');
  if (status.phase === 'Succeeded') return ready('it has succeeded');
  if (status.phase === 'Failed') return failed(explanationOf(status) || 'its phase is Failed');
  // As in Helm, a hook pod must finish. Otherwise its delete policy could remove it while it works.
  if (object.metadata.annotations?.['helm.sh/hook'] && dig(object, 'spec', 'restartPolicy') !== 'Always') {
    return waiting('it has not finished');
  }
  return trueCondition(object, 'Ready') ? ready('it is ready') : waiting('it is not ready');
}

function claim(object: KubeObject): Readiness {
  const phase = stringAt(object, 'status', 'phase');
  if (phase === 'Lost') return failed('its volume is lost');
  return phase === 'Bound' ? ready('it is bound') : waiting('it is not bound');
}

function crd(object: KubeObject): Readiness {
  if (trueCondition(object, 'Established')) return ready('it is established');
  const names = conditionOf(object, 'NamesAccepted');
  return names?.status === 'False' ? failed(describeCondition(names)) : waiting('it is not established');
}

/** Keyed by `groupKindOf`. Any other built-in kind is ready as soon as it exists. */
export const BUILT_IN_RULES: ReadonlyMap<string, Rule> = new Map([
  ['Deployment.apps', deployment],
  ['StatefulSet.apps', onceObserved(statefulSet)],
  ['DaemonSet.apps', daemonSet],
  ['ReplicaSet.apps', onceObserved(replicaSet)],
  ['ReplicationController', onceObserved(replicaSet)],
  ['Job.batch', job],
  ['Pod', pod],
  ['PersistentVolumeClaim', claim],
  ['CustomResourceDefinition.apiextensions.k8s.io', crd],
]);
