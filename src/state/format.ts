import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type * as z from 'zod';
import { messageOf, TazunaError } from '../base/errors.ts';
import { type Json, type JsonMap, parseJson, stringAt } from '../base/json.ts';
import { assertKnownValues } from '../base/newer-release.ts';
import { ANNOTATION_PREFIX, describeRef, type KubeObject, type ObjectRef } from '../objects/object.ts';

/** Raise this only for a change that older releases would misread. They keep fields that they do not know. */
const FORMAT = 1;
const FORMAT_ANNOTATION = `${ANNOTATION_PREFIX}format`;

export const ROLE_LABEL = `${ANNOTATION_PREFIX}state`;
export const SECRET_TYPE = { apiVersion: 'v1', kind: 'Secret' };
export const AS_TAZUNA = { manager: 'tazuna' };
/** Of compressed data. A Secret holds 1 MiB. */
export const MOST_BYTES_PER_SECRET = 768 * 1024;
const MOST_EXPANDED_BYTES = 500 * 1024 * 1024;

export function stateSecret(
  { namespace, name }: ObjectRef,
  role: 'manifest' | 'project' | 'chunk',
  data: JsonMap,
  annotations: Record<string, string>,
): KubeObject {
  return {
    ...SECRET_TYPE,
    metadata: {
      namespace,
      name,
      labels: { [ROLE_LABEL]: role },
      annotations: { ...annotations, [FORMAT_ANNOTATION]: String(FORMAT) },
    },
    type: ROLE_LABEL,
    data,
  };
}

export function damaged(ref: ObjectRef, fault: string): TazunaError {
  return new TazunaError('state', `The state in ${describeRef(ref)} is damaged: ${fault}. It was left as it is.`, {
    remedy: 'Restore it from a backup, or follow "Recovering from damaged state" in docs/state.md.',
  });
}

export function assertKnownFormat(secret: KubeObject, ref: ObjectRef): void {
  const format = Number(secret.metadata.annotations?.[FORMAT_ANNOTATION]);
  if (format === FORMAT) return;
  if (!(format > FORMAT)) throw damaged(ref, 'it does not say which format it has');
  throw new TazunaError('state', `The state in ${describeRef(ref)} has format ${format}, from a newer tazuna.`, {
    remedy: `Upgrade: this version reads format ${FORMAT}.`,
  });
}

export function bytesAt(secret: KubeObject, key: string): Buffer {
  return Buffer.from(stringAt(secret, 'data', key) ?? '', 'base64');
}

export function compress(text: string): Promise<Buffer> {
  return promisify(gzip)(text);
}

/** Reads gzipped JSON. The checksum catches damage, and no error quotes the data. */
export async function decode<T>(bytes: Buffer, schema: z.ZodType<T>, ref: ObjectRef): Promise<T> {
  const expanded = await promisify(gunzip)(bytes, { maxOutputLength: MOST_EXPANDED_BYTES }).catch((thrown: unknown) => {
    throw damaged(ref, `it cannot be decompressed (${messageOf(thrown)})`);
  });
  let value: Json;
  try {
    value = parseJson(expanded.toString());
  } catch {
    throw damaged(ref, 'it is not JSON');
  }
  const fault = faultIn(value, schema);
  if (fault) {
    assertKnownValues(value, schema, `The state in ${describeRef(ref)}`);
    throw damaged(ref, fault);
  }
  // The value itself, and not the schema's copy, which lacks the fields that the schema does not name.
  return value as T;
}

/** What could not be read back must never be written. */
export function assertStorable<T>(value: T, schema: z.ZodType<T>): void {
  const fault = faultIn(value, schema);
  if (fault) throw new Error(`Refusing to store invalid state: ${fault}`);
}

function faultIn(value: unknown, schema: z.ZodType): string | undefined {
  const issue = schema.safeParse(value).error?.issues[0];
  return issue && `${issue.path.join('.') || 'the record'}: ${issue.message}`;
}
