// Every call to GitHub goes through here: API version, deadline, retries, and errors that name the permission.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { getOctokit } from '@actions/github';
import { formatDuration } from '../../base/duration.ts';
import { messageOf, TazunaError } from '../../base/errors.ts';
import type { WorkflowRun } from '../workflow/event.ts';
import { classifyFailure, type Failure, TruncatedResponse } from './failures.ts';

type Octokit = ReturnType<typeof getOctokit>;

/** Why a call is made, as in "Cannot ...", and the entry of `permissions` that it needs. */
export interface Purpose {
  to: string;
  permission: `${'contents' | 'pull-requests' | 'issues' | 'statuses' | 'deployments'}: ${'read' | 'write'}`;
}

export interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

const API_VERSION = '2022-11-28';
const REQUEST_TIMEOUT_MS = 30_000;
const RETRY_WAITS_MS = [500, 2000, 6000];
const LONGEST_RATE_LIMIT_WAIT_MS = 15 * 60_000;

class GitHubError extends TazunaError {
  readonly kind: Failure['kind'];

  constructor({ to, permission }: Purpose, failure: Failure, cause: unknown) {
    const remedies: Partial<Record<Failure['kind'], string>> = {
      forbidden: `Add \`${permission}\` to the job's permissions.`,
      unauthorized: 'Check the github-token input.',
      transient: 'Run the job again when GitHub has recovered.',
    };
    const remedy =
      failure.kind === 'rate-limit'
        ? `Run the job again in ${formatDuration(failure.waitMs)}.`
        : remedies[failure.kind];
    const reason = messageOf(cause).replace(/^Request failed due to following response errors:\s*- /, '');
    super('github', `Cannot ${to}: ${reason.split('\n')[0]?.slice(0, 300)}`, { remedy, cause });
    this.kind = failure.kind;
  }
}

export function failedAs(kind: Failure['kind'], thrown: unknown): boolean {
  return thrown instanceof GitHubError && thrown.kind === kind;
}

/** Resolves to undefined when GitHub answers "not found". */
export function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((thrown: unknown) => (failedAs('not-found', thrown) ? undefined : Promise.reject(thrown)));
}

function waitBefore(retry: number, failure: Failure): number | undefined {
  const backoff = RETRY_WAITS_MS[retry];
  if (backoff === undefined || failure.kind === 'transient') return backoff;
  return failure.kind === 'rate-limit' && failure.waitMs <= LONGEST_RATE_LIMIT_WAIT_MS ? failure.waitMs : undefined;
}

export class GitHubClient {
  readonly repository: { owner: string; repo: string };
  private readonly octokit: Octokit | undefined;
  private readonly graphqlBase: string;
  private readonly signal: AbortSignal;

  /** Once `signal` aborts, each call is still tried once, so that a cancelled run can report. */
  constructor(run: WorkflowRun, token: string | undefined, signal: AbortSignal) {
    this.repository = { owner: run.owner, repo: run.repo };
    this.graphqlBase = run.graphqlUrl.replace(/\/graphql$/, '');
    this.signal = signal;
    this.octokit = token ? getOctokit(token, { baseUrl: run.apiUrl, userAgent: 'tazuna-action' }) : undefined;
    this.octokit?.hook.before('request', (options) => {
      options.headers['x-github-api-version'] = API_VERSION;
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
    });
    // Octokit returns a truncated response as text, without an error.
    this.octokit?.hook.after('request', ({ status, data }) => {
      if (status !== 204 && typeof data !== 'object') throw new TruncatedResponse('its answer was not JSON');
    });
  }

  /** For a request that must not take effect twice, `findEffect` checks before each retry whether it already has. */
  async call<T>(
    purpose: Purpose,
    request: (octokit: Octokit) => Promise<T>,
    findEffect?: () => Promise<T | undefined>,
  ): Promise<T> {
    if (!this.octokit) throw new GitHubError(purpose, { kind: 'unauthorized' }, 'there is no token');
    for (let retry = 0; ; retry++) {
      try {
        return await request(this.octokit);
      } catch (thrown) {
        const failure = classifyFailure(thrown, Date.now());
        const waitMs = waitBefore(retry, failure);
        if (waitMs === undefined || this.signal.aborted) throw new GitHubError(purpose, failure, thrown);
        await this.waitToRetry(failure, waitMs);
        const effect = failure.kind === 'transient' ? await findEffect?.() : undefined;
        if (effect !== undefined) return effect;
      }
    }
  }

  private async waitToRetry({ kind }: Failure, waitMs: number): Promise<void> {
    const what = kind === 'rate-limit' ? "GitHub's rate limit was reached" : 'GitHub did not answer';
    core.info(`${what}. Trying again in ${formatDuration(waitMs)}.`);
    await sleep(waitMs, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  query<T>(purpose: Purpose, query: string, variables: object): Promise<T> {
    return this.call(purpose, (octokit) => octokit.graphql<T>(query, { ...variables, baseUrl: this.graphqlBase }));
  }

  /** All nodes of a connection. The query takes `$after`. */
  async queryPages<Data, Node>(
    purpose: Purpose,
    query: string,
    variables: object,
    pageIn: (data: Data) => Page<Node>,
  ): Promise<Node[]> {
    const nodes: Node[] = [];
    for (let after: string | null = null; ; ) {
      const page: Page<Node> = pageIn(await this.query<Data>(purpose, query, { ...variables, after }));
      nodes.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return nodes;
      after = page.pageInfo.endCursor;
    }
  }
}
