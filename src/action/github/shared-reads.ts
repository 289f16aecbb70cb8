import type { GitHubClient } from './client.ts';
import { branchTip, type CommitRef, type Merge, mergesAmong } from './history.ts';
import { type PullRequest, queuedUpTo, readPullRequest } from './pull-requests.ts';

/** What GitHub says at one moment of things that can change. Each is asked once, however many targets need it. */
export class SharedReads {
  private readonly github: GitHubClient;
  private readonly answers = new Map<string, Promise<unknown>>();
  private following: SharedReads | undefined;

  constructor(github: GitHubClient) {
    this.github = github;
  }

  /** For asking again after a wait. The targets share those answers too. */
  get next(): SharedReads {
    this.following ??= new SharedReads(this.github);
    return this.following;
  }

  pullRequest(number: number): Promise<PullRequest> {
    return this.once(`pull ${number}`, () => readPullRequest(this.github, number));
  }

  queuedUpTo(branch: string, last: number): Promise<number[]> {
    return this.once(`queue ${branch} ${last}`, () => queuedUpTo(this.github, branch, last));
  }

  mergesAmong(commits: CommitRef[], branch: string): Promise<Merge[]> {
    const shas = commits.map(({ sha }) => sha).join();
    return this.once(`merges ${branch} ${shas}`, () => mergesAmong(this.github, commits, branch));
  }

  branchTip(branch: string): Promise<string | undefined> {
    return this.once(`tip ${branch}`, () => branchTip(this.github, branch));
  }

  private once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.answers.has(key)) this.answers.set(key, read());
    return this.answers.get(key) as Promise<T>;
  }
}
