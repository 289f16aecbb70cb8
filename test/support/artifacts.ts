import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import type { Registry } from './registry.ts';

export type TarEntry = HeaderData & { content?: string };

/** A tar of exactly these entries, also ones that no archiver would write. A `size` need not be true. */
export function tarOf(entries: TarEntry[]): Buffer {
  const blocks = entries.flatMap(({ content = '', ...fields }) => {
    const body = Buffer.from(content);
    const header = Buffer.alloc(512);
    new Header({ type: 'File', mode: 0o644, mtime: new Date(0), size: body.length, ...fields }).encode(header);
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export function tgzOf(files: Record<string, string>): Buffer {
  return gzipSync(tarOf(Object.entries(files).map(([path, content]) => ({ path, content }))));
}

function digestOf(bytes: Buffer): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

/** Pushes to `host/repository:tag` over plain HTTP, and returns the manifest's digest. */
export async function pushArtifact(reference: string, layers: Buffer[], claimedSize?: number): Promise<string> {
  const [, host, repository, tag] = /^([^/]+)\/(.+):(.+)$/.exec(reference) ?? [];
  const send = async (method: string, path: string, body: Buffer, type: string) => {
    const options = { method, body, headers: { 'content-type': type } };
    const response = await fetch(`http://${host}/v2/${repository}/${path}`, options);
    if (!response.ok) throw new Error(`Cannot push ${reference}: ${await response.text()}`);
  };
  const upload = async (blob: Buffer, mediaType: string, size = blob.length) => {
    await send('POST', `blobs/uploads/?digest=${digestOf(blob)}`, blob, 'application/octet-stream');
    return { mediaType, digest: digestOf(blob), size };
  };
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const layerType = 'application/vnd.oci.image.layer.v1.tar+gzip';
  const manifest = Buffer.from(
    JSON.stringify({
      schemaVersion: 2,
      mediaType,
      config: await upload(Buffer.from('{}'), 'application/vnd.oci.empty.v1+json'),
      layers: await Promise.all(layers.map((layer) => upload(layer, layerType, claimedSize))),
    }),
  );
  await send('PUT', `manifests/${tag}`, manifest, mediaType);
  return digestOf(manifest);
}

export interface RegistryFront extends Registry {
  /** The paths of the requests that were let through. */
  requests: string[];
  /** Set to corrupt the first byte of every blob. */
  damageBlobs: boolean;
}

/** Another address for `registry`, which records requests and, given `user:password`, demands it. */
export async function startRegistryFront(registry: Registry, login?: string): Promise<RegistryFront> {
  const server = createServer((incoming, response) => {
    const { url = '', method, headers } = incoming;
    if (login && headers.authorization !== `Basic ${btoa(login)}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="registry"' });
      response.end(JSON.stringify({ errors: [{ code: 'UNAUTHORIZED', message: 'authentication required' }] }));
      return;
    }
    front.requests.push(url);
    const forwarded = request(`http://${registry.host}${url}`, { method, headers }, async (answer) => {
      const body = Buffer.concat(await answer.toArray());
      if (front.damageBlobs && url.includes('/blobs/')) body[0] ^= 1;
      response.writeHead(answer.statusCode ?? 502, answer.headers).end(body);
    });
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const front: RegistryFront = {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    damageBlobs: false,
    async stop() {
      server.close().closeAllConnections();
    },
  };
  return front;
}
