import type { Json } from '../base/json.ts';
import type { Propagation } from '../objects/annotations/directives.ts';
import type { KubeObject, ObjectRef, TypeRef } from '../objects/object.ts';

export interface ApiResource extends TypeRef {
  plural: string;
  namespaced: boolean;
  verbs: string[];
}

/** What the API server served when it was asked. */
export interface Discovery {
  /** Every served version of every kind, without subresources. */
  readonly resources: ApiResource[];
  /** Undefined when the type is not served. Throws if its group's discovery failed, since it may then still exist. */
  find(type: TypeRef): ApiResource | undefined;
  /** Like `find`, but falls back to the kind's preferred version. */
  findAnyVersion(type: TypeRef): ApiResource | undefined;
  /** Resolves a type as kubectl does: `secret`, `deploy`, `certificates.v1.cert-manager.io`. */
  resolve(name: string): ApiResource | undefined;
}

export interface Scope extends TypeRef {
  /** Absent: all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface DeleteOptions {
  uid?: string;
  /** The deletion fails with a conflict if the object has changed since this version. */
  resourceVersion?: string;
  propagation?: Propagation;
}

export interface WriteOptions {
  manager: string;
  dryRun?: boolean;
}

/** A `Warning` header of the server's answer to a request. */
export interface ServerWarning {
  /** Absent if the request was not about one object. */
  object?: ObjectRef;
  text: string;
  /** Logs it, unless this connection has already logged the same text. */
  log(): void;
}

export type WatchEvent =
  /** The whole current set: first, and again whenever the watch had to start over. */
  { type: 'snapshot'; objects: KubeObject[] } | { type: 'changed' | 'deleted'; object: KubeObject };

export interface LogRequest {
  namespace: string;
  pod: string;
  container: string;
  previous?: boolean;
  follow?: boolean;
  tailLines?: number;
  sinceTime?: string;
}

/**
 * One API server. Requests are limited in number and in time, and transient errors are retried. Other errors are thrown
 * as a `KubeError`. An object counts as absent only if the server's 404 names it.
 */
export interface Cluster {
  readonly context: string;
  /**
   * The same connection, with its requests ended by another signal: for the writes that follow a cancellation.
   * `urgent` requests do not wait in the queue.
   */
  withSignal(signal: AbortSignal, options?: { urgent?: boolean }): Cluster;
  /** The same connection, whose warnings go to `listener` instead of the log. */
  withWarnings(listener: (warning: ServerWarning) => void): Cluster;
  /** `gitVersion`, such as `v1.34.3`. */
  version(): Promise<string>;
  /** Cached until `refresh`. */
  discovery(refresh?: boolean): Promise<Discovery>;
  /** The OpenAPI v3 document of a group's version, such as `example.com/v1`. Every identity may read it. */
  openApi(apiVersion: string): Promise<Json>;
  get(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** The live objects among `refs` by `refId`, each at its ref's version, by whichever of lists and gets is cheaper. */
  getMany(refs: ObjectRef[]): Promise<Map<string, KubeObject>>;
  /** Every page, with `apiVersion` and `kind` set on the items. */
  list(scope: Scope): Promise<KubeObject[]>;
  /** Like `list`, for objects that may be large: the items have nothing but their type and `metadata`. */
  listMetadata(scope: Scope): Promise<KubeObject[]>;
  /** Forced server-side apply with strict field validation. */
  apply(object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  create(object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  /** PUT, guarded by the object's `resourceVersion`. */
  replace(object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  patch(ref: ObjectRef, type: 'merge' | 'json', patch: Json, options: WriteOptions): Promise<KubeObject>;
  /** False when the object is already gone, or is no longer the one with `uid`. */
  delete(ref: ObjectRef, options?: DeleteOptions): Promise<boolean>;
  /** Whether this identity may use `verb` on every object of a type, by a SelfSubjectAccessReview. */
  allows(verb: string, type: TypeRef): Promise<boolean>;
  /** Runs until `signal` aborts, across disconnects and expired resource versions. */
  watch(scope: Scope, signal: AbortSignal): AsyncIterable<WatchEvent>;
  /** A container's log, line by line. */
  logs(request: LogRequest, signal: AbortSignal): AsyncIterable<string>;
  close(): void;
}
