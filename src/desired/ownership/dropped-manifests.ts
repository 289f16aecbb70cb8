// Tells a manifest that was removed on purpose from one that went missing because its file was emptied.
import { relative } from 'node:path';
import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Project } from '../../config/project.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { ManifestRecord } from '../../state/records.ts';

type Dropped = Pick<ManifestRecord, 'name' | 'origin'>;
type Files = Pick<Project, 'file' | 'manifests' | 'blankFiles'>;

/** The blank files that listed the manifest. State without an origin does not say which did, so any may have. */
function blankFilesOf({ origin }: Dropped, { blankFiles }: Files): string[] {
  return blankFiles
    .filter(({ include }) => !origin || include === undefined || include === origin.include)
    .map(({ name }) => name);
}

/** Of the manifests that the project no longer lists, those that may be pruned, and what to say about all of them. */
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
