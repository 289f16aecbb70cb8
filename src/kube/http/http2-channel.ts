import { once } from 'node:events';
import { connect, type TLSSocket } from 'node:tls';
import { unlessAborted } from '../waiting.ts';
import { type Channel, connectTimer, type HttpResponse, type OnConnected, type Outgoing, Timeout } from './channel.ts';
import { Http2Connection, http2Module } from './http2-connection.ts';
import { hostOf, portOf } from './proxy.ts';
import type { TlsOptions } from './tls-options.ts';

interface Http2Options {
  server: URL;
  tls: TlsOptions;
  onConnected: OnConnected;
  /** Makes the channel for a server that does not offer HTTP/2. */
  fallback(): Channel;
}

/** Sends all requests over one connection, and opens another only when that one takes no more. */
export class Http2Channel implements Channel {
  readonly #options: Http2Options;
  readonly #connections = new Set<Http2Connection>();
  #opening: { socket: TLSSocket; done: Promise<void> } | undefined;
  #fallback: Channel | undefined;

  constructor(options: Http2Options) {
    this.#options = options;
  }

  async send(outgoing: Outgoing, signal: AbortSignal): Promise<HttpResponse> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#fallback) return this.#fallback.send(outgoing, signal);
      const connection = [...this.#connections].find(({ takesRequests }) => takesRequests);
      if (connection) {
        return connection.send(outgoing, signal).catch((thrown: unknown) => {
          // The retry gets a new connection, which a load balancer may lead to a healthier server.
          if (thrown instanceof Timeout) connection.retire();
          throw thrown;
        });
      }
      await unlessAborted(this.#open(), signal);
    }
  }

  close(): void {
    this.#opening?.socket.destroy(new Error('the connection was closed'));
    for (const connection of this.#connections) connection.destroy();
    this.#fallback?.close();
  }

  /** Requests that need a connection at the same time share one handshake. */
  #open(): Promise<void> {
    if (this.#opening) return this.#opening.done;
    const { server, tls } = this.#options;
    const place = { host: hostOf(server), port: Number(portOf(server)) };
    const socket = connect({ ...tls, ...place, ALPNProtocols: ['h2', 'http/1.1'] }).setNoDelay();
    // The module loads during the TLS handshake.
    socket.once('connect', () => setImmediate(http2Module));
    const timer = connectTimer((error) => socket.destroy(error));
    const done = once(socket, 'secureConnect')
      .then(() => this.#adopt(socket))
      .finally(() => {
        clearInterval(timer);
        this.#opening = undefined;
      });
    this.#opening = { socket, done };
    return done;
  }

  #adopt(socket: TLSSocket): void {
    const { server, onConnected, fallback } = this.#options;
    if (socket.alpnProtocol === 'h2') {
      onConnected(socket);
      const connection = new Http2Connection(server.origin, socket, () => this.#connections.delete(connection));
      this.#connections.add(connection);
    } else {
      socket.destroy();
      this.#fallback = fallback();
    }
  }
}
