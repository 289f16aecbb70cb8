// Objects of a manifest that another tool or project put into the cluster.

import { enumerate } from '../base/enumerate.ts';
import type { Problem } from '../base/errors.ts';
import type { Note } from '../contract/documents.ts';
import { problem, warning } from '../contract/notes.ts';
import type { DesiredObject } from '../desired/object.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { describeObject, isCrd, isNamespace } from '../objects/object.ts';
import { foreignOwnerOf, ownerOf, predecessorsOf } from '../objects/ownership.ts';
import type { ManifestContext } from './manifest-context.ts';

/** An install that takes over another tool's objects is an upgrade: the application runs, so install hooks must not. */
export function deployTypeOf(desiredObjects: DesiredObject[], { desired, live }: ManifestContext): DeployType {
  const isTakenOver = ({ id, source, directives }: DesiredObject): boolean => {
    const object = live.objects.get(id);
    if (!object || directives.ownership !== 'release' || isNamespace(source) || isCrd(source)) return false;
    return !ownerOf(object) && predecessorsOf(object, '').names.length > 0;
  };
  return desired.deployType === 'install' && desiredObjects.some(isTakenOver) ? 'upgrade' : desired.deployType;
}

/** The objects that are someone else's, and whose. */
function foreignObjects(
  desiredObjects: DesiredObject[],
  { owner: us, live }: ManifestContext,
): { name: string; owner: string }[] {
  return desiredObjects.flatMap(({ id, source, directives, release }) => {
    const object = directives.ownership === 'release' ? live.objects.get(id) : undefined;
    const owner = object && foreignOwnerOf(object, us, release);
    return owner ? { name: describeObject(source), owner } : [];
  });
}

export function adoptionProblems(desiredObjects: DesiredObject[], context: ManifestContext): Problem[] {
  const remedy = 'Rename it, share it with the annotation werf.io/ownership: anyone, or take it with --force-adoption.';
  return (context.forceAdoption ? [] : foreignObjects(desiredObjects, context)).map(({ name, owner }) =>
    problem(context.desired.manifest.name, `${name} belongs to ${owner}`, remedy),
  );
}

export function adoptionNotes(desiredObjects: DesiredObject[], context: ManifestContext): Note[] {
  const foreign = context.forceAdoption ? foreignObjects(desiredObjects, context) : [];
  return [...new Set(foreign.map(({ owner }) => owner))].map((owner) => {
    const names = foreign.filter((object) => object.owner === owner).map(({ name }) => name);
    return warning('takeover', `Takes ${enumerate(names)} away from ${owner}.`);
  });
}
