import { LONGEST_WAIT_MS } from '../../base/duration.ts';
import type { ClusterTest, TestCheck } from '../manifest.ts';
import type { Findings } from '../reader/findings.ts';
import type { TestInput } from '../schema/cluster-test.ts';

const DEFAULT_INTERVAL_MS = 2000;

/** As in Go Tazuna, zero or less means unset. */
export function millisecondsOf(seconds: number | undefined): number | undefined {
  return seconds && seconds > 0 ? Math.min(seconds * 1000, LONGEST_WAIT_MS) : undefined;
}

async function checkOf({ waitUntil, existNonExist }: TestInput, findings: Findings): Promise<TestCheck> {
  if (!waitUntil) return { type: 'ExistNonExist', shouldExist: existNonExist?.shouldExist ?? false };
  const { compileCondition } = await import('../condition.ts');
  findings.attempt([waitUntil, 'condition'], () => compileCondition(waitUntil.condition));
  return { type: 'WaitUntil', condition: waitUntil.condition };
}

export async function resolveTests(inputs: TestInput[] | undefined, findings: Findings): Promise<ClusterTest[]> {
  const tests: ClusterTest[] = [];
  for (const input of inputs ?? []) {
    const key = input.type === 'WaitUntil' ? 'waitUntil' : 'existNonExist';
    const subject = input[key];
    if (!subject) {
      findings.error([input, key], `the ${input.type} test has no "${key}"`, 'Add it, with "resource" and "name".');
      continue;
    }
    tests.push({
      check: await checkOf(input, findings),
      resource: subject.resource,
      namespace: subject.namespace || undefined,
      name: subject.name,
      timeoutMs: millisecondsOf(input.timeoutSeconds),
      intervalMs: millisecondsOf(input.intervalSeconds) ?? DEFAULT_INTERVAL_MS,
      minConsecutiveSuccesses: Math.max(input.minConsecutiveSuccessCount ?? 1, 1),
      minConsecutiveFailures: Math.max(input.minConsecutiveFailureCount ?? 0, 0),
    });
  }
  return tests;
}
