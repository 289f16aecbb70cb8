// The record in a plan comment's marker, which the gates read after the merge.
import { partition } from 'es-toolkit';
import * as z from 'zod';
import type { ChangeDocument, PlanDocument } from '../../contract/documents.ts';
import { FINGERPRINT_LENGTH, fingerprintsOf, isOutline } from '../../contract/review.ts';
import { refId } from '../../objects/object.ts';
import type { MarkedPost } from '../github/marker.ts';
import { shortHash } from '../workflow/identity.ts';

/** The most hashes that a record holds. Together they take less than half of a comment. */
const FINGERPRINT_BUDGET = 2000;
const DESTRUCTIVE_BUDGET = 300;

export const hashes = z.codec(z.string(), z.array(z.string()), {
  decode: (joined) => joined.match(new RegExp(`.{${FINGERPRINT_LENGTH}}`, 'g')) ?? [],
  encode: (list) => list.join(''),
});

export const runSchema = z.object({
  /** The pull request's head, and the test merge that was rendered. */
  head: z.string(),
  commit: z.string(),
  run: z.number(),
  startedAt: z.number(),
});

export const refusalSchema = z.object({ code: z.string(), message: z.string() });

const recordSchema = z.object({
  /** The version of the plan's facts. */
  format: z.literal([1, 2]),
  ...runSchema.shape,
  /** A hash of the fingerprints, and since when they have been shown. Without `at`, since the comment's last edit. */
  shown: z.object({ facts: z.string(), at: z.string().optional() }).optional(),
  /** Absent when planning failed. */
  plan: z.object({ fingerprints: hashes, outlines: z.array(z.string()).optional(), destructive: hashes }).optional(),
  /** Why a check would refuse the plan. It sets the commit status; the engine judges the merge anew. */
  refusal: refusalSchema.optional(),
});

export type PlanRecord = z.output<typeof recordSchema>;
export type PlanRun = z.output<typeof runSchema>;

export function encodeRecord(record: PlanRecord): object {
  return recordSchema.encode(record);
}

export function withShownAt(record: PlanRecord, { writtenAt }: MarkedPost): PlanRecord {
  return record.shown ? { ...record, shown: { ...record.shown, at: record.shown.at ?? writtenAt } } : record;
}

/** Undefined unless the comment is as this action left it, in a format that this release reads. */
export function trustedRecord(comment: MarkedPost | undefined): PlanRecord | undefined {
  if (!comment || comment.editedBy) return undefined;
  const record = recordSchema.safeParse(comment.data).data;
  return record && withShownAt(record, comment);
}

export function destructiveChanges(plan: Pick<PlanDocument, 'manifests'>): ChangeDocument[] {
  return plan.manifests.flatMap(({ changes }) => changes).filter((change) => change.destructive);
}

function destructiveKeys(changes: ChangeDocument[]): { each: string[]; all: string } {
  const each = changes.map((change) => shortHash([change.action, refId(change)]));
  return { each, all: shortHash(each.toSorted()) };
}

/** The plan's destructive changes that the recorded `keys` do not cover. */
export function destructiveBeyond(plan: Pick<PlanDocument, 'manifests'>, keys: ReadonlySet<string>): ChangeDocument[] {
  const changes = destructiveChanges(plan);
  const { each, all } = destructiveKeys(changes);
  return keys.has(all) ? [] : changes.filter((_, index) => !keys.has(each[index] ?? ''));
}

/** The plan's hashes. Past either limit, coarser ones take their place. */
export function recordedPlan(
  plan: Pick<PlanDocument, 'manifests'>,
  mostFingerprints: number,
  mostDestructive = DESTRUCTIVE_BUDGET,
): NonNullable<PlanRecord['plan']> {
  const [outlines, fingerprints] = partition(fingerprintsOf(plan, mostFingerprints), isOutline);
  const { each, all } = destructiveKeys(destructiveChanges(plan));
  return {
    fingerprints,
    ...(outlines.length > 0 && { outlines }),
    destructive: each.length > mostDestructive ? [all] : each,
  };
}

/** `plan` is absent after a failure. A plan that shows nothing new keeps `shown.at`, and so keeps its approvals. */
export function nextRecord(
  origin: PlanRun,
  plan: Pick<PlanDocument, 'manifests' | 'refusal'> | undefined,
  previous: PlanRecord | undefined,
  mostFingerprints = FINGERPRINT_BUDGET,
): PlanRecord {
  if (!plan) return { format: 2, ...origin, shown: previous?.shown };
  const recorded = recordedPlan(plan, mostFingerprints);
  const facts = shortHash(recorded.fingerprints.toSorted());
  const earlier = new Set(previous?.plan?.fingerprints);
  const nothingNew = previous?.shown?.facts === facts || recorded.fingerprints.every((one) => earlier.has(one));
  return {
    format: 2,
    ...origin,
    shown: { facts, at: nothingNew ? previous?.shown?.at : undefined },
    plan: recorded,
    ...(plan.refusal && { refusal: plan.refusal }),
  };
}

/** Whether `record` comes from a run that saw the same head later, or merged it with a later base. */
export function isNewerThan(record: PlanRun, origin: PlanRun): boolean {
  if (record.head !== origin.head) return false;
  return record.startedAt > origin.startedAt || (record.run > origin.run && record.commit !== origin.commit);
}
