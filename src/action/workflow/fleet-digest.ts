// A fleet's digest lists its targets' digests, as `KEY:DIGEST,KEY:DIGEST`. A hash of them all would be shorter, but it
// would change as soon as one target is deployed, and no rerun could finish the rest.
import { repositoryPath } from './files.ts';
import { shortHash } from './identity.ts';

interface Subject {
  inputs: { file: string };
  environment?: string;
}

const KEY_LENGTH = 8;

function keyOf({ inputs, environment = '' }: Subject): string {
  return shortHash([repositoryPath(inputs.file), environment]).slice(0, KEY_LENGTH);
}

export function fleetDigest(plans: { job: Subject; digest: string }[]): string {
  return plans.map(({ job, digest }) => (plans.length > 1 ? `${keyOf(job)}:${digest}` : digest)).join(',');
}

/** The target's own digest in `given`, if it has one. The digest of a single plan serves only a target that is alone. */
export function digestFor(job: Subject, given: string, isAlone: boolean): string | undefined {
  if (!given.includes(':')) return isAlone ? given : undefined;
  const entries = given.split(',').map((entry) => entry.trim().split(':'));
  return entries.find(([key]) => key === keyOf(job))?.[1] || undefined;
}
