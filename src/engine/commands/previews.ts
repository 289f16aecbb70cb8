// Lists and removes an environment's previews. The cluster says which exist; the file only helps, if it can be read.
import { TazunaError } from '../../base/errors.ts';
import { checkoutOf } from '../../config/checkout.ts';
import { checkClusterUid, checkContext } from '../../config/context-guard.ts';
import { type PreviewOutline, previewOutlineOf } from '../../config/preview-outline.ts';
import { DOCUMENT_FORMAT } from '../../contract/documents.ts';
import type { PreviewEntry, PreviewsDocument } from '../../contract/previews.ts';
import { listPreviews, relationOf, type StoredPreview } from '../preview/inventory.ts';
import { type RemovalContext, type RemovalOptions, removePreview } from '../preview/removal.ts';
import { withConnection } from '../session/connect.ts';
import type { RunContext } from '../session/run-context.ts';

export interface Removal extends RemovalOptions {
  /** Picks those of the listed previews that go. */
  choose(previews: PreviewEntry[], context: string): PreviewEntry[] | Promise<PreviewEntry[]>;
}

/** The file's `ttl` wins over the recorded one, so that a change to it also reaches previews that nobody updates. */
function entryOf(stored: StoredPreview, stray: boolean, ttlMs: number | undefined, now: number): PreviewEntry {
  const { namespace, createdAt, isTerminating, record } = stored;
  const { name, project, label, url, commit, deployedAt } = record;
  const lifetime = (stray ? undefined : ttlMs) ?? record.ttlMs ?? Number.POSITIVE_INFINITY;
  const expired = now - Date.parse(deployedAt ?? createdAt) >= lifetime;
  const status = isTerminating ? 'terminating' : 'active';
  return { name, namespace, project, stray, status, label, url, commit, deployedAt, expired };
}

async function findPreviews(
  { cluster, runContext, project }: RemovalContext,
  outline: PreviewOutline,
): Promise<Map<PreviewEntry, StoredPreview>> {
  const checkout = await checkoutOf(project.file, runContext);
  const found = new Map<PreviewEntry, StoredPreview>();
  for (const stored of await listPreviews(cluster, checkout, project.environment ?? '')) {
    const relation = await relationOf(stored.record, project.name, checkout, runContext);
    if (relation !== 'other')
      found.set(entryOf(stored, relation === 'stray', outline.preview?.ttlMs, Date.now()), stored);
  }
  return found;
}

/** Where the file's guard cannot be read, the one that each preview was deployed under takes its place. */
async function checkRecordedGuards({ target }: RemovalContext, previews: StoredPreview[]): Promise<void> {
  for (const { record } of previews) {
    await checkContext(record.guard, target.context);
    checkClusterUid(record.guard, target.clusterUid);
  }
}

/** With `removal`, the document lists only the previews that it chose, and what became of them. */
export async function managePreviews(runContext: RunContext, removal?: Removal): Promise<PreviewsDocument> {
  const { environment, preview: name, log } = runContext;
  if (!environment)
    throw new TazunaError('usage', 'no environment is named', { remedy: 'Name that of the previews with -e.' });
  const outline = await previewOutlineOf(runContext);
  const { project, preview, fault } = outline;
  return withConnection(runContext, project, { guarded: true }, async (connection) => {
    const context = { ...connection, runContext, project };
    const found = await findPreviews(context, outline);
    if (outline.isOtherKind && found.size === 0)
      throw new TazunaError('usage', `${fault}`, { remedy: 'Name an environment that has one, or add it.' });
    if (fault) log.warn(`Going by what context "${connection.target.context}" has recorded, because ${fault}.`);
    let previews = [...found.keys()].filter((entry) => name === undefined || entry.name === name);
    if (removal) {
      const chosen = await removal.choose(previews, connection.target.context);
      const doomed = [...found].filter(([entry]) => chosen.includes(entry));
      if (fault)
        await checkRecordedGuards(
          context,
          doomed.map(([, stored]) => stored),
        );
      const removals = doomed.map(async ([entry, stored]) => ({
        ...entry,
        ...(await removePreview(context, stored, removal)),
      }));
      previews = await Promise.all(removals);
    }
    const configured =
      name && preview ? { namespace: preview.namespace, label: preview.label, url: preview.url } : undefined;
    const head = { formatVersion: DOCUMENT_FORMAT, kind: 'previews', environment } as const;
    return { ...head, context: connection.target.context, configured, fileFault: fault, previews };
  });
}
