import { type GitHubClient, PAGE_INFO, type Page, type Purpose } from './client.ts';
import { listOwnComments, type Post } from './posts.ts';

export interface Review {
  author: { __typename: string; login: string } | null;
  authorCanPushToRepository: boolean;
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED' | 'PENDING';
  submittedAt: string | null;
  commit: { oid: string } | null;
}

/** A pull request's current state. The event's payload may be out of date. */
export interface PullRequest {
  number: number;
  open: boolean;
  mergedAt?: string;
  author?: string;
  head: string;
  labels: string[];
  /** Oldest first. */
  reviews: Review[];
  ownComments: Post[];
}

interface PullRequestNode {
  state: string;
  mergedAt: string | null;
  author: { login: string } | null;
  headRefOid: string;
  labels: { nodes: { name: string }[] };
  reviews: Page<Review>;
}

// GitHub allows no more than 100 labels on a pull request.
const PULL_REQUEST = `query PullRequest($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    state mergedAt author { login } headRefOid
    labels(first: 100) { nodes { name } }
    reviews(first: 100, after: $after) {
      nodes { author { __typename login } authorCanPushToRepository state submittedAt commit { oid } } ${PAGE_INFO}
    }
  } }
}`;

const MERGE_QUEUE = `query MergeQueue($owner: String!, $repo: String!, $branch: String!, $after: String) {
  repository(owner: $owner, name: $repo) { mergeQueue(branch: $branch) {
    entries(first: 100, after: $after) { nodes { position pullRequest { number } } ${PAGE_INFO} }
  } }
}`;

export async function readPullRequest(github: GitHubClient, number: number): Promise<PullRequest> {
  const purpose: Purpose = { to: `read #${number}`, permission: 'pull-requests: read' };
  const readingComments = listOwnComments(github, number);
  const readingPages = github.queryPages(
    purpose,
    PULL_REQUEST,
    { ...github.repository, number },
    ({ repository: { pullRequest } }: { repository: { pullRequest: PullRequestNode } }) => ({
      nodes: [pullRequest],
      pageInfo: pullRequest.reviews.pageInfo,
    }),
  );
  const [ownComments, pages] = await Promise.all([readingComments, readingPages]);
  const { state, mergedAt, author, headRefOid, labels } = pages.at(-1) as PullRequestNode;
  return {
    number,
    open: state === 'OPEN',
    mergedAt: mergedAt ?? undefined,
    author: author?.login,
    head: headRefOid,
    labels: labels.nodes.map(({ name }) => name),
    reviews: pages.flatMap((page) => page.reviews.nodes),
    ownComments,
  };
}

/** The pull request `last` and those ahead of it in the branch's merge queue, last first. */
export async function queuedUpTo(github: GitHubClient, branch: string, last: number): Promise<number[]> {
  type Entry = { position: number; pullRequest: { number: number } | null };
  const entries = await github.queryPages(
    { to: 'read the merge queue', permission: 'pull-requests: read' },
    MERGE_QUEUE,
    { ...github.repository, branch },
    (data: { repository: { mergeQueue: { entries: Page<Entry> } } }) => data.repository.mergeQueue.entries,
  );
  const numbers = entries
    .toSorted((a, b) => a.position - b.position)
    .flatMap((entry) => entry.pullRequest?.number ?? []);
  return [last, ...numbers.slice(0, Math.max(numbers.indexOf(last), 0)).reverse()];
}
