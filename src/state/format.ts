import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import * as z from 'zod';
import { messageOf, TazunaError } from '../model/errors.ts';
import { type Json, type JsonMap, parseJson, stringAt } from '../model/json.ts';
import type { ManifestType } from '../model/manifest.ts';
import { ANNOTATION_PREFIX, describeRef, type KubeObject, type ObjectRef } from '../model/object.ts';
import type { ManifestRecord, ProjectRecord, RevisionContent } from './records.ts';

/** Raise this only for a change that older releases would misread. They keep fields that they do not know. */
const FORMAT = 1;
const FORMAT_ANNOTATION = `${ANNOTATION_PREFIX}format`;

export const ROLE_LABEL = `${ANNOTATION_PREFIX}state`;
export const SECRET_TYPE = { apiVersion: 'v1', kind: 'Secret' };
export const AS_TAZUNA = { manager: 'tazuna' };
/** Of compressed data. A Secret holds 1 MiB. */
export const MOST_BYTES_PER_SECRET = 768 * 1024;
const MOST_EXPANDED_BYTES = 500 * 1024 * 1024;

const MANIFEST_TYPES: { [Type in ManifestType]: Type } = {
  kustomize: 'kustomize',
  helmfile: 'helmfile',
  helm: 'helm',
  oras: 'oras',
  genesissecret: 'genesissecret',
};

const name = z.string().min(1);
const optionalText = z.string().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string());
const json = z.custom<Json>();
const jsonMap = z.record(z.string(), json);
const release = z.object({ name, namespace: name });

/** A random part, and the number of chunks. */
export const blobIdSchema = z.string().regex(/^[0-9a-f]{20}-[1-9]\d{0,3}$/);

export const manifestSchema: z.ZodType<ManifestRecord> = z.object({
  name,
  type: z.enum(MANIFEST_TYPES),
  project: optionalText,
  environment: optionalText,
  dependsOn: texts,
  revisions: z.array(
    z.object({
      number: z.int().nonnegative(),
      status: z.enum(['pending', 'succeeded', 'failed']),
      type: z.enum(['install', 'upgrade', 'rollback', 'delete']),
      startedAt: z.string(),
      commit: optionalText,
      actor: optionalText,
      overrideReason: optionalText,
      description: optionalText,
      content: blobIdSchema,
    }),
  ),
  inventory: z.array(
    z.object({
      apiVersion: name,
      kind: name,
      namespace: optionalText,
      name,
      uid: optionalText,
      sentHash: optionalText,
      liveHash: optionalText,
      keptPaths: texts.optional(),
      annotations: z.record(z.string(), z.string()).optional(),
      completed: flag,
      retained: flag,
      imported: flag,
    }),
  ),
  heldSource: optionalText,
  upgradeBaseline: json.optional(),
  helmRevision: z.int().optional(),
});

export const projectSchema: z.ZodType<ProjectRecord> = z.object({
  deployedCommits: z.record(z.string(), z.string()),
  unfinishedCommits: z.record(z.string(), z.string()).optional(),
  accepted: z.object({ digest: z.string(), fingerprints: texts }).optional(),
});

export const contentSchema: z.ZodType<RevisionContent> = z.object({
  objects: z.array(
    z.object({
      object: z.object({ apiVersion: name, kind: name, metadata: z.object({ name }) }),
      defaultNamespace: optionalText,
      release: release.optional(),
      fromCrdsFolder: flag,
    }),
  ),
  sourceHash: z.string(),
  createNamespaces: texts,
  chart: release.extend({ metadata: jsonMap, values: jsonMap, defaults: jsonMap.optional() }).optional(),
  origin: optionalText,
  images: z.array(z.object({ name, ref: name, sourceValues: texts })),
  unstablePaths: z.record(z.string(), texts),
  steadyHashes: z.record(z.string(), z.string()).optional(),
  secretPaths: z.record(z.string(), texts),
  secretValues: texts,
  upgradePolicy: json.optional(),
});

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
  if (fault) throw damaged(ref, fault);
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
