// Finds the objects that a dependency annotation means.

import { suggestion } from '../../base/nearest.ts';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { Discovery } from '../../kube/cluster.ts';
import type { Dependency, ExternalDependency, ObjectSelector } from '../../objects/annotations/directives.ts';
import { type DefinedType, isNamedBy } from '../../objects/defined-types.ts';
import { describeRef, groupOf, type ObjectRef, type TypeRef, versionOf } from '../../objects/object.ts';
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

export function unmatchedNote(object: Change, { annotation, selector }: Dependency, all: { ref: ObjectRef }[]): Note {
  const names = all.filter(({ ref }) => ref.kind === (selector.kind ?? ref.kind)).map(({ ref }) => ref.name);
  const advice = selector.name === undefined ? '' : suggestion(selector.name, names);
  const message = `${describeRef(object.ref)}: ${annotation} matches no object of this manifest, so nothing is awaited.`;
  return warning('dependency', message + advice);
}

/** The types that an external dependency may name. */
export interface KnownTypes {
  /** Absent when there is no cluster, and so no way to tell which types exist. */
  discovery?: Pick<Discovery, 'resolve'>;
  /** The types that this run's CRDs define. */
  defined: DefinedType[];
}

export function findType(
  type: string,
  { discovery, defined }: KnownTypes,
): (TypeRef & { namespaced: boolean }) | undefined {
  return discovery?.resolve(type) ?? defined.find((each) => isNamedBy(each, type));
}

/** The object that an external dependency of `ref` waits for. */
export function externalTarget(
  dependency: ExternalDependency,
  ref: ObjectRef,
  { desired }: ManifestPlan,
  types: KnownTypes,
): ObjectRef {
  const { apiVersion = '', kind = dependency.type, namespaced = true } = findType(dependency.type, types) ?? {};
  const fallback = desired.content.chart?.namespace ?? desired.manifest.defaultNamespace ?? 'default';
  const namespace = dependency.namespace ?? ref.namespace ?? fallback;
  return { apiVersion, kind, ...(namespaced && { namespace }), name: dependency.name };
}
