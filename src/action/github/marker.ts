// The hidden first line of each comment and issue: `<!-- tazuna:KIND SLOT STEP TARGET JSON -->`.
// Only the JSON is versioned, so that any release can find and replace another's comment.
import { parseJsonMap, unicodeEscape } from '../../base/json.ts';
import type { Post } from './posts.ts';

type PostKind = 'plan' | 'outcome' | 'drift' | 'preview';

export interface Address {
  slot: string;
  step: string;
  /** Unknown when the run failed before it reached the cluster. `FLEET` when the JSON lists the targets. */
  target?: string;
}

export interface MarkedPost extends Post {
  address: Address;
  data: unknown;
}

export const FLEET = 'fleet';
const UNKNOWN_TARGET = '?';
const MARKER = /^<!-- tazuna:(\w+) (\S+) (\S+) (\S+) (\{.*\}) -->/;

export function markerOf(kind: PostKind, { slot, step, target = UNKNOWN_TARGET }: Address, data: object): string {
  // Unescaped, these could end the HTML comment or its line.
  const json = JSON.stringify(data).replace(/[<>\u2028\u2029]/g, unicodeEscape);
  return `<!-- tazuna:${kind} ${slot} ${step} ${target} ${json} -->\n`;
}

export function markedPosts(posts: Post[], kind: PostKind): MarkedPost[] {
  return posts.flatMap((post) => {
    const [, found, slot = '', step = '', target, json = ''] = MARKER.exec(post.body) ?? [];
    const address = { slot, step, target: target === UNKNOWN_TARGET ? undefined : target };
    return found === kind ? [{ ...post, address, data: parseJsonMap(json) }] : [];
  });
}

/** The post that a run with this address replaces. Never one that may be another cluster's. */
export function postAt<T extends MarkedPost>(posts: T[], { slot, step, target }: Address): T | undefined {
  const inSlot = posts.filter(({ address }) => address.slot === slot);
  const ofStep = inSlot.filter(({ address }) => address.step === step);
  const withoutTarget = ofStep.findLast(({ address }) => address.target === undefined);
  if (target !== undefined) return inSlot.findLast(({ address }) => address.target === target) ?? withoutTarget;
  const isOneTarget = new Set(ofStep.map(({ address }) => address.target)).size === 1;
  return withoutTarget ?? (isOneTarget ? ofStep.at(-1) : undefined);
}
