// The plans of manifests that `--sync` leaves alone.

import { groupBy } from '../base/group-by.ts';
import { canonicalJson, type Json, jsonEqual } from '../base/json.ts';
import { warning } from '../contract/notes.ts';
import { type DesiredManifest, lastRunIsUnfinished, recordedOf, summaryHash } from '../desired/manifest.ts';
import { isExported } from '../desired/releases.ts';
import { type ObjectId, refId } from '../objects/object.ts';
import { isHeld } from '../state/lifecycle.ts';
import { advanceBaseline } from '../upgrade/baseline.ts';
import { type Change, isWrite } from './change.ts';
import { changesOf, emptyPlan, type ManifestPlan, type PlanOptions } from './plan.ts';
import { isDue, releaseOf } from './release-plan.ts';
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
function isStateOutdated({ desired, objects, released, upgradeBaseline, releases = [] }: ManifestPlan): boolean {
  const { previous, previousIsImported, record, inventory } = desired.history;
  const listed = new Set(inventory.map(refId));
  return (
    !previous ||
    previousIsImported ||
    (desired.kind === 'deploy' && isHeld(record)) ||
    released.length > 0 ||
    summaryHash(previous) !== summaryHash(desired.content) ||
    (desired.kind === 'deploy' &&
      canonicalJson(previous.releases ?? []) !== canonicalJson(desired.content.releases ?? [])) ||
    releases.some(({ status, key }) => status === 'unchanged' && !isExported(desired, key)) ||
    !jsonEqual(upgradeBaseline, record?.upgradeBaseline) ||
    objects.some(({ id, entry }) => entry && !listed.has(id))
  );
}

/** Takes the writes and deletions that pass `isSkipped` out of the plan. */
function withoutChanges(plan: ManifestPlan, isSkipped: (change: Change) => boolean): ManifestPlan {
  const { desired } = plan;
  const recorded = recordedOf(desired);
  const objects = plan.objects.map((change): Change => {
    if (!isSkipped(change)) return change;
    if (!isWrite(change)) return { ...change, facts: [] };
    const entry = recorded.get(change.id);
    return withUnstableNote({ ...change, action: 'unchanged', facts: [], notes: [], entry }, desired);
  });
  const unwritten = plan.objects.filter((change) => isWrite(change) && isSkipped(change)).map(({ id }) => id);
  const upgradeBaseline = baselineWithout(unwritten, plan.upgradeBaseline, desired);
  return { ...plan, objects, deletions: plan.deletions.filter((change) => !isSkipped(change)), upgradeBaseline };
}

/** A helmfile's release does not deploy without a reason of its own. */
function skipUnchangedReleases(plan: ManifestPlan): ManifestPlan {
  if (!plan.releases?.length) return plan;
  const changes = groupBy(changesOf(plan), ({ release }) => release);
  const releases = plan.releases.map((release) =>
    release.status === 'deploy' && !isDue(release, changes.get(release.key) ?? [], plan.desired)
      ? { ...release, status: 'unchanged' as const }
      : release,
  );
  return withoutChanges({ ...plan, releases }, (change) => releaseOf(change, { releases })?.status === 'unchanged');
}

/** Under `--sync`, a manifest does not deploy if its last run succeeded and all its changes are passive. */
export function skipIfUnchanged(whole: ManifestPlan, { sync }: Pick<PlanOptions, 'sync'>): ManifestPlan {
  const { desired, status } = whole;
  if (status !== 'deploy') return whole;
  const plan = sync || desired.kind === 'rollback' ? skipUnchangedReleases(whole) : whole;
  const mustDeploy =
    !sync ||
    lastRunIsUnfinished(desired.history) ||
    changesOf(plan).some(({ passive }) => !passive) ||
    plan.releases?.some((release) => release.status === 'deploy' || release.status === 'removed');
  if (mustDeploy) return plan;
  const skipped: ManifestPlan = { ...withoutChanges(plan, () => true), status: 'unchanged' };
  return { ...skipped, needsRecording: isStateOutdated(skipped) };
}

export function suspendedManifestPlan(desired: DesiredManifest): ManifestPlan {
  const { history } = desired;
  const unfinished = lastRunIsUnfinished(history) ? ' That rollback did not succeed: run it again.' : '';
  const note = warning('hold', `Held after a rollback: --sync leaves it alone until its source changes.${unfinished}`);
  return { ...emptyPlan(desired, 'held'), carried: history.inventory, notes: [note] };
}
