// What a step has planned: for one target, or for a fleet.
import type { ErrorReport } from '../../base/errors.ts';
import type { Note, PlanDocument } from '../../contract/documents.ts';
import type { ViewedTarget } from '../../report/markdown/fleet/target.ts';
import type { Job, TargetJob } from '../engine/job.ts';

/** A step, named from its inputs as written. */
export type StepJob = Job & Pick<TargetJob, 'identity'>;

export type PlanResult = { job: TargetJob } & (
  | { kind: 'plan'; document: PlanDocument }
  | { kind: 'plan-without-cluster'; notRendered?: string }
  | { kind: 'plan-failed'; error: ErrorReport }
);

export interface FleetTarget {
  /** Plain text, and unique in the fleet. */
  name: string;
  result: PlanResult;
  /** The names of the targets that it waits for. */
  after: string[];
  soakMs?: number;
}

export interface PlannedFleet {
  targets: FleetTarget[];
  /** Binds the plans of all targets. */
  digest?: string;
}

export interface ReviewedTarget extends ViewedTarget {
  job: StepJob;
  /** The slot that a comment for this target alone would have. */
  slot: string;
  notRendered?: string;
}

/** What one comment and one commit status show. */
export interface Review {
  job: StepJob;
  targets: ReviewedTarget[];
  /** The one target of a step that is not a fleet's. */
  single?: ReviewedTarget;
  digest?: string;
}

export function reviewedTarget(job: StepJob, more: Partial<ReviewedTarget>): ReviewedTarget {
  return { job, slot: job.identity.slot, name: job.identity.label, project: job.inputs.file, after: [], ...more };
}

export function singleReview(job: StepJob, outcome: Partial<ReviewedTarget>): Review {
  const single = reviewedTarget(job, outcome);
  return { job, targets: [single], single, digest: single.plan?.digest };
}

export function fleetReview(job: StepJob, { targets, digest }: PlannedFleet): Review {
  const reviewed = targets.map(({ result, ...place }) =>
    reviewedTarget(result.job, {
      ...place,
      ...(result.kind === 'plan' && { plan: result.document }),
      ...(result.kind === 'plan-failed' && { error: result.error }),
      ...(result.kind === 'plan-without-cluster' && { notRendered: result.notRendered }),
    }),
  );
  return { job, targets: reviewed, digest };
}

export function plansOf({ targets }: Review): PlanDocument[] {
  return targets.flatMap(({ plan }) => plan ?? []);
}

/** Puts the warning that `noteFor` returns for a target first in its plan. */
export function withNotes(review: Review, noteFor: (target: ReviewedTarget) => Note | undefined): Review {
  const targets = review.targets.map((target) => {
    const { plan } = target;
    const note = noteFor(target);
    return plan && note ? { ...target, plan: { ...plan, notes: [note, ...plan.notes] } } : target;
  });
  return { ...review, targets, single: review.single && targets[0] };
}
