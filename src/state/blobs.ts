import { randomBytes } from 'node:crypto';
import type * as z from 'zod';
import type { Cluster } from '../kube/cluster.ts';
import { describeRef, type ObjectRef } from '../objects/object.ts';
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

export interface StateLocation {
  cluster: Cluster;
  namespace: string;
}

const CHUNK_PREFIX = 'tazuna.chunk.';

/** A random part and the number of chunks. A hash would let anyone who sees the name test guesses at its secrets. */
export function newBlobId(bytes: Buffer): string {
  return `${randomBytes(10).toString('hex')}-${Math.ceil(bytes.length / MOST_BYTES_PER_SECRET)}`;
}

function chunkRefs(namespace: string, id: string): ObjectRef[] {
  const length = Number(id.split('-')[1]);
  return Array.from({ length }, (_, index) => ({ ...SECRET_TYPE, namespace, name: `${CHUNK_PREFIX}${id}.${index}` }));
}

/** Splits the bytes over immutable Secrets. The blob is part of the state only once a head refers to it. */
export async function writeBlob(
  { cluster, namespace }: StateLocation,
  id: string,
  bytes: Buffer,
  annotations: Record<string, string>,
): Promise<void> {
  await Promise.all(
    chunkRefs(namespace, id).map((ref, index) => {
      const chunk = bytes.toString('base64', index * MOST_BYTES_PER_SECRET, (index + 1) * MOST_BYTES_PER_SECRET);
      return cluster.create({ ...stateSecret(ref, 'chunk', { chunk }, annotations), immutable: true }, AS_TAZUNA);
    }),
  );
}

/** `holder` is the head that refers to the blob. Errors name it. */
export async function readBlob<T>(
  location: StateLocation,
  id: string,
  schema: z.ZodType<T>,
  holder: ObjectRef,
): Promise<T> {
  const chunks = await Promise.all(
    chunkRefs(location.namespace, id).map(async (ref) => {
      const secret = await location.cluster.get(ref);
      if (!secret) throw damaged(holder, `its part ${describeRef(ref)} is missing`);
      assertKnownFormat(secret, ref);
      return bytesAt(secret, 'chunk');
    }),
  );
  return decode(Buffer.concat(chunks), schema, holder);
}

export async function deleteBlobs({ cluster, namespace }: StateLocation, ids: string[]): Promise<void> {
  await Promise.all([...new Set(ids)].flatMap((id) => chunkRefs(namespace, id)).map((ref) => cluster.delete(ref)));
}

/** Every blob of which at least one chunk exists. */
export async function listBlobIds({ cluster, namespace }: StateLocation): Promise<string[]> {
  const chunks = await cluster.listMetadata({ ...SECRET_TYPE, namespace, labelSelector: `${ROLE_LABEL}=chunk` });
  return chunks.flatMap(
    ({ metadata }) => /^tazuna\.chunk\.([0-9a-f]{20}-\d{1,4})\.\d+$/.exec(metadata.name)?.[1] ?? [],
  );
}
