// What the two versions of HTTP have in common.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { formatDuration } from '../../base/duration.ts';

export interface Outgoing {
  method: string;
  /** With its query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Reading it throws if the connection breaks before its end. */
  body: Readable & { setTimeout(ms: number, onSilence: () => void): unknown };
}

/** The connections to one server that share a client certificate. */
export interface Channel {
  /** Resolves once the headers have arrived. `signal` ends the exchange, its body included. */
  send(outgoing: Outgoing, signal: AbortSignal): Promise<HttpResponse>;
  close(): void;
}

/** Called with each connection that a channel uses, once it is open. May be called again for the same one. */
export type OnConnected = (socket: Socket) => void;

export class Timeout extends Error {
  constructor(what: string, ms: number) {
    super(`no ${what} within ${formatDuration(ms)}`);
  }
}

const CONNECT_TIMEOUT_MS = 8000;
const TICK_MS = 250;

/**
 * Calls `giveUp` when a connection has had its time to open, unless the result is cleared first. It counts timer runs
 * instead of time, because a handshake cannot go on while this process is busy, as it is with loading code.
 */
export function connectTimer(giveUp: (error: Timeout) => void): NodeJS.Timeout {
  let ticksLeft = CONNECT_TIMEOUT_MS / TICK_MS;
  const timer = setInterval(() => {
    if (--ticksLeft > 0) return;
    clearInterval(timer);
    giveUp(new Timeout('connection', CONNECT_TIMEOUT_MS));
  }, TICK_MS);
  return timer;
}
