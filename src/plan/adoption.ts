// Objects of a manifest that another tool or project put into the cluster.

import { enumerate } from '../base/enumerate.ts';
import type { Problem } from '../base/errors.ts';
import type { Note } from '../contract/documents.ts';
import { problem, warning } from '../contract/notes.ts';
import type { Desired } from '../desired/object.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { describeObject, isCrd, isNamespace } from '../objects/object.ts';
import { foreignOwnerOf, ownerOf, predecessorsOf } from '../objects/ownership.ts';
import type { Surroundings } from './manifest-context.ts';

/** Another deploy tool's objects are a running application, so install hooks must not run. */
export function deployTypeOf(desired: Desired[], { intent, live }: Surroundings): DeployType {
  const isTakenOver = ({ id, source, directives }: Desired): boolean => {
    const object = live.objects.get(id);
    if (!object || directives.ownership !== 'release' || isNamespace(source) || isCrd(source)) return false;
    return !ownerOf(object) && predecessorsOf(object, '').names.length > 0;
  };
  return intent.deployType === 'install' && desired.some(isTakenOver) ? 'upgrade' : intent.deployType;
}

/** The objects that are someone else's, and whose. */
function foreignObjects(desired: Desired[], { context, live }: Surroundings): { name: string; owner: string }[] {
  return desired.flatMap(({ id, source, directives, release }) => {
    const object = directives.ownership === 'release' ? live.objects.get(id) : undefined;
    const owner = object && foreignOwnerOf(object, context.owner, release);
    return owner ? { name: describeObject(source), owner } : [];
  });
}

export function adoptionProblems(desired: Desired[], around: Surroundings): Problem[] {
  const remedy = 'Rename it, share it with the annotation werf.io/ownership: anyone, or take it with --force-adoption.';
  return (around.context.forceAdoption ? [] : foreignObjects(desired, around)).map(({ name, owner }) =>
    problem(around.intent.manifest.name, `${name} belongs to ${owner}`, remedy),
  );
}

export function adoptionNotes(desired: Desired[], around: Surroundings): Note[] {
  const foreign = around.context.forceAdoption ? foreignObjects(desired, around) : [];
  return [...new Set(foreign.map(({ owner }) => owner))].map((owner) => {
    const names = foreign.filter((object) => object.owner === owner).map(({ name }) => name);
    return warning('takeover', `Takes ${enumerate(names)} away from ${owner}.`);
  });
}
