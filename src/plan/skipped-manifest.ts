// The plans of manifests that `--sync` leaves alone.

import { type Json, jsonEqual } from '../base/json.ts';
import { warning } from '../contract/notes.ts';
import { type DesiredManifest, lastRunIsUnfinished, recordedOf, summaryHash } from '../desired/manifest.ts';
import { type ObjectId, refId } from '../objects/object.ts';
import { isHeld } from '../state/lifecycle.ts';
import { advanceBaseline } from '../upgrade/baseline.ts';
import { type Change, isWrite } from './change.ts';
import { changesOf, emptyPlan, type ManifestPlan, type PlanOptions } from './plan.ts';
import { withUnstableNote } from './value-notes.ts';

/** Puts the objects whose write does not happen back to their old baseline, so that their change stays pending. */
export function baselineWithout(
  unwritten: ObjectId[],
  baseline: Json | undefined,
  { history }: DesiredManifest,
): Json | undefined {
  return baseline && advanceBaseline(history.record?.upgradeBaseline, baseline, new Set(unwritten));
}

/** Whether state must be written although nothing deploys. */
function isStateOutdated({ desired, objects, released, upgradeBaseline }: ManifestPlan): boolean {
  const { previous, previousIsImported, record, inventory } = desired.history;
  const listed = new Set(inventory.map(refId));
  return (
    !previous ||
    previousIsImported ||
    (desired.kind === 'deploy' && isHeld(record)) ||
    released.length > 0 ||
    summaryHash(previous) !== summaryHash(desired.content) ||
    !jsonEqual(upgradeBaseline, record?.upgradeBaseline) ||
    objects.some(({ id, entry }) => entry && !listed.has(id))
  );
}

/** Under `--sync`, a manifest does not deploy if its last run succeeded and all its changes are passive. */
export function skipIfUnchanged(plan: ManifestPlan, { sync }: Pick<PlanOptions, 'sync'>): ManifestPlan {
  const { desired, status } = plan;
  const mustDeploy = !sync || lastRunIsUnfinished(desired.history) || changesOf(plan).some(({ passive }) => !passive);
  if (status !== 'deploy' || mustDeploy) return plan;
  const recorded = recordedOf(desired);
  const objects = plan.objects.map((change): Change => {
    if (!isWrite(change)) return { ...change, facts: [] };
    const entry = recorded.get(change.id);
    return withUnstableNote({ ...change, action: 'unchanged', facts: [], notes: [], entry }, desired);
  });
  const unwritten = plan.objects.filter(isWrite).map(({ id }) => id);
  const upgradeBaseline = baselineWithout(unwritten, plan.upgradeBaseline, desired);
  const skipped: ManifestPlan = { ...plan, status: 'unchanged', objects, deletions: [], upgradeBaseline };
  return { ...skipped, needsRecording: isStateOutdated(skipped) };
}

export function suspendedManifestPlan(desired: DesiredManifest): ManifestPlan {
  const { history } = desired;
  const unfinished = lastRunIsUnfinished(history) ? ' That rollback did not succeed: run it again.' : '';
  const note = warning('hold', `Held after a rollback: --sync leaves it alone until its source changes.${unfinished}`);
  return { ...emptyPlan(desired, 'held'), carried: history.inventory, notes: [note] };
}
