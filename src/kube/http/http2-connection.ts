import type { ClientHttp2Session, ClientHttp2Stream } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import type { HttpResponse, Outgoing } from './channel.ts';

const MIB = 2 ** 20;
/** Node's defaults allow 64 KiB for each round trip, 10 MB in flight, and 128 headers, of which each warning is one. */
const OPTIONS = {
  settings: { enablePush: false, initialWindowSize: 16 * MIB },
  maxSessionMemory: 4096,
  maxHeaderListPairs: 4096,
};
const CONNECTION_WINDOW = 1024 * MIB;
/** Until the server states its own limit. */
const ASSUMED_STREAMS = 100;
/** Short enough that the lock is renewed over another connection before it runs out. */
const PING_MS = 2000;
const SILENT_PINGS_UNTIL_DEAD = 15;

/** Loaded on first use, so that the connection can start to open before. */
export function http2Module(): typeof import('node:http2') {
  return process.getBuiltinModule('node:http2');
}

function reset(message: string): Error {
  return Object.assign(new Error(message), { code: 'ECONNRESET' });
}

/** One HTTP/2 connection. All its requests hang if it dies unnoticed, so it is pinged. */
export class Http2Connection {
  readonly #session: ClientHttp2Session;
  readonly #socket: TLSSocket;
  readonly #streams = new Set<ClientHttp2Stream>();
  #mostStreams = ASSUMED_STREAMS;
  /** How many times the ping timer has fired since the last answer to a ping. */
  #unanswered = 0;

  constructor(origin: string, socket: TLSSocket, onClose: () => void) {
    this.#socket = socket;
    const pings = setInterval(() => this.#ping(), PING_MS).unref();
    // Node ends the streams of a closed connection as if they were complete, so fail them first.
    socket.on('end', () => this.destroy(reset('the connection was closed')));
    const { connect } = http2Module();
    this.#session = connect(origin, { ...OPTIONS, createConnection: () => socket })
      .on('connect', (session) => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW))
      .on('remoteSettings', ({ maxConcurrentStreams = ASSUMED_STREAMS }) => {
        this.#mostStreams = maxConcurrentStreams;
      })
      // Each stream gets the error too.
      .on('error', () => {})
      .on('close', () => {
        clearInterval(pings);
        onClose();
      });
  }

  /**
   * False after the server's GOAWAY, while a ping is overdue, and at the server's limit of streams. Past that limit a
   * request would wait unseen, perhaps for a watch that never ends.
   */
  get takesRequests(): boolean {
    const { closed, destroyed } = this.#session;
    return !closed && !destroyed && this.#unanswered <= 1 && this.#streams.size < this.#mostStreams;
  }

  send({ method, path, headers, body }: Outgoing, signal: AbortSignal): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const stream = this.#session.request({ ...headers, ':method': method, ':path': path }, { endStream: !body });
      const abort = (): void => {
        reject(signal.reason);
        stream.close(http2Module().constants.NGHTTP2_CANCEL);
        stream.destroy();
      };
      signal.addEventListener('abort', abort);
      this.#streams.add(stream);
      stream.on('error', reject).on('close', () => {
        this.#streams.delete(stream);
        signal.removeEventListener('abort', abort);
        reject(reset('the request was reset'));
      });
      stream.on('response', (received) =>
        resolve({ status: received[':status'] ?? 0, headers: received, body: stream }),
      );
      if (body) stream.end(body);
    });
  }

  /** Takes no more requests, and closes after the last one. */
  retire(): void {
    this.#session.close();
  }

  destroy(error = reset('the connection was closed')): void {
    for (const stream of this.#streams) if (!stream.closed) stream.destroy(error);
    this.#session.destroy();
    // A session that was closing waits for the server to close too. On a dead connection, that keeps the process alive.
    this.#socket.destroy();
  }

  /** Counts timer runs instead of time, so that a process that was busy or suspended does not blame the connection. */
  #ping(): void {
    if (++this.#unanswered > SILENT_PINGS_UNTIL_DEAD) this.destroy(reset('the connection has gone silent'));
    if (this.#unanswered > 1 || this.#session.destroyed) return;
    this.#session.ping(() => {
      this.#unanswered = 0;
    });
  }
}
