// When a manifest stays suspended after a rollback, and what returns when the suspension ends.

import { enumerate } from '../base/enumerate.ts';
import { type Json, jsonEqual } from '../base/json.ts';
import type { Note } from '../contract/documents.ts';
import { info, warning } from '../contract/notes.ts';
import { type FieldPath, formatPath, leavesOf, valueAt } from '../objects/field-path.ts';
import { HASH_SUFFIX } from '../objects/hash-suffix.ts';
import { describeObject, isSecret, type KubeObject, type ObjectRef, refId, refOf } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { isHeld, lastSuccessOf } from '../state/lifecycle.ts';
import type { ImageOverride, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { contentOf } from './history.ts';
import { type DesiredManifest, prunes, summaryHash } from './manifest.ts';

const MOST_FIELDS = 5;

interface SuspensionInput {
  heldSource?: string;
  /** The deploy that was rolled back, if its revision is still stored. */
  undone?: RevisionContent;
  content: RevisionContent;
  /** Whether the source, given the release values of `undone`, renders the same as `undone`. */
  rendersAsUndone: boolean;
  /** This run's `--image` flags. */
  given: ImageOverride[];
  /** This run's commit, and the commit of the last run that failed. */
  commit?: string;
  failedCommit?: string;
}

/**
 * True while the render equals the one that was rolled back. A new image, a new upgrade policy or a rerun of the failed
 * commit deploys again.
 */
export function isSuspended(input: SuspensionInput): boolean {
  const { heldSource, undone, content, rendersAsUndone, given, commit, failedCommit } = input;
  if (commit && commit === failedCommit) return false;
  if (undone && !jsonEqual(undone.upgradePolicy, content.upgradePolicy)) return false;
  const isSameSource = heldSource === content.sourceHash || (rendersAsUndone && heldSource === undone?.sourceHash);
  const set = content.images.filter(({ name, ref }) => given.some((image) => image.name === name && image.ref === ref));
  return isSameSource && set.every(({ ref }) => undone?.images.some((image) => image.ref === ref));
}

/** The lines of a field's text, or the items of its list. */
function partsAt(object: KubeObject, path: FieldPath): string[] {
  const value: Json = valueAt(object, path) ?? '';
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(item));
  const isEncoded = isSecret(object) && path[0] === 'data';
  return (isEncoded ? Buffer.from(String(value), 'base64').toString() : String(value)).split('\n');
}

/** The fields in which `next` repeats the step from `good` to `bad`. In a file or a list, one line or item is enough. */
function returningFields(good: KubeObject, bad: KubeObject, next: KubeObject): string[] {
  const returns = (path: FieldPath): boolean => {
    if (jsonEqual(valueAt(good, path), valueAt(bad, path))) return false;
    if (jsonEqual(valueAt(next, path), valueAt(bad, path))) return true;
    const parts = (object: KubeObject): Set<string> => new Set(partsAt(object, path));
    const [before, undone, after] = [parts(good), parts(bad), parts(next)];
    const isAddedAgain = [...undone].some((part) => part !== '' && !before.has(part) && after.has(part));
    const isOnlyShorter = [...undone].every((part) => before.has(part));
    return isAddedAgain || (isOnlyShorter && [...before].some((part) => !undone.has(part) && !after.has(part)));
  };
  const paths = [...new Map([...leavesOf(good), ...leavesOf(bad)]).values()].map(({ path }) => path);
  return paths
    .filter(returns)
    .map(formatPath)
    .filter((path) => path !== 'metadata.name');
}

/** A generated object keeps this name when its content changes. */
function stableId(ref: ObjectRef): string {
  return refId(ref).replace(HASH_SUFFIX, '');
}

function stableNameOf({ object }: RenderedObject): string {
  return stableId(refOf(object));
}

/**
 * Describes the changes from `good` to `bad` that a run makes again by writing `next` and deleting `pruned`. It names
 * objects and fields, never values.
 */
export function returningChanges(
  revisions: Record<'good' | 'bad' | 'next', RenderedObject[]>,
  pruned: ObjectRef[],
): string[] {
  const byName = (objects: RenderedObject[]): Map<string, KubeObject> =>
    new Map(objects.map((each) => [stableNameOf(each), each.object]));
  const [good, bad, next] = [byName(revisions.good), byName(revisions.bad), byName(revisions.next)];
  const written = [...next].flatMap(([name, object]) => {
    const [restored, undone] = [good.get(name), bad.get(name)];
    if (!undone) return [];
    if (!restored) return describeObject(object);
    const fields = returningFields(restored, undone, object);
    return fields.length > 0 ? `${describeObject(object)} (${enumerate(fields, MOST_FIELDS)})` : [];
  });
  const deleted = new Set(pruned.map(stableId));
  const dropped = [...good].filter(([name]) => !bad.has(name) && deleted.has(name));
  return [...written, ...dropped.map(([, object]) => `the removal of ${describeObject(object)}`)];
}

interface LastRollback {
  rollback: Revision;
  /** The deploy that it undid, if that is still stored. */
  undone?: Revision;
  /** The deploys that have succeeded since. One that fails ends the hold, but may have brought nothing back yet. */
  since: Revision[];
}

function lastRollbackOf({ revisions }: ManifestRecord): LastRollback | undefined {
  const index = revisions.findLastIndex(({ type }) => type === 'rollback');
  const rollback = revisions[index];
  const undone = revisions.slice(0, index).findLast(({ type }) => type !== 'rollback');
  const since = revisions.slice(index + 1).filter(({ status }) => status === 'succeeded');
  return rollback && { rollback, undone, since };
}

/** The objects that a manifest has yet to deploy with success. No inventory lists those that a rollback deleted. */
function arrivingObjects({ kind, history, content }: DesiredManifest): RenderedObject[] {
  if (kind !== 'deploy') return [];
  const known = new Set(history.record && history.previous?.objects.map(stableNameOf));
  return content.objects.filter((each) => !known.has(stableNameOf(each)));
}

interface Run {
  /** From the source, and those that the run uninstalls. */
  manifests: DesiredManifest[];
  prune: boolean;
}

/** What the run prunes of a manifest's inventory. */
function prunedObjects(own: DesiredManifest | undefined, run: Run): ObjectRef[] {
  if (!own || !prunes(own, run)) return [];
  const rendered = run.manifests.flatMap(({ kind, content }) => (kind === 'uninstall' ? [] : content.objects));
  const staying = new Set(rendered.map(stableNameOf));
  return own.history.inventory.filter((entry) => !entry.retained && !entry.imported && !staying.has(stableId(entry)));
}

/** What the run may write of the objects that a manifest's rollback covered. A rename or a move takes them along. */
function writtenObjects(own: DesiredManifest | undefined, { since }: LastRollback, run: Run): RenderedObject[] {
  const elsewhere = run.manifests.filter((desired) => desired !== own).flatMap(arrivingObjects);
  if (own?.kind !== 'deploy') return elsewhere;
  if (since.length === 0) return [...elsewhere, ...own.content.objects];
  // An object may come back from a move that failed.
  const listed = new Set(own.history.inventory.map(stableId));
  return [...elsewhere, ...arrivingObjects(own).filter((each) => listed.has(stableNameOf(each)))];
}

/**
 * The objects for which the rollback is over, because a deploy that has them has succeeded since. The manifest's own
 * deploy does not end it for those that it has moved away, or has yet to prune.
 */
async function deployedSince(context: DesiredContext, { rollback, since }: LastRollback): Promise<Set<string>> {
  if (since.length === 0) return new Set();
  const latest = [...context.store.records.values()].flatMap(({ revisions }) => lastSuccessOf(revisions) ?? []);
  const revisions = [...since, ...latest.filter(({ startedAt }) => startedAt > rollback.startedAt)];
  const contents = await Promise.all(revisions.map((revision) => contentOf(context, revision)));
  return new Set(contents.flatMap(({ objects }) => objects.map(stableNameOf)));
}

/** What the run brings back of the deploy that was rolled back. */
async function returningAfter(
  context: DesiredContext,
  record: ManifestRecord,
  last: Required<LastRollback>,
  { written, pruned }: { written: RenderedObject[]; pruned: ObjectRef[] },
): Promise<string[]> {
  if (written.length + pruned.length === 0) return [];
  const [good, bad, over] = await Promise.all([
    contentOf(context, last.rollback),
    contentOf(context, last.undone),
    deployedSince(context, last),
  ]);
  // A rollback that returned to the last deploy undid nothing.
  if (!isHeld(record) && summaryHash(good) === summaryHash(bad)) return [];
  return returningChanges(
    { good: good.objects, bad: bad.objects, next: written.filter((each) => !over.has(stableNameOf(each))) },
    pruned.filter((ref) => !over.has(stableId(ref))),
  );
}

async function notesOnRollback(context: DesiredContext, record: ManifestRecord, run: Run): Promise<Note[]> {
  const { name } = record;
  const last = lastRollbackOf(record);
  const own = run.manifests.find(({ manifest }) => manifest.name === name);
  // A destroy that has begun ends the rollback. A prune that has begun may have yet to undo it.
  if (!last || own?.kind === 'suspended' || (record.uninstalling && own?.kind !== 'uninstall')) return [];
  const { undone, since } = last;
  const deploysAgain = own?.kind === 'deploy' && since.length === 0;
  const ending = isHeld(record) ? `This ends the hold on ${name}` : `This deploys ${name} again`;
  if (!undone) return deploysAgain ? [warning('hold', `${ending}, and may bring back what was rolled back.`)] : [];
  const objects = { written: writtenObjects(own, last, run), pruned: prunedObjects(own, run) };
  const changes = await returningAfter(context, record, { ...last, undone }, objects);
  if (changes.length > 0)
    return [warning('hold', `This brings back what was rolled back in ${name}: ${enumerate(changes)}.`)];
  return deploysAgain && isHeld(record) ? [info('hold', `${ending}. Nothing that was rolled back returns.`)] : [];
}

/** A note for each hold that the run ends, or rollback that it undoes. */
export async function endedHoldNotes(
  context: DesiredContext,
  manifests: DesiredManifest[],
  { prune }: Pick<Run, 'prune'>,
): Promise<Note[]> {
  const records = [...context.store.records.values()];
  return (await Promise.all(records.map((record) => notesOnRollback(context, record, { manifests, prune })))).flat();
}
