import { TazunaError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import { describeRef, isNamespace, type KubeObject, type ObjectRef, refOf, type TypeRef } from '../objects/object.ts';
import type {
  Cluster,
  DeleteOptions,
  Discovery,
  LogRequest,
  Scope,
  ServerWarning,
  WatchEvent,
  WriteOptions,
} from './cluster.ts';

export interface Confinement {
  namespace: string;
  /** Until this is true, the namespace reads as absent and empty. An identity may have no right to ask before then. */
  isOpen(): boolean;
}

/** A cluster that refuses every write outside one namespace, dry runs included, whatever the identity may do. */
export class ConfinedCluster implements Cluster {
  readonly context: string;
  readonly #inner: Cluster;
  readonly #confinement: Confinement;

  constructor(inner: Cluster, confinement: Confinement) {
    this.context = inner.context;
    this.#inner = inner;
    this.#confinement = confinement;
  }

  withSignal(signal: AbortSignal, options?: { urgent?: boolean }): Cluster {
    return new ConfinedCluster(this.#inner.withSignal(signal, options), this.#confinement);
  }

  withWarnings(listener: (warning: ServerWarning) => void): Cluster {
    return new ConfinedCluster(this.#inner.withWarnings(listener), this.#confinement);
  }

  version(): Promise<string> {
    return this.#inner.version();
  }

  discovery(refresh?: boolean): Promise<Discovery> {
    return this.#inner.discovery(refresh);
  }

  openApi(apiVersion: string): Promise<Json> {
    return this.#inner.openApi(apiVersion);
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.#isHidden(ref) ? undefined : this.#inner.get(ref);
  }

  getMany(refs: ObjectRef[]): Promise<Map<string, KubeObject>> {
    return this.#inner.getMany(refs.filter((ref) => !this.#isHidden(ref)));
  }

  async list(scope: Scope): Promise<KubeObject[]> {
    return this.#isHidden(scope) ? [] : this.#inner.list(scope);
  }

  async listMetadata(scope: Scope): Promise<KubeObject[]> {
    return this.#isHidden(scope) ? [] : this.#inner.listMetadata(scope);
  }

  async apply(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    await this.#assertInside(refOf(object));
    return this.#inner.apply(object, options);
  }

  async create(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    await this.#assertInside(refOf(object));
    return this.#inner.create(object, options);
  }

  async replace(object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    await this.#assertInside(refOf(object));
    return this.#inner.replace(object, options);
  }

  async patch(ref: ObjectRef, type: 'merge' | 'json', patch: Json, options: WriteOptions): Promise<KubeObject> {
    await this.#assertInside(ref);
    return this.#inner.patch(ref, type, patch, options);
  }

  async delete(ref: ObjectRef, options?: DeleteOptions): Promise<boolean> {
    await this.#assertInside(ref);
    return this.#inner.delete(ref, options);
  }

  allows(verb: string, type: TypeRef): Promise<boolean> {
    return this.#inner.allows(verb, type);
  }

  watch(scope: Scope, signal: AbortSignal): AsyncIterable<WatchEvent> {
    return this.#inner.watch(scope, signal);
  }

  logs(request: LogRequest, signal: AbortSignal): AsyncIterable<string> {
    return this.#inner.logs(request, signal);
  }

  close(): void {
    this.#inner.close();
  }

  #isHidden(target: TypeRef & { namespace?: string; name?: string }): boolean {
    const { namespace, isOpen } = this.#confinement;
    return !isOpen() && (isNamespace(target) ? target.name : target.namespace) === namespace;
  }

  /** The server ignores the namespace that a cluster-scoped object names, so discovery has the last word. */
  async #assertInside(ref: ObjectRef): Promise<void> {
    const { namespace } = this.#confinement;
    const type = (await this.discovery()).findAnyVersion(ref) ?? (await this.discovery(true)).findAnyVersion(ref);
    if (ref.namespace === namespace && type?.namespaced !== false) return;
    throw new TazunaError(
      'preview',
      `Refusing to write ${describeRef(ref)}, which is outside namespace ${namespace}.`,
      {
        remedy: 'A preview changes nothing but its own namespace. Destroy the preview, and deploy it again.',
      },
    );
  }
}

type Reader = Pick<Cluster, 'discovery' | 'get' | 'list'>;

/** A reader to which every other namespace is empty, so that a chart's `lookup` copies nothing from production. */
export function readerWithin(cluster: Reader, namespace: string): Reader {
  const isElsewhere = (target: { namespace?: string }): boolean => (target.namespace || namespace) !== namespace;
  return {
    discovery: (refresh) => cluster.discovery(refresh),
    get: async (ref) => (isElsewhere(ref) ? undefined : cluster.get(ref)),
    async list(scope: Scope): Promise<KubeObject[]> {
      if (!(await cluster.discovery()).find(scope)?.namespaced) return cluster.list(scope);
      return isElsewhere(scope) ? [] : cluster.list({ ...scope, namespace });
    },
  };
}
