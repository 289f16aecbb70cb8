// Finds the objects that a dependency annotation means.

import { suggestion } from '../../base/nearest.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { Dependency, ObjectSelector } from '../../objects/annotations/directives.ts';
import { describeRef, groupOf, type ObjectRef, versionOf } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';

function selects(selector: ObjectSelector, ref: ObjectRef): boolean {
  const { name, kind, namespace = '' } = ref;
  const actual: Required<ObjectSelector> = { name, kind, namespace, group: groupOf(ref), version: versionOf(ref) };
  return Object.entries(selector).every(([key, value]) => actual[key as keyof ObjectSelector] === value);
}

/** All of `candidates` that match, trying `<release>-<name>` when the name as written matches none. */
export function matchesOf<T extends { ref: ObjectRef }>(
  { selector }: Dependency,
  candidates: T[],
  manifest: ManifestPlan,
): T[] {
  const matching = (tried: ObjectSelector): T[] => candidates.filter(({ ref }) => selects(tried, ref));
  const exact = matching(selector);
  if (exact.length > 0 || selector.name === undefined) return exact;
  const { manifest: settings, content } = manifest.desired;
  const releases = new Set([settings.name, ...content.objects.flatMap(({ release }) => release?.name ?? [])]);
  return [...releases].flatMap((release) => matching({ ...selector, name: `${release}-${selector.name}` }));
}

export function unmatchedNote(object: Change, { annotation, selector }: Dependency, refs: ObjectRef[]): Note {
  const names = refs.filter((ref) => ref.kind === (selector.kind ?? ref.kind)).map((ref) => ref.name);
  const advice = selector.name === undefined ? '' : suggestion(selector.name, names);
  return warning(
    'dependency',
    `${describeRef(object.ref)}: ${annotation} matches no object of this manifest, so nothing is awaited.${advice}`,
  );
}
