import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.ts';
import { stringifyJson } from '../../base/json.ts';

/** A chart's debug output travels in the URL. */
const MAX_HEADER_BYTES = 64 * 1024 * 1024;

interface LoopbackRequest {
  method: string;
  /** Without the secret prefix and the query. */
  path: string;
  body: string;
}

export interface LoopbackReply {
  status: number;
  json: unknown;
}

/** Serves JSON to a child process while `use` runs. The URL holds a one-off secret: never put it in an argument. */
export async function withLoopbackServer<T>(
  answer: (request: LoopbackRequest) => Promise<LoopbackReply>,
  use: (url: string) => Promise<T>,
): Promise<T> {
  const prefix = `/${randomUUID()}`;
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    if (!path.startsWith(`${prefix}/`)) return void response.writeHead(403).end();
    text(request)
      .then((body) => answer({ method: request.method ?? '', path: path.slice(prefix.length), body }))
      .catch((error: unknown): LoopbackReply => ({ status: 500, json: { message: messageOf(error) } }))
      .then(({ status, json }) => {
        response.writeHead(status, { 'content-type': 'application/json' }).end(stringifyJson(json));
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
