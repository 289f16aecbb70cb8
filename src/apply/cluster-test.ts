import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../base/duration.ts';
import { TazunaError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { ClusterTest, TestCheck } from '../config/manifest.ts';
import type { Cluster } from '../kube/cluster.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../objects/object.ts';

interface TestOptions {
  /** For a test that has no timeout of its own. */
  timeoutMs: number;
  log: Log;
  signal: AbortSignal;
}

/** Says why the object, or its absence, fails the test; undefined when it passes. */
type Judge = (object: KubeObject | undefined) => string | undefined;

async function judgeOf(check: TestCheck): Promise<Judge> {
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

/** Every error is a failed attempt. An unknown kind is one too: a typo must not pass for absence. */
async function attempt(cluster: Cluster, ref: ObjectRef, judge: Judge): Promise<string | undefined> {
  try {
    return judge(await cluster.get(ref));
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
  const judge = await judgeOf(test.check);
  const timeoutMs = test.timeoutMs ?? options.timeoutMs;
  const expired = new AbortController();
  const timer = setTimeout(() => expired.abort(), timeoutMs);
  const signal = AbortSignal.any([options.signal, expired.signal]);
  let [successes, failures, outcome] = [0, 0, 'the cluster has not answered'];
  try {
    for (;;) {
      const failure = await attempt(cluster.withSignal(signal), ref, judge);
      signal.throwIfAborted();
      [successes, failures] = failure === undefined ? [successes + 1, 0] : [0, failures + 1];
      if (successes >= Math.max(minConsecutiveSuccesses, 1)) return;
      outcome = failure ?? `it has passed ${successes} of ${minConsecutiveSuccesses} times in a row`;
      if (failures > 0 && failures === minConsecutiveFailures) {
        throw new TazunaError(
          'apply',
          `${title} failed${failures > 1 ? ` ${failures} times in a row` : ''}: ${outcome}`,
        );
      }
      options.log.waiting(title, outcome);
      await sleep(test.intervalMs, undefined, { signal });
    }
  } catch (thrown) {
    options.signal.throwIfAborted();
    if (!expired.signal.aborted) throw thrown;
    throw new TazunaError('apply', `${title} did not pass within ${formatDuration(timeoutMs)}: ${outcome}`, {
      remedy: "If it only needs more time, raise the test's timeoutSeconds.",
    });
  } finally {
    clearTimeout(timer);
    options.log.waiting(title, undefined);
  }
}
