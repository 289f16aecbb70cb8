// Plans one manifest: its objects, what it no longer renders, and whether it deploys at all.
import { parseAnnotations } from '../model/annotations.ts';
import type { DeployType } from '../model/directives.ts';
import type { Note } from '../model/documents.ts';
import type { Problem } from '../model/errors.ts';
import { hashJson, type Json, jsonEqual } from '../model/json.ts';
import { describeObject, isCrd, isNamespace, type ObjectId, refId } from '../model/object.ts';
import type { RevisionContent } from '../state/records.ts';
import { advanceBaseline } from '../upgrade/baseline.ts';
import { type Intent, lastRunIsUnfinished, managerOf, recordedOf } from './intent.ts';
import { enumerate, info, problem, warning } from './notes.ts';
import { planCreate } from './objects/compare-with-server.ts';
import type { Desired } from './objects/desired.ts';
import { namespaceRef } from './objects/live-objects.ts';
import { planObject, type Surroundings } from './objects/object-plan.ts';
import { foreignOwnerOf, ownerOf, predecessorsOf } from './objects/ownership.ts';
import { changesOf, isChange, type ManifestPlan, type ObjectPlan, type PlanOptions } from './plan.ts';
import { type Claims, planLeftovers } from './removal/leftovers.ts';
import { upgradeTargets } from './upgrade-targets.ts';
import { revertedSecretNotes, withUnstableNote } from './value-notes.ts';

/** Another deploy tool's objects are a running application, so install hooks must not run. */
function deployTypeOf(desired: Desired[], { intent, live }: Surroundings): DeployType {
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

function adoptionProblems(desired: Desired[], around: Surroundings): Problem[] {
  const remedy = 'Rename it, share it with the annotation werf.io/ownership: anyone, or take it with --force-adoption.';
  return (around.context.forceAdoption ? [] : foreignObjects(desired, around)).map(({ name, owner }) =>
    problem(around.intent.manifest.name, `${name} belongs to ${owner}`, remedy),
  );
}

function adoptionNotes(desired: Desired[], around: Surroundings): Note[] {
  const foreign = around.context.forceAdoption ? foreignObjects(desired, around) : [];
  return [...new Set(foreign.map(({ owner }) => owner))].map((owner) => {
    const names = foreign.filter((object) => object.owner === owner).map(({ name }) => name);
    return warning('takeover', `Takes ${enumerate(names)} away from ${owner}.`);
  });
}

/** A release's namespace is created when it is missing, and is nobody's afterwards. */
function planNamespaces({ context, intent, live }: Surroundings, claims: Claims): Promise<ObjectPlan>[] {
  const names = intent.deployType === 'delete' ? [] : intent.content.createNamespaces;
  return names
    .map(namespaceRef)
    .filter((ref) => live.missingNamespaces.has(ref.name) && !claims.rendered.has(refId(ref)))
    .map((ref) => {
      const source = { apiVersion: ref.apiVersion, kind: ref.kind, metadata: { name: ref.name } };
      const { directives } = parseAnnotations(ref);
      const plan = { id: refId(ref), ref, directives, source, write: { body: source }, facts: [], notes: [] };
      return planCreate({ ...plan, action: 'create', passive: false }, context, {
        manager: managerOf(intent.manifest),
      });
    });
}

function summaryHash({ sourceHash, chart, images, upgradePolicy }: RevisionContent): string {
  return hashJson({ sourceHash, chart, images, upgradePolicy });
}

/** The upgrade policy must not remember a change as made when its write does not happen. */
function baselineWithout(unwritten: ObjectId[], baseline: Json | undefined, intent: Intent): Json | undefined {
  return baseline && advanceBaseline(intent.history.record?.upgradeBaseline, baseline, new Set(unwritten));
}

/** Under `--sync`, what happens only along with a deploy does not happen. */
export function restIfIdle(plan: ManifestPlan, { sync }: PlanOptions): ManifestPlan {
  const { intent, status } = plan;
  const isDue = !sync || lastRunIsUnfinished(intent.history) || changesOf(plan).some(({ passive }) => !passive);
  if (status !== 'deploy' || isDue) return plan;
  const recorded = recordedOf(intent);
  const rest = (object: ObjectPlan): ObjectPlan => {
    const entry = isChange(object) ? recorded.get(object.id) : object.entry;
    const idle: ObjectPlan = { ...object, action: 'unchanged', facts: [], entry };
    return isChange(object) ? withUnstableNote({ ...idle, notes: [] }, intent) : idle;
  };
  const { content, history } = intent;
  const listed = new Set(history.inventory.map(refId));
  const objects = plan.objects.map(rest);
  const skipped = plan.objects.filter(isChange).map(({ id }) => id);
  const upgradeBaseline = baselineWithout(skipped, plan.upgradeBaseline, intent);
  const needsRecording =
    !history.previous ||
    history.previousIsImported ||
    history.record?.heldSource !== undefined ||
    plan.released.length > 0 ||
    summaryHash(history.previous) !== summaryHash(content) ||
    !jsonEqual(upgradeBaseline, history.record?.upgradeBaseline) ||
    objects.some(({ id, entry }) => entry && !listed.has(id));
  return { ...plan, status: 'unchanged', objects, deletions: [], needsRecording, upgradeBaseline };
}

export function heldManifestPlan({ intent }: Pick<Surroundings, 'intent'>): ManifestPlan {
  const note = warning('hold', 'Held after a rollback: --sync leaves it alone until its source changes.');
  const empty = { objects: [], deletions: [], released: [], held: [], needsRecording: false };
  return {
    ...empty,
    intent,
    status: 'held',
    deployType: intent.deployType,
    carried: intent.history.inventory,
    notes: [note],
  };
}

export async function planManifest(
  desired: Desired[],
  around: Surroundings,
  claims: Claims,
): Promise<{ plan: ManifestPlan; problems: Problem[] }> {
  const { context, intent } = around;
  const deployType = deployTypeOf(desired, around);
  const upgrade = await upgradeTargets(desired, around, claims);
  // What another manifest renders lives on there, and so takes no part in an uninstall.
  const hasMoved = (id: ObjectId): boolean => deployType === 'delete' && claims.rendered.has(id);
  const staged = desired.filter(
    ({ id, directives }) => directives.stages[deployType].length > 0 && !upgrade.skipped.has(id) && !hasMoved(id),
  );
  const handled = [...staged, ...upgrade.additional];
  const objects = await Promise.all([
    ...planNamespaces(around, claims),
    ...handled.map((object) => planObject(object, around, upgrade.targets.get(object.id))),
  ]);
  const handledIds = new Set<ObjectId>(handled.map(({ id }) => id));
  const leftovers = await planLeftovers(around, claims, { desired, handled: handledIds, upgrade });
  const unfinished = lastRunIsUnfinished(intent.history);
  const notes: Note[] = [
    ...intent.notes,
    ...adoptionNotes(handled, around),
    ...revertedSecretNotes(objects, intent),
    ...upgrade.notes,
    ...leftovers.notes,
  ];
  if (unfinished && deployType !== 'delete')
    notes.push(info('lifecycle', 'Its last run did not succeed, so it deploys again.'));

  const written = new Set(objects.filter(({ write }) => write).map(({ id }) => id));
  const forgone = [...upgrade.targets].filter(([id, { write }]) => write && !written.has(id)).map(([id]) => id);
  const plan: ManifestPlan = {
    ...leftovers,
    intent,
    status: deployType === 'delete' ? 'removed' : 'deploy',
    deployType,
    objects,
    needsRecording: false,
    held: upgrade.held,
    upgradeBaseline: forgone.length > 0 ? baselineWithout(forgone, upgrade.baseline, intent) : upgrade.baseline,
    notes,
  };
  return {
    plan: restIfIdle({ ...plan, objects: objects.map((object) => withUnstableNote(object, intent)) }, context),
    problems: adoptionProblems(handled, around),
  };
}
