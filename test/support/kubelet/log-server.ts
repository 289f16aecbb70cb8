import { EventEmitter, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { KeyPair } from '../certificates.ts';

/** What one start of a container printed. */
export class ContainerLog extends EventEmitter {
  readonly lines: { at: number; text: string }[] = [];
  ended = false;

  print(text: string): void {
    this.lines.push({ at: Date.now(), text });
    this.emit('line', text);
  }

  end(): void {
    this.ended = true;
    this.emit('end');
  }
}

/** By `namespace/pod/container`. While a container waits to restart, both are its last run, as on a real node. */
export type ContainerLogs = Map<string, { current: ContainerLog; previous?: ContainerLog }>;

function serve(log: ContainerLog, query: URLSearchParams, response: ServerResponse): void {
  const since = Date.parse(query.get('sinceTime') ?? '') || 0;
  const lines = log.lines.filter(({ at }) => at >= since);
  const tail = Number(query.get('tailLines') ?? lines.length);
  const send = (text: string): boolean => response.write(`${text}\n`);
  response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
  for (const { text } of lines.slice(Math.max(lines.length - tail, 0))) send(text);
  if (query.get('follow') !== 'true' || log.ended) response.end();
  else log.on('line', send).once('end', () => response.end());
  response.on('close', () => log.off('line', send));
}

/** The kubelet endpoint to which the API server forwards a Pod's `log` requests. */
export async function startLogServer(serving: KeyPair, logs: ContainerLogs): Promise<{ port: number; close(): void }> {
  const server = createServer(serving, (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? '/', 'https://127.0.0.1');
    const key = pathname.replace('/containerLogs/', '');
    const runs = logs.get(key);
    const log = runs?.[query.get('previous') === 'true' ? 'previous' : 'current'];
    // A real kubelet removes a run when the next one has ended, and reports that in the log's place.
    const isGone = log && log !== runs?.current && runs?.current.ended;
    if (isGone) response.end('unable to retrieve container logs for containerd://0123abcd');
    else if (log) serve(log, query, response);
    else response.writeHead(400, { 'content-type': 'text/plain' }).end(`container ${key} is waiting to start`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
