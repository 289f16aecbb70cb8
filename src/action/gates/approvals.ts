import type { PullRequest, Review } from '../github/pull-requests.ts';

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

export function approvalsText(count: number): string {
  return count === 1 ? '1 approval' : `${count} approvals`;
}
