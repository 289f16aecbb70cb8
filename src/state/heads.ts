import type * as z from 'zod';
import { TazunaError } from '../base/errors.ts';
import { hashJson } from '../base/json.ts';
import { fromNewerRelease } from '../base/newer-release.ts';
import { failedWith } from '../kube/kube-error.ts';
import { ANNOTATION_PREFIX, describeRef, type KubeObject, type ObjectRef, refOf } from '../objects/object.ts';
import { newBlobId, readBlob, type StateLocation, writeBlob } from './blobs.ts';
import {
  AS_TAZUNA,
  assertKnownFormat,
  bytesAt,
  damaged,
  decode,
  listState,
  MOST_BYTES_PER_SECRET,
  ROLE_LABEL,
  SECRET_TYPE,
  stateSecret,
} from './format.ts';
import { blobIdSchema, type ManifestRecord, manifestSchema, type ProjectRecord, projectSchema } from './records.ts';

/** The Secret that holds a record, or refers to it if it is large. Updating it commits the record atomically. */
interface Head {
  resourceVersion: string | undefined;
  /** The blobs that it refers to, which must not be deleted. */
  blobs: string[];
}

export interface Snapshot {
  /** By the Secret's name. */
  heads: Map<string, Head>;
  records: Map<string, ManifestRecord>;
  project: ProjectRecord;
}

interface HeadUpdate {
  ref: ObjectRef;
  /** Absent for the project's head. */
  manifest?: string;
  /** The compressed record. */
  bytes: Buffer;
  blobs: string[];
  previous: Head | undefined;
  /** Identifies this run. */
  writer: string;
}

const PROJECT_HEAD = 'tazuna.project';
const MANIFEST_ANNOTATION = `${ANNOTATION_PREFIX}manifest`;
const WRITER_ANNOTATION = `${ANNOTATION_PREFIX}writer`;

/** The name ends in a hash, since a manifest's name may be too long or differ from another only in case. */
export function headRef(namespace: string, manifest?: string): ObjectRef {
  if (manifest === undefined) return { ...SECRET_TYPE, namespace, name: PROJECT_HEAD };
  const readable = (manifest.toLowerCase().match(/[a-z0-9]+/g) ?? ['x']).join('-').slice(0, 40);
  return { ...SECRET_TYPE, namespace, name: `tazuna.manifest.${readable}-${hashJson(manifest).slice(0, 12)}` };
}

export function manifestAnnotation(manifest: string | undefined): Record<string, string> {
  return manifest === undefined ? {} : { [MANIFEST_ANNOTATION]: manifest };
}

export async function readSnapshot(location: StateLocation): Promise<Snapshot> {
  const { cluster, namespace } = location;
  const labelSelector = `${ROLE_LABEL},${ROLE_LABEL}!=chunk`;
  const secrets = await listState(cluster, { ...SECRET_TYPE, namespace, labelSelector });
  const snapshot: Snapshot = { heads: new Map(), records: new Map(), project: { deployedCommits: {} } };
  for (const secret of secrets) {
    const { name, labels } = secret.metadata;
    const role = labels?.[ROLE_LABEL];
    if (role && role !== 'manifest' && role !== 'project') {
      throw fromNewerRelease(`The state in ${describeRef(refOf(secret))}`, 'kind of record', role);
    }
    if (name === PROJECT_HEAD) {
      const { record, head } = await readHead(location, secret, projectSchema);
      snapshot.project = record;
      snapshot.heads.set(name, head);
      continue;
    }
    const { record, head } = await readHead(location, secret, manifestSchema);
    if (headRef(namespace, record.name).name !== name) {
      throw damaged(refOf(secret), `it holds the record of "${record.name}", which belongs in another Secret`);
    }
    snapshot.records.set(record.name, record);
    snapshot.heads.set(name, { ...head, blobs: [...head.blobs, ...record.revisions.map(({ content }) => content)] });
  }
  return snapshot;
}

async function readHead<T>(
  location: StateLocation,
  secret: KubeObject,
  schema: z.ZodType<T>,
): Promise<{ record: T; head: Head }> {
  const ref = refOf(secret);
  assertKnownFormat(secret, ref);
  const spill = bytesAt(secret, 'spill').toString();
  if (!spill) return { record: await decode(bytesAt(secret, 'record'), schema, ref), head: headOf(secret, []) };
  if (!blobIdSchema.safeParse(spill).success) throw damaged(ref, 'it names its parts wrongly');
  try {
    return { record: await readBlob(location, spill, schema, ref), head: headOf(secret, [spill]) };
  } catch (thrown) {
    // Readers hold no lock, so a writer may have replaced the head and deleted this blob. If so, read the new head.
    const current = await location.cluster.get(ref);
    if (!current || current.metadata.resourceVersion === secret.metadata.resourceVersion) throw thrown;
    return readHead(location, current, schema);
  }
}

function headOf({ metadata: { resourceVersion } }: KubeObject, blobs: string[]): Head {
  return { resourceVersion, blobs };
}

/** Throws if someone else has changed the head since this run last read or wrote it. */
export async function commitHead(location: StateLocation, update: HeadUpdate): Promise<Head> {
  const { cluster } = location;
  const { ref, manifest, bytes, previous, writer } = update;
  const spill = bytes.length > MOST_BYTES_PER_SECRET ? newBlobId(bytes) : undefined;
  if (spill) await writeBlob(location, spill, bytes, manifestAnnotation(manifest));
  const data = spill ? { spill: Buffer.from(spill).toString('base64') } : { record: bytes.toString('base64') };
  const annotations = { ...manifestAnnotation(manifest), [WRITER_ANNOTATION]: writer };
  const secret = stateSecret(ref, manifest === undefined ? 'project' : 'manifest', data, annotations);

  const write = async (resourceVersion: string | undefined): Promise<KubeObject> => {
    try {
      if (resourceVersion === undefined) return await cluster.create(secret, AS_TAZUNA);
      return await cluster.replace({ ...secret, metadata: { ...secret.metadata, resourceVersion } }, AS_TAZUNA);
    } catch (thrown) {
      if (!failedWith(thrown, 'conflict', 'not-found')) throw thrown;
      const live = (await cluster.get(ref))?.metadata;
      if (live?.resourceVersion === resourceVersion) throw thrown;
      // A write of this run was cancelled but still reached the server. Write again on top of it.
      if (live?.annotations?.[WRITER_ANNOTATION] === writer) return write(live.resourceVersion);
      throw changedMeanwhile(ref);
    }
  };
  return headOf(await write(previous?.resourceVersion), spill ? [spill, ...update.blobs] : update.blobs);
}

export async function deleteHead(
  { cluster }: StateLocation,
  ref: ObjectRef,
  head: Head,
  writer: string,
): Promise<void> {
  const live = (await cluster.get(ref))?.metadata;
  if (!live) return;
  const ours = live.resourceVersion === head.resourceVersion || live.annotations?.[WRITER_ANNOTATION] === writer;
  if (!ours) throw changedMeanwhile(ref);
  await cluster.delete(ref, { uid: live.uid });
}

function changedMeanwhile(ref: ObjectRef): TazunaError {
  return new TazunaError('state', `The state in ${describeRef(ref)} was changed by someone else during this run.`, {
    remedy: 'Run again.',
  });
}
