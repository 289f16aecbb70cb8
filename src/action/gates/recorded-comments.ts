// Reads a pull request's plan comments alike, whether each is for one target or for a fleet.
import { FLEET, type MarkedPost, markedPosts } from '../github/marker.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { decodeFleetRecord } from './fleet-record.ts';
import { type PlanRecord, type PlanRun, trustedRecord, withShownAt } from './plan-record.ts';

/** What a comment says of one target. */
export interface CommentEntry {
  slot: string;
  target?: string;
  /** Absent unless the comment is as this action left it, in a format that this release reads. */
  record?: PlanRecord;
}

export interface RecordedComment extends MarkedPost {
  /** The run that wrote it. Absent if the comment cannot be trusted. */
  origin?: PlanRun;
  /** Absent if it is a fleet's comment whose targets cannot be read. */
  entries?: CommentEntry[];
}

function withRecords(post: MarkedPost): RecordedComment {
  const { slot, target } = post.address;
  if (target !== FLEET) {
    const record = trustedRecord(post);
    return { ...post, origin: record, entries: [{ slot, target, record }] };
  }
  const fleet = decodeFleetRecord(post.data);
  const entries = fleet?.records.map((entry) => ({
    ...entry,
    record: post.editedBy ? undefined : withShownAt(entry.record, post),
  }));
  return { ...post, origin: post.editedBy ? undefined : fleet?.origin, entries };
}

/** The gates of each target ask for these again and again. */
const decoded = new WeakMap<PullRequest, RecordedComment[]>();

/** Oldest first. */
export function planComments(pull: PullRequest): RecordedComment[] {
  const comments = decoded.get(pull) ?? markedPosts(pull.ownComments, 'plan').map(withRecords);
  decoded.set(pull, comments);
  return comments;
}
