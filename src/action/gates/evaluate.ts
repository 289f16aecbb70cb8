// Decides what an apply may do, from its plan and the pull requests merged since the last deploy.
import type { ErrorReport } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import { reviewOf, uncoveredChanges } from '../../contract/review.ts';
import { describeRef } from '../../objects/object.ts';
import { plural } from '../../report/wording.ts';
import type { ApplyLimits } from '../engine/engine.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import type { Inputs } from '../workflow/inputs.ts';
import { destructiveBeyond, destructiveChanges, type PlanRecord } from './plan-record.ts';
import { causesInHistory, type MergedPullRequests } from './refusal-causes.ts';
import { countApprovals, type ShownPlan, shownPlans } from './shown-plans.ts';

export type { MergedPullRequests };

export type GateInputs = Pick<Inputs, 'requireReviewedPlan' | 'requiredApprovals' | 'destructiveLabel' | 'planDigest'>;

export interface GateRefusal extends ErrorReport {
  /** The run of the recovery workflow that would apply this plan. The remedy ends by announcing its command. */
  recovery?: 'digest' | 'override';
}

export interface GateResult {
  /** With a refusal, these limits make the engine refuse too, and list the changes. */
  limits: ApplyLimits;
  refusal?: GateRefusal;
  /** The pull requests that were read from GitHub, if the gates needed any. */
  merged?: MergedPullRequests;
}

const MOST_NAMED = 10;

export function hasLabel({ labels }: Pick<PullRequest, 'labels'>, label: string): boolean {
  return labels.some((name) => name.toLowerCase() === label.toLowerCase());
}

function checksReview({ planDigest, requireReviewedPlan, requiredApprovals }: GateInputs): boolean {
  return !planDigest && (requireReviewedPlan || requiredApprovals > 0);
}

export function needsPullRequests(plan: PlanDocument, inputs: GateInputs): boolean {
  const needsReview = checksReview(inputs) && uncoveredChanges(plan, new Set()).length > 0;
  return needsReview || destructiveChanges(plan).length > 0;
}

function pullsOf({ own, earlier }: MergedPullRequests): PullRequest[] {
  return own ? [own, ...earlier] : earlier;
}

function fingerprintsIn(plans: ShownPlan[]): Set<string> {
  return new Set(plans.flatMap(({ fingerprints }) => fingerprints));
}

/** A digest replaces the review, but a destructive change still needs the label on this commit's pull request. */
function unreviewedRemedy(
  plan: PlanDocument,
  { own }: MergedPullRequests,
  label: string,
): Pick<GateRefusal, 'remedy' | 'recovery'> {
  const lead = 'Merge a new pull request: its plan will show these changes. Or read them in this report';
  const needsLabel = destructiveChanges(plan).length > 0 && !(own && hasLabel(own, label));
  if (!needsLabel) return { remedy: `${lead}, and apply exactly this plan:`, recovery: 'digest' };
  return own
    ? { remedy: `${lead}, add the label ${label} to #${own.number}, and apply exactly this plan:`, recovery: 'digest' }
    : { remedy: `${lead}, and apply this destructive plan with your reason in place of REASON:`, recovery: 'override' };
}

function reviewRefusal(plan: PlanDocument, merged: MergedPullRequests, inputs: GateInputs): GateResult | undefined {
  const plansOf = (pull: PullRequest): ShownPlan[] => shownPlans(pull, plan.target.id, inputs.requiredApprovals, plan);
  const shown = pullsOf(merged).flatMap(plansOf);
  const accepted = fingerprintsIn(shown.filter(({ rejection }) => !rejection));
  const uncovered = uncoveredChanges(plan, accepted);
  if (uncovered.length === 0) return undefined;

  // A pull request that lacks approvals blocks the apply only if it showed a change that is still not covered.
  const pending = new Set(uncovered.flatMap(({ change }) => [change.fingerprint, ...change.facts]));
  for (const { name, fingerprint } of plan.manifests) {
    if (uncovered.some(({ manifest }) => manifest === name)) pending.add(fingerprint);
  }
  const blocking = shown.filter(({ rejection, unapproved, fingerprints }) =>
    unapproved ? fingerprints.some((one) => pending.has(one)) : rejection,
  );
  const ownPlans = merged.own ? plansOf(merged.own) : [];
  const ownApproved = ownPlans.some(({ rejection }) => !rejection);
  if (!inputs.requireReviewedPlan && ownApproved && !blocking.some(({ unapproved }) => unapproved)) return undefined;

  const rejections = [...ownPlans, ...blocking].flatMap(({ rejection }) => rejection ?? []);
  const count = uncovered.length === 1 ? '1 change was' : `${uncovered.length} changes were`;
  return {
    limits: { within: reviewOf(plan.target.id, accepted), allowDestructive: false },
    refusal: {
      code: 'not-reviewed',
      message: `${count} not reviewed. ${causesInHistory(plan.target, merged, rejections)}`,
      ...unreviewedRemedy(plan, merged, inputs.destructiveLabel),
    },
  };
}

function labelRefusal(plan: PlanDocument, merged: MergedPullRequests, inputs: GateInputs): GateRefusal | undefined {
  const { destructiveLabel: label, planDigest } = inputs;
  // With a digest, the label on this commit's pull request is enough: a later stage's plan is often in no comment.
  if (planDigest && merged.own && hasLabel(merged.own, label)) return undefined;
  const keysOf = (pull: PullRequest): string[] =>
    shownPlans(pull, plan.target.id, planDigest ? 0 : inputs.requiredApprovals)
      .filter(({ rejection }) => !rejection)
      .flatMap(({ destructive }) => destructive);
  const countRefused = (pulls: PullRequest[]): number => destructiveBeyond(plan, new Set(pulls.flatMap(keysOf))).length;
  const pulls = pullsOf(merged);
  const labelled = pulls.filter((pull) => hasLabel(pull, label));
  const refused = destructiveBeyond(plan, new Set(labelled.flatMap(keysOf)));
  if (refused.length === 0) return undefined;

  const wouldHelp = pulls.filter((pull) => countRefused([...labelled, pull]) < refused.length);
  const toLabel = planDigest && merged.own ? [merged.own] : countRefused(pulls) === 0 ? wouldHelp : [];
  const named = refused.slice(0, MOST_NAMED).map((change) => `${change.action} ${describeRef(change)}`);
  const more = refused.length > MOST_NAMED ? `, and ${refused.length - MOST_NAMED} more` : '';
  return {
    code: 'destructive',
    message: `No labelled pull request allows these destructive changes: ${named.join(', ')}${more}.`,
    remedy:
      toLabel.length > 0
        ? `Add the label ${label} to ${toLabel.map(({ number }) => `#${number}`).join(' and ')}, and run this job again.`
        : `Merge a new pull request with the label ${label}, or override the gates, with your reason in place of REASON:`,
    recovery: toLabel.length > 0 ? undefined : 'override',
  };
}

export function evaluateGates(plan: PlanDocument, merged: MergedPullRequests, inputs: GateInputs): GateResult {
  const unreviewed = checksReview(inputs) ? reviewRefusal(plan, merged, inputs) : undefined;
  if (unreviewed) return unreviewed;

  const isDestructive = destructiveChanges(plan).length > 0;
  const refusal = isDestructive ? labelRefusal(plan, merged, inputs) : undefined;
  const allowDestructive = isDestructive && !refusal;
  if (inputs.planDigest) return { limits: { digest: inputs.planDigest, allowDestructive }, refusal };
  // Limit the engine to this plan, so that a label does not allow a destructive change that appears after this check.
  const within = checksReview(inputs) || allowDestructive ? plan : undefined;
  return { limits: { within, allowDestructive }, refusal };
}

/** A sentence on what an open pull request still lacks to pass the gates, if anything. `quote` formats the label. */
export function mergeNeeds(
  records: PlanRecord[],
  pull: PullRequest,
  { requiredApprovals, destructiveLabel }: GateInputs,
  quote: (text: string) => string = String,
): string | undefined {
  const changing = records.filter(({ plan }) => plan?.fingerprints.length);
  const approvals = Math.max(...changing.map(({ shown }) => requiredApprovals - countApprovals(pull, shown?.at)));
  const lacksLabel = records.some(({ plan }) => plan?.destructive.length) && !hasLabel(pull, destructiveLabel);
  const needs = [
    approvals > 0 && `${plural(approvals, 'approval')} of this plan`,
    lacksLabel && `the label ${quote(destructiveLabel)}`,
  ];
  const missing = needs.filter(Boolean).join(' and ');
  return missing ? `The merge still needs ${missing}` : undefined;
}
