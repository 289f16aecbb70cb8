// Plans one manifest: its objects, what it no longer renders, and whether it deploys at all.

import type { Problem } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import type { Note } from '../contract/documents.ts';
import { enumerateObjects, info, warning } from '../contract/notes.ts';
import { type DesiredManifest, lastRunIsUnfinished } from '../desired/manifest.ts';
import type { DesiredObject } from '../desired/object.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { namespaceRef, type ObjectId, refId } from '../objects/object.ts';
import { stateOf } from '../state/lifecycle.ts';
import { adoptionNotes, adoptionProblems, deployTypeOf } from './adoption.ts';
import type { Change } from './change.ts';
import { planCreate } from './changes/dry-run/compare-with-server.ts';
import { planObject } from './changes/plan-object.ts';
import { planDefinition, withoutReplacedContainers } from './changes/shared-name.ts';
import { type UpgradeTargets, upgradeTargets } from './changes/upgrade/targets.ts';
import type { ManifestContext, OtherOwners } from './manifest-context.ts';
import type { ManifestPlan } from './plan.ts';
import { planStaleObjects } from './prune/stale-objects.ts';
import { withFactsAtFirstRevision } from './review/revision-facts.ts';
import { baselineWithout, skipIfUnchanged } from './skipped-manifest.ts';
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

/** An uninstall leaves out such a hook: it creates no namespace or CRD, so it could never finish otherwise. */
function lacksNamespaceOrCrd({ source }: DesiredObject, { discovery, live }: ManifestContext): boolean {
  const { namespace = '' } = source.metadata;
  const isTerminating = live.objects.get(refId(namespaceRef(namespace)))?.metadata.deletionTimestamp !== undefined;
  return isTerminating || live.missingNamespaces.has(namespace) || !discovery.find(source);
}

/** A resumed uninstall runs only its post hooks. An unselected component is neither recreated nor waited for. */
function withRunDirectives(
  object: DesiredObject,
  { desired }: ManifestContext,
  { unselected }: UpgradeTargets,
): DesiredObject {
  const directives = { ...object.directives };
  const { stages, resourcePolicies, tracking } = directives;
  if (stateOf(desired.history.record) === 'uninstalling') {
    directives.stages = { ...stages, delete: stages.delete.filter((stage) => stage === 'post') };
  }
  if (unselected.has(object.id)) {
    directives.resourcePolicies = [...resourcePolicies, 'skip-recreate'];
    directives.tracking = { ...tracking, blocking: false };
  }
  return { ...object, directives };
}

function deployNotes({ history }: DesiredManifest, deployType: DeployType, leftOut: DesiredObject[]): Note[] {
  if (deployType !== 'delete') {
    return lastRunIsUnfinished(history)
      ? [info('lifecycle', 'Its last run did not succeed, so it deploys again.')]
      : [];
  }
  if (leftOut.length === 0) return [];
  const names = enumerateObjects(leftOut.map(({ entry }) => entry));
  return [warning('lifecycle', `Left out of the uninstall, because its namespace or CRD is gone: ${names}.`)];
}

export async function planManifest(
  desiredObjects: DesiredObject[],
  context: ManifestContext,
  otherOwners: OtherOwners,
): Promise<{ plan: ManifestPlan; problems: Problem[] }> {
  const { desired } = context;
  const deployType = deployTypeOf(desiredObjects, context);
  const upgrade = await upgradeTargets(desiredObjects, context, otherOwners);
  const definitions = groupBy(desiredObjects, ({ id }) => id);
  const planOne = (object: DesiredObject): Promise<Change> => {
    const [group = [], target] = [definitions.get(object.id), upgrade.targets.get(object.id)];
    return group.length > 1
      ? planDefinition(object, group, deployType, context, target)
      : planObject(object, context, target);
  };
  // An uninstall leaves alone what another manifest now renders.
  const hasMoved = (id: ObjectId): boolean => deployType === 'delete' && otherOwners.rendered.has(id);
  const staged = desiredObjects
    .map((object) => withRunDirectives(object, context, upgrade))
    .filter(({ directives }) => directives.stages[deployType].length > 0)
    .filter(({ id }) => !upgrade.skipped.has(id) && !hasMoved(id));
  const leftOut = deployType === 'delete' ? staged.filter((object) => lacksNamespaceOrCrd(object, context)) : [];
  const handled = [...staged.filter((object) => !leftOut.includes(object)), ...upgrade.additional];
  const objects = await Promise.all([
    ...planNamespaces(context, otherOwners),
    ...withoutReplacedContainers(handled).map(planOne),
  ]);
  const handledIds = new Set<ObjectId>(handled.map(({ id }) => id));
  const stale = await planStaleObjects(context, otherOwners, { desiredObjects, handled: handledIds, upgrade });
  const notes: Note[] = [
    ...desired.notes,
    ...adoptionNotes(handled, context),
    ...revertedSecretNotes(objects, desired),
    ...upgrade.notes,
    ...stale.notes,
    ...deployNotes(desired, deployType, leftOut),
  ];

  const written = new Set(objects.filter((object) => object.action !== 'delete' && object.write).map(({ id }) => id));
  const unwritten = [...upgrade.targets].filter(([id, { write }]) => write && !written.has(id)).map(([id]) => id);
  const plan = withFactsAtFirstRevision({
    ...stale,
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
