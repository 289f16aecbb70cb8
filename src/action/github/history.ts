// Commits, and the pull requests that merged them. Asked of GitHub, because a checkout is usually shallow.
import { shortSha } from '../workflow-run.ts';
import type { GitHubClient } from './client.ts';

export interface CommitRef {
  sha: string;
  node_id: string;
}

export interface Comparison {
  /** Of `head`, against `base`. */
  status: 'identical' | 'ahead' | 'behind' | 'diverged';
  /** What `head` has and `base` lacks, newest first. */
  commits: CommitRef[];
}

export interface Merge {
  number: number;
  commit: string;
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

export async function compareCommits(github: GitHubClient, base: string, head: string): Promise<Comparison> {
  const commits: CommitRef[] = [];
  for (let page = 1; ; page++) {
    const { data, headers } = await github.call(
      { to: `compare ${shortSha(head)} with the deployed commit ${shortSha(base)}`, permission: 'contents: read' },
      ({ rest }) =>
        rest.repos.compareCommitsWithBasehead({
          ...github.repository,
          basehead: `${base}...${head}`,
          per_page: PAGE_SIZE,
          page,
        }),
    );
    commits.push(...data.commits);
    if (!headers.link?.includes('rel="next"')) return { status: data.status, commits: commits.reverse() };
  }
}

/** `head` and its nearest ancestors, newest first. At most 100. */
export async function recentCommits(github: GitHubClient, head: string, count: number): Promise<CommitRef[]> {
  const { data } = await github.call({ to: 'list commits', permission: 'contents: read' }, ({ rest }) =>
    rest.repos.listCommits({ ...github.repository, sha: head, per_page: count }),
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

/**
 * The pull requests that were merged into `branch` as one of these commits, in their order. GitHub names a merge
 * commit whatever the method: after a squash it is the squashed commit, and after a rebase the last one.
 */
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
      const merged = associatedPullRequests.nodes
        .filter(({ state, mergeCommit }) => state === 'MERGED' && mergeCommit?.oid === oid)
        .filter((pull) => pull.baseRefName === branch && pull.baseRepository?.nameWithOwner.toLowerCase() === here);
      merges.push(...merged.map(({ number }) => ({ number, commit: oid })));
    }
  }
  return merges;
}
