import type { ErrorReport } from '../../../base/errors.ts';
import { checkOf, inParallel } from '../../engine/fleet.ts';
import type { TargetJob } from '../../engine/job.ts';
import { logFleetPlan, type PlannedTarget, publishFleetPlan } from '../../publish/fleet/plan.ts';
import { publishError } from '../../publish/outputs.ts';
import { publishFailedFleet } from '../../publish/review.ts';
import { failureOf } from '../../workflow/log.ts';
import { assertPullRequestCheckedOut, planWith } from '../plan.ts';
import { beginFleet } from './begin.ts';
import { assertImagesMatch, assertSeparateState } from './conflicts.ts';
import { withHeartbeat } from './heartbeat.ts';

async function planTargets(step: TargetJob): Promise<PlannedTarget[]> {
  await assertPullRequestCheckedOut(step);
  const fleet = await beginFleet(step);
  await fleet.engine.prepare(checkOf(fleet));
  const targets = await inParallel(step, fleet.jobs, async (job) => {
    const result = await withHeartbeat(job, () => planWith(job, async () => fleet.engine.for(job)));
    logFleetPlan({ job, result });
    return { job, result };
  });
  const plans = targets.map(({ job, result }) => ({
    name: job.name,
    plan: result.kind === 'plan' ? result.document : undefined,
  }));
  assertSeparateState(plans.map(({ name, plan }) => ({ name, target: plan?.target })));
  // A target that failed may have the image. The step fails anyway, and the other plans stay valid.
  if (plans.every(({ plan }) => plan)) assertImagesMatch(step, plans);
  return targets;
}

export async function plan(step: TargetJob): Promise<ErrorReport[]> {
  let targets: PlannedTarget[];
  try {
    targets = await planTargets(step);
  } catch (thrown) {
    if (step.signal.aborted) throw thrown;
    const error = failureOf(thrown, step.signal);
    await publishFailedFleet(step, error);
    return [await publishError(error)];
  }
  return publishFleetPlan(step, targets);
}
