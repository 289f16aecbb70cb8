import { describeRef, groupOf, type ObjectRef } from '../../objects/object.ts';
import type { ApiResource } from '../cluster.ts';
import { KubeError } from '../kube-error.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === '' || value === false ? [] : `${key}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

export function collectionPath(resource: ApiResource, namespace: string | undefined): string {
  const root = `/${groupOf(resource) ? 'apis' : 'api'}/${resource.apiVersion}`;
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace, 'namespace')}` : '';
  return `${root}${scope}/${resource.plural}`;
}

export function objectPath(resource: ApiResource, ref: ObjectRef): string {
  if (resource.namespaced && !ref.namespace) throw new KubeError('rejected', `${describeRef(ref)} needs a namespace.`);
  return `${collectionPath(resource, ref.namespace)}/${segment(ref.name, `name for a ${ref.kind}`)}`;
}

/** The server decodes a path before it splits it, so escaping alone would let `a/status` address something else. */
function segment(text: string, role: string): string {
  if (!/^\.{0,2}$|[/%]/.test(text)) return encodeURIComponent(text);
  throw new KubeError('rejected', `"${text}" is not a valid ${role}.`);
}
