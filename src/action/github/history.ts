// Commits, and the pull requests that merged them. Asked of GitHub, because a checkout is usually shallow.

import { shortSha } from '../workflow/event.ts';
import type { GitHubClient, Purpose } from './client.ts';

export interface CommitRef {
  sha: string;
  node_id: string;
}

/** How a head commit relates to a base commit. */
export type Relation = 'identical' | 'ahead' | 'behind' | 'diverged';

export interface Comparison {
  status: Relation;
  /** What the head has and the base lacks, newest first. */
  commits: CommitRef[];
}

/** A commit, and the pull request that brought it to a branch. */
export interface Merge {
  number: number;
  commit: string;
  /** GitHub names a merge commit for every merge method: for a rebase, it is the last commit. */
  isMergeCommit: boolean;
}

interface CommitNode {
  oid: string;
  associatedPullRequests: {
    nodes: {
      number: number;
      state: string;
      baseRefName: string;
      baseRepository: { nameWithOwner: string } | null;
      mergeCommit: { oid: string } | null;
    }[];
  };
}

const PAGE_SIZE = 100;

const MERGES = `query Merges($ids: [ID!]!) {
  nodes(ids: $ids) { ... on Commit {
    oid
    associatedPullRequests(first: 20, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { number state baseRefName baseRepository { nameWithOwner } mergeCommit { oid } }
    }
  } }
}`;

const BRANCH_TIP = `query BranchTip($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) { ref(qualifiedName: $ref) { target { oid } } }
}`;

const lastingAnswers = new WeakMap<GitHubClient, Map<string, Promise<unknown>>>();

/** For questions about given commits, whose answers cannot change. A failure is not remembered. */
function askOnce<T>(github: GitHubClient, question: object, ask: () => Promise<T>): Promise<T> {
  const answers = lastingAnswers.get(github) ?? new Map<string, Promise<unknown>>();
  lastingAnswers.set(github, answers);
  const key = JSON.stringify(question);
  const answer = (answers.get(key) as Promise<T> | undefined) ?? ask();
  answers.set(key, answer);
  answer.catch(() => answers.delete(key));
  return answer;
}

/** Oldest first, as GitHub lists them. */
function comparisonPage(
  github: GitHubClient,
  base: string,
  head: string,
  page: number,
  size: number,
): Promise<Comparison & { total_commits: number }> {
  const purpose: Purpose = { to: `compare ${shortSha(head)} with ${shortSha(base)}`, permission: 'contents: read' };
  const query = { ...github.repository, basehead: `${base}...${head}`, per_page: size, page };
  return askOnce(github, query, async () => {
    const { data } = await github.call(purpose, ({ rest }) => rest.repos.compareCommitsWithBasehead(query));
    const commits = data.commits.map(({ sha, node_id }) => ({ sha, node_id }));
    return { status: data.status, total_commits: data.total_commits, commits };
  });
}

export async function relationOf(github: GitHubClient, base: string, head: string): Promise<Relation> {
  return (await comparisonPage(github, base, head, 1, 1)).status;
}

export async function compareCommits(github: GitHubClient, base: string, head: string): Promise<Comparison> {
  const commits: CommitRef[] = [];
  for (let page = 1; ; page++) {
    const data = await comparisonPage(github, base, head, page, PAGE_SIZE);
    commits.push(...data.commits);
    // Stop by the count, because this route does not always link to its next page.
    if (page * PAGE_SIZE >= data.total_commits) return { status: data.status, commits: commits.reverse() };
  }
}

/** `head` and its nearest ancestors, newest first. At most 100. */
export async function recentCommits(github: GitHubClient, head: string, count: number): Promise<CommitRef[]> {
  const purpose: Purpose = { to: 'list commits', permission: 'contents: read' };
  const query = { ...github.repository, sha: head, per_page: count };
  const { data } = await askOnce(github, query, () =>
    github.call(purpose, ({ rest }) => rest.repos.listCommits(query)),
  );
  return data;
}

export async function branchTip(github: GitHubClient, branch: string): Promise<string | undefined> {
  const { repository } = await github.query<{ repository: { ref: { target: { oid: string } } | null } }>(
    { to: `read the branch ${branch}`, permission: 'contents: read' },
    BRANCH_TIP,
    { ...github.repository, ref: `refs/heads/${branch}` },
  );
  return repository.ref?.target.oid;
}

/** In the order of the commits. A commit has no entry if it was pushed directly, or GitHub has not linked it yet. */
export async function mergesAmong(github: GitHubClient, commits: CommitRef[], branch: string): Promise<Merge[]> {
  const here = `${github.repository.owner}/${github.repository.repo}`.toLowerCase();
  const merges: Merge[] = [];
  for (let start = 0; start < commits.length; start += PAGE_SIZE) {
    const { nodes } = await github.query<{ nodes: CommitNode[] }>(
      { to: 'find the merged pull requests', permission: 'pull-requests: read' },
      MERGES,
      { ids: commits.slice(start, start + PAGE_SIZE).map((commit) => commit.node_id) },
    );
    for (const { oid, associatedPullRequests } of nodes) {
      for (const { number, state, baseRefName, baseRepository, mergeCommit } of associatedPullRequests.nodes) {
        if (state !== 'MERGED' || baseRefName !== branch || baseRepository?.nameWithOwner.toLowerCase() !== here)
          continue;
        merges.push({ number, commit: oid, isMergeCommit: mergeCommit?.oid === oid });
      }
    }
  }
  return merges;
}
