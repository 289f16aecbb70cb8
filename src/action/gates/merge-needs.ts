// What an open pull request still lacks for its merge to pass the gates.
import type { PullRequest } from '../github/pull-requests.ts';
import { approvalsText, countApprovals } from './approvals.ts';
import { type GateInputs, hasLabel } from './evaluate.ts';
import type { PlanRecord } from './plan-record.ts';

/** A sentence that says what is missing, if anything is. `quote` formats the label. */
export function mergeNeeds(
  { plan, shown }: PlanRecord,
  pull: PullRequest,
  { requiredApprovals, destructiveLabel }: GateInputs,
  quote: (text: string) => string = String,
): string | undefined {
  const approvals = plan?.fingerprints.length ? requiredApprovals - countApprovals(pull, shown?.at) : 0;
  const lacksLabel = plan?.destructive.length && !hasLabel(pull, destructiveLabel);
  const needs = [
    approvals > 0 && `${approvalsText(approvals)} of this plan`,
    lacksLabel && `the label ${quote(destructiveLabel)}`,
  ];
  const missing = needs.filter(Boolean).join(' and ');
  return missing ? `The merge still needs ${missing}` : undefined;
}
