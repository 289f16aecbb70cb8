// What a pull request showed its reviewers for one target, and whether that counts.
import { HAS_VERSION_1 } from '../../contract/review.ts';
import type { SharedPlan } from '../../contract/shared-fingerprints.ts';
import { plural } from '../../report/wording.ts';
import { FLEET } from '../github/marker.ts';
import type { PullRequest, Review } from '../github/pull-requests.ts';
import { shortSha } from '../workflow/event.ts';
import type { PlanRecord } from './plan-record.ts';
import { planComments } from './recorded-comments.ts';
import { inTermsOf } from './shared-records.ts';

const DECISIONS: Review['state'][] = ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'];

/**
 * Counts the people with write access, other than the author, whose latest decision approves the head and came after
 * `shownAt`. A plan without `shownAt` has not been shown yet, so nobody has approved it.
 */
export function countApprovals(
  { author, head, reviews }: Pick<PullRequest, 'author' | 'head' | 'reviews'>,
  shownAt: string | undefined,
): number {
  if (shownAt === undefined) return 0;
  const decisions = reviews.filter(
    (review) => review.author?.__typename === 'User' && DECISIONS.includes(review.state),
  );
  const latest = new Map(decisions.map((review) => [review.author?.login, review]));
  return [...latest.values()].filter(
    (review) =>
      review.state === 'APPROVED' &&
      review.authorCanPushToRepository &&
      review.author?.login !== author &&
      review.commit?.oid === head &&
      Date.parse(review.submittedAt ?? '') > Date.parse(shownAt),
  ).length;
}

export interface ShownPlan {
  /** Empty when the comment cannot be trusted. */
  fingerprints: string[];
  destructive: string[];
  /** Why this plan does not count as reviewed. */
  rejection?: string;
  /** Whether missing approvals are the only reason for the rejection. */
  unapproved?: boolean;
}

interface Shown {
  editedBy?: string;
  record?: PlanRecord;
}

function readShownPlan(pull: PullRequest, { editedBy, record }: Shown, requiredApprovals: number): ShownPlan {
  const rejected = (rejection: string): ShownPlan => ({ fingerprints: [], destructive: [], rejection });
  const { number } = pull;
  if (editedBy) return rejected(`The plan comment on #${number} was edited by ${editedBy}.`);
  if (!record) return rejected(`The plan comment on #${number} is in a format that this release cannot read.`);
  if (record.head !== pull.head) {
    return rejected(
      `The plan on #${number} is for ${shortSha(record.head)}, not its last commit ${shortSha(pull.head)}.`,
    );
  }
  const shownAt = record.shown?.at;
  if (!record.plan || !shownAt) return rejected(`The last plan of #${number} failed.`);
  if (pull.mergedAt && Date.parse(shownAt) > Date.parse(pull.mergedAt)) {
    return rejected(`The plan on #${number} appeared after the merge.`);
  }
  const { fingerprints, outlines = [], destructive } = record.plan;
  const version = record.format === 1 ? [HAS_VERSION_1] : [];
  const plan = { fingerprints: [...fingerprints, ...outlines, ...version], destructive };
  const approvals = countApprovals(pull, shownAt);
  if (approvals >= requiredApprovals) return plan;
  const needed = `${plural(requiredApprovals, 'approval')} of its last commit, given after its plan was shown`;
  return { ...plan, rejection: `#${number} needs ${needed}, and has ${approvals}.`, unapproved: true };
}

/**
 * The latest plan of each selection (`tags`, `only`) and each fleet. All count, since the apply may use other inputs.
 * A fleet's fingerprints match nothing until `plan`, the target's own, translates them.
 */
export function shownPlans(
  pull: PullRequest,
  target: string,
  requiredApprovals: number,
  plan?: SharedPlan,
): ShownPlan[] {
  const latest = new Map<string, Shown>();
  for (const { address, editedBy, entries } of planComments(pull)) {
    if (!entries) latest.set(address.slot, { editedBy });
    for (const { slot, record } of entries?.filter((entry) => entry.target === target) ?? []) {
      const isShared = plan && record && address.target === FLEET;
      latest.set(`${address.slot} ${slot}`, { editedBy, record: isShared ? inTermsOf(plan, record) : record });
    }
  }
  return [...latest.values()].map((shown) => readShownPlan(pull, shown, requiredApprovals));
}
