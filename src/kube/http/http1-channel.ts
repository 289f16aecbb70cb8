import type { Agent } from 'node:http';
import { type Channel, connectTimer, type HttpResponse, type OnConnected, type Outgoing } from './channel.ts';
import { hostOf, portOf } from './proxy.ts';
import type { TlsOptions } from './tls-options.ts';

/** Loaded on first use, since most runs speak only HTTP/2. */
export function http1Module(secure: boolean): typeof import('node:http') | typeof import('node:https') {
  return secure ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
}

/** HTTP/1.1, with one kept-alive connection for each request in flight. */
export function http1Channel(server: URL, agent: Agent, tls: TlsOptions, onConnected: OnConnected): Channel {
  const secure = server.protocol === 'https:';
  const place = { ...tls, agent, protocol: server.protocol, host: hostOf(server), port: portOf(server) };
  const send = ({ body, ...head }: Outgoing, signal: AbortSignal): Promise<HttpResponse> =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = http1Module(secure).request({ ...place, ...head });
      const fail = (error: unknown): void => {
        reject(error);
        request.destroy();
        release();
      };
      const dialling = request.reusedSocket ? undefined : connectTimer(fail);
      const abort = (): void => fail(signal.reason);
      const release = (): void => {
        clearInterval(dialling);
        signal.removeEventListener('abort', abort);
      };
      signal.addEventListener('abort', abort);
      request.on('error', fail).on('close', release);
      request.on('socket', (socket) => {
        const connected = (): void => {
          onConnected(socket);
          clearInterval(dialling);
        };
        if (request.reusedSocket || (!secure && !socket.connecting)) connected();
        else socket.once(secure ? 'secureConnect' : 'connect', connected);
      });
      request.on('response', (response) => {
        response.on('error', fail);
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
      });
      request.end(body);
    });
  return { send, close: () => agent.destroy() };
}
