import { setMaxListeners } from 'node:events';
import { dig, type Json, type JsonMap, mapsAt, stringAt, stringifyJson, unicodeEscape } from '../../base/json.ts';
import { describeRef, groupOf, type KubeObject, type ObjectRef, refOf, type TypeRef } from '../../objects/object.ts';
import type {
  ApiResource,
  Cluster,
  DeleteOptions,
  Discovery,
  LogRequest,
  Scope,
  ServerWarning,
  WatchEvent,
  WriteOptions,
} from '../cluster.ts';
import { linesOf } from '../http/lines.ts';
import type { ApiReply, ApiRequest, Transport } from '../http/transport.ts';
import { failedWith, ignoring, KubeError } from '../kube-error.ts';
import { cancellation, pause } from '../waiting.ts';
import { builtInResource } from './built-in-resources.ts';
import type { DiscoveryCache } from './discovery.ts';
import { getMany } from './get-many.ts';
import { isResultOfCreate, isResultOfReplace } from './own-write.ts';
import { collectionPath, objectPath, type Query, withQuery } from './paths.ts';
import { type Listing, watchEvents } from './watch.ts';

/** Shared by a cluster and the copies that `withSignal` makes of it. */
interface SharedConnection {
  context: string;
  transport: Transport;
  discovery: DiscoveryCache;
  closed: AbortSignal;
  close(): void;
}

/** What a copy of a cluster adds to each of its requests. */
type RequestDefaults = Pick<ApiRequest, 'urgent' | 'onWarning'>;

type ObjectRequest = Omit<ApiRequest, 'path' | 'subject' | 'name'> & { query?: Query };

const PAGE_SIZE = 500;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const UNEXPLAINED_404_TRIES = 4;
const LONGEST_LOG_LINE = 64 * 1024;
/** An apply is read as YAML, which refuses or folds these characters unless they are escaped. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export class RestCluster implements Cluster {
  readonly context: string;
  readonly #connection: SharedConnection;
  readonly #signal: AbortSignal;
  readonly #defaults: RequestDefaults;

  constructor(connection: SharedConnection, signal: AbortSignal, defaults: RequestDefaults = {}) {
    this.context = connection.context;
    this.#connection = connection;
    this.#signal = AbortSignal.any([signal, connection.closed]);
    this.#defaults = defaults;
    setMaxListeners(0, this.#signal);
  }

  withSignal(signal: AbortSignal, options?: { urgent?: boolean }): RestCluster {
    return new RestCluster(this.#connection, signal, { ...this.#defaults, urgent: options?.urgent });
  }

  withWarnings(onWarning: (warning: ServerWarning) => void): RestCluster {
    return new RestCluster(this.#connection, this.#signal, { ...this.#defaults, onWarning });
  }

  async version(): Promise<string> {
    const { body } = await this.#send({ method: 'GET', path: '/version', verb: 'read', subject: 'the server version' });
    return stringAt(body, 'gitVersion') ?? malformed('the server version');
  }

  discovery(refresh = false): Promise<Discovery> {
    return this.#connection.discovery.get(refresh, this.#signal);
  }

  async openApi(apiVersion: string): Promise<Json> {
    const path = `/openapi/v3/apis/${apiVersion}`;
    return (await this.#send({ method: 'GET', path, verb: 'read', subject: `the schema of ${apiVersion}` })).body;
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    const body = await this.#sendForObject(ref, { method: 'GET', verb: 'get' }).catch(ignoring('not-found'));
    return body && asObject(body, ref);
  }

  getMany(refs: ObjectRef[]): Promise<Map<string, KubeObject>> {
    return getMany(this, refs);
  }

  async list(scope: Scope): Promise<KubeObject[]> {
    return (await this.listUpTo(scope, Number.POSITIVE_INFINITY)).objects;
  }

  async listMetadata(scope: Scope): Promise<KubeObject[]> {
    const { objects } = await this.listUpTo(scope, Number.POSITIVE_INFINITY, METADATA_ONLY);
    return objects.map(({ metadata }) => ({ apiVersion: scope.apiVersion, kind: scope.kind, metadata }));
  }

  async listUpTo(scope: Scope, budget: number, accept?: string): Promise<Listing> {
    const objects: KubeObject[] = [];
    let next: string | undefined;
    for (;;) {
      const limit = Math.min(PAGE_SIZE, budget - objects.length);
      const { body } = await this.#sendForCollection(scope, 'list', { limit, continue: next }, accept);
      if (!Array.isArray(body.items) && body.items !== null) malformed(describeScope(scope));
      for (const item of mapsAt(body, 'items')) objects.push(asObject(item, scope));
      next = stringAt(body, 'metadata', 'continue');
      if (!next || objects.length >= budget) {
        return { objects, resourceVersion: stringAt(body, 'metadata', 'resourceVersion') ?? '', complete: !next };
      }
    }
  }

  async apply(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const text = stringifyJson(object).replace(UNSAFE_IN_YAML, unicodeEscape);
    const body = { type: 'application/apply-patch+yaml', text };
    const query = { ...writeQuery(options), force: true };
    return asObject(await this.#sendForObject(refOf(object), { method: 'PATCH', verb: 'apply', body, query }), object);
  }

  create(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    return this.#writeOnce(object, { method: 'POST', verb: 'create', query: writeQuery(options) }, isResultOfCreate);
  }

  replace(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    return this.#writeOnce(object, { method: 'PUT', verb: 'update', query: writeQuery(options) }, isResultOfReplace);
  }

  async patch(ref: ObjectRef, type: 'merge' | 'json', patch: Json, options: WriteOptions): Promise<KubeObject> {
    const body = { type: `application/${type}-patch+json`, text: stringifyJson(patch) };
    const query = writeQuery(options);
    return asObject(await this.#sendForObject(ref, { method: 'PATCH', verb: 'patch', body, query }), ref);
  }

  async delete(ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    const { uid, resourceVersion, propagation = 'Background' } = options;
    const preconditions = uid || resourceVersion ? { uid, resourceVersion } : undefined;
    const body = jsonBody({ propagationPolicy: propagation, preconditions });
    try {
      await this.#sendForObject(ref, { method: 'DELETE', verb: 'delete', body });
      return true;
    } catch (thrown) {
      if (failedWith(thrown, 'not-found')) return false;
      if (uid && failedWith(thrown, 'conflict') && (await this.get(ref))?.metadata.uid !== uid) return false;
      throw thrown;
    }
  }

  async allows(verb: string, type: TypeRef): Promise<boolean> {
    const { plural } = await this.#resource(type);
    const spec = { resourceAttributes: { verb, group: groupOf(type), resource: plural } };
    const { body } = await this.#send({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body: jsonBody({ apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec }),
      verb: 'check',
      subject: `the permission to ${verb} ${plural}`,
    });
    return dig(body, 'status', 'allowed') === true;
  }

  watch(scope: Scope, signal: AbortSignal): AsyncIterable<WatchEvent> {
    return this.#until(signal, (view) => {
      const source = {
        list: () => view.listUpTo(scope, Number.POSITIVE_INFINITY),
        open: async (resourceVersion: string, timeoutSeconds: number) => {
          const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds };
          return (await view.#sendForCollection(scope, 'watch', query)).response;
        },
        requestTimeoutMs: this.#connection.transport.timeoutMs,
      };
      return watchEvents(source, view.#signal);
    });
  }

  logs({ namespace, pod, ...query }: LogRequest, signal: AbortSignal): AsyncIterable<string> {
    return this.#until(signal, async function* (view) {
      const ref = { apiVersion: 'v1', kind: 'Pod', namespace, name: pod };
      const path = withQuery(`${objectPath(await view.#resource(ref), ref)}/log`, query);
      const purpose = { verb: 'read', subject: `the log of ${describeRef(ref)}`, name: pod };
      const request: ApiRequest = { ...purpose, method: 'GET', path, accept: '*/*', stream: true, once: true };
      const { response } = await view.#send(request);
      const idleMs = query.follow ? undefined : view.#connection.transport.timeoutMs;
      yield* linesOf(response, { idleMs, longestLine: LONGEST_LOG_LINE });
    });
  }

  close(): void {
    this.#connection.close();
  }

  /** Ends the stream without an error when `signal` aborts. If the cluster's own signal aborts, it throws as usual. */
  async *#until<T>(signal: AbortSignal, stream: (view: RestCluster) => AsyncIterable<T>): AsyncGenerator<T> {
    const either = AbortSignal.any([signal, this.#signal]);
    try {
      yield* stream(this.withSignal(either));
      if (either.aborted) throw cancellation(either);
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
    }
  }

  /**
   * Sends a create or a replace. If an answer is lost, the retry may conflict with our own first try, so that conflict
   * counts as success when the live object is what we sent.
   */
  async #writeOnce(
    object: KubeObject,
    request: ObjectRequest,
    isResult: (sent: KubeObject, live: KubeObject) => boolean,
  ): Promise<KubeObject> {
    let mayHaveWritten = false;
    const onUnknownOutcome = (): void => {
      mayHaveWritten = !request.query?.dryRun;
    };
    try {
      return asObject(
        await this.#sendForObject(refOf(object), { ...request, body: jsonBody(object), onUnknownOutcome }),
        object,
      );
    } catch (thrown) {
      const live = mayHaveWritten && failedWith(thrown, 'conflict') ? await this.get(refOf(object)) : undefined;
      if (live && isResult(object, live)) return live;
      throw thrown;
    }
  }

  async #sendForObject(ref: ObjectRef, { query = {}, ...request }: ObjectRequest): Promise<JsonMap> {
    const { body } = await this.#sendTyped(ref, (resource) => {
      const path = request.method === 'POST' ? collectionPath(resource, ref.namespace) : objectPath(resource, ref);
      return { ...request, path: withQuery(path, query), subject: describeRef(ref), name: ref.name, object: ref };
    });
    return body;
  }

  #sendForCollection(scope: Scope, verb: 'list' | 'watch', query: Query, accept?: string): Promise<ApiReply> {
    const { namespace, labelSelector, fieldSelector } = scope;
    return this.#sendTyped(scope, (resource) => {
      const path = withQuery(collectionPath(resource, namespace), { labelSelector, fieldSelector, ...query });
      return { method: 'GET', path, accept, verb, subject: describeScope(scope), stream: verb === 'watch' };
    });
  }

  /**
   * Retries a 404 that names no object, with fresh discovery: the type was just added or removed, or a proxy answered.
   */
  async #sendTyped(type: TypeRef, requestFor: (resource: ApiResource) => ApiRequest): Promise<ApiReply> {
    for (let tries = 1; ; tries++) {
      const request = requestFor(await this.#resource(type));
      try {
        return await this.#send(request);
      } catch (thrown) {
        if (!failedWith(thrown, 'unreachable') || thrown.status !== 404 || tries >= UNEXPLAINED_404_TRIES) throw thrown;
      }
      await pause(100 * tries ** 2, this.#signal);
      await this.discovery(true);
    }
  }

  #send(request: ApiRequest): Promise<ApiReply> {
    return this.#connection.transport.send({ ...request, ...this.#defaults }, this.#signal);
  }

  async #resource(type: TypeRef): Promise<ApiResource> {
    const builtIn = builtInResource(type);
    if (builtIn) return builtIn;
    const cached = await this.discovery();
    try {
      const known = cached.find(type);
      if (known) return known;
    } catch {
      // Its API group was unavailable at the last discovery, and may have recovered.
    }
    const fresh = await this.discovery(true);
    const resource = fresh.find(type);
    if (resource) return resource;
    const other = fresh.findAnyVersion(type)?.apiVersion;
    throw new KubeError('unknown-type', `The cluster does not serve ${type.kind} in ${type.apiVersion}.`, {
      remedy: other ? `Use ${other}.` : 'Check the apiVersion and kind, or install the CustomResourceDefinition first.',
    });
  }
}

function writeQuery({ manager, dryRun }: WriteOptions): Query {
  return { fieldManager: manager, fieldValidation: 'Strict', dryRun: dryRun && 'All' };
}

function jsonBody(value: Json): ApiRequest['body'] {
  return { type: 'application/json', text: stringifyJson(value) };
}

function describeScope({ kind, namespace }: Scope): string {
  return `${kind} objects${namespace ? ` in ${namespace}` : ''}`;
}

/** The items of a list of a built-in kind do not state their type. */
function asObject(body: JsonMap, { apiVersion, kind }: TypeRef): KubeObject {
  if (stringAt(body, 'metadata', 'name') === undefined) malformed(`a ${kind}`);
  return (body.kind ? body : { apiVersion, kind, ...body }) as KubeObject;
}

function malformed(subject: string): never {
  throw new KubeError('unreachable', `Asked for ${subject}, the server sent something else.`, {
    remedy: "Check that the kubeconfig's server is a Kubernetes API.",
  });
}
