// Warns when a pull request's plan was made from an old base, or against a cluster that is behind the base.
import * as core from '@actions/core';
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import { isBehindBase } from '../gates/checkout.ts';
import { undeployedBase } from '../gates/undeployed-base.ts';
import { SharedReads } from '../github/shared-reads.ts';
import { shortSha } from '../workflow/event.ts';
import { whyMergeDeploysNothing } from './commit-status.ts';
import { type Review, type ReviewedTarget, type StepJob, withNotes } from './review-targets.ts';

function behindWarning({ run }: StepJob): Note {
  const message =
    `This plan lacks commits of ${run.branch} that are deployed, and shows them as undone. The merge will not undo ` +
    'them. Update the branch for a true plan.';
  return warning('source', message);
}

function undeployedWarning({ run }: StepJob, tip: string): Note {
  const message =
    `${run.branch} is not yet deployed at ${shortSha(tip)}. This plan compares with the cluster, so it includes ` +
    `what is waiting there, and lacks any change that undoes it. If this pull request undoes some of it, plan again ` +
    'after that deploy, or the merge will be refused.';
  return warning('undeployed-base', message);
}

/** `isBehind` says that some target has deployed a commit which the rendered base lacks. */
export async function withBaseWarnings(review: Review): Promise<{ review: Review; isBehind: boolean }> {
  const { job } = review;
  const reads = new SharedReads(job.github);
  const behind = new Set<string>();
  const undeployed = new Map<string, Note>();
  const asked = review.targets.map(async ({ slot, plan }) => {
    const [isBehind, tip] = await Promise.all([
      plan && isBehindBase(job, reads, plan),
      plan && !whyMergeDeploysNothing(job) ? undeployedBase(job, reads, plan) : undefined,
    ]);
    return { slot, isBehind, tip };
  });
  for (const { slot, isBehind, tip } of await Promise.all(asked)) {
    if (isBehind) behind.add(slot);
    if (tip) undeployed.set(slot, undeployedWarning(job, tip));
  }
  // In the log too, because a plan without changes is easily taken for harmless.
  const [first] = undeployed.values();
  if (first) core.warning(first.message);
  const ifBehind = ({ slot }: ReviewedTarget): Note | undefined => (behind.has(slot) ? behindWarning(job) : undefined);
  const warned = withNotes(review, ({ slot }) => undeployed.get(slot));
  return { review: withNotes(warned, ifBehind), isBehind: behind.size > 0 };
}
