// Plans and pull requests for the tests of the gates. A change is named by a word, which also makes its one fact.

import { encodeRecord, nextRecord } from '../../src/action/gates/plan-record.ts';
import { markerOf } from '../../src/action/github/marker.ts';
import type { Post } from '../../src/action/github/posts.ts';
import type { PullRequest, Review } from '../../src/action/github/pull-requests.ts';
import { shortHash } from '../../src/action/workflow/identity.ts';
import type { PlanDocument } from '../../src/contract/documents.ts';

export const ORIGIN = { head: 'head', commit: 'merge', run: 7, startedAt: 1000 };
export const ADDRESS = { slot: 'slot', step: 'step', target: 'target' };

export const at = (minute: number) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();

/** Words that start with `drop` are destructive. */
export function planOf(...words: string[]): PlanDocument {
  const changes = words.map((name) => ({
    ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, action: 'delete' },
    ...{ facts: [shortHash(name)], fingerprint: shortHash([name]) },
    destructive: name.startsWith('drop') ? 'Loses data.' : undefined,
  }));
  const manifests = [{ name: 'app', changes, fingerprint: shortHash({ words }) }];
  return { target: { id: ADDRESS.target }, digest: 'DIGEST', manifests } as PlanDocument;
}

export function post(body: string, more: Partial<Post> = {}): Post {
  return { id: 1, url: '', body, writtenAt: at(10), hidden: false, ...more };
}

export function commentFor(plan: PlanDocument | undefined, address = ADDRESS, more: Partial<Post> = {}): Post {
  return post(markerOf('plan', address, encodeRecord(nextRecord(ORIGIN, plan, undefined))), more);
}

export function review(login: string, more: Partial<Review> = {}): Review {
  const author = { __typename: 'User', login };
  return {
    author,
    authorCanPushToRepository: true,
    state: 'APPROVED',
    submittedAt: at(20),
    commit: { oid: 'head' },
    ...more,
  };
}

/** Merged, after showing the plan and getting one approval. */
export function merged(number: number, plan: PlanDocument | undefined, more: Partial<PullRequest> = {}): PullRequest {
  return {
    ...{ number, open: false, mergedAt: at(30), author: 'alice', head: 'head', labels: [] },
    ...{ reviews: [review('bob')], ownComments: [commentFor(plan)], ...more },
  };
}
