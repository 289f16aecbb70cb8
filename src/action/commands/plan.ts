import * as core from '@actions/core';
import { reportOf, TazunaError } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';
import { alert } from '../../report/markdown/markup.ts';
import { planText } from '../../report/text/plan.ts';
import { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { checkedOutCommit } from '../gates/checkout.ts';
import { reportStatus } from '../publish/commit-status.ts';
import { publishFailure, publishPlan } from '../publish/plan.ts';
import { logText, setPlanOutputs, writeSummary } from '../workflow/log.ts';

/** Under `pull_request_target`, a plain checkout is the base branch, whose plan would pass for the pull request's. */
async function assertPullRequestCheckedOut({ run, env }: Job): Promise<void> {
  if (run.event !== 'pull_request_target' || (await checkedOutCommit({ env })) !== run.commit) return;
  throw new TazunaError('usage', 'The base branch is checked out, not the pull request.', {
    remedy: `Use the pull_request event, or check out refs/pull/${run.pullRequest?.number}/merge.`,
  });
}

/** Says how far rendering got. Such a run has no keys either, which is not the pull request's fault. */
async function renderWithoutSecrets(engine: Engine): Promise<string> {
  try {
    await engine.build();
    return 'The project is valid and renders.';
  } catch (thrown) {
    if (reportOf(thrown).code !== 'secret') throw thrown;
    return 'The project is valid, but cannot be rendered without its secrets.';
  }
}

async function passWithoutCluster(job: Job, engine: Engine): Promise<void> {
  const message = [
    'Nothing was compared with a cluster: runs for forks and Dependabot get no credentials.',
    await renderWithoutSecrets(engine),
    ...(job.inputs.requireReviewedPlan
      ? ['If the merge changes the cluster, it will be refused as not reviewed.']
      : []),
  ].join(' ');
  core.notice(message);
  await writeSummary(() => `### Tazuna plan\n\n${alert('NOTE', message)}`);
  await reportStatus(job, { state: 'pending', description: 'Nothing was compared: this run has no credentials' });
}

async function makePlan(job: Job): Promise<PlanDocument | undefined> {
  await assertPullRequestCheckedOut(job);
  const engine = await Engine.openForRendering(job);
  try {
    return await engine.plan();
  } catch (thrown) {
    if (!job.run.pullRequest?.restricted || reportOf(thrown).code !== 'no-cluster') throw thrown;
    await passWithoutCluster(job, engine);
    return undefined;
  }
}

export async function plan(job: Job): Promise<undefined> {
  const document = await makePlan(job).catch(async (thrown: unknown) => {
    // A cancelled run says nothing about the pull request, and its successor is usually under way.
    if (!job.signal.aborted) await publishFailure(job, reportOf(thrown));
    throw thrown;
  });
  if (!document) return;
  await logText(planText(document, { color: true }));
  await setPlanOutputs(document, job.env);
  await publishPlan(job, document);
}
