// Puts a target's record into the form in which a fleet's comment stores it, and back.
import { fingerprintsOf } from '../../contract/review.ts';
import type { SharedPlan } from '../../contract/shared-fingerprints.ts';
import { shortHash } from '../workflow/identity.ts';
import { encodeFleetRecord, type TargetRecord } from './fleet-record.ts';
import { type PlanRecord, type PlanRun, recordedPlan } from './plan-record.ts';

/** The most characters that a fleet's record takes before it coarsens: less than half of a comment. */
export const FLEET_BUDGET = 30_000;
/** No more fingerprints of one target could fit. */
const FIRST_LIMIT = 2500;
const NEXT_LIMIT = 0.7;

type Translation = Map<string, string[]>;
const translations = new WeakMap<SharedPlan, Translation>();

/** The coarsest form of all: one hash for a target's whole plan, and the fingerprints that it stands for. */
function wholePlan(plan: SharedPlan): [string, string[]] {
  const manifests = fingerprintsOf(plan, 0);
  return [shortHash(manifests.toSorted()), manifests];
}

function translated(record: PlanRecord, translation: Translation): PlanRecord {
  if (!record.plan) return record;
  const { fingerprints, outlines, destructive } = record.plan;
  const outline = (entry: string): string =>
    entry.replace(/^[^:]+/, (subject) => translation.get(subject)?.[0] ?? subject);
  const plan = {
    fingerprints: fingerprints.flatMap((entry) => translation.get(entry) ?? entry),
    ...(outlines && { outlines: outlines.map(outline) }),
    destructive,
  };
  return { ...record, plan };
}

/** `record` with the fingerprints that `plan` has for the same changes. It must be a record of the plan's target. */
export function inTermsOf(plan: SharedPlan, record: PlanRecord): PlanRecord {
  const translation =
    translations.get(plan) ??
    new Map([
      wholePlan(plan),
      ...(plan.sharedFingerprints ?? []).map(([own, shared]) => [shared, [own]] as [string, string[]]),
    ]);
  translations.set(plan, translation);
  return translated(record, translation);
}

export interface PlannedRecord extends TargetRecord {
  plan?: SharedPlan;
}

/** Returns the record with at most about `limit` hashes, and whether it had to coarsen for that. */
function shrinkable({ plan, ...entry }: PlannedRecord): (limit: number) => TargetRecord & { isCoarse: boolean } {
  if (!plan) return () => ({ ...entry, isCoarse: false });
  const sharing: Translation = new Map(plan.sharedFingerprints?.map(([own, shared]) => [own, [shared]]));
  const exact = JSON.stringify(recordedPlan(plan, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY));
  return (limit) => {
    const recorded = recordedPlan(plan, limit, Math.max(limit, 1));
    if (limit === 0 && recorded.fingerprints.length > 1) recorded.fingerprints = [wholePlan(plan)[0]];
    const record = translated({ ...entry.record, plan: recorded }, sharing);
    return { ...entry, record, isCoarse: JSON.stringify(recorded) !== exact };
  };
}

/** The fleet's record, and the slots of the targets that it holds only coarsely. The largest plans coarsen first. */
export function fitFleetRecord(origin: PlanRun, planned: PlannedRecord[]): { data: object; coarse: string[] } {
  const targets = planned.map(shrinkable);
  for (let limit = FIRST_LIMIT; ; limit = Math.floor(limit * NEXT_LIMIT)) {
    const records = targets.map((within) => within(limit));
    const data = encodeFleetRecord(origin, records);
    if (limit > 0 && JSON.stringify(data).length > FLEET_BUDGET) continue;
    return { data, coarse: records.filter(({ isCoarse }) => isCoarse).map(({ slot }) => slot) };
  }
}
