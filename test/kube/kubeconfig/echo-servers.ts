// Loopback servers that answer with the identity they were shown, and proxies that lead to them.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer as httpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { createServer as httpsServer } from 'node:https';
import { type AddressInfo, connect, type Server, type Socket, createServer as tcpServer } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { chunk } from 'es-toolkit';
import { groupBy } from '../../../src/base/group-by.ts';
import { issue, type KeyPair } from '../../support/certificates.ts';

const AUTHORITY = ['basicConstraints=critical,CA:TRUE', 'keyUsage=critical,keyCertSign'];
const LOOPBACK = 'subjectAltName=IP:127.0.0.1';
const EXPIRED = ['-not_before', '20200101000000Z', '-not_after', '20210101000000Z'];

/** The identity takes the place of the version, which both clients can ask for. */
const echo = (request: IncomingMessage | Http2ServerRequest, response: ServerResponse | Http2ServerResponse) => {
  const headers = [...groupBy(chunk(request.rawHeaders, 2), ([name]) => name.toLowerCase())]
    .filter(([name]) => /^(authorization|impersonate-)/.test(name))
    .map(
      ([name, pairs]) =>
        `${decodeURIComponent(name)}=${Buffer.from(String(pairs.map(([, value]) => value)), 'latin1')}`,
    );
  const holder = (request.socket as TLSSocket).getPeerCertificate?.().subject?.CN;
  const identity = [...headers.sort(), ...(holder ? [`certificate=${holder}`] : [])].join(' ') || 'anonymous';
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ gitVersion: identity }));
};

function tunnel(client: Socket, port: number): void {
  const upstream = connect(port, '127.0.0.1');
  client.on('error', () => upstream.destroy()).pipe(upstream);
  upstream.on('error', () => client.destroy()).pipe(client);
}

function answerConnect({ url = '' }: IncomingMessage, client: Socket): void {
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  tunnel(client, Number(url.split(':').at(-1)));
}

async function answerSocks(client: Socket): Promise<void> {
  await once(client, 'data');
  client.write(Buffer.from([5, 0]));
  const [request] = await once(client, 'data');
  client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
  tunnel(client, request.readUInt16BE(request.length - 2));
}

/** Writes each certificate to `folder` as NAME.crt and NAME.key. `root` signs `middle`, which signs the servers'. */
export async function startEchoServers(folder: string) {
  const servers: Server[] = [];
  const listen = async (scheme: string, server: Server) => {
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  };
  const pairs: Record<string, KeyPair> = {};
  const make = async (name: string, extensions: string[], signer?: string, flags?: string[]) => {
    const files = (of: string) => ({ certFile: join(folder, `${of}.crt`), keyFile: join(folder, `${of}.key`) });
    pairs[name] = await issue(`/CN=${name}`, extensions, signer ? files(signer) : undefined, flags);
    writeFileSync(files(name).certFile, pairs[name].cert);
    writeFileSync(files(name).keyFile, pairs[name].key);
    return { key: pairs[name].key, cert: pairs[name].cert + (signer ? pairs[signer].cert : '') };
  };
  const serve = async (...certificate: Parameters<typeof make>) =>
    listen(
      'https',
      createSecureServer(
        { ...(await make(...certificate)), allowHTTP1: true, requestCert: true, rejectUnauthorized: false },
        echo,
      ),
    );

  await make('root', AUTHORITY);
  await make('stranger', AUTHORITY);
  await make('middle', AUTHORITY, 'root');
  await make('expired-middle', AUTHORITY, 'root', EXPIRED);
  await make('dora', ['extendedKeyUsage=clientAuth'], 'root');
  return {
    pairs,
    urls: {
      good: await serve('good', [`${LOOPBACK},DNS:api.test,DNS:*.wild.test,DNS:a*.part.test`], 'middle'),
      localhostOnly: await serve('localhost-only', ['subjectAltName=DNS:localhost'], 'middle'),
      otherAddress: await serve('other-address', ['subjectAltName=IP:127.0.0.2'], 'middle'),
      commonName: await serve('api.test', ['extendedKeyUsage=serverAuth'], 'middle'),
      expired: await serve('expired', [LOOPBACK], 'middle', EXPIRED),
      underExpired: await serve('under-expired', [LOOPBACK], 'expired-middle'),
      forClients: await serve('for-clients', [LOOPBACK, 'extendedKeyUsage=clientAuth'], 'middle'),
      selfSigned: await serve('self-signed', [LOOPBACK, 'basicConstraints=CA:FALSE']),
      http1: await listen(
        'https',
        httpsServer(
          { ...(await make('http1', [LOOPBACK], 'middle')), requestCert: true, rejectUnauthorized: false },
          echo,
        ),
      ),
      plain: await listen('http', httpServer(echo)),
    },
    proxies: {
      http: await listen('http', httpServer().on('connect', answerConnect)),
      https: await listen('https', httpsServer(await make('proxy', [LOOPBACK], 'middle')).on('connect', answerConnect)),
      socks5: await listen('socks5', tcpServer(answerSocks)),
    },
    untrustedProxy: await listen(
      'https',
      httpsServer(await make('other', [LOOPBACK], 'stranger')).on('connect', answerConnect),
    ),
    close: () => {
      for (const server of servers) server.close();
    },
  };
}
