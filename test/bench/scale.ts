// How time and memory grow with ten times the objects.
import { printTable, seconds } from './measure.ts';
import { type Bench, type Measured, runTazuna } from './runs.ts';
import { SCENARIOS, type ScenarioName, withFirstApply } from './scenarios.ts';
import { independent } from './workload.ts';

async function lifeOf(bench: Bench, manifests: number): Promise<Map<ScenarioName, Measured>> {
  const [workload, project] = [independent(manifests), bench.sandbox.unique(`size${manifests}`)];
  const runs = new Map<ScenarioName, Measured>();
  for (const scenario of withFirstApply(bench.scenarios))
    runs.set(scenario, await runTazuna(bench, workload, project, scenario));
  return runs;
}

export async function measureScale(bench: Bench): Promise<void> {
  const [single, tenfold] = [await lifeOf(bench, 20), await lifeOf(bench, 200)];
  const cellsOf = (scenario: ScenarioName): string[] => {
    const [small, large] = [single.get(scenario), tenfold.get(scenario)] as [Measured, Measured];
    const growth = `${(large.seconds / small.seconds).toFixed(1)}×`;
    const times = [seconds(small.seconds), seconds(large.seconds), growth];
    return [SCENARIOS[scenario].title, ...times, `${large.peakMiB.toFixed(0)} MiB`];
  };
  printTable(['Job', '980 objects', '9,800 objects', 'Growth', 'Peak memory at 9,800'], bench.scenarios.map(cellsOf));
}
