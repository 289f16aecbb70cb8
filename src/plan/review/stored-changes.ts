// A deploy stores objects that it does not write, such as rollback and uninstall hooks. They run later without another
// review, so a change to them is reviewed when it is stored.

import { enumerate } from '../../base/enumerate.ts';
import { info } from '../../contract/notes.ts';
import { type DesiredManifest, inheritedOf } from '../../desired/manifest.ts';
import { byDefinition } from '../../desired/source/repeats.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import type { DeployType, Directives } from '../../objects/annotations/directives.ts';
import { annotationsOf } from '../../objects/annotations/gitops.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { isWithin } from '../../objects/field-path.ts';
import { releaseKey } from '../../objects/helmfile-release.ts';
import { type KubeObject, objectId, refOf } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import type { Deletion, WriteChange } from '../change.ts';
import { hasSteadyChange, sourceFacts } from '../changes/source-facts.ts';
import type { ManifestPlan } from '../plan.ts';
import { reviewedForm } from './revision-facts.ts';

const DEPLOY_NAMES: Record<DeployType, string> = {
  install: 'install',
  upgrade: 'upgrade',
  rollback: 'rollback',
  delete: 'uninstall',
};

function directivesOf(object: KubeObject): Directives {
  return parseAnnotations(object, annotationsOf(object)).directives;
}

function occasionsOf({ stages }: Directives): string[] {
  return Object.entries(DEPLOY_NAMES).flatMap(([type, name]) => (stages[type as DeployType].length > 0 ? name : []));
}

/** Keys each object as its facts are keyed when it runs: by its id, and by its hook events if it shares that id. */
function byReviewId(objects: RenderedObject[], sharedIds: Set<string>): Map<string, RenderedObject> {
  return new Map(
    [...byDefinition(objects, reviewedForm)].map(([key, rendered]) => {
      const id = objectId(reviewedForm(rendered));
      return [sharedIds.has(id) ? key : id, rendered];
    }),
  );
}

function repeatedIds(objects: RenderedObject[]): string[] {
  const seen = new Set<string>();
  return objects.map((each) => objectId(reviewedForm(each))).filter((id) => seen.has(id) || !seen.add(id));
}

function storedChange(
  reviewId: string,
  before: RenderedObject | undefined,
  after: RenderedObject,
  plan: ManifestPlan,
): WriteChange[] {
  const { desired, releases } = plan;
  const { object: source, release } = after;
  const { deployType } = releases?.find(({ key }) => release && key === releaseKey(release)) ?? plan;
  const [id, directives] = [objectId(source), directivesOf(source)];
  const occasions = occasionsOf(directives);
  if (directives.stages[deployType].length > 0 || occasions.length === 0) return [];
  const facts = sourceFacts(before && reviewedForm(before), reviewedForm(after), desired);
  const unstable = pathsIn(desired.content.unstablePaths, id);
  if (facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(id, desired)) return [];
  const notes = [info('lifecycle', `Not applied now. It is stored, and applied on ${enumerate(occasions)}.`)];
  const common = { id, reviewId, ref: refOf(source), directives, source, passive: false, facts, notes };
  const written = { ...common, write: { body: source }, preview: source, dryRun: 'unchecked' as const };
  if (!before) return [{ ...written, action: 'create' }];
  return [{ ...written, action: 'update', previous: before.object, live: before.object }];
}

/** A rollback or uninstall hook that leaves the source, such as a backup, will no longer run. */
function droppedHook(reviewId: string, { object }: RenderedObject): Deletion[] {
  const directives = directivesOf(object);
  const { hook, stages } = directives;
  if (!hook || stages.rollback.length + stages.delete.length === 0) return [];
  const notes = [info('lifecycle', `Nothing is deleted. It no longer runs on ${enumerate(occasionsOf(directives))}.`)];
  const common = { id: objectId(object), reviewId, ref: refOf(object), directives, passive: false, notes };
  return [{ ...common, action: 'delete', previous: object, live: object, facts: [{ kind: 'deletes', path: [] }] }];
}

function storedBefore(desired: DesiredManifest): RenderedObject[] {
  const { objects = [], dropped = [] } = desired.history.previous ?? {};
  // A release that the helmfile drops keeps its hooks, until they have run at its uninstall.
  const gone = new Set(desired.releases?.filter((release) => release.dropped).map(({ key }) => key));
  const own = [...objects, ...dropped.flatMap((release) => release.objects)].filter(
    ({ release }) => !release || !gone.has(releaseKey(release)),
  );
  const ids = new Set(own.map(({ object }) => objectId(object)));
  const moved = [...inheritedOf(desired)].filter(([id]) => !ids.has(id));
  return [...own, ...moved.map(([, { source }]) => ({ object: source }))];
}

/** The changes to what the manifest stores for later. They are only shown and reviewed, never carried out. */
export function storedChangesOf(plan: ManifestPlan): (WriteChange | Deletion)[] {
  const { desired } = plan;
  if (desired.kind !== 'deploy') return [];
  const [earlier, { objects }] = [storedBefore(desired), desired.content];
  const sharedIds = new Set([earlier, objects].flatMap(repeatedIds));
  const [was, is] = [byReviewId(earlier, sharedIds), byReviewId(objects, sharedIds)];
  const changes = [
    ...[...is].flatMap(([key, after]) => storedChange(key, was.get(key), after, plan)),
    ...[...was].flatMap(([key, before]) => (is.has(key) ? [] : droppedHook(key, before))),
  ];
  // A component that the upgrade policy does not select keeps the objects that it has stored.
  return changes.filter(({ id }) => !plan.unselected?.has(id));
}
