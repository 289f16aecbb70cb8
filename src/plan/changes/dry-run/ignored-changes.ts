// Warns of changes that the server accepts and then does not make, such as dropping `clusterIP: None`.

import { enumerate } from '../../../base/enumerate.ts';
import { jsonEqual } from '../../../base/json.ts';
import type { Note } from '../../../contract/documents.ts';
import { warning } from '../../../contract/notes.ts';
import { type FieldPath, formatPath, isWithin, listLeaves, parsePath, valueAt } from '../../../objects/field-path.ts';
import type { KubeObject } from '../../../objects/object.ts';
import type { InventoryEntry } from '../../../state/records.ts';
import { rejectionOf, type Update } from '../../change.ts';
import type { ManifestContext } from '../../manifest-context.ts';
import { couldBeStoredAs, differsAt, managersAt, uniquePaths } from '../fields/comparison.ts';
import { ignoredPaths } from '../fields/kept-fields.ts';
import { fieldsDropped } from '../fields/live-edits.ts';
import { dryRunAsNew } from './requests.ts';

type Noted = Pick<Update, 'entry' | 'notes'>;
type Compared = Omit<Update, 'action'>;

/** The server does not store these as they are sent. */
const NOT_COMPARED = new Set<unknown>(['apiVersion', 'kind', 'metadata', 'status', 'stringData']);
/** The server allocates these, so a dry run of a new object may give any value, even the live one. */
const ALLOCATED = /\.(clusterIPs?|nodePort|healthCheckNodePort)$/;

function pathsOf(object: KubeObject | undefined): FieldPath[] {
  return listLeaves(object ?? {})
    .map(({ path }) => path)
    .filter(([first]) => first && !NOT_COMPARED.has(first));
}

function isUnset(object: KubeObject | undefined, path: FieldPath): boolean {
  return (valueAt(object, path) ?? '') === '';
}

/** The fields that left the source, and that still have the old source's value in `result`. */
export function removedButPresent(previous: KubeObject | undefined, body: KubeObject, result: KubeObject): FieldPath[] {
  return pathsOf(previous).filter(
    (path) => isUnset(body, path) && !isUnset(result, path) && !differsAt(previous, result, path),
  );
}

/** The fields that the source sets to more than a zero value, and that `result` lacks. */
export function discardedFields(body: KubeObject, result: KubeObject): FieldPath[] {
  return pathsOf(body).filter(
    (path) => valueAt(result, path) === undefined && !couldBeStoredAs(valueAt(body, path), undefined),
  );
}

/** Adds the warning if there are `paths`, and stores them in the inventory so that later plans check them again. */
function withWarning<T extends Noted>(change: T, paths: FieldPath[], note: Note): T {
  if (paths.length === 0) return change;
  const { entry, notes } = change;
  const ignoredPaths = [...new Set([...(entry?.ignoredPaths ?? []), ...paths.map(formatPath)])];
  return { ...change, entry: entry && { ...entry, ignoredPaths }, notes: [...notes, note] };
}

export function noteDiscardedFields<T extends Noted>(change: T, body: KubeObject, result: KubeObject): T {
  const discarded = discardedFields(body, result);
  const message = `The server discards ${enumerate(discarded.map(formatPath))}, so setting that has no effect.`;
  return withWarning(change, discarded, warning('ignored-change', message));
}

/** The fields that the source removes or changes, and that the write leaves as they are. */
function unmovedFields({ live, previous, preview, takeover, write: { body } }: Compared, manager: string): FieldPath[] {
  const changed = pathsOf(body).filter((path) => {
    const value = valueAt(body, path);
    const isNew = !isUnset(body, path) && !jsonEqual(value, valueAt(previous, path));
    return isNew && !couldBeStoredAs(value, valueAt(preview, path));
  });
  const takenOver = takeover ? fieldsDropped(live, body, manager).filter(([first]) => !NOT_COMPARED.has(first)) : [];
  return [...removedButPresent(previous, body, preview), ...changed, ...takenOver];
}

interface IgnoredChangesInput {
  recorded?: InventoryEntry;
  /** What a new object is made from, if the write also has fields that the server filled in. */
  source?: KubeObject;
}

/**
 * Warns of fields that the write does not change as asked. Such a field may merely be at its default, or normalised,
 * so it counts as ignored only if a new object made from the same source would get another value.
 */
export async function noteIgnoredChanges<T extends Compared>(
  update: T,
  context: ManifestContext,
  { recorded, source }: IgnoredChangesInput,
): Promise<T> {
  const { live, write, preview, entry, dryRun } = update;
  if (rejectionOf(update)) return update;
  const known = recorded?.uid === live.metadata.uid ? (recorded?.ignoredPaths ?? []) : [];
  if (dryRun !== 'passed')
    return known.length > 0 ? { ...update, entry: entry && { ...entry, ignoredPaths: known } } : update;
  const pinned = ignoredPaths(write.body, context.desired.manifest.ignoreFields);
  const candidates = [...unmovedFields(update, context.manager), ...known.map((text) => parsePath(text) ?? [])];
  const unmoved = uniquePaths(candidates)
    .filter((path) => !isWithin(path, pinned) && !isUnset(preview, path))
    .filter((path) => !differsAt(live, preview, path) && differsAt(write.body, preview, path));
  const fresh = unmoved.length > 0 ? await dryRunAsNew(source ?? write.body, context) : undefined;
  const ignored = unmoved.filter((path) => {
    if (ALLOCATED.test(formatPath(path))) return true;
    return fresh ? differsAt(fresh, preview, path) : known.includes(formatPath(path));
  });
  const othersAt = (path: FieldPath): string[] => managersAt(preview, path).filter((name) => name !== context.manager);
  // The dry run of a takeover still lists the previous tool as a manager, so it cannot show which fields are shared.
  const shared = update.takeover
    ? []
    : ignored.filter((path) => isUnset(write.body, path) && othersAt(path).length > 0);
  const names = shared.map((path) => `${formatPath(path)} (${othersAt(path).join(', ')})`);
  const message = `Stays, because another manager also sets it: ${enumerate(names)}. Remove it there, or list it in ignoreFields.`;
  const noted = withWarning(update, shared, warning('field-owner', message));
  const kept = ignored.filter((path) => !shared.includes(path));
  const advice = 'Set the live value in the source, or delete the object and apply again.';
  const keeps = `The server keeps the old value of ${enumerate(kept.map(formatPath))}, so that change has no effect. ${advice}`;
  return withWarning(noteDiscardedFields(noted, write.body, preview), kept, warning('ignored-change', keeps));
}
