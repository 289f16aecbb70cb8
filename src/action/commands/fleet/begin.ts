import { type Fleet, openFleet } from '../../engine/fleet.ts';
import type { TargetJob } from '../../engine/job.ts';
import { setTargetsOutput } from '../../publish/fleet/outputs.ts';

/** Finds the step's targets. Each is `failed` in the `targets` output until the command says how it ended. */
export async function beginFleet(step: TargetJob): Promise<Fleet> {
  const fleet = await openFleet(step);
  setTargetsOutput(fleet.jobs.map((job) => ({ job, outcome: 'failed' })));
  return fleet;
}
