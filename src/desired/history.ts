// Reads a manifest's history: our record, and whatever Go Tazuna or Helm has deployed since.

import { TazunaError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import { type ObjectRef, refId, refOf } from '../objects/object.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { normalise } from '../render/output/stream.ts';
import { registerRevision } from '../secrets/redaction/known-secrets.ts';
import { readHelmRelease } from '../state/helm-release.ts';
import { lastSuccessOf } from '../state/lifecycle.ts';
import type { InventoryEntry, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { DesiredContext } from './context.ts';
import type { History } from './manifest.ts';
import { withSucceededReleases } from './release-history.ts';
import { needsSchema, resolveNulls } from './source/nulls.ts';
import { readSchemas } from './source/schemas.ts';
import { withNamespaces } from './source/scope.ts';
import { sourceHashOf } from './source/unstable.ts';

export const EMPTY_CONTENT: RevisionContent = {
  objects: [],
  sourceHash: '',
  createNamespaces: [],
  images: [],
  unstablePaths: {},
  secretPaths: {},
  secretValues: [],
};

/** Reads a revision's content, and registers its secrets for redaction. */
export async function contentOf({ store, runContext }: DesiredContext, revision: Revision): Promise<RevisionContent> {
  const content = await store.content(revision);
  registerRevision(content, runContext.redactor);
  return content;
}

/** The content of the last revision that came from the source, and not from a rollback. */
export async function lastDeployOf(
  context: DesiredContext,
  { revisions }: ManifestRecord,
): Promise<RevisionContent | undefined> {
  const revision = revisions.findLast(({ type }) => type !== 'rollback');
  return revision && contentOf(context, revision);
}

export function withEarlierSecrets(content: RevisionContent, { previous, attempts }: History): RevisionContent {
  const secretValues = [content, previous, ...attempts].flatMap((revision) => revision?.secretValues ?? []);
  return { ...content, secretValues: [...new Set(secretValues)] };
}

/** Records `policy` in `content`. A policy may keep old secrets in the cluster, so they are recorded for redaction too. */
export function underPolicy(
  content: RevisionContent,
  policy: UpgradePolicy | undefined,
  history: History,
): RevisionContent {
  return { ...(policy ? withEarlierSecrets(content, history) : content), upgradePolicy: policy as Json | undefined };
}

function withImported(inventory: InventoryEntry[], refs: ObjectRef[]): InventoryEntry[] {
  const imported = refs.map((ref): InventoryEntry => ({ ...ref, imported: true }));
  return [...new Map([...imported, ...inventory].map((entry) => [refId(entry), entry])).values()];
}

/** Our inventory, and what Go Tazuna has listed since. */
export function inventoryOf({ store, tazuna }: State, name: string): InventoryEntry[] {
  const record = store.records.get(name);
  const theirs = tazuna.get(name);
  const newer = theirs && !(record && theirs.writtenByUs) ? theirs.entries.map(({ ref }) => ref) : [];
  return withImported(record?.inventory ?? [], newer);
}

/** The latest revision number in Helm's record, and the deployed content if Helm itself deployed it. */
async function newerHelmRevision(
  context: DesiredContext,
  release: ReleaseName,
  record: ManifestRecord | undefined,
): Promise<{ helmRevision?: number; content?: RevisionContent }> {
  const found = await readHelmRelease(context.cluster, release);
  if (found?.pending) {
    const { name, namespace } = release;
    const remedy = `Wait for Helm to finish. If it was killed, run: helm rollback ${name} -n ${namespace}`;
    const message = `Helm release ${namespace}/${name} is ${found.status} at revision ${found.revision}`;
    throw new TazunaError('state', message, { remedy });
  }
  const deployed = found?.deployed;
  // A run that was killed just after it wrote Helm's record left its own revision pending. That release is ours too.
  const wasKilled = record?.revisions.at(-1)?.status === 'pending';
  if (!deployed || wasKilled || deployed.revision <= (record?.helmRevision ?? 0))
    return { helmRevision: found?.revision };
  for (const object of deployed.objects) normalise(object, deployed.objects);
  const rendered = deployed.objects.map((object) => ({ object, release, defaultNamespace: release.namespace }));
  const placed = withNamespaces(rendered, context.discovery);
  const schemaOf = await readSchemas(context, deployed.objects.filter(needsSchema), deployed.objects);
  const objects = resolveNulls(placed, schemaOf, []);
  const chart = { ...release, ...deployed.chart };
  const content = { ...EMPTY_CONTENT, objects, chart, sourceHash: sourceHashOf(objects, {}) };
  registerRevision(content, context.runContext.redactor);
  return { helmRevision: found.revision, content };
}

/** Helm's own record of the release is read only if `manifest` is given. */
export async function loadHistory(context: DesiredContext, name: string, manifest?: Manifest): Promise<History> {
  const record = context.store.records.get(name);
  const revisions = record?.revisions ?? [];
  const success = lastSuccessOf(revisions);
  const release = manifest && typeInfoOf(manifest.source).release(manifest.source);
  const later = revisions.filter(({ number }) => number > (success?.number ?? 0));
  const [previous, attempts, helm] = await Promise.all([
    success && contentOf(context, success),
    Promise.all(later.map((revision) => contentOf(context, revision))),
    release && newerHelmRevision(context, release, record),
  ]);
  const imported = helm?.content && {
    ...helm.content,
    secretPaths: previous?.secretPaths ?? {},
    images: previous?.images ?? [],
  };
  const numbered = new Map(later.map(({ number }, index) => [number, attempts[index]]));
  return {
    record,
    inventory: withImported(inventoryOf(context, name), imported?.objects.map(({ object }) => refOf(object)) ?? []),
    previous: imported ?? withSucceededReleases(previous, numbered, record, EMPTY_CONTENT),
    previousIsImported: imported !== undefined,
    helmRevision: helm?.helmRevision,
    attempts,
  };
}
