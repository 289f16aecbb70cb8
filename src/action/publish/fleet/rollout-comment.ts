// The one comment that tells merged pull requests how a rollout stands.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { maxBy, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ErrorReport } from '../../../base/errors.ts';
import { isQuiet, isUnderWay } from '../../../report/markdown/rollout.ts';
import type { TargetJob } from '../../engine/job.ts';
import { ownPullRequest } from '../../gates/merged-pull-requests.ts';
import { ifFound } from '../../github/client.ts';
import { type Address, FLEET, type MarkedPost, markedPosts, markerOf } from '../../github/marker.ts';
import { deleteComment, listOwnComments, POST_LIMIT, writeComment } from '../../github/posts.ts';
import { warn, warnOnFailure } from '../../workflow/log.ts';
import { failureView } from '../footer.ts';
import { isRedundant, MOST_COMMENTS, type Outcome, pullRequestsOf } from '../outcome-comment.ts';
import type { View } from '../outputs.ts';
import { type RolloutTarget, rolloutView } from './rollout.ts';

/** GitHub allows 500 writes of content in an hour, and deployments count too. */
const UPDATE_GAP_MS = 10_000;
const RUNNING = 'If the run has ended, it was killed: run the job again to go on';
const writerSchema = z.object({ run: z.number(), commit: z.string() });

function writerOf({ data }: MarkedPost): z.output<typeof writerSchema> | undefined {
  return writerSchema.safeParse(data).data;
}

async function rolloutComments(step: TargetJob, number: number): Promise<MarkedPost[]> {
  const { github, identity } = step;
  // Several steps may have the same inputs and other clusters, so the step must match too.
  return markedPosts(await listOwnComments(github, number), 'outcome').filter(
    ({ address }) =>
      address.target === FLEET && address.slot === identity.slot && (address.step === identity.step || isByHand(step)),
  );
}

/** Deletes all of a step's comments but that of the latest run, and returns its URL. */
async function keepLatest(step: TargetJob, number: number, address: Address): Promise<string | undefined> {
  const comments = await rolloutComments(step, number);
  const rivals = comments.filter((each) => each.address.step === address.step && !each.hidden);
  const latest = maxBy(rivals.toReversed(), (each) => writerOf(each)?.run ?? 0);
  for (const rival of rivals) if (rival !== latest) await ifFound(deleteComment(step.github, number, rival));
  return latest?.url;
}

/**
 * GitHub has no conditional edit. So a run never edits the comment of another commit's run, but replaces it with a new
 * one: an older run's edit that is on its way then finds its comment gone.
 */
async function write(step: TargetJob, number: number, outcome: Outcome, view: View): Promise<string | undefined> {
  const { github, identity, run } = step;
  const comments = await rolloutComments(step, number);
  const existing = comments.at(-1);
  const isOfLaterMerge = comments.map(writerOf).some((by) => by && by.run > run.id && by.commit !== run.commit);
  if (isOfLaterMerge || isRedundant(outcome, existing)) return undefined;
  const address = existing?.address ?? { slot: identity.slot, step: identity.step, target: FLEET };
  const data = { format: 1, succeeded: outcome !== 'failed', run: run.id, commit: run.commit };
  const marker = markerOf('outcome', address, data);
  const body = marker + view(POST_LIMIT - marker.length);
  if (existing && writerOf(existing)?.commit === run.commit)
    return ifFound(writeComment(github, number, body, existing));
  const url = await writeComment(github, number, body);
  return (await keepLatest(step, number, address)) ?? url;
}

/** A recovery run is another step, and finishes the rollout that the comment reports. */
function isByHand({ run }: TargetJob): boolean {
  return run.event === 'workflow_dispatch';
}

/** For a failure that comes before any target starts. */
export async function commentOnFleetFailure(step: TargetJob, error: ErrorReport): Promise<void> {
  const comment = async (): Promise<void> => {
    const own = await ownPullRequest(step);
    const url = own && (await write(step, own.number, 'failed', failureView(step, 'apply', error)));
    if (url) core.setOutput('comment-url', url);
  };
  if (step.inputs.comment) await warnOnFailure(comment());
}

export class RolloutComment {
  private readonly step: TargetJob;
  private readonly targets: RolloutTarget[];
  private readonly ended = new AbortController();
  private own: number | undefined;
  private updates: Promise<void> = Promise.resolve();
  private isUpdateDue = false;
  private hasWritten = false;

  constructor(step: TargetJob, targets: RolloutTarget[]) {
    this.step = step;
    this.targets = targets;
  }

  /** Shows the targets as they are, soon, on this commit's pull request. The rollout does not wait for it. */
  update(): void {
    if (this.isUpdateDue) return;
    this.isUpdateDue = true;
    this.updates = this.updates.then(async () => {
      this.isUpdateDue = false;
      const { signal } = this.ended;
      if (signal.aborted || !this.targets.some(isUnderWay) || this.targets.every(isQuiet)) return;
      // A failure is reported once, by the last write.
      await this.post([], RUNNING).catch((thrown: unknown) => core.debug(String(thrown)));
      await sleep(UPDATE_GAP_MS, undefined, { signal }).catch(() => undefined);
    });
  }

  /** Also comments on earlier pull requests, whose own runs were dropped or stopped. */
  async finish(): Promise<void> {
    this.ended.abort();
    await this.updates;
    const earlier = this.targets.flatMap((target) => pullRequestsOf(target).map(({ number }) => number));
    await this.post(earlier).catch(warn);
  }

  private async post(earlier: number[], lead?: string): Promise<void> {
    const { step, targets } = this;
    // A rerun of an old commit that did nothing leaves the comment alone, which is still true.
    const hasDeployed = targets.some(({ result }) => result && result.outcome !== 'refused' && result.plan.hasChanges);
    const isIdleRerun = targets.some(({ isStale }) => isStale) && !hasDeployed && !this.hasWritten;
    if (!step.inputs.comment || isIdleRerun) return;
    this.own ??= (targets.find(({ merged }) => merged?.own)?.merged?.own ?? (await ownPullRequest(step)))?.number;
    const success = targets.every(isQuiet) ? 'no-change' : 'succeeded';
    const outcome = targets.every(({ state }) => state === 'succeeded') ? success : 'failed';
    const view = rolloutView(step, { command: 'apply', rows: targets.map((target) => ({ ...target })) }, lead);
    const numbers = uniq([...(this.own ? [this.own] : []), ...earlier]).slice(0, MOST_COMMENTS);
    for (const number of numbers) {
      const url = await write(step, number, outcome, view);
      this.hasWritten ||= url !== undefined;
      if (url && number === numbers[0]) core.setOutput('comment-url', url);
    }
  }
}
