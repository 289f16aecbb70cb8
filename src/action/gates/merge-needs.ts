// What an open pull request still lacks for its merge to pass the gates.
import type { PlanDocument } from '../../model/documents.ts';
import { destructiveChanges } from '../comments/plan-record.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import type { CommitStatus } from '../github/statuses.ts';
import { approvalsText, countApprovals } from './approvals.ts';
import { hasFacts, hasLabel, type Policy } from './verdict.ts';

export interface MergeNeeds {
  approvals: number;
  /** Set while the plan is destructive and this label is missing. */
  label?: string;
}

export function mergeNeeds(
  plan: PlanDocument,
  pull: PullRequest,
  shownAt: string | undefined,
  policy: Policy,
): MergeNeeds {
  const { requiredApprovals, destructiveLabel } = policy;
  const lacksLabel = destructiveChanges(plan).length > 0 && !hasLabel(pull, destructiveLabel);
  return {
    approvals: hasFacts(plan) ? Math.max(requiredApprovals - countApprovals(pull, shownAt), 0) : 0,
    label: lacksLabel ? destructiveLabel : undefined,
  };
}

/** A sentence, or undefined when nothing is needed. `quote` formats the label. */
export function needsText({ approvals, label }: MergeNeeds, quote: (text: string) => string): string | undefined {
  const needs = [approvals > 0 && `${approvalsText(approvals)} of this plan`, label && `the label ${quote(label)}`];
  const missing = needs.filter(Boolean).join(' and ');
  return missing ? `The merge still needs ${missing}` : undefined;
}

export function readyStatus({ hasChanges, summary }: PlanDocument): CommitStatus {
  const counts = Object.entries(summary).filter(([action, count]) => action !== 'unchanged' && count > 0);
  const changes = counts.map(([action, count]) => `${count} to ${action}`).join(', ') || 'an earlier deploy to finish';
  return { state: 'success', description: hasChanges ? `Ready: ${changes}` : 'No changes' };
}
