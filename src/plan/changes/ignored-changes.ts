// Warns of changes that the server accepts and then does not make, such as dropping `clusterIP: None`.

import { enumerate } from '../../base/enumerate.ts';
import { jsonEqual } from '../../base/json.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import { type FieldPath, formatPath, isWithin, leavesOf, parsePath, valueAt } from '../../objects/field-path.ts';
import { holdsPath, managersOf } from '../../objects/managed-fields.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { InventoryEntry } from '../../state/records.ts';
import { rejectionOf, type Update } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { couldBeStoredAs } from './comparison.ts';
import { dryRunAsNew } from './dry-run.ts';
import { fieldsDropped } from './live-edits.ts';

type Noted = Pick<Update, 'entry' | 'notes'>;
type Compared = Omit<Update, 'action'>;

/** The server does not store these as they are sent. */
const NOT_COMPARED = new Set<unknown>(['apiVersion', 'kind', 'metadata', 'status', 'stringData']);
/** These have no default, and a dry run of a new object may give them any value, even the live one. */
const ALLOCATED = /\.(clusterIPs?|nodePort|healthCheckNodePort)$/;

function pathsOf(object: KubeObject | undefined): FieldPath[] {
  return [...leavesOf(object ?? {}).values()]
    .map(({ path }) => path)
    .filter(([first]) => first && !NOT_COMPARED.has(first));
}

function isUnset(object: KubeObject | undefined, path: FieldPath): boolean {
  return (valueAt(object, path) ?? '') === '';
}

/** The fields that left the source, and that still have the old source's value in `result`. */
export function removedButPresent(previous: KubeObject | undefined, body: KubeObject, result: KubeObject): FieldPath[] {
  return pathsOf(previous).filter(
    (path) =>
      isUnset(body, path) && !isUnset(result, path) && jsonEqual(valueAt(previous, path), valueAt(result, path)),
  );
}

/** The fields that the source sets to more than a zero value, and that `result` lacks. */
export function discardedFields(body: KubeObject, result: KubeObject): FieldPath[] {
  return pathsOf(body).filter(
    (path) => valueAt(result, path) === undefined && !couldBeStoredAs(valueAt(body, path), undefined),
  );
}

/** Records the paths in the inventory, so that later plans check them again and repeat the warning. */
function recording<T extends Noted>(plan: T, paths: FieldPath[]): T {
  if (paths.length === 0 || !plan.entry) return plan;
  const ignoredPaths = [...new Set([...(plan.entry.ignoredPaths ?? []), ...paths.map(formatPath)])];
  return { ...plan, entry: { ...plan.entry, ignoredPaths } };
}

export function withIgnoredChanges<T extends Noted>(plan: T, discarded: FieldPath[], kept: FieldPath[] = []): T {
  if (discarded.length + kept.length === 0) return plan;
  const warn = (paths: FieldPath[], message: (names: string) => string): Note[] =>
    paths.length > 0 ? [warning('ignored-change', message(enumerate(paths.map(formatPath))))] : [];
  const notes = [
    ...plan.notes,
    ...warn(discarded, (names) => `The server discards ${names}, so setting that has no effect.`),
    ...warn(
      kept,
      (names) =>
        `The server keeps the old value of ${names}, so that change has no effect. Set the live value in the source, or delete the object and apply again.`,
    ),
  ];
  return recording({ ...plan, notes }, [...discarded, ...kept]);
}

/** The fields that the source removes or changes, and that the write leaves as they are. */
function unmovedFields(plan: Compared, body: KubeObject, live: KubeObject, manager: string): FieldPath[] {
  const { previous, takeover, preview } = plan;
  const changed = pathsOf(body).filter((path) => {
    const value = valueAt(body, path);
    const isNew = !isUnset(body, path) && !jsonEqual(value, valueAt(previous, path));
    return isNew && !couldBeStoredAs(value, valueAt(preview, path));
  });
  const takenOver = takeover ? fieldsDropped(live, body, manager).filter(([first]) => !NOT_COMPARED.has(first)) : [];
  return [...removedButPresent(previous, body, preview), ...changed, ...takenOver];
}

interface IgnoredChangesInput {
  recorded: InventoryEntry | undefined;
  /** The paths that `ignoreFields` leaves to others. */
  pinned: FieldPath[];
  /** What a new object is made from, if the plan's write also holds fields that the server filled in. */
  source?: KubeObject;
}

/**
 * An unmoved field may only be at its default, or normalised. It counts as ignored when a new object
 * made from the same source would get another value.
 */
export async function noteIgnoredChanges<T extends Compared>(
  plan: T,
  context: ManifestContext,
  { recorded, pinned, source }: IgnoredChangesInput,
): Promise<T> {
  const { live, write, preview: result } = plan;
  const { manager } = context;
  if (rejectionOf(plan)) return plan;
  const known = recorded?.uid === live.metadata.uid ? (recorded?.ignoredPaths ?? []) : [];
  if (plan.dryRun !== 'passed') {
    return known.length > 0 ? { ...plan, entry: plan.entry && { ...plan.entry, ignoredPaths: known } } : plan;
  }
  const candidates = [
    ...unmovedFields(plan, write.body, live, manager),
    ...known.flatMap((text) => [parsePath(text) ?? []]),
  ];
  const unmoved = [...new Map(candidates.map((path) => [formatPath(path), path])).values()].filter(
    (path) =>
      !isWithin(path, pinned) &&
      !isUnset(result, path) &&
      jsonEqual(valueAt(live, path), valueAt(result, path)) &&
      !jsonEqual(valueAt(write.body, path), valueAt(result, path)),
  );
  const holdersOf = (path: FieldPath): string[] =>
    managersOf(result)
      .filter((entry) => entry.manager !== manager && holdsPath(entry.fields, result, path))
      .map((entry) => entry.manager);
  // A dry run of a takeover still lists the tool before us.
  const shared = plan.takeover ? [] : unmoved.filter((path) => isUnset(write.body, path) && holdersOf(path).length > 0);
  const fresh = unmoved.length > 0 ? await dryRunAsNew(source ?? write.body, context) : undefined;
  const differing = unmoved.filter((path) => {
    if (ALLOCATED.test(formatPath(path))) return true;
    return fresh ? !jsonEqual(valueAt(fresh, path), valueAt(result, path)) : known.includes(formatPath(path));
  });
  const held = differing.filter((path) => shared.includes(path));
  const names = held.map((path) => `${formatPath(path)} (${holdersOf(path).join(', ')})`);
  const message = `Stays, because another manager also sets it: ${enumerate(names)}. Remove it there, or list it in ignoreFields.`;
  const notes = held.length > 0 ? [warning('field-owner', message)] : [];
  const kept = differing.filter((path) => !shared.includes(path));
  const noted = recording({ ...plan, notes: [...plan.notes, ...notes] }, held);
  return withIgnoredChanges(noted, discardedFields(write.body, result), kept);
}
