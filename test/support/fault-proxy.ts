import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { constants, createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlaneInfo } from './control-plane.ts';
import { type Connection, startLink } from './link.ts';

export interface ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  httpVersion: string;
  body: string;
  watch: boolean;
  /** Anything but a read or a dry run. */
  write: boolean;
  /** `Date.now()` on arrival. */
  at: number;
  /** Whether the whole answer has been sent, or the start of a watch, or the client has left. */
  answered: boolean;
}

export type Fault =
  /** Answers in the server's place: with a Status, or with `body` as a load balancer would. */
  | { status: number; retryAfter?: number; message?: string; body?: string }
  | { delayMs: number }
  /** Drops the connection without forwarding the request. Under HTTP/2, that breaks its other requests too. */
  | 'reset'
  /** HTTP/2 only: refuses this one stream. */
  | 'refuse-stream'
  /** HTTP/2 only: answers, but tells the client to use the connection no more, as a server that shuts down does. */
  | 'goaway'
  /** The connection stays open and carries nothing more, as when a load balancer forgets it. */
  | 'stall'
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
  /** How many connections were opened. */
  connections(): number;
  /** Drops every connection, and gives a client in this process the time to notice. */
  closeConnections(): Promise<void>;
  close(): Promise<void>;
}

export interface FaultProxyOptions {
  /** False for a server that speaks only HTTP/1.1. */
  http2?: boolean;
  /** The most streams on one HTTP/2 connection. */
  maxStreams?: number;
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

/** Leaves out the headers that belong to one connection, which HTTP/2 forbids. */
function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const isOwn = (name: string) => /^(:|connection$|keep-alive$|transfer-encoding$)/.test(name);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isOwn(name)));
}

async function read(incoming: Http2ServerRequest): Promise<ProxiedRequest> {
  const { method, httpVersion } = incoming;
  const headers = endToEnd(incoming.headers);
  const { pathname: path, searchParams: query } = new URL(incoming.url ?? '/', 'https://127.0.0.1');
  const watch = ['1', 'true'].includes(query.get('watch') ?? '');
  const write = method !== 'GET' && !query.has('dryRun');
  const seen = { method, path, query, headers, httpVersion, watch, write, at: Date.now(), answered: false };
  return { ...seen, body: (await buffer(incoming)).toString() };
}

function matches({ match }: Rule, seen: ProxiedRequest): boolean {
  if (match instanceof RegExp)
    return match.test(`${seen.method} ${seen.path}${seen.query.size ? `?${seen.query}` : ''}`);
  return match?.(seen) ?? true;
}

interface Exchange {
  seen: ProxiedRequest;
  response: Http2ServerResponse;
  connection: Connection;
}

/** Acts out a fault that keeps the request from the server. Returns false for any other fault. */
function answerInstead({ response, connection }: Exchange, fault: Fault): boolean {
  if (typeof fault === 'object') {
    if (!('status' in fault)) return false;
    if (fault.retryAfter !== undefined) response.setHeader('retry-after', fault.retryAfter);
    response.writeHead(fault.status, { 'content-type': fault.body === undefined ? 'application/json' : 'text/html' });
    response.end(fault.body ?? JSON.stringify(statusOf(fault.status, fault.message)));
    return true;
  }
  if (fault === 'reset') connection.drop();
  if (fault === 'stall') connection.stall();
  if (fault === 'refuse-stream') response.stream.close(constants.NGHTTP2_REFUSED_STREAM);
  if (fault === 'goaway') response.stream.session?.close();
  if (fault === 'expire') response.writeHead(200, { 'content-type': 'application/json' }).end(EXPIRED_EVENT);
  return ['hang', 'reset', 'stall', 'refuse-stream', 'expire'].includes(fault);
}

/**
 * A TLS proxy on loopback in front of the API server, which records requests and breaks the chosen ones. Like the
 * server, it speaks HTTP/2 with a client that can, and otherwise HTTP/1.1.
 */
export async function startFaultProxy(
  { url, ca, serving }: ControlPlaneInfo,
  { http2 = true, maxStreams = 100 }: FaultProxyOptions = {},
): Promise<FaultProxy> {
  const agent = new Agent({ ca, keepAlive: true });
  const requests: ProxiedRequest[] = [];
  const watches = new Map<Exchange, IncomingMessage>();
  const load = { now: 0, peak: 0 };
  let rules: (Rule & { seen: number; hits: number })[] = [];

  function ruleFor(seen: ProxiedRequest): Rule | undefined {
    const acting = rules
      .filter((rule) => matches(rule, seen))
      .filter((rule) => ++rule.seen > (rule.skip ?? 0) && rule.hits < (rule.times ?? Infinity))[0];
    if (acting) acting.hits++;
    return acting;
  }

  async function forward(target: string, exchange: Exchange, fault?: Fault): Promise<void> {
    const { seen, response, connection } = exchange;
    const outgoing = request(url + target, { method: seen.method, headers: seen.headers, agent });
    const passOnBreak = () =>
      seen.answered && !watches.has(exchange) ? undefined : response.destroy(new Error('The server broke off.'));
    outgoing.on('error', passOnBreak);
    const [answer] = (await once(outgoing.end(seen.body), 'response')) as [IncomingMessage];
    if (fault === 'lose-answer') connection.drop();
    if (fault === 'lose-answer' || seen.answered) return void answer.destroy();
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
    if (seen.httpVersion !== '2.0') (response as unknown as ServerResponse).flushHeaders();
    if (fault === 'truncate') {
      const [chunk] = await once(answer, 'data');
      outgoing
        .off('error', passOnBreak)
        .on('error', () => {})
        .destroy();
      // The link needs a moment to pass the half on.
      response.write(chunk.subarray(0, chunk.length >> 1), () => setTimeout(connection.drop, 20));
      return;
    }
    if (seen.watch) {
      watches.set(exchange, answer);
      seen.answered = true;
    }
    response.on('close', () => watches.delete(exchange) && answer.destroy());
    answer.on('error', passOnBreak).pipe(response);
  }

  async function handle(incoming: Http2ServerRequest, response: Http2ServerResponse): Promise<void> {
    const connection = link.connectionFrom(incoming.socket.remotePort);
    const seen = await read(incoming);
    const exchange = { seen, response, connection };
    requests.push(seen);
    if (!seen.watch) load.peak = Math.max(load.peak, ++load.now);
    response.on('close', () => {
      seen.answered = true;
      if (!seen.watch) load.now--;
    });
    const { run, fault } = ruleFor(seen) ?? {};
    await run?.(seen);
    if (fault && answerInstead(exchange, fault)) return;
    if (typeof fault === 'object' && 'delayMs' in fault) await sleep(fault.delayMs);
    await forward(incoming.url, exchange, fault);
  }

  const options = {
    ...serving,
    allowHTTP1: true,
    noDelay: true,
    maxSessionMemory: 1000,
    settings: { maxConcurrentStreams: maxStreams },
    ...(!http2 && { ALPNCallback: () => 'http/1.1' }),
  };
  const server = createSecureServer(options, (incoming, response) =>
    handle(incoming, response).catch((error) => response.destroy(error)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const link = await startLink((server.address() as AddressInfo).port);
  return {
    url: link.url,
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
      for (const [{ response, connection }, answer] of watches) {
        answer.unpipe(response);
        if (how === 'expire') response.end(EXPIRED_EVENT);
        else connection.drop();
      }
    },
    peakConcurrency: () => load.peak,
    connections: link.opened,
    async closeConnections() {
      link.dropAll();
      await sleep(200);
    },
    async close() {
      server.close();
      agent.destroy();
      await link.close();
    },
  };
}
