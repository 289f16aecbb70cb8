import * as core from '@actions/core';
import { commitsInCluster, type ResultDocument } from '../../contract/documents.ts';
import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { forCheckedOutCommit } from '../gates/checkout.ts';
import type { GateResult } from '../gates/evaluate.ts';
import { runGates } from '../gates/merged-pull-requests.ts';
import { StaleRunError, UnknownCommitError } from '../gates/stale-run.ts';
import { asDeployment } from '../publish/deployment.ts';
import type { ApplyProgress } from '../publish/outcome-comment.ts';
import { logPlanAndSetOutputs } from '../publish/outputs.ts';
import type { TargetResult } from '../publish/publish.ts';
import { failureOf } from '../workflow/log.ts';
import { exceededLimits, withApplyAdvice, withOverrideCommand } from './workflow-advice.ts';

/** How often the gates are evaluated when the cluster keeps changing between the plan and the lock. */
const MOST_ATTEMPTS = 3;

/** Whether the engine refused because the cluster changed after the gates saw the plan. */
export function needsNewPlan(result: ResultDocument, { refusal, limits }: GateResult): boolean {
  const isUnexpected = !refusal && !limits.digest && exceededLimits(result);
  return result.outcome === 'refused' && (result.error?.code === 'superseded' || isUnexpected);
}

async function applyThroughGates(job: TargetJob, progress: ApplyProgress): Promise<ResultDocument> {
  const { overrideReason, planDigest } = job.inputs;
  const engine = await Engine.openForRendering(job);
  if (overrideReason) {
    core.warning(`${job.run.actor} overrides the gates: ${overrideReason}`);
    const limits = { digest: planDigest, allowDestructive: true };
    return withApplyAdvice(await engine.apply(limits), { limits }, job);
  }
  for (let attempt = 1; ; attempt++) {
    const plan = await engine.plan();
    progress.target = plan.target.id;
    await logPlanAndSetOutputs(plan);
    const gates = await runGates(job, plan);
    progress.merged = gates.merged;
    const result = await engine.apply({ ...gates.limits, ifDeployed: commitsInCluster(plan) });
    if (attempt === MOST_ATTEMPTS || !needsNewPlan(result, gates)) return withApplyAdvice(result, gates, job);
    core.info('The cluster changed while the gates were evaluated. Planning again.');
  }
}

export async function apply(started: TargetJob): Promise<TargetResult> {
  const job = await forCheckedOutCommit(started);
  const progress: ApplyProgress = {};
  try {
    const document = await asDeployment(job, 'apply', () => applyThroughGates(job, progress));
    return { job, kind: 'result', document, progress };
  } catch (thrown) {
    // A stale run writes no comment: a later commit is deployed, so the existing comment is still true.
    if (thrown instanceof StaleRunError) throw thrown;
    const failure = failureOf(thrown, job.signal);
    const error = thrown instanceof UnknownCommitError ? withOverrideCommand(failure, job) : failure;
    return { job, kind: 'apply-failed', error, progress };
  }
}
