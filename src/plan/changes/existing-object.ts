// Plans an object that is in the cluster, and that no lifecycle rule or upgrade policy decides on.

import { enumerate } from '../../base/enumerate.ts';
import { jsonEqual } from '../../base/json.ts';
import type { Note } from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { type FieldPath, formatPath, isWithin, parsePath } from '../../objects/field-path.ts';
import { managersOf } from '../../objects/managed-fields.ts';
import type { KubeObject } from '../../objects/object.ts';
import { gitOpsToolBlocksRemoval, hasChangedManager, ownerOf, predecessorsOf } from '../../objects/ownership.ts';
import type { Fact, RenderedChange, Unchanged, Write } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { earlierSources, isOurs } from '../manifest-context.ts';
import { recreateIfImmutable } from './creation.ts';
import type { ProposedUpdate } from './dry-run/compare-with-server.ts';
import { noteIgnoredChanges } from './dry-run/ignored-changes.ts';
import { planCompleteUpdate } from './dry-run/replacement.ts';
import { liveHashOf } from './fields/comparison.ts';
import { type KeptFields, keptFields, withLiveValues } from './fields/kept-fields.ts';
import { editNotes, fieldsDropped, findLiveEdits, type LiveEdit } from './fields/live-edits.ts';
import { isSameSource, sourceFacts } from './source-facts.ts';

const WHOLE_OBJECT: FieldPath[] = [[]];

type Existing = Unchanged & { live: KubeObject };

/** How the live object relates to our last write. */
interface Provenance {
  /** It lacks our ownership mark, or has fields of another tool that become ours. */
  isAdopted: boolean;
  takeover: boolean;
  /** An upgrade policy wrote it last, so our own fields may hold values that no source has. */
  leavesPolicy: boolean;
  /** The fields of our manager differ from what we last applied. */
  ourFieldsChanged: boolean;
  /** Source and live fields are both as our last apply left them, so `--sync` needs no dry run. */
  skipsDryRun: boolean;
}

function needsTakeover({ id, body, directives }: DesiredObject, live: KubeObject, context: ManifestContext): boolean {
  const { manager } = context;
  const predecessors = predecessorsOf(live, manager).names;
  if (predecessors.length === 0 || directives.ownership !== 'release') return false;
  if (!isOurs(live, directives, context) || predecessors.includes(manager)) return true;
  return hasChangedManager(live, manager) || gitOpsToolBlocksRemoval(live, earlierSources(id, context), body);
}

function provenanceOf(desiredObject: DesiredObject, live: KubeObject, context: ManifestContext): Provenance {
  const { liveHash, sentHash, ignoredPaths } = context.recorded.get(desiredObject.id) ?? {};
  const takeover = needsTakeover(desiredObject, live, context);
  const isAdopted = takeover || !isOurs(live, desiredObject.directives, context);
  const leavesPolicy = context.desired.history.record?.upgradeBaseline !== undefined;
  const ourFieldsChanged = liveHash !== undefined && liveHash !== liveHashOf(live, context.manager);
  const isAsRecorded = liveHash !== undefined && !ourFieldsChanged && sentHash === desiredObject.entry.sentHash;
  const skipsDryRun = context.sync && isAsRecorded && !takeover && !leavesPolicy && !ignoredPaths;
  return { isAdopted, takeover, leavesPolicy, ourFieldsChanged, skipsDryRun };
}

/** What the write does to live values that came from no source of ours: it reverts edits, and removes fields. */
function overwritesOf(
  { id, source, body }: DesiredObject,
  live: KubeObject,
  { isAdopted, leavesPolicy, ourFieldsChanged }: Provenance,
  context: ManifestContext,
): { edits: LiveEdit[]; removed: FieldPath[] } {
  const { manager } = context;
  const wasKept = (context.recorded.get(id)?.keptPaths ?? []).map(parsePath).filter((path) => path !== undefined);
  const distrusted = leavesPolicy || ourFieldsChanged ? WHOLE_OBJECT : wasKept;
  const notFromSource = leavesPolicy || isAdopted ? WHOLE_OBJECT : wasKept;
  const dropped = notFromSource.length > 0 ? fieldsDropped(live, body, manager) : [];
  return {
    edits: findLiveEdits({ live, source, earlier: earlierSources(id, context), manager, distrusted }),
    removed: dropped.filter((path) => isWithin(path, notFromSource)),
  };
}

function takeoverNote(live: KubeObject, manager: string): Note {
  const predecessors = predecessorsOf(live, manager).names;
  // Helm 4 and Go Tazuna apply under the same manager name as we do.
  const sharesManager = !ownerOf(live) && managersOf(live).some((entry) => entry.manager === manager);
  const tools = predecessors.length === 0 && sharesManager ? [manager] : predecessors;
  return info('takeover', `Takes over the existing object${tools.length > 0 ? ` from ${enumerate(tools)}` : ''}.`);
}

/** An apply of `body` that keeps the live values at `kept`. */
function propose(start: Existing, body: KubeObject, { kept, notes }: KeptFields): ProposedUpdate {
  const rewrite = (current: KubeObject): Write => ({ body: withLiveValues(body, current, kept) });
  const entry = start.entry && { ...start.entry, keptPaths: kept.length > 0 ? kept.map(formatPath) : undefined };
  return { ...start, notes, entry, write: rewrite(start.live), rewrite: kept.length > 0 ? rewrite : undefined };
}

export async function planExisting(
  start: Existing,
  desiredObject: DesiredObject,
  context: ManifestContext,
): Promise<RenderedChange> {
  const { desired, manager } = context;
  const { source, previous, live } = start;
  const recorded = context.recorded.get(start.id);
  const provenance = provenanceOf(desiredObject, live, context);
  const { isAdopted, takeover, skipsDryRun } = provenance;
  const asRecorded = { ...start, entry: start.entry && { ...start.entry, liveHash: recorded?.liveHash } };
  if (skipsDryRun && jsonEqual(previous, source)) return asRecorded;

  const fields = await keptFields(desiredObject, live, context);
  const overwrites = overwritesOf(desiredObject, live, provenance, context);
  const edits = overwrites.edits.filter(({ path }) => !isWithin(path, fields.kept));
  const liveFacts = [
    ...edits.map(({ path, value }): Fact => ({ kind: 'reverts', path, value: value ?? null })),
    ...overwrites.removed.map((path): Fact => ({ kind: 'removes', path })),
  ].filter(({ path }) => !isWithin(path, fields.unreviewed));
  const facts = [...sourceFacts(previous, source, desired, fields.kept), ...liveFacts];
  if (skipsDryRun) return { ...asRecorded, facts };

  const proposed = { ...propose(start, desiredObject.body, fields), facts, takeover };
  const update = await noteIgnoredChanges(await planCompleteUpdate(proposed, context), context, { recorded });
  if (update.action === 'unchanged') return update;

  const takeoverNotes = isAdopted ? [takeoverNote(live, manager)] : [];
  const notes = [...takeoverNotes, ...update.notes, ...editNotes(edits, update.live, update.preview)];
  const onlyRandomValuesChanged = !jsonEqual(previous, source) && isSameSource(start, desired);
  const passive = onlyRandomValuesChanged && edits.length === 0 && !isAdopted;
  const editors = edits.flatMap(({ managers }) => managers);
  const recreation = withLiveValues(desiredObject.body, update.live, fields.keptOnRecreate);
  return recreateIfImmutable({ ...update, notes, passive, editors }, start, recreation, context);
}
