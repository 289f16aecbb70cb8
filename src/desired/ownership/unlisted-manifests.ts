// Decides what happens to manifests that have state, but that tazuna.yaml no longer lists.
import { relative } from 'node:path';
import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Project } from '../../config/project.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { ManifestRecord } from '../../state/records.ts';
import type { DesiredContext } from '../context.ts';

type Dropped = Pick<ManifestRecord, 'name' | 'origin'>;
type Files = Pick<Project, 'file' | 'manifests' | 'blankFiles'>;

/** Only manifests that were applied under this project's name and environment are removed. Others get a warning. */
export function unlistedManifests(
  { project, store, tazuna }: Pick<DesiredContext, 'project' | 'store' | 'tazuna'>,
  { filtered, prune, foreign }: { filtered: boolean; prune: boolean; foreign: ReadonlySet<string> },
): { removed: ManifestRecord[]; notes: Note[] } {
  if (filtered) return { removed: [], notes: [] };
  const listed = new Set(project.manifests.map(({ name }) => name));
  const stored = new Set([...store.records.keys(), ...tazuna.keys()]);
  const unlisted = [...stored].filter((name) => !listed.has(name) && !foreign.has(name));
  const isOurs = (record: ManifestRecord): boolean =>
    project.name !== undefined && record.project === project.name && record.environment === project.environment;
  const ours = unlisted.flatMap((name) => store.records.get(name) ?? []).filter(isOurs);
  const ourNames = ours.map(({ name }) => name);
  const others = unlisted.filter((name) => !ourNames.includes(name));
  const notes = [
    ...(prune ? [] : notPruned(ourNames, '--prune removes them.')),
    ...notPruned(others, "They are never pruned, as they were not applied under this project's metadata.name."),
  ];
  return { removed: prune ? ours : [], notes };
}

function notPruned(names: string[], advice: string): Note[] {
  const message = `State exists for manifests that tazuna.yaml does not list: ${enumerate(names)}. ${advice}`;
  return names.length > 0 ? [warning('not-pruned', message)] : [];
}

/** The blank files that may have listed the manifest. If its state has no origin, that is all of them. */
function blankFilesOf({ origin }: Dropped, { blankFiles }: Files): string[] {
  return blankFiles
    .filter(({ include }) => !origin || include === undefined || include === origin.include)
    .map(({ name }) => name);
}

/** Spares the manifests whose file is now blank, because a file may be emptied by accident. */
export function prunableManifests(dropped: Dropped[], project: Files): { removed: string[]; notes: Note[] } {
  const names = (records: Dropped[]): string => enumerate(records.map(({ name }) => name));
  const byBlankFile = groupBy(dropped, (record) => enumerate(blankFilesOf(record, project)));
  const removed = byBlankFile.get('') ?? [];
  const kept = [...byBlankFile].filter(([files]) => files !== '');
  const byInclude = [...groupBy(removed, ({ origin }) => origin?.include ?? '')].filter(([include]) => include !== '');
  const advice = 'Restore the list, or to delete them write "spec: { manifests: [] }" there.';
  const emptied = `${relative('.', project.file)} lists no manifest now, so these are removed: ${names(removed)}.`;
  return {
    removed: removed.map(({ name }) => name),
    notes: [
      ...(project.manifests.length === 0 && removed.length > 0 ? [warning('source', emptied)] : []),
      ...kept.map(([files, records]) =>
        warning(
          'not-pruned',
          `Not pruned, because spec.manifests is missing in ${files}: ${names(records)}. ${advice}`,
        ),
      ),
      ...byInclude.map(([include, records]) =>
        warning('source', `Removes manifests that the included file ${include} listed before: ${names(records)}.`),
      ),
    ],
  };
}
