// Says what a request to the API server is about.
import type { ProxiedRequest } from '../../support/fault-proxy.ts';

/** `renewal` is apart from `lock`, because renewals come by the clock and would move the seeded positions. */
export type Subject = 'object' | 'state' | 'lock' | 'renewal' | 'helm' | 'read' | 'watch';

export type Request = Pick<ProxiedRequest, 'method' | 'path' | 'body' | 'write' | 'watch'>;

const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?/;

/** The object that a request names, as `namespace/plural/name`. */
export function addressOf({ method, path, body }: Request): string {
  const [, namespace = '', plural, name = ''] = PATH.exec(path) ?? [];
  if (!plural) return path;
  return `${namespace}/${plural}/${method === 'POST' ? JSON.parse(body).metadata?.name : name}`;
}

export function addressOfObject({ kind, namespace = '', name }: { kind: string; namespace?: string; name: string }) {
  return `${namespace}/${kind.toLowerCase()}s/${name}`;
}

export function subjectOf(request: Request): Subject {
  if (request.watch) return 'watch';
  if (!request.write || request.path.endsWith('reviews')) return 'read';
  const address = addressOf(request);
  if (address.endsWith('/leases/tazuna-lock')) return request.body.includes('/spec/renewTime') ? 'renewal' : 'lock';
  if (address.includes('/secrets/sh.helm.release.')) return 'helm';
  return /^\/namespaces\/|\/secrets\/tazuna\.|\/configmaps\/tazuna-state-/.test(address) ? 'state' : 'object';
}
