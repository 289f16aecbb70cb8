import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlaneInfo } from './control-plane.ts';

export interface ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
  body: string;
  watch: boolean;
  /** Anything but a read or a dry run. */
  write: boolean;
  /** `Date.now()` on arrival. */
  at: number;
}

export type Fault =
  /** Answers in the server's place: with a Status, or with `body` as a load balancer would. */
  | { status: number; retryAfter?: number; message?: string; body?: string }
  | { delayMs: number }
  /** Drops the connection without forwarding the request. */
  | 'reset'
  /** Lets the server carry the request out, then drops the connection. */
  | 'lose-answer'
  /** Drops the connection halfway through the answer. */
  | 'truncate'
  | 'hang'
  /** Ends a watch as the server does when its resource version is too old: 200, then an ERROR event of 410. */
  | 'expire';

export interface Rule {
  /** A pattern is tried on `METHOD /path?query`. Default: every request. */
  match?: RegExp | ((request: ProxiedRequest) => boolean);
  /** Matches to let through first. */
  skip?: number;
  /** Matches to act on. Default: all. */
  times?: number;
  /** Awaited before the fault, or before the request is forwarded. */
  run?: (request: ProxiedRequest) => unknown;
  fault?: Fault;
}

export interface FaultProxy {
  /** Use it as a kubeconfig's `server`, with a token: client certificates do not pass through. */
  url: string;
  requests: ProxiedRequest[];
  /** The first rule that acts on a request decides. `hits` counts how often this one did. */
  add(rule: Rule): { readonly hits: number };
  /** Removes every rule. */
  clear(): void;
  openWatches(): number;
  /** Breaks the open watches: by dropping their connections, or with a 410 event. */
  cutWatches(how?: 'reset' | 'expire'): void;
  /** The most requests, other than watches, that were in flight at once. */
  peakConcurrency(): number;
  close(): Promise<void>;
}

const REASONS: Record<number, string> = {
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  409: 'Conflict',
  410: 'Expired',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

function statusOf(code: number, message = `injected fault ${code}`): object {
  return { apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Failure', reason: REASONS[code], message, code };
}

const EXPIRED_EVENT = `${JSON.stringify({ type: 'ERROR', object: statusOf(410, 'too old resource version') })}\n`;

async function read(incoming: IncomingMessage): Promise<ProxiedRequest> {
  const { method = 'GET', headers } = incoming;
  const { pathname: path, searchParams: query } = new URL(incoming.url ?? '/', 'https://127.0.0.1');
  const watch = ['1', 'true'].includes(query.get('watch') ?? '');
  const write = method !== 'GET' && !query.has('dryRun');
  return { method, path, query, headers, watch, write, at: Date.now(), body: (await buffer(incoming)).toString() };
}

function matches({ match }: Rule, seen: ProxiedRequest): boolean {
  if (match instanceof RegExp)
    return match.test(`${seen.method} ${seen.path}${seen.query.size ? `?${seen.query}` : ''}`);
  return match?.(seen) ?? true;
}

/** Acts out a fault that keeps the request from the server. Returns false for any other fault. */
function answerInstead(response: ServerResponse, fault: Fault): boolean {
  if (typeof fault === 'object') {
    if (!('status' in fault)) return false;
    if (fault.retryAfter !== undefined) response.setHeader('retry-after', fault.retryAfter);
    response.writeHead(fault.status, { 'content-type': fault.body === undefined ? 'application/json' : 'text/html' });
    response.end(fault.body ?? JSON.stringify(statusOf(fault.status, fault.message)));
    return true;
  }
  if (fault === 'reset') response.destroy();
  if (fault === 'expire') response.writeHead(200, { 'content-type': 'application/json' }).end(EXPIRED_EVENT);
  return ['hang', 'reset', 'expire'].includes(fault);
}

/** A TLS proxy on loopback in front of the API server, which records requests and breaks the chosen ones. */
export async function startFaultProxy({ url, ca, serving }: ControlPlaneInfo): Promise<FaultProxy> {
  const agent = new Agent({ ca, keepAlive: true });
  const requests: ProxiedRequest[] = [];
  const watches = new Map<ServerResponse, IncomingMessage>();
  const load = { now: 0, peak: 0 };
  let rules: (Rule & { seen: number; hits: number })[] = [];

  function ruleFor(seen: ProxiedRequest): Rule | undefined {
    const acting = rules
      .filter((rule) => matches(rule, seen))
      .filter((rule) => ++rule.seen > (rule.skip ?? 0) && rule.hits < (rule.times ?? Infinity))[0];
    if (acting) acting.hits++;
    return acting;
  }

  async function forward(target: string, seen: ProxiedRequest, response: ServerResponse, fault?: Fault): Promise<void> {
    const outgoing = request(url + target, { method: seen.method, headers: seen.headers, agent });
    outgoing.on('error', () => response.writableEnded || response.destroy());
    const [answer] = (await once(outgoing.end(seen.body), 'response')) as [IncomingMessage];
    if (fault === 'lose-answer' || response.destroyed) {
      answer.destroy();
      response.destroy();
      return;
    }
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    if (fault === 'truncate') {
      const [chunk] = await once(answer, 'data');
      answer.destroy();
      response.write(chunk.subarray(0, chunk.length >> 1), () => response.destroy());
      return;
    }
    if (seen.watch) watches.set(response, answer);
    response.on('close', () => watches.delete(response) && answer.destroy());
    answer.on('error', () => response.writableEnded || response.destroy()).pipe(response);
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const seen = await read(incoming);
    requests.push(seen);
    if (!seen.watch) {
      load.peak = Math.max(load.peak, ++load.now);
      response.on('close', () => load.now--);
    }
    const { run, fault } = ruleFor(seen) ?? {};
    await run?.(seen);
    if (fault && answerInstead(response, fault)) return;
    if (typeof fault === 'object' && 'delayMs' in fault) await sleep(fault.delayMs);
    await forward(incoming.url ?? '/', seen, response, fault);
  }

  const server = createServer(serving, (incoming, response) =>
    handle(incoming, response).catch(() => response.destroy()),
  );
  // Idle connections stay open, so that only a rule breaks one.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    add(rule) {
      const counted = { ...rule, seen: 0, hits: 0 };
      rules.push(counted);
      return counted;
    },
    clear() {
      rules = [];
    },
    openWatches: () => watches.size,
    cutWatches(how = 'reset') {
      for (const [response, answer] of watches) {
        answer.unpipe(response);
        if (how === 'expire') response.end(EXPIRED_EVENT);
        else response.destroy();
      }
    },
    peakConcurrency: () => load.peak,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}
