import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, daemonSet, deployment, job, statefulSet } from '../../support/objects.ts';

test('the real controllers roll workloads out on the stand-in node, and remove them', async ({ sandbox }) => {
  const { api, namespace } = sandbox;
  const volumeClaimTemplates = [claim('data', {}, 'on-demand')];
  const workloads = [
    [deployment('web', { replicas: 2 }), { availableReplicas: 2 }],
    [statefulSet('db', { spec: { volumeClaimTemplates } }), { readyReplicas: 1 }],
    [daemonSet('agent'), { numberAvailable: 1 }],
    [job('good', { logs: ['one', 'two'] }), { succeeded: 1 }],
    [job('bad', { image: 'testbed/crash' }), { failed: 1 }],
    [claim('files'), { phase: 'Bound' }],
  ];
  await Promise.all(workloads.map(([workload]) => api.apply(sandbox.placed(workload))));
  for (const [workload, status] of workloads) {
    await expect.poll(() => sandbox.live(workload), { timeout: 90_000, interval: 200 }).toMatchObject({ status });
  }
  expect(await sandbox.kubectl(['logs', 'job/good'])).toBe('one\ntwo\n');

  await Promise.all(workloads.map(([workload]) => api.delete(sandbox.placed(workload))));
  await eventually(
    'the pods to go',
    async () => (await api.list({ apiVersion: 'v1', kind: 'Pod', namespace })).length === 0,
  );
});
