import type { TazunaError } from '../../base/errors.ts';
import type { Note, ResultDocument, UnreviewedChange } from '../../contract/documents.ts';
import type { ReviewDocument } from '../../contract/review.ts';
import type { Plan } from '../planning.ts';
import type { Session } from '../session/session.ts';

export interface CheckOptions {
  /** Absent for `plan`. */
  command?: ResultDocument['command'];
  review?: ReviewDocument;
  digest?: string;
  /** The commits that the caller expects to be deployed, wholly or in part. */
  ifDeployed?: string[];
  /** Takes the place of `ifDeployed` when a preview is removed. Gives an error if a deploy has begun meanwhile. */
  supersession?(): Promise<TazunaError | undefined>;
  allowDestructive?: boolean;
  /** Allows destructive changes, and turns findings that deny into warnings. A review or digest is still enforced. */
  overrideReason?: string;
}

export interface Refusal {
  error: TazunaError;
  unreviewed?: UnreviewedChange[];
}

/**
 * The notes go into the plan document. A refusal stops a deploy before its first write; `plan` ignores it.
 * A check that reports findings returns no refusal: `runChecks` makes one from the notes that deny.
 */
export interface CheckResult {
  notes: Note[];
  /** Words that end the message of the refusal for these notes, such as when a freeze is over. */
  detail?: string;
  refusal?: Refusal;
}

/** Judges a finished plan. It may read the cluster, but never writes. */
export type PlanCheck = (plan: Plan, session: Session, options: CheckOptions) => CheckResult | Promise<CheckResult>;
