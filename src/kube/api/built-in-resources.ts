import type { TypeRef } from '../../objects/object.ts';
import type { ApiResource } from '../cluster.ts';

const verbs = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** Every cluster serves these, so the guard and the state can be read while discovery is still on its way. */
const BUILT_IN: ApiResource[] = [
  { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false, verbs },
  { apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true, verbs },
  { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true, verbs },
];

export function builtInResource({ apiVersion, kind }: TypeRef): ApiResource | undefined {
  return BUILT_IN.find((resource) => resource.kind === kind && resource.apiVersion === apiVersion);
}
