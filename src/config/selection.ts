import { TazunaError } from '../base/errors.ts';
import { nearest, suggestion } from '../base/nearest.ts';
import type { Manifest } from './manifest.ts';
import type { Project } from './project.ts';
import type { Field, Findings } from './reader/findings.ts';

/** An empty list does not filter. */
export interface Selection {
  tags: string[];
  only: string[];
}

/** The manifests that carry one of the tags and are among the names, in declared order. */
export function selectManifests({ manifests }: Pick<Project, 'manifests'>, { tags, only }: Selection): Manifest[] {
  const names = manifests.map(({ name }) => name);
  for (const name of only) {
    if (names.includes(name)) continue;
    const near = nearest(name, names);
    const remedy = near ? `Did you mean "${near}"?` : `The manifests are: ${names.join(', ') || 'none'}.`;
    throw new TazunaError('usage', `there is no manifest named "${name}"`, { remedy });
  }
  return manifests.filter(
    (manifest) =>
      (tags.length === 0 || manifest.tags.some((tag) => tags.includes(tag))) &&
      (only.length === 0 || only.includes(manifest.name)),
  );
}

/**
 * Warns of a tag that no manifest has, since a typo would look like "no changes". It is not an error, because the tag
 * may exist in another environment.
 */
export function checkTags(wanted: string[], entries: { tags?: string[] }[], field: Field, findings: Findings): void {
  const known = [...new Set(entries.flatMap(({ tags }) => tags ?? []))].sort();
  for (const tag of wanted.filter((each) => !known.includes(each))) {
    const remedy = `The tags are: ${known.join(', ') || 'none'}.${suggestion(tag, known)}`;
    findings.warn(field, `no manifest has the tag "${tag}", so it selects nothing`, remedy);
  }
}
