import { reportOf, TazunaError } from '../../base/errors.ts';
import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { checkedOutCommit } from '../gates/checkout.ts';
import type { PlanResult } from '../publish/review-targets.ts';
import { failureOf } from '../workflow/log.ts';

/**
 * Under `pull_request_target`, the default checkout is the base branch. Its plan must not be posted as the pull
 * request's.
 */
export async function assertPullRequestCheckedOut({ run }: TargetJob): Promise<void> {
  if (run.event !== 'pull_request_target' || (await checkedOutCommit()) !== run.commit) return;
  throw new TazunaError('usage', 'The base branch is checked out, not the pull request.', {
    remedy: `Use the pull_request event, or check out refs/pull/${run.pullRequest?.number}/merge.`,
  });
}

/** Says what cannot be rendered for lack of a secret. A fork's run has no keys, so that does not fail it. */
async function missingSecrets(engine: Engine): Promise<string | undefined> {
  try {
    await engine.build();
    return undefined;
  } catch (thrown) {
    const { code, message } = reportOf(thrown);
    if (code !== 'secret') throw thrown;
    return message;
  }
}

async function makePlan(job: TargetJob, open: () => Promise<Engine>): Promise<PlanResult> {
  const engine = await open();
  try {
    return { job, kind: 'plan', document: await engine.plan() };
  } catch (thrown) {
    if (!job.run.pullRequest?.restricted || reportOf(thrown).code !== 'no-cluster') throw thrown;
    return { job, kind: 'plan-without-cluster', notRendered: await missingSecrets(engine) };
  }
}

/** A failure, also one of `open`, is a result. */
export function planWith(job: TargetJob, open: () => Promise<Engine>): Promise<PlanResult> {
  return makePlan(job, open).catch((thrown: unknown) => {
    // A cancelled run leaves the comment and the status alone, since a newer run has usually replaced it.
    if (job.signal.aborted) throw thrown;
    return { job, kind: 'plan-failed', error: failureOf(thrown, job.signal) };
  });
}

export function plan(job: TargetJob): Promise<PlanResult> {
  return planWith(job, async () => {
    await assertPullRequestCheckedOut(job);
    return Engine.openForRendering(job);
  });
}
