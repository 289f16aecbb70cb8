// Guesses each environment's kube context and its place in a rollout, from their names.
import { spellingsOf } from './environments.ts';

/** The usual order of a rollout. */
const RANKS = [
  /-(dev|develop|development)-/,
  /-(test|qa)-/,
  /-(uat|stg|stage|staging)-/,
  /-pre-?(prd|prod|production)-/,
  /(?<!-non)-(prd|prod|production)-/,
];

/** The kubeconfig's current context, and the names of all its contexts. */
export interface KnownContexts {
  name: string;
  siblings?: string[];
}

function wordsOf(name: string): string {
  return `-${name.toLowerCase().replace(/[^a-z0-9]/g, '-')}-`;
}

/** The environments of the nearest earlier rank. A name without a rank follows none, and none follows it. */
export function afterOf(environment: string, environments: string[]): string[] {
  const rankOf = (name: string): number => RANKS.findIndex((rank) => rank.test(wordsOf(name)));
  const earlier = environments.filter((name) => rankOf(name) >= 0 && rankOf(name) < rankOf(environment));
  const nearest = Math.max(...earlier.map(rankOf));
  return earlier.filter((name) => rankOf(name) === nearest);
}

function environmentsNamedBy(context: string, environments: string[]): string[] {
  const mentioned = (spellings: (name: string) => string[]): string[] =>
    environments.filter((name) => spellings(name).some((spelling) => wordsOf(context).includes(`-${spelling}-`)));
  const exact = mentioned((name) => [name]);
  return exact.length > 0 ? exact : mentioned((name) => [...spellingsOf(name), name.slice(0, 4)]);
}

/**
 * The current context if it mentions the environment, or mentions none, as that of a shared cluster does. Otherwise the
 * only context that mentions it. Undefined if there is no such one.
 */
export function contextOf(environment: string, environments: string[], known?: KnownContexts): string | undefined {
  if (!known) return undefined;
  const named = environmentsNamedBy(known.name, environments);
  if (named.length === 0 || named.includes(environment)) return known.name;
  const own = (known.siblings ?? []).filter((name) => environmentsNamedBy(name, environments).includes(environment));
  return own.length === 1 ? own[0] : undefined;
}
