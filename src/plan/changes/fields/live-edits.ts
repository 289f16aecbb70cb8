// Finds edits that were made in the cluster, and that an apply overwrites.

import { enumerate } from '../../../base/enumerate.ts';
import { isMap, type Json } from '../../../base/json.ts';
import type { Note } from '../../../contract/documents.ts';
import { info, warning } from '../../../contract/notes.ts';
import { type FieldPath, formatPath, isWithin, listLeaves, valueAt } from '../../../objects/field-path.ts';
import { appliedFields, holdsPath, managersOf, ownedPart, unionOf } from '../../../objects/managed-fields.ts';
import type { KubeObject } from '../../../objects/object.ts';
import { predecessorsOf } from '../../../objects/ownership.ts';
import { couldBeStoredAs, differsAt, QUANTITY_FIELDS } from './comparison.ts';

/** A live value that no revision of ours explains, and that an apply overwrites. */
export interface LiveEdit {
  path: FieldPath;
  /** Undefined where the field was removed. */
  value: Json | undefined;
  managers: string[];
  /** False where the source only now starts to set the field. */
  wasOurs: boolean;
}

interface Comparison {
  live: KubeObject;
  source: KubeObject;
  /** The object in the last successful revision and in each attempt since. */
  earlier: (KubeObject | undefined)[];
  manager: string;
  /** Where even our own fields may hold an edit: someone wrote under our name, or we copied a live value. */
  distrusted: FieldPath[];
}

type EditableField = Pick<LiveEdit, 'path' | 'managers'> & { isLeaf: boolean };

function keyCount(value: Json | undefined): number {
  return isMap(value) ? Object.keys(value).length : 0;
}

/** The fields of the source that someone may have edited, each with its other managers. */
function editableFields({ live, source, manager, distrusted }: Comparison): EditableField[] {
  const ours = appliedFields(live, manager);
  const others = managersOf(live).filter((entry) => entry.fields !== ours && entry.subresource !== 'status');
  const found = new Map<string, EditableField>();
  for (const { path: leaf } of listLeaves(source)) {
    if (leaf[0] === 'status' || leaf[0] === 'apiVersion') continue;
    const isOurs = holdsPath(ours, live, leaf);
    const parts = others.map(({ fields }) => ownedPart(fields, live, leaf));
    const managers = others.filter((_, index) => parts[index]).map((entry) => entry.manager);
    // If only we own the field, any difference came from the server or a mutating webhook.
    if (isOurs && managers.length === 0 && !isWithin(leaf, distrusted)) continue;
    const path = isOurs ? leaf : (parts.find(Boolean) ?? leaf);
    // List an atomic value once, not for each of its leaves: a CRD's schema has thousands.
    if (!found.has(formatPath(path)))
      found.set(formatPath(path), { path, managers, isLeaf: path.length === leaf.length });
  }
  return [...found.values()];
}

export function findLiveEdits(comparison: Comparison): LiveEdit[] {
  const { live, source, earlier } = comparison;
  return editableFields(comparison).flatMap(({ path, managers, isLeaf }) => {
    const value = valueAt(live, path);
    const quantities = path.some((step) => typeof step === 'string' && QUANTITY_FIELDS.has(step));
    const explains = (object: KubeObject | undefined): boolean =>
      couldBeStoredAs(valueAt(object, path), value, quantities) &&
      (isLeaf || keyCount(valueAt(object, path)) >= keyCount(value));
    if (explains(source) || earlier.some(explains)) return [];
    const wasOurs = earlier.some((object) => valueAt(object, path) !== undefined);
    const isServerDefault = !wasOurs && managers.length === 0;
    return isServerDefault ? [] : { path, value, managers, wasOurs };
  });
}

/** The fields that we or the deploy tool before us own, and that go away because the source lacks them. */
export function fieldsDropped(live: KubeObject, source: KubeObject, manager: string): FieldPath[] {
  const fields = unionOf([appliedFields(live, manager), predecessorsOf(live, manager).fields]);
  return listLeaves(live)
    .map(({ path }) => path)
    .filter((path) => valueAt(source, path) === undefined && holdsPath(fields, live, path));
}

function describeEdit({ path, value, managers }: LiveEdit): string {
  if (managers.length > 0) return `${formatPath(path)} (set by ${managers.join(', ')})`;
  return `${formatPath(path)} (${value === undefined ? 'removed' : 'changed'})`;
}

/** Names the edits that the write really changes, and whose they were. */
export function editNotes(edits: LiveEdit[], live: KubeObject, preview: KubeObject): Note[] {
  const changed = edits.filter(({ path }) => differsAt(live, preview, path));
  const describe = (wasOurs: boolean): string =>
    enumerate(changed.filter((edit) => edit.wasOurs === wasOurs).map(describeEdit));
  const [reverted, taken] = [describe(true), describe(false)];
  return [
    ...(reverted ? [warning('reverts-edit', `Reverts an edit made in the cluster: ${reverted}.`)] : []),
    ...(taken ? [info('field-owner', `Takes from another manager: ${taken}.`)] : []),
  ];
}
