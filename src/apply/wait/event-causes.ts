// The kubelet reports some causes only in events, and not in the pod's status.

import type { KubeObject } from '../../objects/object.ts';
import type { ClusterEvent } from './events.ts';
import { containerStatuses, type PodProblem } from './pod-status.ts';

const PROBE_KILL = /failed (liveness|startup) probe/;

/**
 * What keeps the kubelet from creating the pod's containers, such as a volume whose Secret is missing. The status says
 * only `ContainerCreating`. `events` are the pod's, oldest first.
 */
export function setupProblemOf(pod: KubeObject, events: ClusterEvent[]): PodProblem | undefined {
  const hasBegun = containerStatuses(pod).some(({ hasRun }) => hasRun) || events.some(({ container }) => container);
  const failure = events.findLast(({ reason }) => reason.startsWith('Failed') && reason !== 'FailedScheduling');
  return failure && !hasBegun ? { pod, reason: `${failure.reason}: ${failure.message}` } : undefined;
}

/** The last failure of the container's probes, or only of the probe of that `kind`. */
function lastProbeFailure(events: ClusterEvent[], container: string | undefined, kind = ''): ClusterEvent | undefined {
  return events.findLast(
    (event) =>
      event.container === container && event.reason === 'Unhealthy' && event.message.toLowerCase().startsWith(kind),
  );
}

/** The failing probe of a container that runs and is not ready. */
export function probeProblemOf(pod: KubeObject, events: ClusterEvent[]): PodProblem | undefined {
  for (const { name, ready, runningSince } of containerStatuses(pod)) {
    const failure = lastProbeFailure(events, name);
    if (failure && !ready && runningSince) return { pod, container: name, reason: failure.message };
  }
  return undefined;
}

/** Adds the probe for which the kubelet killed the container. The status has only the exit code, which may be 0. */
export function withProbeKill(problem: PodProblem, events: ClusterEvent[]): PodProblem {
  const kill = events.findLast(({ container, message }) => container === problem.container && PROBE_KILL.test(message));
  const kind = PROBE_KILL.exec(kill?.message ?? '')?.[1];
  if (!kind) return problem;
  const cause = lastProbeFailure(events, problem.container, kind)?.message ?? `its ${kind} probe failed`;
  return cause === problem.reason ? problem : { ...problem, reason: `${problem.reason}, killed after: ${cause}` };
}
