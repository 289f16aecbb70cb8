// When a manifest stays suspended after a rollback, and what returns when the suspension ends.

import { enumerate } from '../base/enumerate.ts';
import { type Json, jsonEqual } from '../base/json.ts';
import type { Note } from '../contract/documents.ts';
import { info, warning } from '../contract/notes.ts';
import { type FieldPath, formatPath, leavesOf, valueAt } from '../objects/field-path.ts';
import { HASH_SUFFIX } from '../objects/hash-suffix.ts';
import { describeObject, isSecret, type KubeObject, objectId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { isHeld } from '../state/lifecycle.ts';
import type { ImageOverride, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { contentOf } from './history.ts';
import { type DesiredManifest, summaryHash } from './manifest.ts';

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
function stableNameOf({ object }: RenderedObject): string {
  return objectId(object).replace(HASH_SUFFIX, '');
}

/**
 * Describes the changes from `good` to `bad` that `next` makes again. It names objects and fields, never values.
 * `isWhole` says that `next` is all of the manifest, so that an object which it lacks is dropped.
 */
export function returningChanges(
  revisions: Record<'good' | 'bad' | 'next', RenderedObject[]>,
  isWhole: boolean,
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
  const dropped = isWhole ? [...good].filter(([name]) => !bad.has(name) && !next.has(name)) : [];
  return [...written, ...dropped.map(([, object]) => `the removal of ${describeObject(object)}`)];
}

/**
 * The last rollback and the deploy that it undid, until a later deploy succeeds. A deploy that fails ends the hold, but
 * may leave it to the next one to bring anything back.
 */
function standingRollbackOf({
  revisions,
  uninstalling,
}: ManifestRecord): { rollback: Revision; undone?: Revision } | undefined {
  const index = revisions.findLastIndex(({ type, status }) => type === 'rollback' || status === 'succeeded');
  const rollback = revisions[index];
  if (uninstalling || rollback?.type !== 'rollback') return undefined;
  return { rollback, undone: revisions.slice(0, index).findLast(({ type }) => type !== 'rollback') };
}

/** The objects that a manifest has yet to deploy with success. No inventory lists those that a rollback deleted. */
function arrivingObjects({ kind, history, content }: DesiredManifest): RenderedObject[] {
  if (kind !== 'deploy') return [];
  const known = new Set(history.record && history.previous?.objects.map(stableNameOf));
  return content.objects.filter((each) => !known.has(stableNameOf(each)));
}

async function notesOnRollback(
  context: DesiredContext,
  record: ManifestRecord,
  run: DesiredManifest[],
): Promise<Note[]> {
  const { name } = record;
  const standing = standingRollbackOf(record);
  const own = run.find(({ manifest }) => manifest.name === name);
  if (!standing || own?.kind === 'suspended') return [];
  // A rename or a move takes objects out of the hold too.
  const next = [...run.filter((desired) => desired !== own).flatMap(arrivingObjects), ...(own?.content.objects ?? [])];
  if (!own && next.length === 0) return [];
  const ending = isHeld(record) ? `This ends the hold on ${name}` : `This deploys ${name} again`;
  if (!standing.undone) return own ? [warning('hold', `${ending}, and may bring back what was rolled back.`)] : [];
  const [good, bad] = await Promise.all([contentOf(context, standing.rollback), contentOf(context, standing.undone)]);
  // A rollback that returned to the last deploy undid nothing.
  if (!isHeld(record) && summaryHash(good) === summaryHash(bad)) return [];
  const changes = returningChanges({ good: good.objects, bad: bad.objects, next }, own !== undefined);
  if (changes.length > 0)
    return [warning('hold', `This brings back what was rolled back in ${name}: ${enumerate(changes)}.`)];
  return own && isHeld(record) ? [info('hold', `${ending}. Nothing that was rolled back returns.`)] : [];
}

/** A note for each hold that the run ends, or rollback that it undoes. `run` has the manifests from the source. */
export async function endedHoldNotes(context: DesiredContext, run: DesiredManifest[]): Promise<Note[]> {
  const records = [...context.store.records.values()];
  return (await Promise.all(records.map((record) => notesOnRollback(context, record, run)))).flat();
}
