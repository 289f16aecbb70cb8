// Plans one manifest: its objects, what it no longer renders, and whether it deploys at all.

import type { Problem } from '../base/errors.ts';
import type { Note } from '../contract/documents.ts';
import { enumerateObjects, info, warning } from '../contract/notes.ts';
import { lastRunIsUnfinished } from '../desired/manifest.ts';
import type { DesiredObject } from '../desired/object.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { namespaceRef, type ObjectId, refId } from '../objects/object.ts';
import { adoptionNotes, adoptionProblems, deployTypeOf } from './adoption.ts';
import type { Change } from './change.ts';
import { planCreate } from './changes/compare-with-server.ts';
import { planObject } from './changes/plan-object.ts';
import { planDefinition, sharedNames, withoutReplacedContainers } from './changes/shared-name.ts';
import { type UpgradeTargets, upgradeTargets } from './changes/upgrade-targets.ts';
import { baselineWithout, restIfIdle } from './idle-manifest.ts';
import type { ManifestContext } from './manifest-context.ts';
import type { OtherOwners } from './other-owners.ts';
import type { ManifestPlan } from './plan.ts';
import { planStaleObjects } from './prune/stale-objects.ts';
import { withFactsAtFirstRevision } from './review/revision-facts.ts';
import { revertedSecretNotes, withUnstableNote } from './value-notes.ts';

/** A release's namespace is created when it is missing, and is nobody's afterwards. */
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

/** An uninstall creates no namespace or CRD, and could never finish if its hooks needed one. */
function hasLostItsPlace({ source }: DesiredObject, { discovery, live }: ManifestContext): boolean {
  const { namespace = '' } = source.metadata;
  const isGoing = live.objects.get(refId(namespaceRef(namespace)))?.metadata.deletionTimestamp !== undefined;
  return isGoing || live.missingNamespaces.has(namespace) || !discovery.find(source);
}

/** A resumed uninstall is past its early hooks. A component that is not selected is neither rerun nor awaited. */
function narrowed(object: DesiredObject, { desired }: ManifestContext, { unselected }: UpgradeTargets): DesiredObject {
  const directives = { ...object.directives };
  const { stages, resourcePolicies, tracking } = directives;
  if (desired.history.record?.uninstalling) {
    directives.stages = { ...stages, delete: stages.delete.filter((stage) => stage === 'post') };
  }
  if (unselected.has(object.id)) {
    directives.resourcePolicies = [...resourcePolicies, 'skip-recreate'];
    directives.tracking = { ...tracking, blocking: false };
  }
  return { ...object, directives };
}

export async function planManifest(
  desiredObjects: DesiredObject[],
  context: ManifestContext,
  otherOwners: OtherOwners,
): Promise<{ plan: ManifestPlan; problems: Problem[] }> {
  const { desired } = context;
  const deployType = deployTypeOf(desiredObjects, context);
  const upgrade = await upgradeTargets(desiredObjects, context, otherOwners);
  const shared = sharedNames(desiredObjects);
  const planOne = (object: DesiredObject): Promise<Change> => {
    const [group, target] = [shared.get(object.id), upgrade.targets.get(object.id)];
    return group
      ? planDefinition(object, group, { ...context, deployType }, target)
      : planObject(object, context, target);
  };
  // What another manifest renders lives on there, and so takes no part in an uninstall.
  const hasMoved = (id: ObjectId): boolean => deployType === 'delete' && otherOwners.rendered.has(id);
  const staged = desiredObjects
    .map((object) => narrowed(object, context, upgrade))
    .filter(
      ({ id, directives }) => directives.stages[deployType].length > 0 && !upgrade.skipped.has(id) && !hasMoved(id),
    );
  const homeless = deployType === 'delete' ? staged.filter((object) => hasLostItsPlace(object, context)) : [];
  const handled = [...staged.filter((object) => !homeless.includes(object)), ...upgrade.additional];
  const objects = await Promise.all([
    ...planNamespaces(context, otherOwners),
    ...withoutReplacedContainers(handled).map(planOne),
  ]);
  const handledIds = new Set<ObjectId>(handled.map(({ id }) => id));
  const stale = await planStaleObjects(context, otherOwners, { desiredObjects, handled: handledIds, upgrade });
  const unfinished = lastRunIsUnfinished(desired.history);
  const notes: Note[] = [
    ...desired.notes,
    ...adoptionNotes(handled, context),
    ...revertedSecretNotes(objects, desired),
    ...upgrade.notes,
    ...stale.notes,
  ];
  if (homeless.length > 0) {
    const names = enumerateObjects(homeless.map(({ entry }) => entry));
    notes.push(warning('lifecycle', `Left out of the uninstall, because its namespace or CRD is gone: ${names}.`));
  }
  if (unfinished && deployType !== 'delete')
    notes.push(info('lifecycle', 'Its last run did not succeed, so it deploys again.'));

  const written = new Set(objects.filter((object) => object.action !== 'delete' && object.write).map(({ id }) => id));
  const forgone = [...upgrade.targets].filter(([id, { write }]) => write && !written.has(id)).map(([id]) => id);
  const plan = withFactsAtFirstRevision({
    ...stale,
    desired,
    status: deployType === 'delete' ? 'removed' : 'deploy',
    deployType,
    objects,
    needsRecording: false,
    held: upgrade.held,
    unselected: upgrade.unselected,
    upgradeBaseline: forgone.length > 0 ? baselineWithout(forgone, upgrade.baseline, desired) : upgrade.baseline,
    notes,
  });
  return {
    plan: restIfIdle({ ...plan, objects: plan.objects.map((object) => withUnstableNote(object, desired)) }, context),
    problems: adoptionProblems(handled, context),
  };
}
