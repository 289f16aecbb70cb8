// What a step has planned: for one target, or for a fleet.
import type { ErrorReport } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import type { Job, TargetJob } from '../engine/job.ts';
import type { Identity } from '../workflow/identity.ts';

/** A step, named from its inputs as written. */
export type StepJob = Job & { identity: Identity };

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
