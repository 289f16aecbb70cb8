// The log and the outputs of a fleet's plan. The comment, the status and the summary are in ../review.ts.
import type { ErrorReport } from '../../../base/errors.ts';
import { oneLine } from '../../../base/printable.ts';
import type { PlanDocument } from '../../../contract/documents.ts';
import { holdWarnings } from '../../../report/holds.ts';
import { planText } from '../../../report/text/plan.ts';
import { plannedCounts } from '../../../report/wording.ts';
import type { FleetJob, TargetJob } from '../../engine/job.ts';
import { publishFleetReview } from '../review.ts';
import type { PlanResult } from '../review-targets.ts';
import { digestOf, failuresOf, setFleetOutputs, type TargetOutcome } from './outputs.ts';

export interface PlannedTarget {
  job: FleetJob;
  result: PlanResult;
}

/** A longer digest would crowd the comment's footer. The output always has it. */
const LONGEST_SHOWN_DIGEST = 200;

export function planTitle(plan: PlanDocument): string {
  return `plan, ${plannedCounts(plan) || (plan.hasChanges ? 'no object changes' : 'no changes')}`;
}

export function logFleetPlan({ job: { log }, result }: PlannedTarget): void {
  if (result.kind !== 'plan') {
    log.flush(result.kind === 'plan-failed' ? 'the plan failed' : 'not compared with a cluster');
    return;
  }
  log.print(planText(result.document, { color: true }));
  log.flush(planTitle(result.document));
  for (const message of holdWarnings(result.document)) log.warn(oneLine(message));
}

function outcomeOf({ job, result }: PlannedTarget): TargetOutcome {
  if (result.kind === 'plan') return { job, outcome: 'planned', plan: result.document };
  return result.kind === 'plan-failed' ? { job, outcome: 'failed', error: result.error } : { job, outcome: 'skipped' };
}

export async function publishFleetPlan(step: TargetJob, planned: PlannedTarget[]): Promise<ErrorReport[]> {
  const outcomes = planned.map(outcomeOf);
  await setFleetOutputs(outcomes);
  const digest = digestOf(outcomes);
  await publishFleetReview(step, {
    targets: planned.map(({ job: { name, after, soakMs }, result }) => ({ name, after, soakMs, result })),
    digest: digest && digest.length <= LONGEST_SHOWN_DIGEST ? digest : undefined,
  });
  return failuresOf(outcomes);
}
