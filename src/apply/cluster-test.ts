import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../base/duration.ts';
import { TazunaError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { ClusterTest, TestCheck } from '../config/manifest.ts';
import type { Cluster } from '../kube/cluster.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../objects/object.ts';
import { withDeadline } from './wait/deadline.ts';

interface TestOptions {
  /** For a test that has no timeout of its own. */
  timeoutMs: number;
  log: Log;
  signal: AbortSignal;
}

/** Says why the object, or its absence, fails the test; undefined when it passes. */
type Assertion = (object: KubeObject | undefined) => string | undefined;

async function assertionOf(check: TestCheck): Promise<Assertion> {
  if (check.type === 'ExistNonExist') {
    if (check.shouldExist) return (object) => (object ? undefined : 'it does not exist');
    return (object) => (object ? 'it exists' : undefined);
  }
  const holds = (await import('../config/condition.ts')).compileCondition(check.condition);
  return (object) => {
    if (!object) return 'it does not exist';
    return holds(object) ? undefined : `the condition is false: ${check.condition.trim()}`;
  };
}

/** Returns why the attempt failed. An API error fails it, even an unknown kind: a typo must not count as absence. */
async function attempt(cluster: Cluster, ref: ObjectRef, assertion: Assertion): Promise<string | undefined> {
  try {
    return assertion(await cluster.get(ref));
  } catch (thrown) {
    if (thrown instanceof TazunaError) return thrown.message;
    throw thrown;
  }
}

/** Repeats a test until it has passed often enough in a row. Rejects with its last failure. */
export async function runClusterTest(cluster: Cluster, test: ClusterTest, options: TestOptions): Promise<void> {
  const { resource, namespace, name, minConsecutiveSuccesses, minConsecutiveFailures } = test;
  const ref = { ...resource, namespace, name };
  const title = `${test.check.type} test of ${describeRef(ref)}`;
  const assertion = await assertionOf(test.check);
  const timeoutMs = test.timeoutMs ?? options.timeoutMs;
  let [successes, failures, outcome] = [0, 0, 'the cluster has not answered'];
  const repeat = async (signal: AbortSignal): Promise<void> => {
    for (;;) {
      const failure = await attempt(cluster.withSignal(signal), ref, assertion);
      signal.throwIfAborted();
      [successes, failures] = failure === undefined ? [successes + 1, 0] : [0, failures + 1];
      if (successes >= Math.max(minConsecutiveSuccesses, 1)) return;
      outcome = failure ?? `it has passed ${successes} of ${minConsecutiveSuccesses} times in a row`;
      if (failures > 0 && failures === minConsecutiveFailures) break;
      options.log.waiting(title, outcome);
      await sleep(test.intervalMs, undefined, { signal });
    }
    throw new TazunaError('apply', `${title} failed${failures > 1 ? ` ${failures} times in a row` : ''}: ${outcome}`);
  };
  const timedOut = (): Error =>
    new TazunaError('apply', `${title} did not pass within ${formatDuration(timeoutMs)}: ${outcome}`, {
      remedy: "If it only needs more time, raise the test's timeoutSeconds.",
    });
  await withDeadline({ ...options, timeoutMs }, repeat, timedOut).finally(() => options.log.waiting(title, undefined));
}
