import { expect } from 'vitest';
import { SCENARIO_NAMES, SCENARIOS, type ScenarioName } from '../../bench/scenarios.ts';
import { TYPICAL } from '../../bench/workload.ts';
import { test } from '../../support/e2e.ts';
import type { ProxiedRequest } from '../../support/fault-proxy.ts';
import { configMap } from '../../support/objects.ts';
import { countRoundTrips, describeRoundTrips } from '../../support/round-trips.ts';
import { APPLY, stateSecrets, storedRecords } from '../faults/stored-state.ts';

/** Each one more costs every user a round trip to their cluster. docs/performance.md shows these numbers. */
const ROUND_TRIPS: Record<ScenarioName, number> = { first: 26, unchanged: 5, plan: 3, sync: 3, changed: 19 };

test.concurrent('each scenario of the benchmark needs no more round trips than it did', async ({ sandbox }) => {
  for (const name of SCENARIO_NAMES) {
    const { args, value, printed } = SCENARIOS[name];
    const { file } = TYPICAL.write(sandbox, sandbox.unique('shop'), value);
    const { code, output, roundTrips } = await countRoundTrips(sandbox, [...args, ...file]);

    expect([code, output]).toEqual([0, expect.stringMatching(printed(TYPICAL))]);
    expect(roundTrips.length, `${name}:\n${describeRoundTrips(roundTrips)}\n`).toBe(ROUND_TRIPS[name]);
    if (name !== 'changed') continue;
    const first = (wanted: (request: ProxiedRequest) => boolean) => roundTrips.findIndex((trip) => trip.some(wanted));
    const writeTo = (text: string) => first(({ write, path }) => write && path.includes(text));
    const guard = first(({ path }) => path.endsWith('/kube-system'));
    const liveRead = first(({ path }) => path.endsWith('/deployments'));
    for (const part of ['base', 'data', 'chart', 'api', 'web']) {
      const steps = [
        guard,
        writeTo('/leases/'),
        liveRead,
        writeTo(`manifest.${part}-`),
        writeTo(`/configmaps/${part}-0`),
      ];
      expect(
        steps.every((step, index) => step > (steps[index - 1] ?? -1)),
        `${part}: ${steps}`,
      ).toBe(true);
    }
  }
});

test.concurrent('what was started ahead is dropped when it turns out wrong', async ({ sandbox }) => {
  const write = (value: string) => {
    const app = sandbox.kustomization('app', [configMap('app', { value })]);
    sandbox.project({
      manifests: [app, sandbox.chart('chart', [configMap('chart', { value })], { dependsOn: ['app'] })],
    });
  };
  write('old');
  await sandbox.succeed(APPLY);
  write('new');

  // The chart's content is stored before its turn, which never comes.
  const refusing = await sandbox.faultProxy();
  refusing.add({ match: ({ write, path }) => write && path.endsWith('/configmaps/app'), fault: { status: 403 } });
  expect((await sandbox.tazuna([...APPLY, '--kubeconfig', refusing.kubeconfig])).code).toBe(1);
  const chunks = await stateSecrets(sandbox, 'chunk');
  const revisions = (await storedRecords(sandbox)).flatMap((record) => record.revisions);
  expect([chunks.length, revisions.length]).toEqual([3, 3]);

  // Another run comes and goes between this one's look at the free lock and its taking it.
  const overtaken = await sandbox.faultProxy();
  overtaken.add({ match: /^PUT .*leases/, times: 1, run: () => sandbox.succeed(APPLY) });
  const { json } = await sandbox.succeed([...APPLY, '--output', 'json', '--kubeconfig', overtaken.kubeconfig]);
  expect(json.plan.hasChanges).toBe(false);
  expect((await storedRecords(sandbox)).map((record) => record.revisions.length)).toEqual([3, 2]);
});

test.concurrent.for([
  ['its namespace', /^POST \/api\/v1\/namespaces(\?|$)/],
  ['the Lease', /^POST .*leases/],
] as const)(
  'a first apply reads the state of a run that overtakes it as it creates %s',
  async ([, match], { sandbox }) => {
    sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('app', { value: 'one' })])] });
    const overtaken = await sandbox.faultProxy();
    overtaken.add({ match, times: 1, run: () => sandbox.succeed(APPLY) });

    const { json } = await sandbox.succeed([...APPLY, '--output', 'json', '--kubeconfig', overtaken.kubeconfig]);
    expect(json.plan.hasChanges).toBe(false);
    expect((await storedRecords(sandbox)).map((record) => record.revisions.length)).toEqual([1]);
  },
);

test.concurrent('a plan reads again what it could not read while it rendered', async ({ sandbox }) => {
  const write = (...names: string[]) => {
    const objects = names.map((name) => configMap(name, { value: 'ours' }));
    sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
  };
  const plan = ['plan', '--sync', '--prune'];
  write('app');
  await sandbox.succeed(APPLY);

  const refusing = await sandbox.faultProxy();
  refusing.add({ match: /^GET .*configmaps\/app/, times: 1, fault: { status: 400 } });
  expect((await sandbox.succeed([...plan, '--kubeconfig', refusing.kubeconfig])).output).toContain('No changes');

  // State does not list this one, so it is not read ahead.
  await sandbox.api.apply(configMap('extra', { value: 'theirs' }, { namespace: sandbox.namespace }));
  write('app', 'extra');
  const { output } = await sandbox.succeed(plan);
  expect(output).toContain('Takes over the existing object');
});
