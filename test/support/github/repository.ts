// What a GitHub repository remembers, and what people do to it. The HTTP stand-in serves this.
import { createHash } from 'node:crypto';

/** File contents by path. In a change, `null` deletes the file. */
export type Files = Record<string, string>;
export type FileChanges = Record<string, string | null>;
export type MergeMethod = 'merge' | 'squash' | 'rebase';

export const ACTIONS_BOT = 'github-actions[bot]';

export interface Commit {
  sha: string;
  parents: string[];
  files: Files;
  /** The pull request that brought it to its branch. */
  pullRequest?: PullRequest;
}

export interface Post {
  id: number;
  author: string;
  body: string;
  createdAt: string;
  editor?: string;
  editedAt?: string;
  minimized?: boolean;
}

export interface Issue extends Post {
  number: number;
  title: string;
  state: 'open' | 'closed';
  comments: Post[];
}

export interface Review {
  author: string;
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';
  commit: string;
  submittedAt: string;
  canPush: boolean;
}

export interface PullRequest {
  number: number;
  author: string;
  base: string;
  fork: boolean;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  head: string;
  /** One entry for each of its commits. */
  changes: FileChanges[];
  labels: string[];
  comments: Post[];
  reviews: Review[];
  testMerge?: string;
  mergeCommit?: string;
  mergedAt?: string;
}

export interface CommitStatus {
  sha: string;
  context: string;
  state: string;
  description: string;
}

export interface Deployment {
  id: number;
  sha: string;
  environment: string;
  task: string;
  payload: unknown;
  transient?: boolean;
  statuses: { state: string; description: string }[];
}

/** What starts a workflow run. Running the same event again is a rerun. */
export interface WorkflowEvent {
  name: string;
  runId: number;
  sha: string;
  ref: string;
  actor: string;
  payload: Record<string, unknown>;
}

function changed(files: Files, ...changes: FileChanges[]): Files {
  const merged: FileChanges = Object.assign({}, files, ...changes);
  return Object.fromEntries(Object.entries(merged).filter((entry): entry is [string, string] => entry[1] !== null));
}

export class Repository {
  readonly owner = 'acme';
  readonly name = 'platform';
  readonly fullName = `${this.owner}/${this.name}`;
  readonly commits = new Map<string, Commit>();
  readonly branches = new Map<string, string>();
  readonly pullRequests: PullRequest[] = [];
  readonly issues: Issue[] = [];
  readonly statuses: CommitStatus[] = [];
  readonly deployments: Deployment[] = [];
  mergeQueue: { pullRequest: PullRequest; commit: string }[] = [];
  private ticks = 0;

  constructor(files: Files = {}) {
    this.branches.set('main', this.commit([], files).sha);
  }

  nextId(): number {
    return ++this.ticks;
  }

  /** GitHub's clock counts whole seconds. Here each reading is later than the last. */
  now(): string {
    return new Date(Date.UTC(2026, 0, 1, 0, 0, this.nextId())).toISOString().replace('.000', '');
  }

  nextNumber(): number {
    return this.pullRequests.length + this.issues.length + 1;
  }

  tip(branch = 'main'): Commit {
    return this.commitAt(this.branches.get(branch) ?? branch);
  }

  commitAt(sha: string): Commit {
    const commit = this.commits.get(sha);
    if (!commit) throw new Error(`No commit ${sha}`);
    return commit;
  }

  /** The commit and its ancestors, oldest first. */
  history(sha: string): Commit[] {
    const reached = new Set([sha]);
    for (const next of reached) for (const parent of this.commitAt(next).parents) reached.add(parent);
    return [...this.commits.values()].filter((commit) => reached.has(commit.sha));
  }

  /** Commits straight to a branch. With `onto`, it is a force push. */
  push(changes: FileChanges, { branch = 'main', onto = '' } = {}): WorkflowEvent {
    const parent = this.tip(onto || (this.branches.has(branch) ? branch : 'main'));
    return this.advance(branch, this.commit([parent.sha], changed(parent.files, changes)));
  }

  open(changes: FileChanges, { author = 'alice', base = 'main', fork = false } = {}): PullRequest {
    const pullRequest: PullRequest = {
      ...{ number: this.nextNumber(), author, base, fork, state: 'OPEN', head: this.tip(base).sha },
      ...{ changes: [], labels: [], comments: [], reviews: [] },
    };
    this.pullRequests.push(pullRequest);
    this.addCommit(pullRequest, changes);
    return pullRequest;
  }

  addCommit(pullRequest: PullRequest, changes: FileChanges): void {
    pullRequest.changes.push(changes);
    const head = this.commitAt(pullRequest.head);
    pullRequest.head = this.commit([head.sha], changed(head.files, changes), pullRequest).sha;
  }

  review(pullRequest: PullRequest, author: string, state: Review['state'] = 'APPROVED', canPush = true): void {
    pullRequest.reviews.push({ author, state, commit: pullRequest.head, submittedAt: this.now(), canPush });
  }

  comment(thread: { comments: Post[] }, author: string, body: string): Post {
    const post = { id: this.nextId(), author, body, createdAt: this.now() };
    thread.comments.push(post);
    return post;
  }

  edit(post: Post, editor: string, body: string): void {
    Object.assign(post, { body, editor, editedAt: this.now() });
  }

  /** Merges, and returns the push that follows. */
  merge(pullRequest: PullRequest, method: MergeMethod = 'merge'): WorkflowEvent {
    let tip = this.tip(pullRequest.base);
    for (const changes of method === 'rebase' ? pullRequest.changes.map((one) => [one]) : [pullRequest.changes]) {
      const parents = method === 'merge' ? [tip.sha, pullRequest.head] : [tip.sha];
      tip = this.commit(parents, changed(tip.files, ...changes), pullRequest);
    }
    this.markMerged(pullRequest, tip.sha);
    return this.advance(pullRequest.base, tip);
  }

  /** Adds to the merge queue of `main`, and returns the `merge_group` event. */
  enqueue(pullRequest: PullRequest): WorkflowEvent {
    const base = this.tip(this.mergeQueue.at(-1)?.commit);
    const { sha } = this.commit([base.sha], changed(base.files, ...pullRequest.changes), pullRequest);
    this.mergeQueue.push({ pullRequest, commit: sha });
    const ref = `refs/heads/gh-readonly-queue/main/pr-${pullRequest.number}-${base.sha}`;
    const group = { head_sha: sha, head_ref: ref, base_sha: base.sha, base_ref: 'refs/heads/main' };
    return this.event('merge_group', sha, ref, { action: 'checks_requested', merge_group: group });
  }

  /** Lands the whole queue in one push. */
  mergeQueued(): WorkflowEvent {
    const queue = this.mergeQueue.splice(0);
    for (const { pullRequest, commit } of queue) this.markMerged(pullRequest, commit);
    return this.advance('main', this.tip(queue.at(-1)?.commit));
  }

  pullRequestEvent(pullRequest: PullRequest, name = 'pull_request', action = 'synchronize'): WorkflowEvent {
    const { number, author, base, fork, head, state, mergeCommit } = pullRequest;
    const payload = {
      action: state === 'OPEN' || name === 'pull_request_review' ? action : 'closed',
      pull_request: {
        number,
        state: state === 'OPEN' ? 'open' : 'closed',
        merged: state === 'MERGED',
        user: { login: author },
        head: { sha: head, ref: `change-${number}`, repo: { full_name: fork ? `${author}/fork` : this.fullName } },
        base: { sha: this.tip(base).sha, ref: base, repo: { full_name: this.fullName } },
      },
    };
    if (name === 'pull_request_target') return this.event(name, this.tip().sha, 'refs/heads/main', payload, author);
    if (mergeCommit) return this.event(name, mergeCommit, `refs/heads/${base}`, payload, author);
    // A push renews the test merge. A review or a label gets the one that there is, however far the base has moved.
    if (action === 'synchronize' || !pullRequest.testMerge) {
      const { sha, files } = this.tip(base);
      pullRequest.testMerge = this.commit([sha, head], changed(files, ...pullRequest.changes)).sha;
    }
    return this.event(name, pullRequest.testMerge, `refs/pull/${number}/merge`, payload, author);
  }

  /** An event at the tip of a branch, such as `workflow_dispatch` or `schedule`. */
  branchEvent(name: string, branch = 'main'): WorkflowEvent {
    // The payload of a scheduled run says nothing of the repository.
    const payload = name === 'schedule' ? { schedule: '0 6 * * *', repository: undefined } : {};
    return this.event(name, this.tip(branch).sha, `refs/heads/${branch}`, payload);
  }

  private markMerged(pullRequest: PullRequest, mergeCommit: string): void {
    Object.assign(pullRequest, { state: 'MERGED', mergeCommit, mergedAt: this.now() });
  }

  private commit(parents: string[], files: Files, pullRequest?: PullRequest): Commit {
    const sha = createHash('sha1').update(`commit ${this.nextId()}`).digest('hex');
    const commit = { sha, parents, files, pullRequest };
    this.commits.set(sha, commit);
    return commit;
  }

  private advance(branch: string, { sha }: Commit): WorkflowEvent {
    const before = this.branches.get(branch) ?? '0'.repeat(40);
    this.branches.set(branch, sha);
    const ref = `refs/heads/${branch}`;
    const known = new Set(this.commits.has(before) ? this.history(before) : []);
    const commits = this.history(sha).flatMap((commit) => (known.has(commit) ? [] : [{ id: commit.sha }]));
    return this.event('push', sha, ref, { ref, before, after: sha, deleted: false, commits });
  }

  private event(name: string, sha: string, ref: string, payload: object, actor = 'alice'): WorkflowEvent {
    const repository = {
      name: this.name,
      full_name: this.fullName,
      owner: { login: this.owner },
      default_branch: 'main',
    };
    return { name, runId: this.nextId(), sha, ref, actor, payload: { repository, ...payload } };
  }
}
