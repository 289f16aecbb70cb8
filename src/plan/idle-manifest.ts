// The plans of manifests that `--sync` leaves alone.

import { type Json, jsonEqual } from '../base/json.ts';
import { warning } from '../contract/notes.ts';
import { type Intent, lastRunIsUnfinished, recordedOf, summaryHash } from '../desired/manifest.ts';
import { type ObjectId, refId } from '../objects/object.ts';
import { advanceBaseline } from '../upgrade/baseline.ts';
import { changesOf, isChange, type ManifestPlan, type ObjectPlan, type PlanOptions } from './plan.ts';
import { withUnstableNote } from './value-notes.ts';

/** The upgrade policy must not remember a change as made when its write does not happen. */
export function baselineWithout(unwritten: ObjectId[], baseline: Json | undefined, intent: Intent): Json | undefined {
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

export function heldManifestPlan(intent: Intent): ManifestPlan {
  const unfinished = lastRunIsUnfinished(intent.history) ? ' That rollback did not succeed: run it again.' : '';
  const note = warning('hold', `Held after a rollback: --sync leaves it alone until its source changes.${unfinished}`);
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
