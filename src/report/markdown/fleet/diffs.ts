// A fleet's diffs: each change once, with the targets that have it.
import { groupBy } from '../../../base/group-by.ts';
import { oneLine } from '../../../base/printable.ts';
import type { Note } from '../../../contract/documents.ts';
import { info } from '../../../contract/notes.ts';
import { HASH_SUFFIX } from '../../../objects/hash-suffix.ts';
import { refId } from '../../../objects/object.ts';
import { plural } from '../../wording.ts';
import type { DiffEntry } from '../diffs.ts';
import { linesOfDiff, mergeDiffs } from './merge-diffs.ts';
import { type Named, namesAmong } from './names.ts';
import type { PlannedTarget } from './target.ts';

/** One target's version of a change. */
export interface TargetChange {
  target: PlannedTarget;
  entry: DiffEntry;
  lines: string[];
}

/** The same kind of change to the same object, in each target that has it. */
export type FleetChange = [TargetChange, ...TargetChange[]];

/** Longer lists of targets go below a diff's summary. */
const LONGEST_IN_SUMMARY = 70;
const RENAMED = /^renamed from .*/;

/** A generated name follows from the data, and so differs wherever the data does. */
function unhashed(entry: DiffEntry): DiffEntry {
  const { object, remark } = entry;
  const name = object.name.replace(HASH_SUFFIX, '-HASH');
  return { ...entry, object: { ...object, name }, remark: remark.replace(RENAMED, 'renamed') };
}

export function fleetChanges(targets: PlannedTarget[]): FleetChange[] {
  const changes = targets.flatMap((target) => {
    const keyOf = (entry: DiffEntry): string => {
      const { manifest, object, remark, others = [] } = unhashed(entry);
      return JSON.stringify([target.project, manifest, refId(object), remark, others.map(refId)]);
    };
    // Hooks can share a name. The first of one target is compared with the first of another.
    return [...groupBy(target.content.diffs, keyOf)].flatMap(([key, entries]) =>
      entries.map((entry, index) => ({ key: key + index, target, entry, lines: linesOfDiff(entry.diff) })),
    );
  });
  return [...groupBy(changes, ({ key }) => key).values()];
}

/** The first target's entry, without what is not true of the others. */
export function sharedEntry([{ entry }, ...others]: FleetChange): DiffEntry {
  const isSame = others.every(
    (other) => other.entry.object.name === entry.object.name && other.entry.remark === entry.remark,
  );
  return isSame ? entry : unhashed(entry);
}

function notesOf(changes: TargetChange[], names: (some: TargetChange[]) => string): Note[] {
  const found = changes.flatMap((change) => change.entry.notes.map((note) => ({ change, note })));
  return [...groupBy(found, ({ note }) => note.message).values()].map((same) => {
    const [{ note }] = same;
    const having = [...new Set(same.map(({ change }) => change))];
    return having.length === changes.length ? note : { ...note, message: `In ${names(having)}: ${note.message}` };
  });
}

export function fleetDiffEntries(changes: FleetChange[], all: Named[]): DiffEntry[] {
  const plainNames = namesAmong(all, oneLine);
  const names = (some: TargetChange[]): string =>
    plainNames(all.filter(({ name }) => some.some(({ target }) => target.name === name)));
  return changes.flatMap((versions) => {
    const variants = versions.map((version) => ({ lines: version.lines, targets: [version] }));
    return mergeDiffs(variants, names).map(({ targets, diff }) => {
      const entry = sharedEntry(targets as FleetChange);
      const where = names(targets);
      const isLong = where.length > LONGEST_IN_SUMMARY;
      return {
        ...entry,
        remark: `${entry.remark}; ${isLong ? plural(targets.length, 'target') : where}`,
        diff,
        notes: [...(isLong ? [info('source', `In ${where}.`)] : []), ...notesOf(targets, names)],
      };
    });
  });
}
