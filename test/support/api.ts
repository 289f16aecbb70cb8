import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { eventually } from './eventually.ts';
import type { Endpoint } from './kubeconfig.ts';

// biome-ignore lint/suspicious/noExplicitAny: tests reach freely into the objects that the server returns
export type Loose = any;

export interface TypeAndPlace {
  apiVersion: string;
  kind: string;
  namespace?: string;
}

/** A reference, or an object that stands for its own. */
export type Target =
  | (TypeAndPlace & { name: string })
  | { apiVersion: string; kind: string; metadata: { name: string; namespace?: string } };

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

/** A small client for arranging and inspecting a cluster. It shares no code with the client under test. */
export class Api {
  readonly #url: string;
  readonly #token: string;
  readonly #agent: Agent;
  readonly #resources = new Map<string, { name: string; namespaced: boolean }>();

  constructor({ url, ca }: Endpoint, token: string) {
    this.#url = url;
    this.#token = token;
    this.#agent = new Agent({ ca, keepAlive: true });
  }

  /** The response, unread. Rejects with an `ApiError` for a status of 400 or more. */
  async open(method: string, path: string, body?: unknown, type = 'application/json'): Promise<IncomingMessage> {
    const payload = Buffer.from(JSON.stringify(body) ?? '');
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': type, 'content-length': payload.length };
    const outgoing = request(this.#url + path, { method, headers, agent: this.#agent });
    const [response] = await once(outgoing.end(payload), 'response');
    // From here on, a broken connection is reported to whoever reads the response.
    outgoing.on('error', () => {});
    if (response.statusCode < 400) return response;
    throw new ApiError(response.statusCode, `${method} ${path}: ${response.statusCode} ${await text(response)}`);
  }

  async request(method: string, path: string, body?: unknown, type?: string): Promise<Loose> {
    const response = await this.open(method, path, body, type);
    const answer = await text(response);
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  async collectionPath({ apiVersion, kind, namespace }: TypeAndPlace): Promise<string> {
    const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    if (!this.#resources.has(`${root}/${kind}`)) {
      for (const resource of (await this.request('GET', root)).resources) {
        if (!resource.name.includes('/')) this.#resources.set(`${root}/${resource.kind}`, resource);
      }
    }
    const resource = this.#resources.get(`${root}/${kind}`);
    if (!resource) throw new ApiError(404, `${apiVersion} ${kind} is not served`);
    return `${root}${resource.namespaced && namespace ? `/namespaces/${namespace}` : ''}/${resource.name}`;
  }

  async path(target: Target): Promise<string> {
    const { name, namespace } = 'metadata' in target ? target.metadata : target;
    return `${await this.collectionPath({ ...target, namespace })}/${encodeURIComponent(name)}`;
  }

  /** Undefined when the object, or its kind, does not exist. */
  get(target: Target): Promise<Loose> {
    return this.path(target)
      .then((path) => this.request('GET', path))
      .catch(unlessMissing);
  }

  async list(scope: TypeAndPlace, query: { labelSelector?: string; fieldSelector?: string } = {}): Promise<Loose[]> {
    const { items } = await this.request('GET', `${await this.collectionPath(scope)}?${new URLSearchParams(query)}`);
    return items.map((item: Loose) => ({ apiVersion: scope.apiVersion, kind: scope.kind, ...item }));
  }

  async create(object: Loose, manager = 'testbed'): Promise<Loose> {
    const path = await this.collectionPath({ ...object, namespace: object.metadata.namespace });
    return this.request('POST', `${path}?fieldManager=${manager}`, object);
  }

  /** Forced server-side apply. */
  async apply(object: Loose, manager = 'testbed'): Promise<Loose> {
    const path = `${await this.path(object)}?fieldManager=${manager}&force=true`;
    return this.request('PATCH', path, object, 'application/apply-patch+yaml');
  }

  /** A merge patch, as an edit made in the cluster. */
  async patch(target: Target, patch: unknown, manager = 'testbed'): Promise<Loose> {
    const path = `${await this.path(target)}?fieldManager=${manager}`;
    return this.request('PATCH', path, patch, 'application/merge-patch+json');
  }

  async patchStatus(target: Target, status: unknown): Promise<Loose> {
    return this.request('PATCH', `${await this.path(target)}/status`, { status }, 'application/merge-patch+json');
  }

  async delete(target: Target, options: object = { propagationPolicy: 'Background' }): Promise<void> {
    await this.request('DELETE', await this.path(target), options).catch(unlessMissing);
  }

  /** Applies a CustomResourceDefinition and waits until its kind is served. */
  async define(crd: Loose): Promise<void> {
    await this.apply(crd);
    const type = { apiVersion: `${crd.spec.group}/${crd.spec.versions[0].name}`, kind: crd.spec.names.kind };
    await eventually(`${type.kind} to be served`, () => this.list(type).catch(unlessMissing));
  }

  /** Creates a service account in an existing namespace, and returns its user name and a token. */
  async serviceAccount(namespace: string, name: string): Promise<{ user: string; token: string }> {
    const account = await this.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } });
    const spec = { expirationSeconds: 86_400 };
    const { status } = await this.request('POST', `${await this.path(account)}/token`, { spec });
    return { user: `system:serviceaccount:${namespace}:${name}`, token: status.token };
  }

  close(): void {
    this.#agent.destroy();
  }
}
