import type { PullRequest } from '../github/pull-requests.ts';
import { countApprovals } from './shown-plans.ts';

const EVER = new Date(0).toISOString();

/** Those whose approval of the last commit stands, whether it came before or after the plan. */
export function approversOf(pull: PullRequest): string[] {
  const approves = (login: string): boolean =>
    countApprovals({ ...pull, reviews: pull.reviews.filter(({ author }) => author?.login === login) }, EVER) > 0;
  return [...new Set(pull.reviews.flatMap(({ author }) => author?.login ?? []))].filter(approves);
}
