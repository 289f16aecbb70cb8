// The hidden first line of each comment and issue: `<!-- tazuna:KIND SLOT STEP TARGET JSON -->`.
// Only the JSON is versioned, so that any release can find and replace another's comment.
import { parseJsonMap } from '../../base/json.ts';
import type { Post } from './posts.ts';

type PostKind = 'plan' | 'outcome' | 'drift';

export interface Address {
  slot: string;
  step: string;
  /** Unknown when the run failed before it reached the cluster. */
  target?: string;
}

export interface MarkedPost extends Post {
  address: Address;
  data: unknown;
}

const UNKNOWN_TARGET = '?';
const MARKER = /^<!-- tazuna:(\w+) (\S+) (\S+) (\S+) (\{.*\}) -->/;

/** `data` must hold no text from users, which could end the HTML comment. */
export function markerOf(kind: PostKind, { slot, step, target = UNKNOWN_TARGET }: Address, data: object): string {
  return `<!-- tazuna:${kind} ${slot} ${step} ${target} ${JSON.stringify(data)} -->\n`;
}

export function markedPosts(posts: Post[], kind: PostKind): MarkedPost[] {
  return posts.flatMap((post) => {
    const [, found, slot = '', step = '', target, json = ''] = MARKER.exec(post.body) ?? [];
    const address = { slot, step, target: target === UNKNOWN_TARGET ? undefined : target };
    return found === kind ? [{ ...post, address, data: parseJsonMap(json) }] : [];
  });
}

/** The post that a run with this address replaces. Never one that may be another cluster's. */
export function postAt(posts: MarkedPost[], { slot, step, target }: Address): MarkedPost | undefined {
  const inSlot = posts.filter(({ address }) => address.slot === slot);
  const ofStep = inSlot.filter(({ address }) => address.step === step);
  const withoutTarget = ofStep.findLast(({ address }) => address.target === undefined);
  if (target !== undefined) return inSlot.findLast(({ address }) => address.target === target) ?? withoutTarget;
  const isOneTarget = new Set(ofStep.map(({ address }) => address.target)).size === 1;
  return withoutTarget ?? (isOneTarget ? ofStep.at(-1) : undefined);
}
