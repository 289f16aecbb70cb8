// Shows the plan of a step that has one target, or its failure.
import * as core from '@actions/core';
import type { ErrorReport } from '../../base/errors.ts';
import { oneLine } from '../../base/printable.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import { holdWarnings } from '../../report/holds.ts';
import type { TargetJob } from '../engine/job.ts';
import { logPlanAndSetOutputs } from './outputs.ts';
import { publishFailure, publishReview } from './review.ts';
import { singleReview } from './review-targets.ts';

export async function publishPlan(job: TargetJob, plan: PlanDocument): Promise<undefined> {
  await logPlanAndSetOutputs(plan);
  for (const message of holdWarnings(plan)) core.warning(oneLine(message));
  await publishReview(singleReview(job, { plan }));
}

export async function publishPlanWithoutCluster(job: TargetJob, notRendered: string | undefined): Promise<undefined> {
  await publishReview(singleReview(job, { notRendered }));
}

/** Never throws: the plan's own failure is the one to report. */
export function publishFailedPlan(job: TargetJob, error: ErrorReport): Promise<void> {
  return publishFailure(singleReview(job, { error }));
}
