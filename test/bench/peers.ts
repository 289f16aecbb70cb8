// tazuna beside kubectl. In each round, each has a new copy of the workload.
import { countRoundTrips, describeRoundTrips } from '../support/round-trips.ts';
import { median, printTable, seconds } from './measure.ts';
import { type Bench, type Measured, runKubectl, runTazuna } from './runs.ts';
import { SCENARIOS, type ScenarioName, withFirstApply } from './scenarios.ts';
import type { Workload } from './workload.ts';

interface Row {
  ours: Measured[];
  kubectl: number[];
  roundTrips: number;
}

/** Counting holds requests back, so it has a run of its own. That run also warms the server up. */
async function roundTripsOf({ sandbox, trace }: Bench, workload: Workload, scenario: ScenarioName): Promise<number> {
  const { title, args, value, printed } = SCENARIOS[scenario];
  const { file } = workload.write(sandbox, sandbox.unique('counted'), value);
  const { code, output, roundTrips } = await countRoundTrips(sandbox, [...args, ...file]);
  if (code !== 0 || !printed(workload).test(output)) throw new Error(`${title} failed:\n${output.slice(-3000)}`);
  if (trace) console.error(`${title}\n${describeRoundTrips(roundTrips)}\n`);
  return roundTrips.length;
}

export async function compareWithKubectl(bench: Bench, workload: Workload): Promise<void> {
  const rows = new Map<ScenarioName, Row>();
  for (const scenario of withFirstApply(bench.scenarios))
    rows.set(scenario, { ours: [], kubectl: [], roundTrips: await roundTripsOf(bench, workload, scenario) });

  for (let round = 0; round < bench.rounds; round++) {
    const [ours, theirs] = [bench.sandbox.unique(`ours${round}`), bench.sandbox.unique(`kubectl${round}`)];
    for (const [scenario, row] of rows) {
      // kubectl has one kind of diff, which is the peer of both plans.
      const diff = scenario === 'sync' ? rows.get('plan')?.kubectl[round] : undefined;
      const turns = [
        async () => row.ours.push(await runTazuna(bench, workload, ours, scenario)),
        async () => row.kubectl.push(diff ?? (await runKubectl(bench, workload, theirs, scenario))),
      ];
      for (const turn of round % 2 ? turns.toReversed() : turns) await turn();
    }
  }

  const cellsOf = (scenario: ScenarioName): string[] => {
    const { ours, kubectl, roundTrips } = rows.get(scenario) as Row;
    const [time, peer] = [median(ours.map((run) => run.seconds)), median(kubectl)];
    const cpu = median(ours.map((run) => run.cpuSeconds));
    const times = [seconds(time), seconds(peer), (time / peer).toFixed(2)];
    return [SCENARIOS[scenario].title, ...times, String(roundTrips), seconds(cpu)];
  };
  const header = [`${workload.objects} objects`, 'Tazuna', 'kubectl', 'Ratio', 'Round trips', 'CPU'];
  printTable(header, bench.scenarios.map(cellsOf));
}
