// Injects seeded faults into runs and their reruns, and checks that each case ends as an undisturbed run does.
import { memoize } from 'es-toolkit';
import { expect, inject, test } from 'vitest';
import { Sandbox } from '../../support/sandbox.ts';
import { Random } from '../differential/random.ts';
import { seedsToRun } from '../differential/seeds.ts';
import { Case } from './case.ts';
import { type Evidence, judge } from './checks.ts';
import type { Scenario } from './job.ts';
import { countsOf, describeRuns, faultsIn, type Played } from './report.ts';
import { scenarioOf } from './scenarios.ts';

// An upgrade, a source that changes after a stopped apply, a rollback and a destroy.
const QUICK_SEEDS = [27, 28, 30, 31];
const SOAK_FAULTS = 1000;
// A case spends most of its time waiting: for a retry, a rollout or the lock.
const CASES_AT_ONCE = 10;

const { TAZUNA_SOAK, TAZUNA_SEEDS, TAZUNA_SHOW_HISTORY, TAZUNA_NEW_PROCESSES } = process.env;
const isSoak = TAZUNA_SOAK === '1' && !TAZUNA_SEEDS;

/** Rejects with what the checks found, and the story of the runs. */
async function play<E extends Evidence>(scenario: Scenario, work: (one: Case) => Promise<E>): Promise<E> {
  const sandbox = await Sandbox.create(inject('testbed'));
  sandbox.reusesProcesses = !TAZUNA_NEW_PROCESSES;
  const one = new Case(sandbox, scenario);
  try {
    const evidence = await work(one);
    const findings = judge(evidence);
    if (findings.length > 0) throw new Error(findings.join('\n'));
    return evidence;
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n\n${describeRuns(one.runs, true)}`);
  } finally {
    await one.dispose();
  }
}

const withoutFaults = memoize((scenario: Scenario) => play(scenario, (one) => one.undisturbed()));

async function playSeed(seed: number): Promise<Played> {
  const scenario = scenarioOf(seed);
  const { undisturbed } = await withoutFaults(scenario);
  const { runs } = await play(scenario, (one) => one.disturbed(new Random(`faults ${seed}`), undisturbed));
  if (TAZUNA_SHOW_HISTORY) console.log(`Seed ${seed}, ${scenario.name}:\n${describeRuns(runs, false)}`);
  return { scenario: scenario.name, runs };
}

test('every case converges', { timeout: 60 * 60_000 }, async () => {
  const seeds = seedsToRun(process.env, QUICK_SEEDS, SOAK_FAULTS);
  const played: Played[] = [];
  const failed: number[] = [];
  const hasEnough = () => isSoak && (faultsIn(played).length >= SOAK_FAULTS || failed.length >= CASES_AT_ONCE);
  const work = async () => {
    for (let seed = seeds.shift(); seed !== undefined && !hasEnough(); seed = seeds.shift()) {
      try {
        played.push(await playSeed(seed));
      } catch (error) {
        failed.push(seed);
        const repeat = `To repeat it: TAZUNA_SEEDS=${seed} npx vitest run convergence.test`;
        console.error(`Seed ${seed}, ${scenarioOf(seed).name}:\n${(error as Error).message}\n\n${repeat}`);
      }
    }
  };

  await Promise.all(Array.from({ length: CASES_AT_ONCE }, work));

  console.log(countsOf(played));
  expect(failed, 'the seeds that failed').toEqual([]);
  if (!TAZUNA_SEEDS) expect(faultsIn(played).length).toBeGreaterThanOrEqual(isSoak ? SOAK_FAULTS : played.length);
});
