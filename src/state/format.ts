import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { attempt } from 'es-toolkit';
import type * as z from 'zod';
import { messageOf, TazunaError } from '../base/errors.ts';
import { type JsonMap, parseJson, stringAt } from '../base/json.ts';
import { assertKnownValues } from '../base/newer-release.ts';
import type { Cluster, Scope } from '../kube/cluster.ts';
import { failedWith, KubeError } from '../kube/kube-error.ts';
import { ANNOTATION_PREFIX, describeRef, type KubeObject, type ObjectRef } from '../objects/object.ts';

/** Raise this only for a change that older releases would misread. A new optional field is safe: they keep it. */
const FORMAT = 1;
const FORMAT_ANNOTATION = `${ANNOTATION_PREFIX}format`;

export const ROLE_LABEL = `${ANNOTATION_PREFIX}state`;
export const SECRET_TYPE = { apiVersion: 'v1', kind: 'Secret' };
export const AS_TAZUNA = { manager: 'tazuna' };
/** Compressed bytes. A Secret's limit is 1 MiB. */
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

/** Lists objects in the state namespace. If that is forbidden, the error says how to choose another namespace. */
export async function listState(cluster: Cluster, scope: Scope & { namespace: string }): Promise<KubeObject[]> {
  return cluster.list(scope).catch((thrown: unknown) => {
    if (!failedWith(thrown, 'forbidden')) throw thrown;
    const remedy =
      `Tazuna keeps this project's state in namespace ${scope.namespace}. For a new project, set ` +
      'spec.stateNamespace in tazuna.yaml to a namespace of your own. For one that is deployed, grant the identity ' +
      'access to Secrets, ConfigMaps and Leases there: `tazuna rbac` prints a role that can plan.';
    throw new KubeError('forbidden', thrown.message, { status: thrown.status, cause: thrown, remedy });
  });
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

/** Reads gzipped JSON. Gzip's checksum catches damage. No error quotes the data, which may hold secrets. */
export async function decode<T>(bytes: Buffer, schema: z.ZodType<T>, ref: ObjectRef): Promise<T> {
  const expanded = await promisify(gunzip)(bytes, { maxOutputLength: MOST_EXPANDED_BYTES }).catch((thrown: unknown) => {
    throw damaged(ref, `it cannot be decompressed (${messageOf(thrown)})`);
  });
  const [notJson, value] = attempt(() => parseJson(expanded.toString()));
  if (notJson) throw damaged(ref, 'it is not JSON');
  const fault = faultIn(value, schema);
  if (fault) {
    assertKnownValues(value, schema, `The state in ${describeRef(ref)}`);
    throw damaged(ref, fault);
  }
  // Return the value, not zod's copy, which would drop the fields that a newer release added.
  return value as T;
}

/** Throws for a value that `decode` would refuse, so that a bug cannot make the state unreadable. */
export function assertStorable<T>(value: T, schema: z.ZodType<T>): void {
  const fault = faultIn(value, schema);
  if (fault) throw new Error(`Refusing to store invalid state: ${fault}`);
}

function faultIn(value: unknown, schema: z.ZodType): string | undefined {
  // Compiling a schema takes longer than it saves in one run.
  const issue = schema.safeParse(value, { jitless: true }).error?.issues[0];
  return issue && `${issue.path.join('.') || 'the record'}: ${issue.message}`;
}
