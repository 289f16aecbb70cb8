import { type Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { SecureContext } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { formatDuration } from '../../model/duration.ts';
import { VERSION } from '../../model/version.ts';
import type { KubeContext } from '../kubeconfig/context.ts';
import type { Identity } from '../kubeconfig/credentials.ts';
import { hostOf, portOf } from './proxy.ts';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With its query. */
  path: string;
  accept?: string;
  body?: { type: string; text: string };
  /** Hand over a successful response unread. */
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
  readonly #newAgent: () => Agent;
  /** A connection keeps the certificate that it was opened with, so each certificate has its own pool. */
  readonly #agents = new Map<SecureContext, Agent>();

  constructor(context: KubeContext, newAgent: () => Agent, timeoutMs: number) {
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
      outgoing.end(request.body?.text);
    });
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #optionsFor({ method, path, accept, body, stream }: HttpRequest, identity: Identity): object {
    const { server, cluster } = this.#context;
    const agent = this.#agents.get(identity.tls) ?? this.#newAgent();
    this.#agents.set(identity.tls, agent);
    return {
      agent,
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
      secureContext: identity.tls,
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
      ...(cluster['tls-server-name'] ? { servername: cluster['tls-server-name'] } : {}),
    };
  }
}

async function readBody(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    response.on('end', resolve).on('error', reject);
  });
  const bytes = Buffer.concat(chunks);
  return (response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
}
