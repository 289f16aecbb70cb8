// Finds previews by their namespaces, and decides whose they are.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringAt } from '../../base/json.ts';
import { type Checkout, isLeftOut } from '../../config/checkout.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { KubeObject } from '../../objects/object.ts';
import { PREVIEW_KEY, type PreviewRecord, previewRecordOf } from '../../state/preview-record.ts';
import type { RunContext } from '../session/run-context.ts';

export const PREVIEW_NAMESPACES = { apiVersion: 'v1', kind: 'Namespace', labelSelector: PREVIEW_KEY };

export interface StoredPreview {
  namespace: string;
  uid?: string;
  createdAt: string;
  isTerminating: boolean;
  record: PreviewRecord;
}

export function storedPreviewOf(
  live: KubeObject,
  concernsUs?: (record: PreviewRecord) => boolean,
): StoredPreview | undefined {
  const record = previewRecordOf(live, concernsUs);
  const { name: namespace, uid, deletionTimestamp } = live.metadata;
  const createdAt = stringAt(live.metadata, 'creationTimestamp') ?? '';
  return record && { namespace, uid, createdAt, isTerminating: deletionTimestamp !== undefined, record };
}

export function isOfRepository(record: PreviewRecord, { location, remotes }: Checkout): boolean {
  if (record.repositoryId && location.repositoryId) return record.repositoryId === location.repositoryId;
  return record.repository === undefined ? remotes.length === 0 : remotes.includes(record.repository);
}

/** The previews that this repository has in an environment, of any project. */
export async function listPreviews(
  cluster: Cluster,
  checkout: Checkout,
  environment: string,
): Promise<StoredPreview[]> {
  const concernsUs = (record: PreviewRecord): boolean =>
    record.environment === environment && isOfRepository(record, checkout);
  return (await cluster.listMetadata(PREVIEW_NAMESPACES)).flatMap((live) => storedPreviewOf(live, concernsUs) ?? []);
}

/**
 * A pull request may rename the file or the project, so either one makes a preview `own`. If it renamed both, or added
 * a project, the checkout lacks the recorded file. No other step would ever remove such a `stray` preview.
 */
export async function relationOf(
  record: PreviewRecord,
  project: string | undefined,
  checkout: Checkout,
  runContext: Pick<RunContext, 'env' | 'signal'>,
): Promise<'own' | 'stray' | 'other'> {
  const { root, location } = checkout;
  if (record.project === project) return 'own';
  if (root === undefined) return record.file === location.path ? 'own' : 'other';
  // Most repositories have a tazuna.yaml, so a path says nothing of a second remote, or of a repository without any.
  const origin = location.repository ? [location.repository] : [];
  if (!record.repository || !isOfRepository(record, { ...checkout, remotes: origin })) return 'other';
  if (record.file === location.path) return 'own';
  return existsSync(resolve(root, record.file)) || (await isLeftOut(root, record.file, runContext)) ? 'other' : 'stray';
}

/**
 * What a new namespace does once it has seen `all` of its project's, itself among them. It stays only if they all fit,
 * so runs that race never pass the limit. If they do not fit, the newest leave, and the others wait for that.
 */
export function admissionOf(namespace: string, all: StoredPreview[], max: number): 'stay' | 'wait' | 'leave' {
  if (all.length <= max) return 'stay';
  const rankOf = (each: StoredPreview): string =>
    `${each.record.deployedAt ? 0 : 1} ${each.createdAt} ${each.namespace}`;
  const ranked = all.toSorted((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1));
  return ranked.slice(0, max).some((each) => each.namespace === namespace) ? 'wait' : 'leave';
}
