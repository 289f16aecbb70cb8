// Comments and issues. They are read through GraphQL, because REST does not say who edited one.
import { type GitHubClient, PAGE_INFO, type Page, type Purpose } from './client.ts';

/** Sources differ on whether GitHub counts characters or bytes. This many UTF-16 units fit either way. */
export const POST_LIMIT = 65_536;

/** A comment or issue that this token's identity wrote. */
export interface Post {
  /** A comment's ID, or an issue's number. */
  id: number;
  url: string;
  body: string;
  /** When its text was last written, by GitHub's clock. */
  writtenAt: string;
  /** Set when the last edit was someone else's. */
  editedBy?: string;
  hidden: boolean;
}

interface Actor {
  __typename: string;
  login: string;
}

interface PostNode {
  id: string | number;
  url: string;
  body: string;
  viewerDidAuthor: boolean;
  author: Actor | null;
  editor: Actor | null;
  createdAt: string;
  lastEditedAt: string | null;
  isMinimized?: boolean;
}

const POST_FIELDS =
  'url body viewerDidAuthor author { __typename login } editor { __typename login } createdAt lastEditedAt';

const COMMENTS = `query Comments($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    comments(first: 100, after: $after) { nodes { id: fullDatabaseId isMinimized ${POST_FIELDS} } ${PAGE_INFO} }
  } }
}`;

const OPEN_ISSUES = `query OpenIssues($owner: String!, $repo: String!, $after: String) {
  repository(owner: $owner, name: $repo) {
    issues(first: 100, after: $after, states: [OPEN]) { nodes { id: number ${POST_FIELDS} } ${PAGE_INFO} }
  }
}`;

function ownPosts(nodes: PostNode[]): Post[] {
  return nodes
    .filter((node) => node.viewerDidAuthor)
    .map(({ id, url, body, author, editor, createdAt, lastEditedAt, isMinimized = false }) => {
      const byAuthor = editor !== null && editor.login === author?.login && editor.__typename === author.__typename;
      const editedBy = lastEditedAt && !byAuthor ? (editor?.login ?? 'a deleted account') : undefined;
      return { id: Number(id), url, body, writtenAt: lastEditedAt ?? createdAt, editedBy, hidden: isMinimized };
    });
}

/** Oldest first. */
export async function listOwnComments(github: GitHubClient, number: number): Promise<Post[]> {
  const nodes = await github.queryPages(
    { to: `read the comments of #${number}`, permission: 'pull-requests: read' },
    COMMENTS,
    { ...github.repository, number },
    (data: { repository: { pullRequest: { comments: Page<PostNode> } } }) => data.repository.pullRequest.comments,
  );
  return ownPosts(nodes);
}

function commenting(number: number): Purpose {
  return { to: `comment on #${number}`, permission: 'pull-requests: write' };
}

/** Edits `existing`, or adds a comment if there is none or it is hidden. Returns the URL. */
export function writeComment(github: GitHubClient, number: number, body: string, existing?: Post): Promise<string> {
  const { repository } = github;
  return github.call(
    commenting(number),
    async ({ rest }) => {
      const { data } =
        existing && !existing.hidden
          ? await rest.issues.updateComment({ ...repository, comment_id: existing.id, body })
          : await rest.issues.createComment({ ...repository, issue_number: number, body });
      return data.html_url;
    },
    async () => urlOfSame(await listOwnComments(github, number), body),
  );
}

export async function deleteComment(github: GitHubClient, number: number, { id }: Post): Promise<void> {
  await github.call(commenting(number), ({ rest }) =>
    rest.issues.deleteComment({ ...github.repository, comment_id: id }),
  );
}

export async function listOwnOpenIssues(github: GitHubClient): Promise<Post[]> {
  const nodes = await github.queryPages(
    { to: 'look for the drift issue', permission: 'issues: write' },
    OPEN_ISSUES,
    github.repository,
    (data: { repository: { issues: Page<PostNode> } }) => data.repository.issues,
  );
  return ownPosts(nodes);
}

/** Edits `existing`, or opens an issue. Returns its URL. */
export function writeIssue(github: GitHubClient, title: string, body: string, existing?: Post): Promise<string> {
  const { repository } = github;
  return github.call(
    { to: 'write the drift issue', permission: 'issues: write' },
    async ({ rest }) => {
      const { data } = existing
        ? await rest.issues.update({ ...repository, issue_number: existing.id, body })
        : await rest.issues.create({ ...repository, title, body });
      return data.html_url;
    },
    async () => urlOfSame(await listOwnOpenIssues(github), body),
  );
}

export async function closeIssue(github: GitHubClient, { id }: Post, body: string): Promise<void> {
  await github.call({ to: `close #${id}`, permission: 'issues: write' }, ({ rest }) =>
    rest.issues.update({ ...github.repository, issue_number: id, body, state: 'closed', state_reason: 'completed' }),
  );
}

function urlOfSame(posts: Post[], body: string): string | undefined {
  return posts.find((post) => post.body.trim() === body.trim() && !post.editedBy && !post.hidden)?.url;
}
