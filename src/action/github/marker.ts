// The hidden first line of each comment and issue: `<!-- tazuna:KIND SLOT STEP TARGET JSON -->`.
// Only the JSON is versioned, so that any release can find and replace another's comment.
import type { Post } from './posts.ts';

export type PostKind = 'plan' | 'outcome' | 'drift';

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

/** `data` must hold nothing that users write. */
export function markerOf(kind: PostKind, { slot, step, target = UNKNOWN_TARGET }: Address, data: object): string {
  return `<!-- tazuna:${kind} ${slot} ${step} ${target} ${JSON.stringify(data)} -->\n`;
}

function parseData(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function markedPosts(posts: Post[], kind: PostKind): MarkedPost[] {
  return posts.flatMap((post) => {
    const [, found, slot = '', step = '', target, json = ''] = MARKER.exec(post.body) ?? [];
    const address = { slot, step, target: target === UNKNOWN_TARGET ? undefined : target };
    return found === kind ? [{ ...post, address, data: parseData(json) }] : [];
  });
}

/** The post that a run with this address replaces. Never one that may be another cluster's. */
export function postAt(posts: MarkedPost[], { slot, step, target }: Address): MarkedPost | undefined {
  const inSlot = posts.filter(({ address }) => address.slot === slot);
  const ofStep = inSlot.filter(({ address }) => address.step === step);
  const unplaced = ofStep.findLast(({ address }) => address.target === undefined);
  if (target !== undefined) return inSlot.findLast(({ address }) => address.target === target) ?? unplaced;
  const isOneTarget = new Set(ofStep.map(({ address }) => address.target)).size === 1;
  return unplaced ?? (isOneTarget ? ofStep.at(-1) : undefined);
}
