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

/** Where state lives. */
export interface Place {
  cluster: Cluster;
  namespace: string;
}

const CHUNK_PREFIX = 'tazuna.chunk.';

/** Random and not a hash, which would let anyone who sees the name test guesses at the secrets inside. */
export function newBlobId(bytes: Buffer): string {
  return `${randomBytes(10).toString('hex')}-${Math.ceil(bytes.length / MOST_BYTES_PER_SECRET)}`;
}

function chunkRefs(namespace: string, id: string): ObjectRef[] {
  const length = Number(id.split('-')[1]);
  return Array.from({ length }, (_, index) => ({ ...SECRET_TYPE, namespace, name: `${CHUNK_PREFIX}${id}.${index}` }));
}

/** A blob is written once, in as many Secrets as it takes, and counts only when a head names it. */
export async function writeBlob(
  { cluster, namespace }: Place,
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

/** `holder` is the head that names the blob. */
export async function readBlob<T>(place: Place, id: string, schema: z.ZodType<T>, holder: ObjectRef): Promise<T> {
  const chunks = await Promise.all(
    chunkRefs(place.namespace, id).map(async (ref) => {
      const secret = await place.cluster.get(ref);
      if (!secret) throw damaged(holder, `its part ${describeRef(ref)} is missing`);
      assertKnownFormat(secret, ref);
      return bytesAt(secret, 'chunk');
    }),
  );
  return decode(Buffer.concat(chunks), schema, holder);
}

export async function deleteBlobs({ cluster, namespace }: Place, ids: string[]): Promise<void> {
  await Promise.all([...new Set(ids)].flatMap((id) => chunkRefs(namespace, id)).map((ref) => cluster.delete(ref)));
}

/** Every blob of which at least one chunk exists. */
export async function listBlobIds({ cluster, namespace }: Place): Promise<string[]> {
  const chunks = await cluster.listMetadata({ ...SECRET_TYPE, namespace, labelSelector: `${ROLE_LABEL}=chunk` });
  return chunks.flatMap(
    ({ metadata }) => /^tazuna\.chunk\.([0-9a-f]{20}-\d{1,4})\.\d+$/.exec(metadata.name)?.[1] ?? [],
  );
}
