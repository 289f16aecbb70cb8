// Plans one manifest: its objects, what it no longer renders, and whether it deploys at all.

import type { Problem } from '../base/errors.ts';
import type { Note } from '../contract/documents.ts';
import { enumerateObjects, info, warning } from '../contract/notes.ts';
import { type DesiredManifest, lastRunIsUnfinished } from '../desired/manifest.ts';
import type { DesiredObject } from '../desired/object.ts';
import { releasesIn } from '../desired/release-history.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { namespaceRef, type ObjectId, refId } from '../objects/object.ts';
import { adoptionNotes, adoptionProblems, deployTypeOf } from './adoption.ts';
import type { Change } from './change.ts';
import { planCreate } from './changes/dry-run/compare-with-server.ts';
import { upgradeTargets } from './changes/upgrade/targets.ts';
import type { ManifestContext, OtherOwners } from './manifest-context.ts';
import type { ManifestPlan } from './plan.ts';
import { planStaleObjects } from './prune/stale-objects.ts';
import { droppedObjectsOf, planReleases, withReleaseKeys, withUninstalls } from './releases.ts';
import { withFactsAtFirstRevision } from './review/revision-facts.ts';
import { baselineWithout, skipIfUnchanged } from './skipped-manifest.ts';
import { planStaged, planUninstallHooks } from './staged-objects.ts';
import { revertedSecretNotes, withUnstableNote } from './value-notes.ts';

/** Creates a release's missing namespace. It gets no inventory entry, so it is never pruned. */
function planNamespaces(context: ManifestContext, otherOwners: OtherOwners): Promise<Change>[] {
  const { desired, live } = context;
  const names = desired.deployType === 'delete' ? [] : desired.content.createNamespaces;
  return names
    .map(namespaceRef)
    .filter((ref) => live.missingNamespaces.has(ref.name) && !otherOwners.rendered.has(refId(ref)))
    .map((ref) => {
      const source = { apiVersion: ref.apiVersion, kind: ref.kind, metadata: { name: ref.name } };
      const { directives } = parseAnnotations(ref);
      return planCreate(
        { id: refId(ref), ref, directives, source, passive: false, facts: [], notes: [] },
        source,
        context,
      );
    });
}

function deployNotes({ history }: DesiredManifest, deployType: DeployType, leftOut: DesiredObject[]): Note[] {
  const isRetry = deployType !== 'delete' && lastRunIsUnfinished(history);
  const notes = isRetry ? [info('lifecycle', 'Its last run did not succeed, so it deploys again.')] : [];
  if (leftOut.length === 0) return notes;
  const names = enumerateObjects(leftOut.map(({ entry }) => entry));
  return [...notes, warning('lifecycle', `Left out of the uninstall, because its namespace or CRD is gone: ${names}.`)];
}

export async function planManifest(
  desiredObjects: DesiredObject[],
  context: ManifestContext,
  otherOwners: OtherOwners,
): Promise<{ plan: ManifestPlan; problems: Problem[] }> {
  const { desired } = context;
  const deployType = deployTypeOf(desiredObjects, context);
  const upgrade = await upgradeTargets(desiredObjects, context, otherOwners);
  const staging = { context, otherOwners, upgrade, deployType, releases: planReleases(desiredObjects, context) };
  // An uninstalled helmfile runs its hooks release by release, below.
  const own = deployType === 'delete' && releasesIn(desired.content).length > 0 ? [] : desiredObjects;
  const [namespaces, { changes, handled, leftOut }] = await Promise.all([
    Promise.all(planNamespaces(context, otherOwners)),
    planStaged(own, upgrade.additional, staging),
  ]);
  const handledIds = new Set<ObjectId>(handled.map(({ id }) => id));
  const dropped = droppedObjectsOf(desired);
  const stale = await planStaleObjects(context, otherOwners, { desiredObjects, handled: handledIds, upgrade, dropped });
  const releases = withUninstalls(staging.releases, stale, context);
  const uninstalls = await planUninstallHooks({ ...staging, releases });
  const objects = [...namespaces, ...changes, ...uninstalls.changes];
  const notes: Note[] = [
    ...desired.notes,
    ...adoptionNotes(handled, context),
    ...revertedSecretNotes(objects, desired),
    ...upgrade.notes,
    ...stale.notes,
    ...deployNotes(desired, deployType, [...leftOut, ...uninstalls.leftOut]),
  ];

  const written = new Set(objects.filter((object) => object.action !== 'delete' && object.write).map(({ id }) => id));
  const unwritten = [...upgrade.targets].filter(([id, { write }]) => write && !written.has(id)).map(([id]) => id);
  const plan = withFactsAtFirstRevision({
    ...stale,
    deletions: withReleaseKeys(stale.deletions, desired),
    releases,
    desired,
    status: deployType === 'delete' ? 'removed' : 'deploy',
    deployType,
    objects,
    needsRecording: false,
    held: upgrade.held,
    unselected: upgrade.unselected,
    upgradeBaseline: unwritten.length > 0 ? baselineWithout(unwritten, upgrade.baseline, desired) : upgrade.baseline,
    notes,
  });
  return {
    plan: skipIfUnchanged(
      { ...plan, objects: plan.objects.map((object) => withUnstableNote(object, desired)) },
      context,
    ),
    problems: adoptionProblems(handled, context),
  };
}
