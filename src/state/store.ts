import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { hashJson, parseJson, stringifyJson } from '../base/json.ts';
import type { Cluster } from '../kube/cluster.ts';
import { KubeError } from '../kube/kube-error.ts';
import { deleteBlobs, listBlobIds, newBlobId, type Place, readBlob, writeBlob } from './blobs.ts';
import { assertStorable, compress } from './format.ts';
import { commitHead, deleteHead, headRef, manifestAnnotation, readSnapshot, type Snapshot } from './heads.ts';
import type { ManifestRecord, ProjectRecord, Revision, RevisionContent } from './records.ts';
import { contentSchema, manifestSchema, projectSchema } from './schemas.ts';

const KEPT_REVISIONS = 10;

/** What all views of one store share. */
interface Memory extends Snapshot {
  writer: string;
  contents: Map<string, Promise<RevisionContent>>;
  /** Blobs that this run wrote, which a head may be about to name. */
  written: Set<string>;
  /** The latest write to each head. */
  writes: Map<string, Promise<unknown>>;
}

/** Reads every record, and writes nothing. Refuses state that is damaged or from a newer release. */
export async function openState(cluster: Cluster, namespace: string): Promise<StateStore> {
  const place = { cluster, namespace };
  const snapshot = await readSnapshot(place);
  const memory = { ...snapshot, writer: randomUUID(), contents: new Map(), writes: new Map() };
  return new StateStore(place, { ...memory, written: new Set() });
}

/** The state of one namespace. Write only under its lock. */
export class StateStore {
  readonly #place: Place;
  readonly #memory: Memory;

  constructor(place: Place, memory: Memory) {
    this.#place = place;
    this.#memory = memory;
  }

  get records(): ReadonlyMap<string, ManifestRecord> {
    return this.#memory.records;
  }

  get project(): ProjectRecord {
    return this.#memory.project;
  }

  /** Equal for two stores exactly when they hold the same version of every record. */
  get stamp(): string {
    return hashJson([...this.#memory.heads].map(([name, head]) => `${name}@${head.resourceVersion}`).sort());
  }

  /** The same store through another view of the cluster, such as one that outlives a cancellation. */
  withCluster(cluster: Cluster): StateStore {
    return new StateStore({ ...this.#place, cluster }, this.#memory);
  }

  content({ content: id }: Revision): Promise<RevisionContent> {
    const { contents, records } = this.#memory;
    const cached = contents.get(id);
    if (cached) return cached;
    const holder = [...records.values()].find(({ revisions }) => revisions.some(({ content }) => content === id));
    const reading = readBlob(this.#place, id, contentSchema, headRef(this.#place.namespace, holder?.name));
    contents.set(id, reading);
    reading.catch(() => contents.delete(id));
    return reading;
  }

  /** Returns the value for `Revision.content`. */
  async storeContent(manifestName: string, content: RevisionContent): Promise<string> {
    assertStorable(content, contentSchema);
    const bytes = await compress(stringifyJson(content));
    const id = newBlobId(bytes);
    this.#memory.written.add(id);
    await writeBlob(this.#place, id, bytes, manifestAnnotation(manifestName));
    return id;
  }

  /** Stores the record as it is at the call, with its ten latest revisions and its last success. */
  async save(record: ManifestRecord): Promise<void> {
    assertStorable(record, manifestSchema);
    const success = record.revisions.findLast(({ status }) => status === 'succeeded');
    const firstKept = record.revisions.length - KEPT_REVISIONS;
    const revisions = record.revisions.filter((revision, index) => index >= firstKept || revision === success);
    const blobs = revisions.map(({ content }) => content);
    await this.#commit(record.name, { ...record, revisions }, blobs, (saved) => {
      this.#memory.records.set(saved.name, saved);
    });
  }

  /** Writes nothing if the record is unchanged. */
  async saveProject(record: ProjectRecord): Promise<void> {
    if (isDeepStrictEqual(record, this.project)) return;
    assertStorable(record, projectSchema);
    await this.#commit(undefined, record, [], (saved) => {
      this.#memory.project = saved;
    });
  }

  async remove(name: string): Promise<void> {
    const { heads, records, writer } = this.#memory;
    const ref = headRef(this.#place.namespace, name);
    await this.#inTurn(ref.name, async () => {
      const head = heads.get(ref.name);
      if (!head) return;
      await deleteHead(this.#place, ref, head, writer);
      heads.delete(ref.name);
      records.delete(name);
      await this.#discard(head.blobs);
    });
  }

  /** Deletes the chunks that no head names: those of runs that were killed between two writes. */
  async sweep(): Promise<void> {
    const unnamed = (ids: string[], { heads }: Snapshot): string[] => {
      const named = new Set([...this.#memory.written, ...[...heads.values()].flatMap(({ blobs }) => blobs)]);
      return ids.filter((id) => !named.has(id));
    };
    const candidates = unnamed(await listBlobIds(this.#place), this.#memory);
    // This store may have been opened before the lock was taken.
    if (candidates.length > 0) await this.#discard(unnamed(candidates, await readSnapshot(this.#place)));
  }

  #commit<T>(manifest: string | undefined, record: T, blobs: string[], remember: (saved: T) => void): Promise<void> {
    const { heads, writer } = this.#memory;
    const ref = headRef(this.#place.namespace, manifest);
    const text = stringifyJson(record);
    return this.#inTurn(ref.name, async () => {
      const previous = heads.get(ref.name);
      const bytes = await compress(text);
      const head = await commitHead(this.#place, { ref, manifest, bytes, blobs, previous, writer });
      heads.set(ref.name, head);
      for (const id of head.blobs) this.#memory.written.add(id);
      remember(parseJson(text) as T);
      await this.#discard(previous?.blobs.filter((id) => !head.blobs.includes(id)) ?? []);
    });
  }

  #inTurn(head: string, write: () => Promise<void>): Promise<void> {
    const turn = (this.#memory.writes.get(head) ?? Promise.resolve()).then(write, write);
    this.#memory.writes.set(head, turn);
    return turn;
  }

  /** The record is committed by now, and what stays behind goes with the next sweep. */
  async #discard(ids: string[]): Promise<void> {
    await deleteBlobs(this.#place, ids).catch((thrown: unknown) => {
      if (!(thrown instanceof KubeError)) throw thrown;
    });
  }
}
