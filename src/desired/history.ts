// Reads what is known of a manifest: our record, and any newer word from Go Tazuna or Helm.

import { TazunaError } from '../base/errors.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import { type ObjectRef, refId, refOf } from '../objects/object.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { normalise } from '../render/stream.ts';
import { registerRevision } from '../secrets/redaction/known-secrets.ts';
import { readHelmRelease } from '../state/helm-release.ts';
import type { InventoryEntry, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { DesiredContext } from './context.ts';
import type { History } from './manifest.ts';
import { needsSchema, resolveNulls } from './source/nulls.ts';
import { readSchemas } from './source/schemas.ts';
import { resolveNamespaces } from './source/scope.ts';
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

export async function contentOf({ store, runContext }: DesiredContext, revision: Revision): Promise<RevisionContent> {
  const content = await store.content(revision);
  registerRevision(content, runContext.redactor);
  return content;
}

export function lastSuccessOf(revisions: Revision[] = []): Revision | undefined {
  return revisions.findLast(({ status }) => status === 'succeeded');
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

async function newerHelmRevision(
  context: DesiredContext,
  release: ReleaseName,
  record: ManifestRecord | undefined,
): Promise<{ helmRevision?: number; content?: RevisionContent }> {
  const found = await readHelmRelease(context.cluster, release);
  if (found?.pending) {
    throw new TazunaError(
      'state',
      `Helm release ${release.namespace}/${release.name} is ${found.status} at revision ${found.revision}`,
      {
        remedy: `Wait for Helm to finish. If it was killed, run: helm rollback ${release.name} -n ${release.namespace}`,
      },
    );
  }
  // A run that was killed after its export has a record that is still pending.
  const isOurs =
    found?.deployed &&
    (found.deployed.revision <= (record?.helmRevision ?? 0) || record?.revisions.at(-1)?.status === 'pending');
  if (!found?.deployed || isOurs) return { helmRevision: found?.revision };
  for (const object of found.deployed.objects) normalise(object, found.deployed.objects);
  const rendered = found.deployed.objects.map((object) => ({ object, release, defaultNamespace: release.namespace }));
  const placed = resolveNamespaces('', rendered, { discovery: context.discovery, definedTypes: [] }).objects;
  const schemaOf = await readSchemas(context, found.deployed.objects.filter(needsSchema), found.deployed.objects);
  const objects = resolveNulls(placed, schemaOf, []);
  const chart = { ...release, ...found.deployed.chart };
  const content = { ...EMPTY_CONTENT, objects, chart, sourceHash: sourceHashOf(objects, {}) };
  registerRevision(content, context.runContext.redactor);
  return { helmRevision: found.revision, content };
}

/** `manifest` is absent for one that the file no longer lists. */
export async function loadHistory(context: DesiredContext, name: string, manifest?: Manifest): Promise<History> {
  const record = context.store.records.get(name);
  const revisions = record?.revisions ?? [];
  const success = lastSuccessOf(revisions);
  const release = manifest && typeInfoOf(manifest.source).release(manifest.source);
  const [previous, attempts, helm] = await Promise.all([
    success && contentOf(context, success),
    Promise.all(
      revisions.filter(({ number }) => number > (success?.number ?? 0)).map((revision) => contentOf(context, revision)),
    ),
    release && newerHelmRevision(context, release, record),
  ]);
  const imported = helm?.content && {
    ...helm.content,
    secretPaths: previous?.secretPaths ?? {},
    images: previous?.images ?? [],
  };
  return {
    record,
    inventory: withImported(inventoryOf(context, name), imported?.objects.map(({ object }) => refOf(object)) ?? []),
    previous: imported ?? previous,
    previousIsImported: imported !== undefined,
    helmRevision: helm?.helmRevision,
    attempts,
  };
}
