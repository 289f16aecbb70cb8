// The one comment that tells merged pull requests how a rollout stands.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ErrorReport } from '../../../base/errors.ts';
import { isQuiet, isUnderWay } from '../../../report/markdown/rollout.ts';
import type { TargetJob } from '../../engine/job.ts';
import { ownPullRequest } from '../../gates/merged-pull-requests.ts';
import { FLEET, markedPosts, markerOf, postAt } from '../../github/marker.ts';
import { listOwnComments, POST_LIMIT, writeComment } from '../../github/posts.ts';
import { warn, warnOnFailure } from '../../workflow/log.ts';
import { failureView } from '../footer.ts';
import { isRedundant, MOST_COMMENTS, type Outcome, pullRequestsOf } from '../outcome-comment.ts';
import type { View } from '../outputs.ts';
import { type RolloutTarget, rolloutView } from './rollout.ts';

/** GitHub allows 500 writes of content in an hour, and deployments count too. */
const UPDATE_GAP_MS = 10_000;
const RUNNING = 'If the run has ended, it was killed: run the job again to go on';
const writerSchema = z.object({ run: z.number(), commit: z.string() });

async function write(step: TargetJob, number: number, outcome: Outcome, view: View): Promise<string | undefined> {
  const { github, identity, run } = step;
  const address = { slot: identity.slot, step: identity.step, target: FLEET };
  // Several steps may have the same inputs and other clusters, so the step must match too.
  const comments = markedPosts(await listOwnComments(github, number), 'outcome');
  const existing = postAt(
    comments.filter((each) => each.address.step === identity.step || isByHand(step)),
    address,
  );
  const writer = writerSchema.safeParse(existing?.data).data;
  // The run of a later merge has reported that it deployed this pull request too.
  if (writer && writer.run > run.id && writer.commit !== run.commit) return undefined;
  if (isRedundant(outcome, existing)) return undefined;
  const data = { format: 1, succeeded: outcome !== 'failed', run: run.id, commit: run.commit };
  const marker = markerOf('outcome', address, data);
  return writeComment(github, number, marker + view(POST_LIMIT - marker.length), existing);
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
    if (!step.inputs.comment || (targets.some(({ isStale }) => isStale) && !hasDeployed)) return;
    this.own ??= (targets.find(({ merged }) => merged?.own)?.merged?.own ?? (await ownPullRequest(step)))?.number;
    const success = targets.every(isQuiet) ? 'no-change' : 'succeeded';
    const outcome = targets.every(({ state }) => state === 'succeeded') ? success : 'failed';
    const view = rolloutView(step, { command: 'apply', rows: targets.map((target) => ({ ...target })) }, lead);
    const numbers = uniq([...(this.own ? [this.own] : []), ...earlier]).slice(0, MOST_COMMENTS);
    for (const number of numbers) {
      const url = await write(step, number, outcome, view);
      if (url && number === numbers[0]) core.setOutput('comment-url', url);
    }
  }
}
