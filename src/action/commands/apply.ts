import * as core from '@actions/core';
import { type ErrorReport, reportOf } from '../../base/errors.ts';
import { commitsInCluster, type ResultDocument } from '../../contract/documents.ts';
import { errorMarkdown } from '../../report/markdown/error.ts';
import { planText } from '../../report/text/plan.ts';
import { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { forCheckedOutCommit } from '../gates/checkout.ts';
import type { Evidence } from '../gates/evaluate.ts';
import { type Judgement, judge, ownPullRequest } from '../gates/merged-pull-requests.ts';
import { shownPlans } from '../gates/shown-plans.ts';
import { StaleRunError } from '../gates/undeployed.ts';
import { asDeployment } from '../publish/deployment.ts';
import { failureTitle, reportEnding } from '../publish/framing.ts';
import { type Outcome, reportOutcome } from '../publish/outcome-comment.ts';
import { publishResult, resultView } from '../publish/result.ts';
import { logText, setPlanOutputs, warnOnFailure } from '../workflow/log.ts';

/** How often the gates are evaluated when the cluster keeps changing between the plan and the lock. */
const MOST_ATTEMPTS = 3;
const MOST_TOLD = 10;

/** What has been learnt so far, for the report of whatever comes next. */
interface Progress {
  target?: string;
  evidence?: Evidence;
}

function wasGated({ error }: ResultDocument): boolean {
  return error?.code === 'not-reviewed' || error?.code === 'destructive';
}

/** The engine's own advice is about its flags. */
function explained(result: ResultDocument, { refusal, permit }: Omit<Judgement, 'evidence'>): ResultDocument {
  const { error, plan } = result;
  if (error?.code === 'not-reviewed' && permit.digest) {
    const message = `The plan's digest is ${plan.digest}, not ${permit.digest}.`;
    const remedy =
      `Read the plan in the job's log. To apply it, run the workflow with plan-digest ${plan.digest}. ` +
      'If an earlier job gave the digest, rerun that job.';
    return { ...result, error: { ...error, message, remedy } };
  }
  return refusal && wasGated(result) ? { ...result, error: refusal } : result;
}

function wasOvertaken(result: ResultDocument, { refusal, permit }: Judgement): boolean {
  const surprised = !refusal && !permit.digest && wasGated(result);
  return result.outcome === 'refused' && (result.error?.code === 'superseded' || surprised);
}

async function applyThroughGates(job: Job, progress: Progress): Promise<ResultDocument> {
  const { overrideReason, planDigest } = job.inputs;
  const engine = await Engine.openForRendering(job);
  if (overrideReason) {
    core.warning(`${job.run.actor} overrides the gates: ${overrideReason}`);
    const permit = { digest: planDigest, allowDestructive: true };
    return explained(await engine.apply(permit), { permit });
  }
  for (let attempt = 1; ; attempt++) {
    const plan = await engine.plan();
    progress.target = plan.target.id;
    await logText(planText(plan, { color: true }));
    await setPlanOutputs(plan, job.env);
    const judgement = await judge(job, plan);
    progress.evidence = judgement.evidence;
    const result = await engine.apply({ ...judgement.permit, ifDeployed: commitsInCluster(plan) });
    if (attempt === MOST_ATTEMPTS || !wasOvertaken(result, judgement)) return explained(result, judgement);
    core.info('The cluster changed while the gates were evaluated. Planning again.');
  }
}

/** Tells this commit's pull request, and those whose own runs were dropped or refused. */
async function tellPullRequests(job: Job, evidence: Evidence | undefined, outcome: Outcome): Promise<void> {
  if (!job.inputs.comment) return;
  const own = evidence?.own ?? (await ownPullRequest(job));
  const carried = (evidence?.earlier ?? []).filter((pull) => shownPlans(pull, outcome.target ?? '', 0).length > 0);
  await reportOutcome(job, [...(own ? [own] : []), ...carried].slice(0, MOST_TOLD), outcome);
}

export async function apply(started: Job): Promise<ErrorReport | undefined> {
  const job = await forCheckedOutCommit(started);
  const progress: Progress = {};
  const result = await asDeployment(job, 'apply', () => applyThroughGates(job, progress)).catch(
    async (thrown: unknown) => {
      // A later commit is deployed, so what the pull request was last told still holds.
      if (thrown instanceof StaleRunError) throw thrown;
      const error = reportOf(job.signal.aborted ? job.signal.reason : thrown);
      const title = failureTitle('apply', job.identity.label);
      const render = (limit: number): string => errorMarkdown(error, { limit, title, ...reportEnding(job.run) });
      const outcome = { target: progress.target, succeeded: false, changedNothing: false, render };
      await warnOnFailure(tellPullRequests(job, progress.evidence, outcome));
      throw thrown;
    },
  );
  const failure = await publishResult(job, result);
  await warnOnFailure(
    tellPullRequests(job, progress.evidence, {
      target: result.plan.target.id,
      succeeded: !failure,
      changedNothing: !failure && !result.plan.hasChanges && !result.unhealthy && !result.paused,
      render: resultView(job, result),
    }),
  );
  return failure;
}
