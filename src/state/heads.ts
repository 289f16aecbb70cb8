import type * as z from 'zod';
import { TazunaError } from '../base/errors.ts';
import { hashJson } from '../base/json.ts';
import { fromNewerRelease } from '../base/newer-release.ts';
import { failedWith } from '../kube/kube-error.ts';
import { ANNOTATION_PREFIX, describeRef, type KubeObject, type ObjectRef, refOf } from '../objects/object.ts';
import { listState } from './access.ts';
import { newBlobId, type Place, readBlob, writeBlob } from './blobs.ts';
import {
  AS_TAZUNA,
  assertKnownFormat,
  bytesAt,
  damaged,
  decode,
  MOST_BYTES_PER_SECRET,
  ROLE_LABEL,
  SECRET_TYPE,
  stateSecret,
} from './format.ts';
import type { ManifestRecord, ProjectRecord } from './records.ts';
import { blobIdSchema, manifestSchema, projectSchema } from './schemas.ts';

/** The one Secret whose update commits a record. */
interface Head {
  resourceVersion: string | undefined;
  /** The blobs that it keeps alive. */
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
  /** The compressed record, and the blobs that it names. */
  bytes: Buffer;
  blobs: string[];
  previous: Head | undefined;
  /** Identifies this run. */
  writer: string;
}

const PROJECT_HEAD = 'tazuna.project';
const MANIFEST_ANNOTATION = `${ANNOTATION_PREFIX}manifest`;
const WRITER_ANNOTATION = `${ANNOTATION_PREFIX}writer`;

/** A manifest's name may be too long for a Secret's, and may differ from another only in case. */
export function headRef(namespace: string, manifest?: string): ObjectRef {
  if (manifest === undefined) return { ...SECRET_TYPE, namespace, name: PROJECT_HEAD };
  const readable = (manifest.toLowerCase().match(/[a-z0-9]+/g) ?? ['x']).join('-').slice(0, 40);
  return { ...SECRET_TYPE, namespace, name: `tazuna.manifest.${readable}-${hashJson(manifest).slice(0, 12)}` };
}

export function manifestAnnotation(manifest: string | undefined): Record<string, string> {
  return manifest === undefined ? {} : { [MANIFEST_ANNOTATION]: manifest };
}

export async function readSnapshot(place: Place): Promise<Snapshot> {
  const { cluster, namespace } = place;
  const secrets = await listState(cluster, {
    ...SECRET_TYPE,
    namespace,
    labelSelector: `${ROLE_LABEL},${ROLE_LABEL}!=chunk`,
  });
  const snapshot: Snapshot = { heads: new Map(), records: new Map(), project: { deployedCommits: {} } };
  const readInto = async (secret: KubeObject): Promise<void> => {
    const { name, labels } = secret.metadata;
    const role = labels?.[ROLE_LABEL];
    if (role && role !== 'manifest' && role !== 'project') {
      throw fromNewerRelease(`The state in ${describeRef(refOf(secret))}`, 'kind of record', role);
    }
    if (name === PROJECT_HEAD) {
      const { record, head } = await readHead(place, secret, projectSchema);
      snapshot.project = record;
      snapshot.heads.set(name, head);
      return;
    }
    const { record, head } = await readHead(place, secret, manifestSchema);
    if (headRef(namespace, record.name).name !== name) {
      throw damaged(refOf(secret), `it holds the record of "${record.name}", which belongs in another Secret`);
    }
    snapshot.records.set(record.name, record);
    snapshot.heads.set(name, { ...head, blobs: [...head.blobs, ...record.revisions.map(({ content }) => content)] });
  };
  for (const secret of secrets) await readInto(secret);
  return snapshot;
}

async function readHead<T>(place: Place, secret: KubeObject, schema: z.ZodType<T>): Promise<{ record: T; head: Head }> {
  const ref = refOf(secret);
  assertKnownFormat(secret, ref);
  const spill = bytesAt(secret, 'spill').toString();
  if (!spill) return { record: await decode(bytesAt(secret, 'record'), schema, ref), head: headOf(secret, []) };
  if (!blobIdSchema.safeParse(spill).success) throw damaged(ref, 'it names its parts wrongly');
  try {
    return { record: await readBlob(place, spill, schema, ref), head: headOf(secret, [spill]) };
  } catch (thrown) {
    // Readers hold no lock: a writer may have moved on and removed the parts.
    const current = await place.cluster.get(ref);
    if (!current || current.metadata.resourceVersion === secret.metadata.resourceVersion) throw thrown;
    return readHead(place, current, schema);
  }
}

function headOf({ metadata: { resourceVersion } }: KubeObject, blobs: string[]): Head {
  return { resourceVersion, blobs };
}

/** Fails unless the head is still as this run last saw or left it. */
export async function commitHead(place: Place, update: HeadUpdate): Promise<Head> {
  const { cluster } = place;
  const { ref, manifest, bytes, previous, writer } = update;
  const spill = bytes.length > MOST_BYTES_PER_SECRET ? newBlobId(bytes) : undefined;
  if (spill) await writeBlob(place, spill, bytes, manifestAnnotation(manifest));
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
      // An earlier write of ours was cancelled too late to stop it.
      if (live?.annotations?.[WRITER_ANNOTATION] === writer) return write(live.resourceVersion);
      throw changedMeanwhile(ref);
    }
  };
  return headOf(await write(previous?.resourceVersion), spill ? [spill, ...update.blobs] : update.blobs);
}

export async function deleteHead({ cluster }: Place, ref: ObjectRef, head: Head, writer: string): Promise<void> {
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
