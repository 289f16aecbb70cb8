import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';

const VALUES_FOLDER = /^(values|envs?|environments)$/;
/** What stands before and after an environment's name in the path of its values file. */
const SPELLINGS = [
  /^((?:[^/]+\/)?values[-._])([^/.]+)(\.ya?ml)$/,
  /^((?:[^/]+\/)?)([^/.]+)([-._]values\.ya?ml)$/,
  /^([^/]+\/)([^/.]+)((?:\/values)?\.ya?ml)$/,
];

/** A values file whose path is `before + word + after`. The word may be an environment's name. */
export interface FoundValues {
  before: string;
  word: string;
  after: string;
}

async function namesIn(folder: string, recursive: boolean): Promise<string[]> {
  const names = await readdir(folder, { recursive }).catch(() => []);
  return names.map((name) => name.replaceAll('\\', '/')).sort();
}

/** Files such as `values-staging.yaml` and `envs/staging/values.yaml` in `folder`, with paths that start from `root`. */
export async function findValues(root: string, folder: string): Promise<FoundValues[]> {
  const paths = await namesIn(join(root, folder), false);
  for (const inner of paths.filter((name) => VALUES_FOLDER.test(name))) {
    for (const name of await namesIn(join(root, folder, inner), true)) paths.push(`${inner}/${name}`);
  }
  const start = folder === '.' ? './' : `./${posix.normalize(folder)}/`;
  return paths.flatMap((path) => {
    const [, before = '', word, after = ''] = SPELLINGS.map((spelling) => spelling.exec(path)).find(Boolean) ?? [];
    return word ? [{ before: start + before, word, after }] : [];
  });
}
