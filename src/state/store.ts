import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { hashJson, parseJson, stringifyJson } from '../base/json.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoreKubeError } from '../kube/kube-error.ts';
import { deleteBlobs, listBlobIds, newBlobId, readBlob, type StateLocation, writeBlob } from './blobs.ts';
import { assertStorable, compress } from './format.ts';
import { commitHead, deleteHead, headRef, manifestAnnotation, readSnapshot, type Snapshot } from './heads.ts';
import { lastGoodOf, lastSuccessOf, restoredNumberOf } from './lifecycle.ts';
import {
  contentSchema,
  type ManifestRecord,
  manifestSchema,
  type ProjectRecord,
  projectSchema,
  type Revision,
  type RevisionContent,
} from './records.ts';

const KEPT_REVISIONS = 10;

/** What a store shares with the copies that `withCluster` makes. */
interface SharedState extends Snapshot {
  writer: string;
  contents: Map<string, Promise<RevisionContent>>;
  /** Blobs that this run wrote. `sweep` keeps them, because a head may be about to refer to them. */
  written: Set<string>;
  /** Blobs that this run deleted. */
  deleted: Set<string>;
  /** The latest write to each head, for the next one to wait on. */
  writes: Map<string, Promise<unknown>>;
}

/** Reads every record, and writes nothing. Refuses state that is damaged or from a newer release. */
export async function openState(cluster: Cluster, namespace: string): Promise<StateStore> {
  const location = { cluster, namespace };
  const snapshot = await readSnapshot(location);
  const shared = { ...snapshot, writer: randomUUID(), contents: new Map(), writes: new Map() };
  return new StateStore(location, { ...shared, written: new Set(), deleted: new Set() });
}

/** The ten latest revisions, and the older ones that a rollback or its rerun needs however many failures followed. */
export function keptRevisions(revisions: Revision[]): Revision[] {
  const needed = [lastSuccessOf(revisions)?.number, lastGoodOf(revisions)?.number, restoredNumberOf(revisions.at(-1))];
  return revisions.filter(({ number }, index) => index >= revisions.length - KEPT_REVISIONS || needed.includes(number));
}

/** The state of one namespace. Write only under its lock. */
export class StateStore {
  readonly #location: StateLocation;
  readonly #shared: SharedState;

  constructor(location: StateLocation, shared: SharedState) {
    this.#location = location;
    this.#shared = shared;
  }

  get records(): ReadonlyMap<string, ManifestRecord> {
    return this.#shared.records;
  }

  get project(): ProjectRecord {
    return this.#shared.project;
  }

  /** Whether it has no record, not even the project's. */
  get isEmpty(): boolean {
    return this.#shared.heads.size === 0;
  }

  /** Equal for two stores exactly when they hold the same version of every record. */
  get stamp(): string {
    return hashJson([...this.#shared.heads].map(([name, head]) => `${name}@${head.resourceVersion}`).sort());
  }

  /** The same store with another client, such as one whose requests outlive a cancellation. */
  withCluster(cluster: Cluster): StateStore {
    return new StateStore({ ...this.#location, cluster }, this.#shared);
  }

  content({ content: id }: Revision): Promise<RevisionContent> {
    const { contents, records } = this.#shared;
    const cached = contents.get(id);
    if (cached) return cached;
    const holder = [...records.values()].find(({ revisions }) => revisions.some(({ content }) => content === id));
    const reading = readBlob(this.#location, id, contentSchema, headRef(this.#location.namespace, holder?.name));
    contents.set(id, reading);
    reading.catch(() => contents.delete(id));
    return reading;
  }

  /** Returns the value for `Revision.content`. */
  async storeContent(manifestName: string, content: RevisionContent): Promise<string> {
    assertStorable(content, contentSchema);
    const bytes = await compress(stringifyJson(content));
    const id = newBlobId(bytes);
    this.#shared.written.add(id);
    await writeBlob(this.#location, id, bytes, manifestAnnotation(manifestName));
    return id;
  }

  /** Deletes content that was stored for a revision which never began. What is left goes in a later run's sweep. */
  async discardContent(id: string): Promise<void> {
    await this.#discard([id]);
  }

  /** Stores a copy of the record, made at the time of the call. */
  async save(record: ManifestRecord): Promise<void> {
    assertStorable(record, manifestSchema);
    const revisions = keptRevisions(record.revisions);
    const blobs = revisions.map(({ content }) => content);
    await this.#commit(record.name, { ...record, revisions }, blobs, (saved) => {
      this.#shared.records.set(saved.name, saved);
    });
  }

  /** Writes nothing if the record is unchanged. */
  async saveProject(record: ProjectRecord): Promise<void> {
    if (isDeepStrictEqual(record, this.project)) return;
    assertStorable(record, projectSchema);
    await this.#commit(undefined, record, [], (saved) => {
      this.#shared.project = saved;
    });
  }

  async remove(name: string): Promise<void> {
    const { heads, records, writer } = this.#shared;
    const ref = headRef(this.#location.namespace, name);
    await this.#enqueue(ref.name, async () => {
      const head = heads.get(ref.name);
      if (!head) return;
      await deleteHead(this.#location, ref, head, writer);
      heads.delete(ref.name);
      records.delete(name);
      await this.#delete(head.blobs);
    });
  }

  listBlobs(): Promise<string[]> {
    return listBlobIds(this.#location);
  }

  /**
   * Deletes the blobs that no head refers to. A run leaves them when it is killed between the writes of a blob and its
   * head. Unless `mustSucceed`, a blob that cannot be deleted is left for the next sweep.
   * `listed` is what `listBlobs` gave since the lock was taken. With it, a sweep that finds nothing needs no request.
   */
  async sweep({
    mustSucceed = false,
    listed,
  }: {
    mustSucceed?: boolean;
    listed?: Promise<string[]>;
  } = {}): Promise<void> {
    const unnamed = (ids: string[], { heads }: Snapshot): string[] => {
      const named = new Set([...this.#shared.written, ...[...heads.values()].flatMap(({ blobs }) => blobs)]);
      return ids.filter((id) => !named.has(id));
    };
    const known = mustSucceed ? undefined : await listed?.catch(ignoreKubeError);
    const existing = known?.filter((id) => !this.#shared.deleted.has(id)) ?? (await this.listBlobs());
    const candidates = unnamed(existing, this.#shared);
    // Read the heads again before deleting, since this store may have been opened before the lock was taken.
    const ids = candidates.length > 0 ? unnamed(candidates, await readSnapshot(this.#location)) : [];
    await (mustSucceed ? this.#delete(ids) : this.#discard(ids));
  }

  #commit<T>(manifest: string | undefined, record: T, blobs: string[], remember: (saved: T) => void): Promise<void> {
    const { heads, writer } = this.#shared;
    const ref = headRef(this.#location.namespace, manifest);
    const text = stringifyJson(record);
    return this.#enqueue(ref.name, async () => {
      const previous = heads.get(ref.name);
      const bytes = await compress(text);
      const head = await commitHead(this.#location, { ref, manifest, bytes, blobs, previous, writer });
      heads.set(ref.name, head);
      for (const id of head.blobs) this.#shared.written.add(id);
      remember(parseJson(text) as T);
      await this.#discard(previous?.blobs.filter((id) => !head.blobs.includes(id)) ?? []);
    });
  }

  #enqueue(head: string, write: () => Promise<void>): Promise<void> {
    const turn = (this.#shared.writes.get(head) ?? Promise.resolve()).then(write, write);
    this.#shared.writes.set(head, turn);
    return turn;
  }

  async #delete(ids: string[]): Promise<void> {
    await deleteBlobs(this.#location, ids);
    for (const id of ids) this.#shared.deleted.add(id);
  }

  /** Ignores API errors: the record is already committed, and the next sweep deletes what is left. */
  async #discard(ids: string[]): Promise<void> {
    await this.#delete(ids).catch(ignoreKubeError);
  }
}
