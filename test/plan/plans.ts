// Builds changes and manifest plans by hand, for the decisions that need no cluster.
import { parseAnnotations } from '../../src/objects/annotations/parse.ts';
import { objectId, refOf } from '../../src/objects/object.ts';
import type { Loose } from '../support/api.ts';

const GROUPS = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  Job: 'batch/v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  ClusterRole: 'rbac.authorization.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  ValidatingWebhookConfiguration: 'admissionregistration.k8s.io/v1',
  APIService: 'apiregistration.k8s.io/v1',
  Widget: 'example.com/v1',
};
const CLUSTER_SCOPED = /^(Namespace|PersistentVolume|ClusterRole|CustomResourceDefinition|Validating.*|APIService)$/;

/** `Kind name` in namespace `shop`. An annotation without a slash is one of `werf.io/`. */
export function resource(text: string, short: Record<string, string> = {}, body: object = {}): Loose {
  const [kind, name] = text.split(' ');
  const annotations = Object.fromEntries(
    Object.entries(short).map(([key, value]) => [key.includes('/') ? key : `werf.io/${key}`, value]),
  );
  const metadata = { name, ...(!CLUSTER_SCOPED.test(kind) && { namespace: 'shop' }), uid: text, annotations };
  return { apiVersion: GROUPS[kind] ?? 'v1', kind, metadata, ...body };
}

export const WIDGET_CRD = {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true }],
  },
};

export function change(action: string, object: Loose, more: object = {}): Loose {
  const ref = refOf(object);
  const { directives } = parseAnnotations(ref, object.metadata.annotations);
  const [source, live] = [action === 'delete' ? undefined : object, action === 'create' ? undefined : object];
  return { id: objectId(object), ref, action, directives, source, live, facts: [], notes: [], ...more };
}

export function manifestPlan(
  changes: Loose[],
  { name = 'app', settings = {}, history = {}, ...more }: Loose = {},
): Loose {
  const objects = changes.filter(({ action }) => action !== 'delete');
  const deletions = changes.filter(({ action }) => action === 'delete');
  const desired = {
    manifest: { name, tests: [], dependsOn: [], wait: 'inline', ...settings },
    content: { objects: objects.map(({ source }) => ({ object: source })) },
    history: { inventory: [], ...history },
  };
  const carried = deletions.map(({ ref }) => ref);
  return {
    desired,
    status: 'deploy',
    deployType: 'upgrade',
    objects,
    deletions,
    carried,
    released: [],
    notes: [],
    ...more,
  };
}

export const UNINSTALL = { status: 'removed', deployType: 'delete' };
