import { fingerprintsOf } from '../contract/review.ts';
import type { ProjectRecord } from '../state/records.ts';
import type { Plan } from './planning.ts';

/** Keeps the project's record far below the size limit of a Secret. */
const MAX_ACCEPTED_FINGERPRINTS = 20_000;

/** The record to store before the first write, so that a partly deployed commit is known even if the run is killed. */
export function projectAtStart(
  stored: ProjectRecord,
  { document }: Plan,
  { commit, digest }: { commit?: string; digest?: string },
): ProjectRecord {
  const { green: _, ...project } = stored;
  if (!document.hasChanges) return project;
  if (digest === document.digest) {
    const fingerprints = fingerprintsOf(document, MAX_ACCEPTED_FINGERPRINTS);
    project.accepted = { digest, fingerprints, factsVersion: document.factsVersion };
  }
  for (const { status, name } of document.manifests) {
    if (!commit || (status !== 'deploy' && status !== 'removed')) continue;
    project.unfinishedCommits = { ...project.unfinishedCommits, [name]: commit };
  }
  return project;
}

/**
 * `exists` says whether the file lists a manifest or state has its record. One with neither is forgotten: a run stopped
 * before its first record or after removing its last, and no later plan would name it.
 */
export function projectAfterSuccess(
  stored: ProjectRecord,
  { document }: Plan,
  { commit, exists }: { commit?: string; exists(name: string): boolean },
): ProjectRecord {
  const deployedCommits = { ...stored.deployedCommits };
  const unfinishedCommits = { ...stored.unfinishedCommits };
  for (const name of Object.keys(unfinishedCommits).filter((each) => !exists(each))) {
    delete deployedCommits[name];
    delete unfinishedCommits[name];
  }
  for (const { status, name } of document.manifests) {
    if (status === 'removed') delete deployedCommits[name];
    else if (commit) deployedCommits[name] = commit;
    if (status === 'removed' || commit) delete unfinishedCommits[name];
  }
  return { deployedCommits, ...(Object.keys(unfinishedCommits).length > 0 && { unfinishedCommits }) };
}
