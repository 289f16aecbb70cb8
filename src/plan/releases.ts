// Decides each release's type of deploy, and which dropped releases are uninstalled.
import { type DesiredManifest, type DesiredRelease, prunes } from '../desired/manifest.ts';
import type { DesiredObject } from '../desired/object.ts';
import { inRelease, releaseKey } from '../objects/helmfile-release.ts';
import { type ObjectId, objectId, refId } from '../objects/object.ts';
import { deployTypeOf } from './adoption.ts';
import type { Change } from './change.ts';
import type { ManifestContext } from './manifest-context.ts';
import type { ManifestPlan } from './plan.ts';
import type { ReleasePlan } from './release-plan.ts';

/** A dropped release is kept until `withUninstalls` has seen what becomes of its objects. */
export function planReleases(desiredObjects: DesiredObject[], context: ManifestContext): ReleasePlan[] {
  return (context.desired.releases ?? []).map((release) => {
    const desired = { ...context.desired, deployType: release.deployType };
    const deployType = deployTypeOf(inRelease(desiredObjects, release.key), { ...context, desired });
    return { ...release, deployType, status: release.dropped ? 'kept' : 'deploy' };
  });
}

export function droppedObjectsOf({ releases = [] }: DesiredManifest): Map<ObjectId, DesiredRelease> {
  return new Map(
    releases.flatMap(
      (release) => release.dropped?.objects.map(({ object }) => [objectId(object), release] as const) ?? [],
    ),
  );
}

/** Gives each deletion the release that last had its object. */
export function withReleaseKeys(deletions: Change[], { history, content, releases = [] }: DesiredManifest): Change[] {
  if (releases.length === 0) return deletions;
  const earlier = [history.previous, ...history.attempts].flatMap((each) => each?.objects ?? []);
  const dropped = releases.flatMap((release) => release.dropped?.objects ?? []);
  const keys = new Map(
    [...earlier, ...dropped, ...content.objects].map(({ object, release }) => [
      objectId(object),
      release && releaseKey(release),
    ]),
  );
  return deletions.map((change) => ({ ...change, release: keys.get(change.id) }));
}

/** A dropped release is uninstalled only if the run prunes, and keeps none of its objects in the inventory. */
export function withUninstalls(
  releases: ReleasePlan[],
  { carried, released, deletions }: Pick<ManifestPlan, 'carried' | 'released' | 'deletions'>,
  context: Pick<ManifestContext, 'desired' | 'prune'>,
): ReleasePlan[] {
  const { desired } = context;
  const leaving = new Set([...released, ...deletions.map(({ id }) => id)]);
  const rendered = new Set(desired.content.objects.map(({ object }) => objectId(object)));
  const staying = new Set(carried.map(refId).filter((id) => !leaving.has(id) && !rendered.has(id)));
  const isRemoved = ({ dropped }: ReleasePlan): boolean => {
    if (!dropped || dropped.isLeftOut) return false;
    if (desired.kind === 'uninstall') return true;
    return (
      (dropped.isTaken || prunes(desired, context)) &&
      !dropped.objects.some(({ object }) => staying.has(objectId(object)))
    );
  };
  return releases.map((release) => (isRemoved(release) ? { ...release, status: 'removed' } : release));
}
