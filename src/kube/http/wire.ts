import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import type { SecureContext } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { VERSION } from '../../base/version.ts';
import type { KubeContext } from '../kubeconfig/context.ts';
import type { Identity } from '../kubeconfig/credentials.ts';
import { type Channel, type HttpResponse, type Outgoing, Timeout } from './channel.ts';
import type { ChannelFactory } from './route.ts';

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
  response: HttpResponse;
  /** Empty for a stream. */
  text: string;
}

/** Single HTTP exchanges with one server, each with a deadline. Knows nothing of Kubernetes or of retries. */
export class Wire {
  /** Whether a connection was ever established. */
  reached = false;
  /** When a connection was last established after all earlier ones had closed, by `performance.now()`. */
  reconnectedAt = Number.NEGATIVE_INFINITY;
  readonly timeoutMs: number;
  readonly #context: KubeContext;
  readonly #newChannel: ChannelFactory;
  readonly #onReached: (() => void) | undefined;
  /** A connection keeps the certificate that it was opened with, so each certificate has its own channel. */
  readonly #channels = new Map<SecureContext, Channel>();
  readonly #sockets = new Set<Socket>();

  constructor(context: KubeContext, newChannel: ChannelFactory, timeoutMs: number, onReached?: () => void) {
    this.#context = context;
    this.#newChannel = newChannel;
    this.timeoutMs = timeoutMs;
    this.#onReached = onReached;
  }

  async exchange(request: HttpRequest, identity: Identity, signal: AbortSignal): Promise<HttpReply> {
    const ended = new AbortController();
    const abort = (): void => ended.abort(signal.reason);
    const release = (): void => signal.removeEventListener('abort', abort);
    const deadline = setTimeout(() => ended.abort(new Timeout('answer', this.timeoutMs)), this.timeoutMs);
    signal.addEventListener('abort', abort);
    try {
      const response = await this.#channelFor(identity).send(this.#outgoing(request, identity), ended.signal);
      const { status, body } = response;
      body.on('close', release);
      return { status, response, text: request.stream && status === 200 ? '' : await readBody(response) };
    } catch (thrown) {
      release();
      throw ended.signal.aborted ? ended.signal.reason : thrown;
    } finally {
      clearTimeout(deadline);
    }
  }

  close(): void {
    for (const channel of this.#channels.values()) channel.close();
  }

  #channelFor({ tls }: Identity): Channel {
    const channel = this.#channels.get(tls) ?? this.#newChannel(tls, (socket) => this.#onConnected(socket));
    this.#channels.set(tls, channel);
    return channel;
  }

  #onConnected(socket: Socket): void {
    if (this.#sockets.has(socket)) return;
    if (this.reached && this.#sockets.size === 0) this.reconnectedAt = performance.now();
    if (!this.reached) this.#onReached?.();
    this.reached = true;
    this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
  }

  #outgoing({ method, path, accept, body, stream }: HttpRequest, identity: Identity): Outgoing {
    const { server, cluster } = this.#context;
    // With a string body, Node would encode the bytes of the headers as UTF-8 a second time.
    const bytes = body && Buffer.from(body.text);
    return {
      method,
      path: server.pathname.replace(/\/+$/, '') + path,
      body: bytes,
      headers: {
        ...identity.headers,
        'user-agent': `tazuna/${VERSION}`,
        accept: accept ?? 'application/json',
        ...(stream || cluster['disable-compression'] ? {} : { 'accept-encoding': 'gzip' }),
        ...(body ? { 'content-type': body.type, 'content-length': bytes?.length } : {}),
      },
    };
  }
}

async function readBody({ headers, body }: HttpResponse): Promise<string> {
  const chunks: Buffer[] = [];
  await finished(
    body.on('data', (chunk: Buffer) => chunks.push(chunk)),
    { writable: false },
  );
  const bytes = Buffer.concat(chunks);
  return (headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
}
