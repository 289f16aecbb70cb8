import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import type { Checkout } from '../checkout.ts';
import { slugOf } from '../resolve/names.ts';

/** Folder names too generic to name a project. */
const GENERIC_FOLDER = /^(\.|\.?k8s|kube|kubernetes|\.?deploy(ments?)?|manifests?|charts?|\.?helm|config|tazuna)$/i;
const MAX_NAMESPACE_LENGTH = 63;
/** Room that is always left for `-ENVIRONMENT`, since environments are often added later. */
const SUFFIX_LENGTH = 21;
const HASH_LENGTH = 8;
const PREFIX = 'tazuna-';

export interface ProjectIdentity {
  name: string;
  /** Without the environment's suffix. */
  stateNamespace: string;
}

/** A readable name for the project: its nearest folder whose name is not generic, or else its repository. */
export function projectWord({ root, location: { path, repository } }: Checkout): string {
  const folders = [basename(repository ?? root ?? ''), ...dirname(path).split(/[\\/]/)].filter(slugOf);
  return slugOf(folders.findLast((folder) => !GENERIC_FOLDER.test(folder)) ?? folders.at(-1) ?? 'app');
}

/** A name and state namespace that no other file gets: each ends in a hash of the repository and the file's path. */
export function projectIdentity(checkout: Checkout, environments: string[]): ProjectIdentity {
  const { repository, path } = checkout.location;
  const place = repository ? `${repository}:${path}` : join(checkout.root ?? '', path);
  const hash = createHash('sha256').update(place).digest('hex').slice(0, HASH_LENGTH);
  const suffix = Math.max(SUFFIX_LENGTH, ...environments.map(({ length }) => length + 1));
  const room = MAX_NAMESPACE_LENGTH - PREFIX.length - HASH_LENGTH - 1 - suffix;
  const name = slugOf(`${slugOf(projectWord(checkout).slice(0, Math.max(room, 0)))}-${hash}`);
  return { name, stateNamespace: PREFIX + name };
}
