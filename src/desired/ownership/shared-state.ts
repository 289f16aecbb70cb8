// Keeps a run away from the manifests that another tazuna.yaml has applied to the same state namespace.
import { isDeepStrictEqual } from 'node:util';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { Origin } from '../../contract/origin.ts';
import type { DesiredContext } from '../context.ts';
import type { DesiredManifest } from '../manifest.ts';
import { gatherEvidence } from './evidence.ts';
import { locationToRecord, needsEvidence, type OtherOwner, otherOwnerOf } from './owners.ts';

interface RunScope {
  /** The manifests that the run acts on by name. */
  selected: string[];
  /** Whether it also removes those that the file does not list. */
  removesUnlisted: boolean;
  /** What it would deploy. */
  rendered: DesiredManifest[];
}

export interface Ownership {
  /** Manifests in state that belong to another file. The run leaves them alone. */
  foreign: ReadonlySet<string>;
  /** By manifest: the origin that an apply records. */
  origins: ReadonlyMap<string, Origin>;
  notes: Note[];
}

function collision({ project }: DesiredContext, name: string, { file, movedFrom }: OtherOwner): TazunaError {
  const message = `manifest ${name} in state namespace ${project.stateNamespace} belongs to ${file}; nothing was changed`;
  return new TazunaError('state', message, {
    remedy:
      'Two files cannot share that state. Give this one its own metadata.name and spec.stateNamespace, and if it has ' +
      'deployed objects already, apply once with --force-adoption. If the manifest is in fact from this file, which ' +
      `has moved or whose repository was renamed, set metadata.movedFrom to "${movedFrom}".`,
  });
}

function foreignNotes(owners: ReadonlyMap<string, OtherOwner>): Note[] {
  return [...groupBy([...owners], ([, { file }]) => file)].map(([file, entries]) => {
    const names = enumerate(entries.map(([name]) => name));
    const advice = `If they are this file's, set metadata.movedFrom to "${entries[0]?.[1].movedFrom}".`;
    return warning('not-pruned', `These manifests belong to ${file}, and are left alone: ${names}. ${advice}`);
  });
}

/** Throws if the run would change or remove a manifest of another file. */
export async function checkOwnership(
  context: DesiredContext,
  { selected, removesUnlisted, rendered }: RunScope,
): Promise<Ownership> {
  const { project, store, checkout } = context;
  if (!checkout) return { foreign: new Set(), origins: new Map(), notes: [] };
  const listed = new Set(project.manifests.map(({ name }) => name));
  const records = [...store.records.values()].filter(
    ({ name, project: owner }) =>
      listed.has(name) || selected.includes(name) || (owner !== undefined && owner === project.name),
  );
  const evidence = await gatherEvidence(context, checkout, records, rendered);
  const owners = new Map<string, OtherOwner>();
  const origins = new Map<string, Origin>();
  for (const record of evidence.records) {
    const { name, origin } = record;
    // Without a usable origin, the owner is guessed from the rendered objects. Only a run that acts on the manifest can.
    const isDoubtful = needsEvidence(origin, checkout);
    if (isDoubtful && !selected.includes(name) && (listed.has(name) || !removesUnlisted)) continue;
    const owner = otherOwnerOf(record, evidence);
    if (owner) owners.set(name, owner);
    else if (!isDoubtful) origins.set(name, { ...locationToRecord(origin, checkout), include: origin?.include });
  }
  // A file that owns nothing in this state is refused. Any other is refused only for a manifest that it would touch,
  // so that state that another file abandoned cannot block it for ever.
  const ownsNothing = owners.size === records.length;
  const conflict = [...owners].find(
    ([name, { isActive }]) => ownsNothing || selected.includes(name) || (removesUnlisted && isActive),
  );
  if (conflict) throw collision(context, ...conflict);
  for (const name of selected) {
    const location = locationToRecord(store.records.get(name)?.origin, checkout);
    origins.set(name, { ...location, include: project.includes.get(name) });
  }
  return { foreign: new Set(owners.keys()), origins, notes: foreignNotes(owners) };
}

/** Stores new origins, also for manifests that the run leaves unchanged. Call it under the lock. */
export async function recordOrigins({ store, checkout }: DesiredContext, origins: Ownership['origins']): Promise<void> {
  // Outside a repository, a changed path is not stored, because every copy of the files has a different one.
  const significant = (origin: Origin | undefined): unknown[] =>
    checkout?.root
      ? [origin?.path, origin?.repository, origin?.repositoryId, origin?.firstCommit, origin?.include]
      : [origin === undefined, origin?.include];
  await Promise.all(
    [...origins].map(([name, origin]) => {
      const record = store.records.get(name);
      const isStale = record && !isDeepStrictEqual(significant(record.origin), significant(origin));
      return isStale ? store.save({ ...record, origin }) : undefined;
    }),
  );
}
