// Waits for a namespace to go, and says what holds it.
import { formatDuration } from '../../base/duration.ts';
import { TazunaError } from '../../base/errors.ts';
import { mapsAt, stringAt, stringsAt } from '../../base/json.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { pause } from '../../kube/waiting.ts';
import { type KubeObject, namespaceRef } from '../../objects/object.ts';
import type { RunContext } from '../session/run-context.ts';

export const DEFAULT_REMOVAL_MS = 5 * 60_000;
const POLL_MS = 500;

/** The namespace controller names the finalizers of the contents in its conditions, which need no right to read those. */
function obstaclesOf(namespace: KubeObject): string {
  const conditions = mapsAt(namespace, 'status', 'conditions').filter(({ status }) => status === 'True');
  const own = [...stringsAt(namespace.metadata, 'finalizers'), ...stringsAt(namespace, 'spec', 'finalizers')];
  const foreign = own.filter((name) => name !== 'kubernetes');
  const reasons = [
    ...conditions.flatMap((condition) => stringAt(condition, 'message') ?? []),
    ...(foreign.length > 0 ? [`The namespace itself has finalizers: ${foreign.join(', ')}`] : []),
  ];
  return reasons.join('. ') || 'The namespace controller has not finished with it';
}

/** Returns once no namespace of this name is terminating. */
export async function awaitTermination(
  cluster: Cluster,
  name: string,
  { log, signal }: Pick<RunContext, 'log' | 'signal'>,
  timeoutMs = DEFAULT_REMOVAL_MS,
): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  try {
    for (;;) {
      const live = await cluster.get(namespaceRef(name));
      if (live?.metadata.deletionTimestamp === undefined) return;
      if (performance.now() >= deadline) {
        const message = `Namespace ${name} is still terminating after ${formatDuration(timeoutMs)}. ${obstaclesOf(live)}.`;
        const remedy =
          'Repair the controller of each finalizer that is named, or remove the finalizer. Then run this again.';
        throw new TazunaError('preview', message, { remedy });
      }
      log.waiting(name, `namespace ${name} to be deleted`);
      await pause(POLL_MS, signal);
    }
  } finally {
    log.waiting(name, undefined);
  }
}
