// The plans of manifests that `--sync` leaves alone.

import { type Json, jsonEqual } from '../base/json.ts';
import { warning } from '../contract/notes.ts';
import { type DesiredManifest, lastRunIsUnfinished, recordedOf, summaryHash } from '../desired/manifest.ts';
import { type ObjectId, refId } from '../objects/object.ts';
import { advanceBaseline } from '../upgrade/baseline.ts';
import { type Change, isChange, isWrite } from './change.ts';
import { changesOf, type ManifestPlan, type PlanOptions } from './plan.ts';
import { withUnstableNote } from './value-notes.ts';

/** The upgrade policy must not remember a change as made when its write does not happen. */
export function baselineWithout(
  unwritten: ObjectId[],
  baseline: Json | undefined,
  desired: DesiredManifest,
): Json | undefined {
  return baseline && advanceBaseline(desired.history.record?.upgradeBaseline, baseline, new Set(unwritten));
}

/** Under `--sync`, what happens only along with a deploy does not happen. */
export function restIfIdle(plan: ManifestPlan, { sync }: PlanOptions): ManifestPlan {
  const { desired, status } = plan;
  const isDue = !sync || lastRunIsUnfinished(desired.history) || changesOf(plan).some(({ passive }) => !passive);
  if (status !== 'deploy' || isDue) return plan;
  const recorded = recordedOf(desired);
  const rest = (object: Change): Change => {
    if (!isWrite(object)) return { ...object, facts: [] };
    return withUnstableNote(
      { ...object, action: 'unchanged', facts: [], notes: [], entry: recorded.get(object.id) },
      desired,
    );
  };
  const { content, history } = desired;
  const listed = new Set(history.inventory.map(refId));
  const objects = plan.objects.map(rest);
  const skipped = plan.objects.filter(isChange).map(({ id }) => id);
  const upgradeBaseline = baselineWithout(skipped, plan.upgradeBaseline, desired);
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

export function suspendedManifestPlan(desired: DesiredManifest): ManifestPlan {
  const unfinished = lastRunIsUnfinished(desired.history) ? ' That rollback did not succeed: run it again.' : '';
  const note = warning('hold', `Held after a rollback: --sync leaves it alone until its source changes.${unfinished}`);
  const empty = { objects: [], deletions: [], released: [], held: [], needsRecording: false };
  return {
    ...empty,
    desired,
    status: 'held',
    deployType: desired.deployType,
    carried: desired.history.inventory,
    notes: [note],
  };
}
