// The text of a review, for the comment and the job summary.
import { warning } from '../../contract/notes.ts';
import { fleetPlanMarkdown } from '../../report/markdown/fleet/plan.ts';
import { codeSpan, inlineText } from '../../report/markdown/markup.ts';
import { planMarkdown } from '../../report/markdown/plan.ts';
import type { TargetRecord } from '../gates/fleet-record.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { deniedStatus, missingFor, unplannedStatus, whyMergeDeploysNothing } from './commit-status.ts';
import { failureView, reportFooter } from './footer.ts';
import type { View } from './outputs.ts';
import { type Review, type StepJob, withNotes } from './review-targets.ts';

const OTHER_TAGS = 'The merge deploys the tags that its own run gets in `images`, which may differ from those shown';
const COARSE =
  'The plans are too large to record field by field, so some objects, manifests or plans are recorded whole. ' +
  'The merge must change those exactly as shown.';

export function labelAdvice({ run, inputs }: StepJob, labelled: boolean): string {
  const label = codeSpan(inputs.destructiveLabel);
  if (labelled) return `The label ${label} allows this.`;
  return `Add the label ${label} ${run.pullRequest ? 'before merging' : 'to the pull request'}.`;
}

/** What a merge would do, or what it still needs. */
export function leadOf(
  review: Review,
  pull: PullRequest,
  records: TargetRecord[],
  hasChanges: boolean,
): string | undefined {
  const { job } = review;
  const reason =
    whyMergeDeploysNothing(job) ?? (unplannedStatus(review, records) ?? deniedStatus(review, records))?.description;
  if (reason) return inlineText(reason);
  const lead = missingFor(review, pull, records, codeSpan) ?? (hasChanges ? 'Merging applies this plan' : undefined);
  return lead && job.inputs.images.length > 0 ? `${lead}. ${OTHER_TAGS}` : lead;
}

export function withCoarseWarning(review: Review, slots: string[]): Review {
  return withNotes(review, ({ slot }) => (slots.includes(slot) ? warning('source', COARSE) : undefined));
}

export function reviewView({ job, targets, single, digest }: Review, lead?: string, labelled = false): View {
  // A failure in the step's own slot is that of the whole step.
  const error = targets.find(({ slot }) => slot === job.identity.slot)?.error;
  if (error) return failureView(job, 'plan', error);
  const options = { destructiveAdvice: labelAdvice(job, labelled), ...reportFooter(job.run, lead, digest) };
  const plan = single?.plan;
  return (limit) =>
    plan ? planMarkdown(plan, { limit, ...options }) : fleetPlanMarkdown(targets, { limit, ...options });
}
