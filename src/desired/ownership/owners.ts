// Decides which tazuna.yaml each manifest in state belongs to, where several files could use one state namespace.
import { isAbsolute } from 'node:path';
import type { Checkout } from '../../config/checkout.ts';
import { describeLocation, type FileLocation, type Origin } from '../../contract/origin.ts';

/** A manifest in state that this run's tazuna.yaml lists, or could prune. */
export interface RecordedManifest {
  name: string;
  origin?: Origin;
  /** True if the run renders one of its objects, or if it has no objects. */
  sharesObjects?: boolean;
  /** Whether the repository has a commit that deployed it. Undefined if git cannot say. */
  hasCommit?: boolean;
}

export interface OwnerEvidence {
  checkout: Checkout;
  listed: ReadonlySet<string>;
  movedFrom: string[];
  records: RecordedManifest[];
  /** The repository's other project files by path, each with its manifests, or undefined if it uses other state. */
  otherFiles: ReadonlyMap<string, string[] | undefined>;
}

export interface OtherOwner {
  /** How messages name the owner. */
  file: string;
  /** The value of `metadata.movedFrom` that would take the manifest over. */
  movedFrom: string;
  /** Whether the owner is a file of this repository that still lists the manifest. */
  isActive: boolean;
}

/** `unknown` when one side is in no repository, or the two have no identifier of the same kind. */
function compareRepositories(recorded: FileLocation, checkout: Checkout): 'same' | 'other' | 'unknown' {
  const { repositoryId, repository, firstCommit } = checkout.location;
  const answer = (isSame: boolean): 'same' | 'other' => (isSame ? 'same' : 'other');
  if (recorded.repositoryId && repositoryId) return answer(recorded.repositoryId === repositoryId);
  if (recorded.repository && repository) return answer(checkout.remotes.includes(recorded.repository));
  if (recorded.firstCommit && firstCommit) return answer(recorded.firstCommit === firstCommit);
  return 'unknown';
}

/** Whether the origin alone cannot say whose the manifest is. */
export function needsEvidence(origin: Origin | undefined, checkout: Checkout): boolean {
  if (!origin) return true;
  if (compareRepositories(origin, checkout) !== 'unknown') return false;
  return describeLocation(origin) !== describeLocation(checkout.location);
}

/** The owner of a manifest that was applied from another path of this repository. */
function ownerAtPath(name: string, origin: Origin, evidence: OwnerEvidence): OtherOwner | undefined {
  const { listed, records, otherFiles } = evidence;
  const lists = otherFiles.get(origin.path);
  const isActive = lists?.includes(name) ?? false;
  const fileMoved =
    !otherFiles.has(origin.path) && records.some((each) => each.origin?.path === origin.path && listed.has(each.name));
  const manifestMoved = lists !== undefined && !isActive && listed.has(name);
  const file = describeLocation(origin);
  return fileMoved || manifestMoved ? undefined : { file, movedFrom: file, isActive };
}

/**
 * Guesses the owner of a manifest without a usable origin. It is this file's if the run renders one of its objects.
 * Otherwise the first of these decides: another file lists it, git knows its commits, this file has any state here.
 */
function likelyOwner(record: RecordedManifest, evidence: OwnerEvidence): OtherOwner | undefined {
  const { name, origin, sharesObjects, hasCommit } = record;
  const { listed, records, otherFiles } = evidence;
  if (sharesObjects) return undefined;
  const movedFrom = describeLocation(origin);
  const [otherFile] = [...otherFiles].find(([, lists]) => lists?.includes(name)) ?? [];
  if (otherFile) return { file: otherFile, movedFrom, isActive: true };
  const isUnrelated = listed.size > 0 && !records.some((each) => listed.has(each.name) || each.sharesObjects);
  if (hasCommit ?? !isUnrelated) return undefined;
  const unnamed = hasCommit === false ? 'a file of another repository, by its commits' : 'another file';
  return { file: origin ? movedFrom : unnamed, movedFrom, isActive: false };
}

/** The other tazuna.yaml that owns the manifest. Undefined if it belongs to this run's. */
export function otherOwnerOf(record: RecordedManifest, evidence: OwnerEvidence): OtherOwner | undefined {
  const { name, origin } = record;
  const { checkout, movedFrom } = evidence;
  const file = describeLocation(origin);
  if (movedFrom.some((former) => former.toLowerCase() === file.toLowerCase())) return undefined;
  if (origin && compareRepositories(origin, checkout) === 'other') return { file, movedFrom: file, isActive: false };
  if (origin && checkout.root && !isAbsolute(origin.path) && origin.path !== checkout.location.path) {
    return ownerAtPath(name, origin, evidence);
  }
  return needsEvidence(origin, checkout) ? likelyOwner(record, evidence) : undefined;
}

/** The location to store for a manifest. A fork, or a run that knows less about the repository, keeps the stored one. */
export function locationToRecord(origin: Origin | undefined, checkout: Checkout): FileLocation {
  const { location, root } = checkout;
  if (!origin || isAbsolute(origin.path)) return location;
  const { include: _, ...recorded } = origin;
  if (!root) return recorded;
  const rank = ({ repositoryId, repository, firstCommit }: FileLocation): number =>
    [firstCommit, repository, repositoryId].findLastIndex(Boolean);
  const isFork = !location.repositoryId && origin.repository && compareRepositories(origin, checkout) === 'same';
  return isFork || rank(location) < rank(origin) ? { ...recorded, path: location.path } : location;
}
