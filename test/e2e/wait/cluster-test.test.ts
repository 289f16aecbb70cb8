import { describe, expect } from 'vitest';
import { runClusterTest } from '../../../src/apply/cluster-test.ts';
import type { ClusterTest } from '../../../src/config/manifest.ts';
import { configMap } from '../../support/objects.ts';
import { test as base } from './tracker-fixture.ts';

const test = base.extend<{ run: (fields: Partial<ClusterTest>, signal?: AbortSignal) => Promise<void> }>({
  run: ({ sandbox, waiter }, use) =>
    use((fields, signal = waiter.signal) => {
      const clusterTest: ClusterTest = {
        check: { type: 'ExistNonExist', shouldExist: true },
        resource: { apiVersion: 'v1', kind: 'ConfigMap' },
        ...{ namespace: sandbox.namespace, name: 'flag', intervalMs: 50 },
        ...{ minConsecutiveSuccesses: 1, minConsecutiveFailures: 0, ...fields },
      };
      return runClusterTest(waiter.cluster, clusterTest, { timeoutMs: 90_000, log: waiter.log, signal });
    }),
});

describe.concurrent('cluster tests', () => {
  test('WaitUntil retries through absence, errors and falsehood, then passes in a row', async ({
    sandbox,
    waiter,
    run,
  }) => {
    const check = { type: 'WaitUntil', condition: 'object.data.state == "on"' } as const;
    const passing = run({ check, minConsecutiveSuccesses: 3 });
    await waiter.waitsFor(/it does not exist/);
    await sandbox.api.apply(sandbox.placed(configMap('flag', { other: 'x' })));
    await waiter.waitsFor(/cannot be evaluated/);
    await sandbox.api.apply(sandbox.placed(configMap('flag', { state: 'off' })));
    await waiter.waitsFor(/the condition is false/);
    await expect(run({ check, timeoutMs: 3000 })).rejects.toThrow(
      /WaitUntil test of ConfigMap \S+\/flag did not pass within 3s: the condition is false: object.data.state == "on"/,
    );
    await sandbox.api.apply(sandbox.placed(configMap('flag', { state: 'on' })));
    await passing;
    await waiter.waitsFor(/it has passed 2 of 3 times in a row/);
  });

  test('ExistNonExist compares presence, and an unknown kind is not absence', async ({ sandbox, run }) => {
    const check = { type: 'ExistNonExist', shouldExist: false } as const;
    await run({ check });
    await expect(run({ minConsecutiveFailures: 3 })).rejects.toThrow('failed 3 times in a row: it does not exist');
    expect((await sandbox.requests()).filter(({ name }) => name === 'flag')).toHaveLength(4);

    await sandbox.api.apply(sandbox.placed(configMap('flag')));
    await run({});
    await expect(run({ check, minConsecutiveFailures: 1 })).rejects.toThrow('failed: it exists');
    const resource = { apiVersion: 'v1', kind: 'ConfigMop' };
    await expect(run({ check, resource, minConsecutiveFailures: 1 })).rejects.toThrow('does not serve ConfigMop');
  });

  test('an aborted test rejects with the reason', async ({ waiter, run }) => {
    const cancel = new AbortController();
    const running = run({}, cancel.signal).catch((thrown) => thrown);
    await waiter.waitsFor(/it does not exist/);
    cancel.abort(new Error('stop'));
    expect([await running, waiter.waits.size]).toEqual([cancel.signal.reason, 0]);
  });
});
