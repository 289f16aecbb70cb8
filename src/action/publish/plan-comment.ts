// The one comment that shows a step's plans on a pull request, and records them for the merge.
import * as core from '@actions/core';
import { TazunaError } from '../../base/errors.ts';
import { hasNews } from '../../report/news.ts';
import { encodeFleetRecord, type TargetRecord } from '../gates/fleet-record.ts';
import { encodeRecord, isNewerThan, nextRecord, type PlanRecord, type PlanRun } from '../gates/plan-record.ts';
import { type CommentEntry, planComments, type RecordedComment } from '../gates/recorded-comments.ts';
import { fitFleetRecord, inTermsOf, type PlannedRecord } from '../gates/shared-records.ts';
import { type Address, FLEET, markerOf, postAt } from '../github/marker.ts';
import { deleteComment, POST_LIMIT, writeComment } from '../github/posts.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { warnOnFailure } from '../workflow/log.ts';
import type { Review, ReviewedTarget, StepJob } from './review-targets.ts';

/** The least room that a record must leave for the text. */
const SHORTEST_TEXT = 8000;

/** A comment's records, and the same as its marker holds them. */
export interface Recorded {
  records: TargetRecord[];
  data: object;
}

export interface PlanComment {
  pullRequest: number;
  address: Address;
  next: Recorded;
  /** The slots of the targets that `next` holds only coarsely, in a fleet. */
  coarse: string[];
  existing?: RecordedComment;
  /** What `existing` records, if it visibly shows plans of the same head. */
  current?: Recorded;
  /** Comments from runs that raced or failed before the target was known, and those that a fleet's comment replaces. */
  duplicates: RecordedComment[];
}

/** Where a step's comment is, and what it will record. */
type Placement = Pick<PlanComment, 'address' | 'next' | 'coarse' | 'existing' | 'duplicates'>;

function placeSingle({ job, plan }: ReviewedTarget, comments: RecordedComment[], origin: PlanRun): Placement {
  const { slot, step } = job.identity;
  const existing = postAt(comments, { slot, step, target: plan?.target.id });
  const target = plan?.target.id ?? existing?.address.target;
  const record = nextRecord(origin, plan, existing?.entries?.[0]?.record);
  const isDuplicate = ({ address }: RecordedComment): boolean =>
    address.slot === slot && (address.target === undefined ? address.step === step : address.target === target);
  return {
    address: { slot, step, target },
    next: { records: [{ slot, target, record }], data: encodeRecord(record) },
    coarse: [],
    existing,
    duplicates: comments.filter(isDuplicate),
  };
}

/** A failed run does not know its cluster, so for it the slot must do. */
function isAbout({ slot, target }: CommentEntry, ours: ReviewedTarget): boolean {
  return slot === ours.slot && (!ours.plan || target === undefined || target === ours.plan.target.id);
}

/** A target without news is left out, as it would get no comment of its own, unless something must be replaced. */
function nextInFleet(ours: ReviewedTarget, earlier: CommentEntry[], origin: PlanRun): PlannedRecord[] {
  const { slot, plan } = ours;
  const entries = earlier.filter((entry) => isAbout(entry, ours));
  if (plan && !hasNews(plan) && entries.length === 0) return [];
  const previous = entries.find(({ record }) => record?.shown)?.record;
  // Without a limit, so that what counts as new does not depend on the room that other targets leave.
  const record = nextRecord(
    origin,
    plan,
    previous && plan ? inTermsOf(plan, previous) : previous,
    Number.POSITIVE_INFINITY,
  );
  return [{ slot, target: plan?.target.id ?? entries[0]?.target, record, plan }];
}

/** Steps with the same inputs may have different kubeconfigs, and a renamed step still has the same clusters. */
function isOwnFleet({ job, targets }: Review, { address, entries = [] }: RecordedComment): boolean {
  if (address.target !== FLEET || address.slot !== job.identity.slot) return false;
  const isPlanned = ({ target }: CommentEntry): boolean =>
    targets.some(({ plan }) => plan && plan.target.id === target);
  return address.step === job.identity.step || entries.some(isPlanned);
}

/**
 * A target's own comment stays if a step may still plan that target alone: if this run or a later one wrote it, or it
 * shows the same head with changes that the fleet's comment lacks.
 */
function isReplaced({ entries: [entry] = [] }: RecordedComment, records: TargetRecord[], origin: PlanRun): boolean {
  if (!entry?.record) return true;
  const { run, head, plan } = entry.record;
  const shown = new Set(records.find(({ slot }) => slot === entry.slot)?.record.plan?.fingerprints);
  return run < origin.run && (head !== origin.head || (plan?.fingerprints ?? []).every((one) => shown.has(one)));
}

function placeFleet(review: Review, comments: RecordedComment[], origin: PlanRun): Placement {
  const { slot, step } = review.job.identity;
  const own = comments.filter((comment) => isOwnFleet(review, comment));
  const existing = own.at(-1);
  const recorded = existing?.entries ?? [];
  const planned = review.targets.filter(({ plan }) => plan);
  const singles = comments.filter(
    ({ address }) => address.target !== FLEET && planned.some((ours) => isAbout(address, ours)),
  );
  const earlier = [...recorded, ...singles.toReversed().flatMap(({ entries = [] }) => entries)];
  // A step that failed before it knew its targets stands in the comment's own slot. They have all failed with it.
  const isStepFailure = review.targets.some((target) => target.slot === slot);
  const unknown = isStepFailure ? recorded.filter((entry) => entry.slot !== slot) : [];
  const records = [
    ...review.targets.flatMap((ours) => nextInFleet(ours, earlier, origin)),
    ...unknown.map((entry) => ({ ...entry, record: nextRecord(origin, undefined, entry.record) })),
  ];
  const { data, coarse } = fitFleetRecord(origin, records);
  const replaced = singles.filter((single) => isReplaced(single, records, origin));
  return {
    address: { slot, step, target: FLEET },
    next: { records, data },
    coarse,
    existing,
    duplicates: [...own, ...replaced],
  };
}

function currentIn(existing: RecordedComment | undefined, head: string): Recorded | undefined {
  if (!existing?.origin || existing.hidden || existing.origin.head !== head) return undefined;
  const records = (existing.entries ?? []).filter((entry): entry is TargetRecord => entry.record !== undefined);
  if (records.length > 0 && !records.some(({ record }) => record.plan)) return undefined;
  const isFleet = existing.address.target === FLEET;
  const data = isFleet ? encodeFleetRecord(existing.origin, records) : encodeRecord(records[0]?.record as PlanRecord);
  return { records, data };
}

/** What to write for the plans and failures. Undefined when a reviewer should no longer see this run's result. */
export function preparePlanComment(review: Review, pullRequest: PullRequest): PlanComment | undefined {
  const { run, startedAt } = review.job;
  if (!pullRequest.open || pullRequest.head !== run.pullRequest?.head) return undefined;
  const comments = planComments(pullRequest);
  const origin = { head: pullRequest.head, commit: run.commit, run: run.id, startedAt };
  const placement = review.single ? placeSingle(review.single, comments, origin) : placeFleet(review, comments, origin);
  const { existing } = placement;
  const previous = existing?.origin;
  if (previous && isNewerThan(previous, origin)) return undefined;
  // While a pull request has conflicts, its test merge stays that of an earlier head.
  const isOldMerge = previous?.commit === origin.commit && previous.head !== origin.head;
  if (isOldMerge && run.event === 'pull_request_review') return undefined;
  return {
    ...placement,
    pullRequest: pullRequest.number,
    current: currentIn(existing, origin.head),
    duplicates: placement.duplicates.filter((comment) => comment !== existing && !comment.hidden),
  };
}

/** Writes nothing if `render` returns undefined, which means that the text does not fit. */
export async function writePlanComment(
  { github }: StepJob,
  { pullRequest, address, next, existing, duplicates }: PlanComment,
  render: (limit: number) => string | undefined,
): Promise<void> {
  const marker = markerOf('plan', address, next.data);
  if (POST_LIMIT - marker.length < SHORTEST_TEXT) {
    throw new TazunaError('usage', `One comment cannot record the plans of ${next.records.length} targets.`, {
      remedy: 'Divide them between several steps, with the inputs environments and file.',
    });
  }
  const text = render(POST_LIMIT - marker.length);
  if (text === undefined) return;
  core.setOutput('comment-url', await writeComment(github, pullRequest, marker + text, existing));
  for (const duplicate of duplicates) await warnOnFailure(deleteComment(github, pullRequest, duplicate));
}
