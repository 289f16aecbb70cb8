// Runs queries with the reference implementation of GraphQL, against GitHub's published schema.
import { readFileSync } from 'node:fs';
import { buildSchema, execute, type GraphQLSchema, parse, validate } from 'graphql';
import { ApiError, type Caller, demand } from './access.ts';
import type { Post, PullRequest, Repository } from './repository.ts';
import { commentUrl, issueUrl } from './rest.ts';

const SCHEMA = new URL('../../../node_modules/@octokit/graphql-schema/schema.graphql', import.meta.url);
const PAGE_LIMIT = 100;
let schema: GraphQLSchema | undefined;

interface Viewpoint {
  repository: Repository;
  caller: Caller;
  /** Whether the index from commits to pull requests has yet to learn of this one. */
  unindexed: (pullRequest: PullRequest) => boolean;
}

function connection<T>(items: T[], view: (item: T) => unknown) {
  return ({ first, after }: { first?: number; after?: string }) => {
    if (!first || first > PAGE_LIMIT) throw new Error(`\`first\` must be between 1 and ${PAGE_LIMIT}`);
    const start = Number(after ?? 0);
    const pageInfo = { hasNextPage: start + first < items.length, endCursor: String(start + first) };
    return { nodes: items.slice(start, start + first).map(view), pageInfo };
  };
}

/** GraphQL names a bot without the suffix that REST gives it. */
function actor(login: string | undefined) {
  return login && { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login: login.replace('[bot]', '') };
}

function postView({ caller }: Viewpoint, post: Post) {
  return {
    ...{ fullDatabaseId: String(post.id), body: post.body, isMinimized: post.minimized ?? false },
    ...{ author: actor(post.author), editor: actor(post.editor), viewerDidAuthor: post.author === caller.login },
    ...{ createdAt: post.createdAt, lastEditedAt: post.editedAt },
  };
}

function pullRequestView(viewpoint: Viewpoint, pullRequest: PullRequest) {
  const { repository, caller } = viewpoint;
  const { number, state, mergedAt, mergeCommit } = pullRequest;
  demand(caller, 'pull-requests', 'read');
  return {
    ...{ number, state, mergedAt, author: actor(pullRequest.author), mergeCommit: mergeCommit && { oid: mergeCommit } },
    ...{ headRefOid: pullRequest.head, baseRefName: pullRequest.base },
    baseRepository: { nameWithOwner: repository.fullName },
    labels: connection(pullRequest.labels, (name) => ({ name })),
    comments: connection(pullRequest.comments, (post) => ({
      ...postView(viewpoint, post),
      url: commentUrl(repository, number, post),
    })),
    reviews: connection(pullRequest.reviews, ({ author, state, commit, submittedAt, canPush }) => ({
      ...{ author: actor(author), state, submittedAt, commit: { oid: commit }, authorCanPushToRepository: canPush },
    })),
  };
}

function commitView(viewpoint: Viewpoint, sha: string) {
  demand(viewpoint.caller, 'contents', 'read');
  const { pullRequest } = viewpoint.repository.commitAt(sha);
  const associated = pullRequest && !viewpoint.unindexed(pullRequest) ? [pullRequest] : [];
  return {
    __typename: 'Commit',
    oid: sha,
    associatedPullRequests: connection(associated, (one) => pullRequestView(viewpoint, one)),
  };
}

function rootView(viewpoint: Viewpoint) {
  const { repository, caller } = viewpoint;
  const repositoryView = {
    pullRequest: ({ number }: { number: number }) => {
      const pullRequest = repository.pullRequests.find((one) => one.number === number);
      if (!pullRequest) throw new ApiError(404, `Could not resolve to a PullRequest with the number of ${number}.`);
      return pullRequestView(viewpoint, pullRequest);
    },
    issues: (args: { states?: string[]; first?: number }) => {
      demand(caller, 'issues', 'read');
      const issues = repository.issues.filter(({ state }) => args.states?.includes(state.toUpperCase()) ?? true);
      return connection(issues, (issue) => ({
        ...postView(viewpoint, issue),
        ...{ number: issue.number, url: issueUrl(repository, issue) },
      }))(args);
    },
    ref: ({ qualifiedName }: { qualifiedName: string }) => {
      const sha = repository.branches.get(qualifiedName.replace('refs/heads/', ''));
      return sha && { target: commitView(viewpoint, sha) };
    },
    mergeQueue: {
      entries: connection(repository.mergeQueue, (entry) => ({
        position: repository.mergeQueue.indexOf(entry) + 1,
        pullRequest: pullRequestView(viewpoint, entry.pullRequest),
      })),
    },
  };
  return {
    repository: ({ owner, name }: Record<string, string>) =>
      `${owner}/${name}` === repository.fullName ? repositoryView : null,
    nodes: ({ ids }: { ids: string[] }) => {
      if (ids.length > PAGE_LIMIT) throw new Error(`You may not provide more than ${PAGE_LIMIT} node ids`);
      return ids.map((id) => commitView(viewpoint, id.replace('C_', '')));
    },
  };
}

/** `faults` lists what GitHub would reject whatever the repository holds. */
export async function answerQuery(viewpoint: Viewpoint, request: Record<string, unknown>) {
  schema ??= buildSchema(readFileSync(SCHEMA, 'utf8'), { assumeValid: true, noLocation: true });
  const document = parse(String(request.query));
  const invalid = validate(schema, document);
  const variableValues = request.variables as Record<string, unknown>;
  const { data, errors = [] } =
    invalid.length > 0
      ? { data: undefined, errors: invalid }
      : await execute({ schema, document, variableValues, rootValue: rootView(viewpoint) });
  const typed = errors.map(({ message, path, originalError: cause }) => ({
    message,
    path,
    type: cause instanceof ApiError ? (cause.status === 403 ? 'FORBIDDEN' : 'NOT_FOUND') : undefined,
  }));
  return {
    body: { data, ...(typed.length > 0 ? { errors: typed } : {}) },
    faults: typed.filter(({ type }) => !type).map(({ message }) => message),
  };
}
