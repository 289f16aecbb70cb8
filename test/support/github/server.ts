// A stand-in for GitHub's API on loopback.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { ALL_PERMISSIONS, ApiError, type Caller, type Permissions } from './access.ts';
import { answerQuery } from './graphql.ts';
import { requestFault } from './openapi.ts';
import { ACTIONS_BOT, type Files, type PullRequest, Repository } from './repository.ts';
import { type RestResponse, ROUTES } from './rest.ts';

type Answer = RestResponse | 'reset';

/** Answers in place of GitHub. */
export interface Fault {
  /** Against the route, such as `POST /repos/{owner}/{repo}/issues`, or `query Name` for GraphQL. */
  match: RegExp;
  response: () => Answer | Promise<Answer>;
  /** Once, unless given. */
  times?: number;
  /** The request takes effect, and only its answer is lost. */
  afterEffect?: boolean;
}

const resetSoon = () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${Math.ceil(Date.now() / 1000)}` });

export const RESPONSES = {
  badGateway: () => ({ status: 502, body: { message: 'Server Error' } }),
  connectionReset: () => 'reset',
  emptyAnswer: () => ({ body: undefined }),
  primaryLimit: () => ({ status: 403, headers: resetSoon(), body: { message: 'API rate limit exceeded' } }),
  secondaryLimit: () => ({
    status: 429,
    headers: { 'retry-after': '1' },
    body: { message: 'You have exceeded a secondary rate limit.' },
  }),
  graphqlLimit: () => ({
    headers: resetSoon(),
    body: { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded' }] },
  }),
} satisfies Record<string, Fault['response']>;

function matchRoute(method: string, path: string) {
  for (const [route, handler] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(`${method} ${path}`);
    const params = Object.entries(match?.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    if (match) return { route, handler, params: Object.fromEntries(params) as Record<string, string> };
  }
  return undefined;
}

export class GitHub {
  /** Each request so far, named as `Fault.match` sees it. */
  readonly requests: string[] = [];
  /** Requests that GitHub's own API descriptions do not allow. The runner fails a test that causes one. */
  readonly violations: string[] = [];
  readonly faults: Fault[] = [];
  /** For how many more lookups a pull request stays unknown to its commits. */
  readonly indexLag = new Map<PullRequest, number>();
  private readonly callers = new Map<string, Caller>();
  private readonly server = createServer(async (request, response) => {
    const answer = await this.answer(request).catch((error: Error): RestResponse => {
      if (!(error instanceof ApiError)) this.violations.push(`${request.method} ${request.url}: ${error.message}`);
      return { status: error instanceof ApiError ? error.status : 400, body: { message: error.message } };
    });
    if (answer === 'reset') return void request.socket.destroy();
    response.writeHead(answer.status ?? 200, { 'content-type': 'application/json', ...answer.headers });
    response.end(JSON.stringify(answer.body));
  });

  private constructor(
    readonly repository: Repository,
    private readonly enterprise: boolean,
  ) {}

  /** `files` is the first commit of `main`. With `enterprise`, the URLs are those of GitHub Enterprise Server. */
  static async start(files: Files = {}, { enterprise = false } = {}): Promise<GitHub> {
    const github = new GitHub(new Repository(files), enterprise);
    await once(github.server.listen(0, '127.0.0.1'), 'listening');
    return github;
  }

  get apiUrl(): string {
    return `${this.origin}${this.enterprise ? '/api/v3' : ''}`;
  }

  get graphqlUrl(): string {
    return `${this.origin}${this.enterprise ? '/api' : ''}/graphql`;
  }

  private get origin(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  issueToken(permissions: Permissions = ALL_PERMISSIONS, login = ACTIONS_BOT): string {
    const token = `ghs_${randomBytes(18).toString('hex')}`;
    this.callers.set(token, { login, permissions });
    return token;
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  private async answer(request: IncomingMessage): Promise<Answer> {
    const url = new URL(request.url ?? '', this.origin);
    const body = JSON.parse((await text(request)) || '{}') as Record<string, unknown>;
    const caller = this.callers.get(request.headers.authorization?.split(' ')[1] ?? '');
    if (!caller) throw new ApiError(401, 'Bad credentials');

    const { name, perform } =
      url.href === this.graphqlUrl ? this.graphqlCall(caller, body) : this.restCall(caller, request, url, body);
    this.requests.push(name);
    const fault = this.faults.find(({ match, times = 1 }) => times > 0 && match.test(name));
    if (!fault) return perform();
    fault.times = (fault.times ?? 1) - 1;
    if (fault.afterEffect) await perform();
    return fault.response();
  }

  private graphqlCall(caller: Caller, body: Record<string, unknown>) {
    const perform = async (): Promise<RestResponse> => {
      const lagging = new Set<PullRequest>();
      const unindexed = (one: PullRequest) => (this.indexLag.get(one) ?? 0) > 0 && Boolean(lagging.add(one));
      const answer = await answerQuery({ repository: this.repository, caller, unindexed }, body);
      for (const one of lagging) this.indexLag.set(one, (this.indexLag.get(one) ?? 0) - 1);
      this.violations.push(...answer.faults);
      return { body: answer.body };
    };
    return { name: /query \w+/.exec(String(body.query))?.[0] ?? 'query', perform };
  }

  private restCall(caller: Caller, request: IncomingMessage, url: URL, body: Record<string, unknown>) {
    const path = `${url.origin}${url.pathname}`.replace(this.apiUrl, '');
    const matched = matchRoute(request.method ?? '', path);
    if (!matched) throw new Error('the stand-in serves no such route');
    const { route, handler, params } = matched;
    if (request.headers['x-github-api-version'] !== '2022-11-28') throw new Error('no API version was named');
    const fault = requestFault(route, url.searchParams, body);
    if (fault) throw new Error(fault);
    if (`${params.owner}/${params.repo}` !== this.repository.fullName) throw new ApiError(404, 'Not Found');
    return { name: route, perform: async () => handler({ repository: this.repository, caller, url, params, body }) };
  }
}
