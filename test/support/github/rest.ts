// The REST routes that the action may call, by their names in GitHub's description.
import { ApiError, type Caller, demand } from './access.ts';
import type { Commit, Issue, Post, Repository } from './repository.ts';

export interface RestRequest {
  repository: Repository;
  caller: Caller;
  url: URL;
  params: Record<string, string>;
  body: Record<string, unknown>;
}

export interface RestResponse {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

export const SERVER_URL = 'https://github.example';
const BODY_LIMIT = 65_536;
const DESCRIPTION_LIMIT = 140;

function found<T>(value: T | undefined): T {
  if (value === undefined) throw new ApiError(404, 'Not Found');
  return value;
}

function limited(value: unknown, limit: number): string {
  const text = String(value ?? '');
  if ([...text].length <= limit) return text;
  throw new ApiError(422, `Validation Failed: too long (maximum is ${limit} characters)`);
}

function paged<T>(url: URL, items: T[], wrap: (page: T[]) => unknown = (page) => page): RestResponse {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  return {
    headers: page * size < items.length ? { link: `<${next}>; rel="next"` } : {},
    body: wrap(items.slice((page - 1) * size, page * size)),
  };
}

export function commentUrl(repository: Repository, number: number, { id }: Post): string {
  return `${SERVER_URL}/${repository.fullName}/issues/${number}#issuecomment-${id}`;
}

export function issueUrl(repository: Repository, { number }: Issue): string {
  return `${SERVER_URL}/${repository.fullName}/issues/${number}`;
}

const commitJson = ({ sha }: Commit) => ({ sha, node_id: `C_${sha}` });
const resolve = (repository: Repository, ref = '') =>
  found(repository.commits.get(repository.branches.get(ref) ?? ref));
const threadsOf = (repository: Repository) => [...repository.pullRequests, ...repository.issues];

export const ROUTES: Record<string, (request: RestRequest) => RestResponse> = {
  'GET /repos/{owner}/{repo}/commits': ({ repository, caller, url }) => {
    demand(caller, 'contents', 'read');
    const { sha } = resolve(repository, url.searchParams.get('sha') ?? 'main');
    return paged(url, repository.history(sha).reverse().map(commitJson));
  },

  'GET /repos/{owner}/{repo}/compare/{basehead}': ({ repository, caller, url, params }) => {
    demand(caller, 'contents', 'read');
    const [base = [], head = []] = String(params.basehead)
      .split('...')
      .map((ref) => repository.history(resolve(repository, ref).sha));
    const ahead = head.filter((commit) => !base.includes(commit));
    const behind = base.filter((commit) => !head.includes(commit));
    const status = [
      ['identical', 'behind'],
      ['ahead', 'diverged'],
    ][Math.sign(ahead.length)]?.[Math.sign(behind.length)];
    const counts = { ahead_by: ahead.length, behind_by: behind.length, total_commits: ahead.length };
    // This route may name no next page.
    return { body: paged(url, ahead.map(commitJson), (commits) => ({ status, ...counts, commits })).body };
  },

  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': ({ repository, caller, params, body }) => {
    const thread = found(threadsOf(repository).find(({ number }) => number === Number(params.issue_number)));
    demand(caller, 'head' in thread ? 'pull-requests' : 'issues', 'write');
    const post = repository.comment(thread, caller.login, limited(body.body, BODY_LIMIT));
    return { status: 201, body: { id: post.id, html_url: commentUrl(repository, thread.number, post) } };
  },

  'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}': ({ repository, caller, params, body }) => {
    const { thread, post } = writableComment(repository, caller, Number(params.comment_id));
    repository.edit(post, caller.login, limited(body.body, BODY_LIMIT));
    return { body: { id: post.id, html_url: commentUrl(repository, thread.number, post) } };
  },

  'DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}': ({ repository, caller, params }) => {
    const { thread, post } = writableComment(repository, caller, Number(params.comment_id));
    thread.comments.splice(thread.comments.indexOf(post), 1);
    return { status: 204, body: undefined };
  },

  'POST /repos/{owner}/{repo}/issues': ({ repository, caller, body }) => {
    demand(caller, 'issues', 'write');
    const issue: Issue = {
      ...{ id: repository.nextId(), number: repository.nextNumber(), author: caller.login, state: 'open' },
      ...{ title: limited(body.title, 256), body: limited(body.body, BODY_LIMIT) },
      ...{ createdAt: repository.now(), comments: [] },
    };
    repository.issues.push(issue);
    return { status: 201, body: { number: issue.number, html_url: issueUrl(repository, issue) } };
  },

  'PATCH /repos/{owner}/{repo}/issues/{issue_number}': ({ repository, caller, params, body }) => {
    demand(caller, 'issues', 'write');
    const issue = found(repository.issues.find(({ number }) => number === Number(params.issue_number)));
    if (body.body !== undefined) repository.edit(issue, caller.login, limited(body.body, BODY_LIMIT));
    if (body.state !== undefined) issue.state = body.state as Issue['state'];
    return { body: { number: issue.number, html_url: issueUrl(repository, issue) } };
  },

  'POST /repos/{owner}/{repo}/statuses/{sha}': ({ repository, caller, params, body }) => {
    demand(caller, 'statuses', 'write');
    const description = limited(body.description, DESCRIPTION_LIMIT);
    const { sha } = resolve(repository, params.sha);
    repository.statuses.push({ sha, context: limited(body.context, 255), state: String(body.state), description });
    return { status: 201, body: { id: repository.nextId() } };
  },

  'GET /repos/{owner}/{repo}/deployments': ({ repository, caller, url }) => {
    demand(caller, 'deployments', 'read');
    const wanted = repository.deployments.filter((deployment) =>
      (['sha', 'environment', 'task'] as const).every((key) =>
        [null, deployment[key]].includes(url.searchParams.get(key)),
      ),
    );
    return paged(url, wanted.toReversed());
  },

  'POST /repos/{owner}/{repo}/deployments': ({ repository, caller, body }) => {
    demand(caller, 'deployments', 'write');
    if (body.auto_merge !== false || !Array.isArray(body.required_contexts)) {
      throw new ApiError(409, 'Conflict: Commit status checks failed');
    }
    const deployment = {
      ...{ id: repository.nextId(), sha: resolve(repository, String(body.ref)).sha, statuses: [] },
      ...{ environment: String(body.environment), task: String(body.task), payload: body.payload },
      ...(body.transient_environment === true && { transient: true }),
    };
    repository.deployments.push(deployment);
    return { status: 201, body: deployment };
  },

  'GET /repos/{owner}/{repo}/deployments/{deployment_id}/statuses': ({ repository, caller, params, url }) => {
    demand(caller, 'deployments', 'read');
    const { statuses } = found(repository.deployments.find(({ id }) => id === Number(params.deployment_id)));
    return paged(url, statuses.toReversed());
  },

  'POST /repos/{owner}/{repo}/deployments/{deployment_id}/statuses': ({ repository, caller, params, body }) => {
    demand(caller, 'deployments', 'write');
    const { statuses } = found(repository.deployments.find(({ id }) => id === Number(params.deployment_id)));
    statuses.push({ state: String(body.state), description: limited(body.description, DESCRIPTION_LIMIT) });
    return { status: 201, body: { id: repository.nextId() } };
  },
};

function writableComment(repository: Repository, caller: Caller, id: number) {
  const thread = found(threadsOf(repository).find(({ comments }) => comments.some((post) => post.id === id)));
  demand(caller, 'head' in thread ? 'pull-requests' : 'issues', 'write');
  return { thread, post: found(thread.comments.find((post) => post.id === id)) };
}
