// `check` and `drift` over several targets.
import type { ErrorReport } from '../../../base/errors.ts';
import { checkOf, inParallel } from '../../engine/fleet.ts';
import type { TargetJob } from '../../engine/job.ts';
import { type DriftTarget, logDrift, publishFleetDrift } from '../../publish/fleet/drift.ts';
import { setTargetsOutput } from '../../publish/fleet/outputs.ts';
import { publish } from '../../publish/publish.ts';
import { failureOf } from '../../workflow/log.ts';
import { beginFleet } from './begin.ts';
import { assertSeparateState } from './conflicts.ts';
import { withHeartbeat } from './heartbeat.ts';

export async function check(step: TargetJob): Promise<ErrorReport[]> {
  const fleet = await beginFleet(step);
  setTargetsOutput(fleet.jobs.map((job) => ({ job, outcome: 'succeeded' })));
  return publish({ job: step, kind: 'check', document: checkOf(fleet) });
}

export async function drift(step: TargetJob): Promise<ErrorReport[]> {
  const { engine, jobs } = await beginFleet(step);
  const targets = await inParallel(step, jobs, async (job) => {
    const target: DriftTarget = { job, name: job.name };
    try {
      target.drift = await withHeartbeat(job, () => engine.for(job).drift());
    } catch (thrown) {
      target.error = failureOf(thrown, step.signal);
    }
    logDrift(target);
    return target;
  });
  step.signal.throwIfAborted();
  assertSeparateState(targets.map(({ name, drift }) => ({ name, target: drift?.target })));
  return publishFleetDrift(step, targets);
}
