import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { type ErrorReport, TazunaError } from '../../base/errors.ts';
import { commitsInCluster, type PlanDocument, type ResultDocument } from '../../contract/documents.ts';
import { planText } from '../../report/text/plan.ts';
import { Engine, type Reviewers } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { approversOf } from '../gates/approvers.ts';
import { forCheckedOutCommit } from '../gates/checkout.ts';
import type { GateResult } from '../gates/evaluate.ts';
import { ownPullRequest, runGates } from '../gates/merged-pull-requests.ts';
import { StaleRunError, UnknownCommitError } from '../gates/stale-run.ts';
import { asDeployment } from '../publish/deployment.ts';
import { type ApplyProgress, pullRequestsOf } from '../publish/outcome-comment.ts';
import { setPlanOutputs } from '../publish/outputs.ts';
import type { TargetResult } from '../publish/publish.ts';
import { digestFor } from '../workflow/fleet-digest.ts';
import { failureOf } from '../workflow/log.ts';
import { imagesIn } from './recovery-command.ts';
import { exceededLimits, withApplyAdvice, withOverrideCommand } from './workflow-advice.ts';

/** How often the gates are evaluated when the cluster keeps changing between the plan and the lock. */
const MOST_ATTEMPTS = 3;
/** An override is for incidents, so it does not sit out GitHub's rate limit, which can take many minutes. */
const OVERRIDE_LOOKUP_MS = 30_000;

/** Whether the engine refused because the cluster changed after the gates saw the plan. */
export function needsNewPlan(result: ResultDocument, { refusal, limits }: GateResult): boolean {
  const isUnexpected = !refusal && !limits.digest && exceededLimits(result);
  return result.outcome === 'refused' && (result.error?.code === 'superseded' || isUnexpected);
}

export interface GatedPlan {
  plan: PlanDocument;
  gates: GateResult;
}

/** A fleet's digest holds one for each target. A step for a single target takes its own from it too. */
export function withOwnDigest<T extends TargetJob>(job: T, name: string, isAlone: boolean): T {
  const { planDigest: given } = job.inputs;
  const planDigest = given && digestFor(job, given, isAlone);
  if (!given || planDigest) return { ...job, inputs: { ...job.inputs, planDigest } };
  throw new TazunaError('not-reviewed', `The plan-digest input has no plan for ${name}. Nothing was changed.`, {
    remedy: 'Give the plan-digest output of a step that planned every target of this one.',
  });
}

/** The recovery workflow takes one target, and refuses an image that only another one has. */
function withAdvice(result: ResultDocument, gates: GateResult, job: TargetJob): ResultDocument {
  const images = job.inFleet ? imagesIn(result.plan, job.inputs.images) : job.inputs.images;
  return withApplyAdvice(result, gates, { ...job, inputs: { ...job.inputs, images } });
}

/** Warns of the override, and returns what state records of it. No approval has counted, so it names no approver. */
export async function beginOverride(job: TargetJob): Promise<Reviewers> {
  core.warning(`${job.run.actor} overrides the gates: ${job.inputs.overrideReason}`);
  const own = await Promise.race([
    ownPullRequest(job).catch(() => undefined),
    sleep(OVERRIDE_LOOKUP_MS, undefined, { ref: false }),
  ]);
  return { pullRequests: own ? [own.number] : [], approvers: [] };
}

export async function applyOverriding(
  job: TargetJob,
  engine: Engine,
  reviewers: Reviewers,
  ifDeployed?: string[],
): Promise<ResultDocument> {
  const limits = { digest: job.inputs.planDigest, allowDestructive: true };
  return withAdvice(await engine.apply({ ...limits, ifDeployed }, reviewers), { limits }, job);
}

async function planAndGate(job: TargetJob, engine: Engine, progress: ApplyProgress): Promise<GatedPlan> {
  const plan = await engine.plan();
  progress.target = plan.target.id;
  job.log.print(planText(plan, { color: true }));
  if (!job.inFleet) await setPlanOutputs(plan);
  return { plan, gates: await runGates(job, plan) };
}

/** What state records of the review. No gate depends on it, so it is left out if GitHub cannot say. */
async function reviewersOf(
  job: TargetJob,
  plan: PlanDocument,
  progress: ApplyProgress,
): Promise<Reviewers | undefined> {
  if (!plan.hasChanges) return undefined;
  progress.merged ??= { own: await ownPullRequest(job).catch(() => undefined), earlier: [] };
  const pulls = pullRequestsOf(progress);
  return { pullRequests: pulls.map(({ number }) => number), approvers: [...new Set(pulls.flatMap(approversOf))] };
}

/** `first` is a plan that has just passed through the gates. */
export async function applyThroughGates(
  job: TargetJob,
  engine: Engine,
  progress: ApplyProgress,
  first?: GatedPlan,
): Promise<ResultDocument> {
  for (let attempt = 1; ; attempt++) {
    const { plan, gates } = attempt === 1 && first ? first : await planAndGate(job, engine, progress);
    progress.merged = gates.merged;
    const reviewers = await reviewersOf(job, plan, progress);
    const result = await engine.apply({ ...gates.limits, ifDeployed: commitsInCluster(plan) }, reviewers);
    if (attempt === MOST_ATTEMPTS || !needsNewPlan(result, gates)) return withAdvice(result, gates, job);
    job.log.print('The cluster changed while the gates were evaluated. Planning again.');
  }
}

export function applyFailureOf(thrown: unknown, job: TargetJob): ErrorReport {
  const failure = failureOf(thrown, job.signal);
  return thrown instanceof UnknownCommitError ? withOverrideCommand(failure, job) : failure;
}

async function applyAlone(given: TargetJob, progress: ApplyProgress): Promise<ResultDocument> {
  const job = withOwnDigest(given, given.environment ?? given.inputs.file, true);
  const engine = await Engine.openForRendering(job);
  if (job.inputs.overrideReason) return applyOverriding(job, engine, await beginOverride(job));
  return applyThroughGates(job, engine, progress);
}

export async function apply(started: TargetJob): Promise<TargetResult> {
  const job = await forCheckedOutCommit(started);
  const progress: ApplyProgress = {};
  try {
    const document = await asDeployment(job, 'apply', () => applyAlone(job, progress));
    return { job, kind: 'result', document, progress };
  } catch (thrown) {
    // A stale run writes no comment: a later commit is deployed, so the existing comment is still true.
    if (thrown instanceof StaleRunError) throw thrown;
    return { job, kind: 'apply-failed', error: applyFailureOf(thrown, job), progress };
  }
}
