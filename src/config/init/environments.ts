// Recognises environments in the names of folders and values files.
import type { FoundSource, FoundValues } from './found-source.ts';

export const ENVIRONMENT_FOLDER = /^(overlays|envs?|environments|clusters)$/;
const USUAL_ENVIRONMENT =
  /^(local|dev|develop|development|test|qa|uat|sandbox|stg|stage|staging|preprod|prd|prod|production)$/;
const SHARED_FOLDER = /^(bases?|common|shared|components)$/;
const PLAIN_NAME = /^[a-z0-9]([a-z0-9-]{0,40}[a-z0-9])?$/;
/** The spellings of one environment, the preferred one first. */
const SYNONYMS = [
  ['production', 'prod', 'prd'],
  ['staging', 'stage', 'stg'],
  ['development', 'develop', 'dev'],
];

export function isEnvironmentFolder(name: string, parent: string): boolean {
  if (USUAL_ENVIRONMENT.test(name)) return true;
  return ENVIRONMENT_FOLDER.test(parent) && PLAIN_NAME.test(name) && !SHARED_FOLDER.test(name);
}

/** The position among the path's folders of what looks like an environment's name, or -1. */
export function environmentAt({ type, path }: FoundSource): number {
  if (type === 'helm') return -1;
  return path.split('/').findIndex((name, at, names) => isEnvironmentFolder(name, names[at - 1] ?? ''));
}

/** The environment that the source's path names, as it is spelt there. */
export function environmentOf(source: FoundSource): string | undefined {
  return source.path.split('/')[environmentAt(source)];
}

/** Such as `staging` or `prod-eu`, but not the `ha` of `values-ha.yaml`. */
export function namesEnvironment({ word }: FoundValues): boolean {
  return PLAIN_NAME.test(word) && USUAL_ENVIRONMENT.test(word.split('-')[0] ?? '');
}

/** The spellings that mean the same as `word`, itself included. */
export function spellingsOf(word: string): string[] {
  return SYNONYMS.find((words) => words.includes(word)) ?? [word];
}

/**
 * Maps each word to its environment, so that `apps/production` and `infra/prod` are one. Each of `groups` lists the words
 * of one folder or chart. Spellings that appear together in a group stay separate environments.
 */
export function environmentsByWord(groups: string[][]): Map<string, string> {
  const words = groups.flat();
  return new Map(
    words.map((word) => {
      const spellings = spellingsOf(word).filter((spelling) => words.includes(spelling));
      const together = groups.some((group) => spellings.filter((spelling) => group.includes(spelling)).length > 1);
      return [word, together ? word : (spellings[0] ?? word)];
    }),
  );
}
