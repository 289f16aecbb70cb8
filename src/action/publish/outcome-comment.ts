// Tells merged pull requests how their deploy went. The plan comment is left alone: reruns still need it.
import * as core from '@actions/core';
import * as z from 'zod';
import type { Job } from '../engine/job.ts';
import { markedPosts, markerOf, postAt } from '../github/marker.ts';
import { POST_LIMIT, writeComment } from '../github/posts.ts';
import type { PullRequest } from '../github/pull-requests.ts';

export interface Outcome {
  target?: string;
  succeeded: boolean;
  /** A success that changed nothing only replaces a report of failure. */
  changedNothing: boolean;
  render(limit: number): string;
}

const successSchema = z.object({ format: z.literal(1), succeeded: z.literal(true) });

/** The first pull request is the one that this run is for. */
export async function reportOutcome({ github, identity }: Job, pulls: PullRequest[], outcome: Outcome): Promise<void> {
  const { slot, step } = identity;
  const urls: string[] = [];
  for (const { number, ownComments } of pulls) {
    const existing = postAt(markedPosts(ownComments, 'outcome'), { slot, step, target: outcome.target });
    if (outcome.changedNothing && (!existing || successSchema.safeParse(existing.data).success)) continue;
    const address = { slot, step, target: outcome.target ?? existing?.address.target };
    const marker = markerOf('outcome', address, { format: 1, succeeded: outcome.succeeded });
    const body = marker + outcome.render(POST_LIMIT - marker.length);
    urls.push(await writeComment(github, number, body, existing?.hidden ? undefined : existing));
    if (urls.length === 1) core.setOutput('comment-url', urls[0]);
  }
}
