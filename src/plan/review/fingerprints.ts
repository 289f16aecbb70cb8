// Fingerprints are stored in comments and plan files: what goes into them may only change with a format version.
import { hash } from 'node:crypto';
import { canonicalJson } from '../../base/json.ts';
import { DIGEST_LENGTH, FINGERPRINT_LENGTH, OUTLINE_PART_LENGTH } from '../../contract/review.ts';
import { formatPath } from '../../objects/field-path.ts';
import type { ObjectId } from '../../objects/object.ts';
import type { Fact } from '../change.ts';

export function fingerprint(parts: unknown[]): string {
  return hash('sha256', canonicalJson(parts), 'base64url').slice(0, FINGERPRINT_LENGTH);
}

/** `fact` must hold no secret: a fingerprint is public, and a short value could be guessed from it. */
export function factFingerprint(targetId: string, object: ObjectId, { kind, path, value }: Fact): string {
  return fingerprint([targetId, object, kind, formatPath(path), ...(value === undefined ? [] : [value])]);
}

/** Stands for exactly this set of fingerprints. */
export function setFingerprint(targetId: string, members: string[]): string {
  return fingerprint([targetId, members.toSorted()]);
}

/** Lists the parts of `subject`, each as a short hash. */
export function outlineOf(subject: unknown[], parts: string[]): string {
  const hashes = parts.map((part) => fingerprint([part]).slice(0, OUTLINE_PART_LENGTH));
  return `${fingerprint(subject)}:${hashes.sort().join('')}`;
}

/** In hex, as people copy it into a form. */
export function planDigest(targetId: string, facts: string[]): string {
  return hash('sha256', canonicalJson([targetId, facts.toSorted()]), 'hex').slice(0, DIGEST_LENGTH);
}

export function describeFact({ kind, path }: Fact): string {
  if (kind === 'deletes') return 'deletes it';
  if (kind === 'runs') return 'deploys it for an uninstall';
  if (kind === 'restores') return 'restores it after it was deleted in the cluster';
  return `${kind === 'reverts' ? 'reverts an edit of' : kind} ${formatPath(path)}`;
}
