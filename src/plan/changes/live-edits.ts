import { enumerate } from '../../base/enumerate.ts';
import { isMap, type Json, jsonEqual } from '../../base/json.ts';
import type { Note } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import { type FieldPath, formatPath, isWithin, leavesOf, valueAt } from '../../objects/field-path.ts';
import { appliedFields, holdsPath, managersOf, ownedPart, unionOf } from '../../objects/managed-fields.ts';
import type { KubeObject } from '../../objects/object.ts';
import { predecessorsOf } from '../../objects/ownership.ts';
import type { Fact } from '../change.ts';
import { couldBeStoredAs, QUANTITY_FIELDS } from './comparison.ts';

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
  /** Where our own fields need not come from a source: someone wrote under our name, or we kept a live value. */
  distrusted: FieldPath[];
}

function keyCount(value: Json | undefined): number {
  return isMap(value) ? Object.keys(value).length : 0;
}

export function findLiveEdits({ live, source, earlier, manager, distrusted }: Comparison): LiveEdit[] {
  const ours = appliedFields(live, manager);
  const others = managersOf(live).filter((entry) => entry.fields !== ours && entry.subresource !== 'status');
  const edits: LiveEdit[] = [];
  const judged = new Set<string>();
  for (const { path: leaf } of leavesOf(source).values()) {
    if (leaf[0] === 'status' || leaf[0] === 'apiVersion') continue;
    const held = holdsPath(ours, live, leaf);
    const holders = others
      .map((entry) => ({ entry, part: ownedPart(entry.fields, live, leaf) }))
      .filter(({ part }) => part);
    // What differs in a field that is ours alone came from the server or a mutating webhook.
    if (held && holders.length === 0 && !isWithin(leaf, distrusted)) continue;
    const path = (held ? undefined : holders[0]?.part) ?? leaf;
    // Every leaf of an atomic value leads here, and a CRD's schema has thousands.
    if (judged.has(formatPath(path))) continue;
    judged.add(formatPath(path));
    const value = valueAt(live, path);
    const quantities = path.some((step) => typeof step === 'string' && QUANTITY_FIELDS.has(step));
    const explains = (object: KubeObject | undefined): boolean =>
      couldBeStoredAs(valueAt(object, path), value, quantities) &&
      (path.length === leaf.length || keyCount(valueAt(object, path)) >= keyCount(value));
    if (explains(source) || earlier.some(explains)) continue;
    const wasOurs = earlier.some((object) => valueAt(object, path) !== undefined);
    const isServerDefault = !wasOurs && holders.length === 0;
    const managers = holders.map(({ entry }) => entry.manager);
    if (!isServerDefault) edits.push({ path, value, managers, wasOurs });
  }
  return edits;
}

/** The fields that we or the deploy tool before us hold, and that go away because the source lacks them. */
export function fieldsDropped(live: KubeObject, source: KubeObject, manager: string): FieldPath[] {
  const fields = unionOf([appliedFields(live, manager), predecessorsOf(live, manager).fields]);
  return [...leavesOf(live).values()]
    .map(({ path }) => path)
    .filter((path) => valueAt(source, path) === undefined && holdsPath(fields, live, path));
}

export function editFacts(edits: LiveEdit[]): Fact[] {
  return edits.map(({ path, value }) => ({ kind: 'reverts', path, value: value ?? null }));
}

/** Names the edits that the write really changes, and whose they were. */
export function editNotes(edits: LiveEdit[], live: KubeObject, preview: KubeObject | undefined): Note[] {
  const changed = edits.filter(({ path }) => !preview || !jsonEqual(valueAt(live, path), valueAt(preview, path)));
  const describe = (wasOurs: boolean): string =>
    enumerate(
      changed
        .filter((edit) => edit.wasOurs === wasOurs)
        .map(({ path, value, managers }) => {
          const origin =
            managers.length > 0 ? `set by ${managers.join(', ')}` : value === undefined ? 'removed' : 'changed';
          return `${formatPath(path)} (${origin})`;
        }),
    );
  const [reverted, taken] = [describe(true), describe(false)];
  return [
    ...(reverted ? [warning('reverts-edit', `Reverts an edit made in the cluster: ${reverted}.`)] : []),
    ...(taken ? [info('field-owner', `Takes from another manager: ${taken}.`)] : []),
  ];
}
