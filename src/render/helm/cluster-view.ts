// A read-only stand-in for the API server, showing the cluster as this run will leave it. Helm cannot be given the real
// one: in server mode it ignores --api-versions and --kube-version, and refuses objects whose CRD is not installed yet.

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { mapAt } from '../../base/json.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import type { ApiResource } from '../../kube/cluster.ts';
import { groupOf, isSecret, type KubeObject, type TypeRef, versionOf } from '../../objects/object.ts';
import type { RenderContext } from '../render-context.ts';
import { type LoopbackReply, withLoopbackServer } from './loopback.ts';

/** A chart logs a message by looking up an object of this type, named `m` plus the message in base64. */
export const DEBUG_TYPE: TypeRef = { apiVersion: 'debug.tazuna.invalid/v1', kind: 'Message' };

const RESOURCE_PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/;

interface ViewSettings {
  kubeVersion: string;
  /** `group/version` or `group/version/Kind`, shown as served though they are not. */
  extraApiVersions: string[];
  /** Whether an object that cannot be read is reported as not found. */
  refusalsAsAbsent: boolean;
}

interface View {
  kubeVersion: string;
  served: ApiResource[];
  all: ApiResource[];
}

function plannedResource(entry: string): ApiResource {
  // Helm treats an API group without resources as broken, so give it a placeholder kind.
  const [, apiVersion = entry, kind = 'Placeholder'] = /^(.+)\/([A-Z]\w*)$/.exec(entry) ?? [];
  return { apiVersion, kind, plural: `${kind.toLowerCase()}-planned`, namespaced: true, verbs: ['get', 'list'] };
}

const ok = (json: unknown): LoopbackReply => ({ status: 200, json });

function failure(code: number, reason: string, message: string): LoopbackReply {
  return { status: code, json: { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message } };
}

const NOT_FOUND = failure(404, 'NotFound', 'not found');

function groupList(resources: ApiResource[]): unknown {
  const groups = groupBy(resources.filter(groupOf), groupOf);
  return {
    kind: 'APIGroupList',
    apiVersion: 'v1',
    groups: [...groups].map(([name, members]) => {
      const versions = [...new Set(members.map(versionOf))].map((version) => ({
        groupVersion: `${name}/${version}`,
        version,
      }));
      return { name, versions, preferredVersion: versions[0] };
    }),
  };
}

function resourceList(resources: ApiResource[], groupVersion: string): unknown {
  return {
    kind: 'APIResourceList',
    apiVersion: 'v1',
    groupVersion,
    resources: resources
      .filter(({ apiVersion }) => apiVersion === groupVersion)
      .map(({ plural, kind, namespaced, verbs }) => ({ name: plural, singularName: '', kind, namespaced, verbs })),
  };
}

/** Registers the data of Secrets that a chart looked up, because it may copy them into any object. */
function registerSecretData(objects: KubeObject[], { secrets }: RenderContext): void {
  for (const value of objects.filter(isSecret).flatMap((secret) => Object.values(mapAt(secret, 'data')))) {
    secrets.add(Buffer.from(String(value), 'base64').toString());
  }
}

async function answer(path: string, view: View, context: RenderContext): Promise<LoopbackReply> {
  if (path === '/version') {
    const gitVersion = view.kubeVersion.replace(/^v?/, 'v');
    const [major, minor] = gitVersion.slice(1).split('.');
    return ok({ major, minor, gitVersion });
  }
  if (path === '/api') return ok({ kind: 'APIVersions', versions: ['v1'] });
  if (path === '/apis') return ok(groupList(view.all));

  const [, core, grouped, namespace, plural, name] = (RESOURCE_PATH.exec(path) ?? []).map(
    (part) => part && decodeURIComponent(part),
  );
  const apiVersion = core ?? grouped;
  if (apiVersion && !plural) return ok(resourceList(view.all, apiVersion));
  if (apiVersion === DEBUG_TYPE.apiVersion && name) context.log.debug(Buffer.from(name.slice(1), 'base64').toString());

  const resource = view.served.find((served) => served.apiVersion === apiVersion && served.plural === plural);
  const reader = context.cluster?.reader;
  if (!resource || !reader) return NOT_FOUND;
  const scope = { apiVersion: resource.apiVersion, kind: resource.kind, namespace };
  if (!name) {
    const items = await reader.list(scope);
    registerSecretData(items, context);
    return ok({ apiVersion, kind: `${resource.kind}List`, metadata: {}, items });
  }
  const object = resource.namespaced && !namespace ? undefined : await reader.get({ ...scope, name });
  if (!object) return NOT_FOUND;
  registerSecretData([object], context);
  return ok(object);
}

/** Calls `use` with the path of a kubeconfig for the view. It holds no credential for the real cluster. */
export async function withClusterView<T>(
  settings: ViewSettings,
  context: RenderContext,
  use: (kubeconfigPath: string) => Promise<T>,
): Promise<T> {
  const served = (await context.cluster?.reader.discovery())?.resources ?? [];
  const known = new Set(served.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  const extra = [...new Set(['v1', ...settings.extraApiVersions])]
    .filter((entry) => !known.has(entry))
    .map(plannedResource);
  const messages = { ...plannedResource(DEBUG_TYPE.apiVersion), ...DEBUG_TYPE, namespaced: false };
  const view = { kubeVersion: settings.kubeVersion, served, all: [...served, ...extra, messages] };
  const refuse = (error: unknown): LoopbackReply => {
    if (settings.refusalsAsAbsent) return NOT_FOUND;
    context.refusals?.add(messageOf(error));
    return failure(403, 'Forbidden', messageOf(error));
  };
  return withLoopbackServer(
    async ({ method, path }) =>
      method === 'GET'
        ? answer(path, view, context).catch(refuse)
        : failure(405, 'MethodNotAllowed', 'rendering cannot write to the cluster'),
    (server) =>
      withTempFolder(context.scratch, 'view', async (folder) => {
        const path = join(folder, 'kubeconfig');
        const clusters = [{ name: 'view', cluster: { server } }];
        const contexts = [{ name: 'view', context: { cluster: 'view' } }];
        const kubeconfig = { apiVersion: 'v1', kind: 'Config', 'current-context': 'view', clusters, contexts };
        await writeFile(path, JSON.stringify(kubeconfig), { mode: 0o600 });
        return use(path);
      }),
  );
}
