// Says why a plan has changes that nobody reviewed.
import { enumerate } from '../../base/enumerate.ts';
import type { Target, UnreviewedChange } from '../../contract/documents.ts';
import { describeRef } from '../../objects/object.ts';
import { FLEET } from '../github/marker.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { shortSha } from '../workflow/event.ts';
import { type CommentEntry, planComments, type RecordedComment } from './recorded-comments.ts';

export interface MergedPullRequests {
  /** The pull request whose merge is the commit being applied. */
  own?: PullRequest;
  /** Others since the deployed commit, newest first. */
  earlier: PullRequest[];
  /** The commits since the deployed one that no pull request brought, other than the commit being applied. */
  directPushes?: string[];
  /** Names this job's file, environment and selection, as in a comment's marker. */
  slot?: string;
}

/** The cause that is given when the pull requests show none. */
export const UNKNOWN_CAUSE = 'The cluster or the branch has changed since the plan was shown.';

const MOST_CAUSES = 10;
const MOST_NAMED = 3;
const OTHER_TARGET =
  'Its plan is for another cluster or environment, or its planner may not get the namespace kube-system.';
const NO_UID = 'This identity may not get the namespace kube-system, whose UID ties a plan to the cluster.';

/** A fleet's other targets say nothing of this one. An entry in the comment's own slot is a failure of the whole step. */
function entriesAbout({ address, entries = [] }: RecordedComment, target: Target, slot?: string): CommentEntry[] {
  if (address.target !== FLEET) return entries;
  return entries.filter((entry) => entry.target === target.id || entry.slot === slot || entry.slot === address.slot);
}

/** A plan that fails before it reaches the cluster leaves a comment without a target. */
function planStatusOf(pull: PullRequest, target: Target, slot?: string): 'shown' | 'failed' | 'elsewhere' | 'none' {
  const addresses = planComments(pull).flatMap((comment) => entriesAbout(comment, target, slot));
  const failures = addresses.filter((address) => address.target === undefined);
  if (failures.some((address) => address.slot === slot)) return 'failed';
  if (addresses.some((address) => address.target === target.id)) return 'shown';
  if (failures.length > 0) return 'failed';
  return addresses.length > 0 ? 'elsewhere' : 'none';
}

function directPushCauses({ own, directPushes = [] }: MergedPullRequests): string[] {
  const commits = enumerate(directPushes.map(shortSha), MOST_NAMED);
  const earlier = directPushes.length === 1 ? `Commit ${commits} was` : `Commits ${commits} were`;
  return [
    ...(own ? [] : ['This commit did not come from a pull request.']),
    ...(commits ? [`${earlier} pushed without a pull request.`] : []),
  ];
}

/** What the pull requests and commits show. `rejections` say why plans that were shown do not count. */
export function causesInHistory(target: Target, merged: MergedPullRequests, rejections: string[]): string {
  const { own, earlier, slot } = merged;
  const numbersWith = (status: string, pulls: PullRequest[]): string[] =>
    pulls.filter((pull) => planStatusOf(pull, target, slot) === status).map(({ number }) => `#${number}`);
  const ownPulls = own ? [own] : [];
  const failed = numbersWith('failed', [...ownPulls, ...earlier]).map((pull) => `The last plan of ${pull} failed.`);
  const elsewhere = numbersWith('elsewhere', ownPulls).map(
    (pull) => `${pull} showed no plan for this cluster. ${target.clusterUid ? OTHER_TARGET : NO_UID}`,
  );
  const causes = [...new Set([...failed, ...elsewhere, ...rejections, ...directPushCauses(merged)])];
  if (causes.length > 0) return causes.slice(0, MOST_CAUSES).join(' ');

  // A plan without changes leaves no comment either, so these pull requests are only a possible cause.
  const silent = [...numbersWith('none', [...ownPulls, ...earlier]), ...numbersWith('elsewhere', earlier)];
  if (silent.length === 0) return UNKNOWN_CAUSE;
  const why = 'either it was merged without waiting for one, or its plan had no changes then';
  const cause = `${enumerate(silent, MOST_NAMED)} showed no plan for this cluster: ${why}.`;
  return numbersWith('shown', ownPulls).length > 0 ? `${UNKNOWN_CAUSE} ${cause}` : cause;
}

/** What the refused changes themselves show. `images` is the job's input. */
export function causesInChanges(unreviewed: UnreviewedChange[], images: string[]): string[] {
  const objectsWith = (reason: RegExp): string =>
    enumerate(unreviewed.filter(({ reasons }) => reasons.some((one) => reason.test(one))).map(describeRef), MOST_NAMED);
  const edited = objectsWith(/^(reverts an edit|restores it)/);
  const imaged = objectsWith(/^sets (the image |.*\.image$)/);
  const names = enumerate(
    images.map((image) => image.replace(/=.*/, '')),
    MOST_NAMED,
  );
  const advice = names
    ? `This job's images input names ${names}: check that the job that plans pull requests names the same.`
    : 'This job has no images input: if the job that plans pull requests has one, this job needs it too.';
  return [
    ...(edited ? [`The deploy would undo what was changed in the cluster: ${edited}.`] : []),
    ...(imaged ? [`No reviewed plan sets this image of ${imaged}. ${advice}`] : []),
  ];
}
