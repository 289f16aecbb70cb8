import { type Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { SecureContext } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { formatDuration } from '../../base/duration.ts';
import { VERSION } from '../../base/version.ts';
import type { KubeContext } from '../kubeconfig/context.ts';
import type { Identity } from '../kubeconfig/credentials.ts';
import { type AgentFactory, hostOf, portOf } from './proxy.ts';
import { type TlsOptions, tlsOptions } from './tls-options.ts';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With its query. */
  path: string;
  accept?: string;
  body?: { type: string; text: string };
  /** Return a successful response without reading its body. */
  stream?: boolean;
}

export interface HttpReply {
  status: number;
  response: IncomingMessage;
  /** Empty for a stream. */
  text: string;
}

export class Timeout extends Error {}

const CONNECT_TIMEOUT_MS = 8000;

/** Single HTTP exchanges with one server, each with a deadline. Knows nothing of Kubernetes or of retries. */
export class Wire {
  /** Whether a connection was ever established. */
  reached = false;
  readonly timeoutMs: number;
  readonly #context: KubeContext;
  readonly #newAgent: AgentFactory;
  /** A connection keeps the certificate that it was opened with, so each certificate has its own pool. */
  readonly #pools = new Map<SecureContext, { agent: Agent } & TlsOptions>();

  constructor(context: KubeContext, newAgent: AgentFactory, timeoutMs: number) {
    this.#context = context;
    this.#newAgent = newAgent;
    this.timeoutMs = timeoutMs;
  }

  exchange(request: HttpRequest, identity: Identity, signal: AbortSignal): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const secure = this.#context.server.protocol === 'https:';
      const outgoing = (secure ? httpsRequest : httpRequest)(this.#optionsFor(request, identity));
      const fail = (error: unknown): void => {
        reject(error);
        outgoing.destroy();
        release();
      };
      const expire = (what: string, ms: number): NodeJS.Timeout =>
        setTimeout(() => fail(new Timeout(`no ${what} within ${formatDuration(ms)}`)), ms);
      const deadline = expire('answer', this.timeoutMs);
      const dialling = outgoing.reusedSocket ? undefined : expire('connection', CONNECT_TIMEOUT_MS);
      const connected = (): void => {
        this.reached = true;
        clearTimeout(dialling);
      };
      const abort = (): void => fail(signal.reason);
      const release = (): void => {
        clearTimeout(deadline);
        clearTimeout(dialling);
        signal.removeEventListener('abort', abort);
      };
      signal.addEventListener('abort', abort);
      outgoing.on('error', fail).on('close', release);
      outgoing.on('socket', (socket) => {
        if (outgoing.reusedSocket || (!secure && !socket.connecting)) connected();
        else socket.once(secure ? 'secureConnect' : 'connect', connected);
      });
      outgoing.on('response', (response) => {
        const status = response.statusCode ?? 0;
        response.on('error', fail);
        if (request.stream && status === 200) {
          clearTimeout(deadline);
          resolve({ status, response, text: '' });
        } else {
          readBody(response).then((text) => resolve({ status, response, text }), fail);
        }
      });
      // With a string body, Node would encode the bytes of the headers as UTF-8 a second time.
      outgoing.end(request.body && Buffer.from(request.body.text));
    });
  }

  close(): void {
    for (const { agent } of this.#pools.values()) agent.destroy();
  }

  #optionsFor({ method, path, accept, body, stream }: HttpRequest, identity: Identity): object {
    const { server, cluster } = this.#context;
    const { tls } = identity;
    const pool = this.#pools.get(tls) ?? { agent: this.#newAgent(tls), ...tlsOptions(cluster, hostOf(server), tls) };
    this.#pools.set(tls, pool);
    return {
      ...pool,
      method,
      protocol: server.protocol,
      host: hostOf(server),
      port: portOf(server),
      path: server.pathname.replace(/\/+$/, '') + path,
      headers: {
        ...identity.headers,
        'user-agent': `tazuna/${VERSION}`,
        accept: accept ?? 'application/json',
        ...(stream || cluster['disable-compression'] ? {} : { 'accept-encoding': 'gzip' }),
        ...(body ? { 'content-type': body.type, 'content-length': Buffer.byteLength(body.text) } : {}),
      },
    };
  }
}

async function readBody(response: IncomingMessage): Promise<string> {
  const bytes = Buffer.concat(await response.toArray());
  return (response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
}
