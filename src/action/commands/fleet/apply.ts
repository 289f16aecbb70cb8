// A rollout: every target is planned and gated, and then each starts once those that it follows are green.

import type { ErrorReport } from '../../../base/errors.ts';
import { oneLine } from '../../../base/printable.ts';
import { commitsInCluster, type ResultDocument } from '../../../contract/documents.ts';
import { SOAK_BEGINS, type TargetStatus, unreadStatus } from '../../../contract/fleet.ts';
import { planText } from '../../../report/text/plan.ts';
import type { Reviewers } from '../../engine/engine.ts';
import { checkOf, type Fleet, inParallel, readStatuses } from '../../engine/fleet.ts';
import type { TargetJob } from '../../engine/job.ts';
import { forCheckedOutCommit } from '../../gates/checkout.ts';
import { runGates } from '../../gates/merged-pull-requests.ts';
import { StaleRunError, UnknownCommitError } from '../../gates/stale-run.ts';
import { SharedReads } from '../../github/shared-reads.ts';
import { asDeployment } from '../../publish/deployment.ts';
import { failuresOf, setTargetsOutput } from '../../publish/fleet/outputs.ts';
import { planTitle } from '../../publish/fleet/plan.ts';
import {
  CANCELLED,
  endingOf,
  endTarget,
  logStart,
  publishRollout,
  publishStatuses,
  type RolloutTarget,
  skipTarget,
} from '../../publish/fleet/rollout.ts';
import { commentOnFleetFailure, RolloutComment } from '../../publish/fleet/rollout-comment.ts';
import { publishError } from '../../publish/outputs.ts';
import { failureOf } from '../../workflow/log.ts';
import {
  applyFailureOf,
  applyOverriding,
  applyThroughGates,
  beginOverride,
  type GatedPlan,
  withOwnDigest,
} from '../apply.ts';
import { beginFleet } from './begin.ts';
import { assertImagesMatch, assertSeparateState } from './conflicts.ts';
import { withHeartbeat } from './heartbeat.ts';
import { Promotions } from './promotion.ts';
import { runStages } from './schedule.ts';

interface Target extends RolloutTarget {
  gated?: GatedPlan & { at: number };
  /** Set if the step overrides the gates. */
  override?: Reviewers;
}

/** A target that starts later than this, or follows another, is planned and gated again. */
const GATES_FRESH_MS = 60_000;

function endWithError(target: Target, thrown: unknown): void {
  const isStale = thrown instanceof StaleRunError;
  const state = isStale || thrown instanceof UnknownCommitError ? 'refused' : 'failed';
  endTarget(target, { state, isStale, error: applyFailureOf(thrown, target.job), remark: undefined });
}

async function planTarget({ engine }: Fleet, target: Target): Promise<void> {
  const { job } = target;
  target.plan = await withHeartbeat(job, () => engine.for(job).plan());
  target.target = target.plan.target.id;
  job.log.print(planText(target.plan, { color: true }));
  job.log.flush(planTitle(target.plan));
}

/** A refusal is final only at the target's turn, since a label can be added or a freeze can end before that. */
async function gateTarget(target: Target, reads: SharedReads): Promise<void> {
  const { job, plan } = target;
  if (!plan || target.override) return;
  const gates = await runGates(job, plan, reads);
  target.gated = { plan, gates, at: Date.now() };
  target.merged = gates.merged;
  const refusal = plan.refusal ?? gates.refusal;
  if (!refusal || job.after.length === 0) return;
  target.remark = `would be refused now: ${refusal.message}`;
  job.log.warn(oneLine(target.remark));
}

/** Throws if nothing may be applied anywhere. */
async function planAndGate(fleet: Fleet, targets: Target[]): Promise<void> {
  const { step } = fleet;
  const forEach = (work: (target: Target) => Promise<void>): Promise<unknown> =>
    inParallel(step, targets, (target) =>
      work(target).catch((thrown: unknown) => step.signal.aborted || endWithError(target, thrown)),
    );
  await fleet.engine.prepare(checkOf(fleet));
  await forEach((target) => planTarget(fleet, target));
  step.signal.throwIfAborted();
  assertSeparateState(targets.map(({ name, plan }) => ({ name, target: plan?.target })));
  assertImagesMatch(step, targets);
  const reads = new SharedReads(step.github);
  await forEach((target) => gateTarget(target, reads));
}

function applyTarget({ engine }: Fleet, target: Target): Promise<ResultDocument> {
  const { job, plan, gated, override } = target;
  // An override skips the stale-run guard, but only for the commits that were deployed when the rollout began.
  if (override) return applyOverriding(job, engine.for(job), override, plan && commitsInCluster(plan));
  const isFresh = gated && job.after.length === 0 && Date.now() - gated.at < GATES_FRESH_MS;
  return applyThroughGates(job, engine.for(job), target, isFresh ? gated : undefined);
}

/** Resolves to whether the target is green. `changed` is called when its state changes before the end. */
async function runTarget(fleet: Fleet, target: Target, changed: () => void): Promise<boolean> {
  const { job } = target;
  Object.assign(target, { state: 'running', remark: undefined });
  logStart(target);
  changed();
  job.log.onLine = (line): void => {
    if (target.state !== 'running' || job.soakMs === 0 || !line.startsWith(SOAK_BEGINS)) return;
    target.state = 'soaking';
    changed();
  };
  try {
    const result = await withHeartbeat(job, () => asDeployment(job, 'apply', () => applyTarget(fleet, target)));
    const { green, outcome } = result;
    const remark = outcome === 'succeeded' && green && !green.isGreen ? `not green: ${green.reason}` : undefined;
    endTarget(target, { ...endingOf(result), remark });
    return outcome === 'succeeded' && !remark;
  } catch (thrown) {
    endWithError(target, thrown);
    return false;
  }
}

async function rollOut(fleet: Fleet, targets: Target[], comment: RolloutComment): Promise<void> {
  const { inputs, signal } = fleet.step;
  const promotions = new Promotions(fleet);
  const stages = targets.map((target) => ({
    name: target.name,
    after: target.job.after,
    target,
    phase: target.state === 'waiting' ? ('waiting' as const) : ('stopped' as const),
  }));
  await runStages(stages, inputs.maxParallel, signal, {
    async run({ name, target }, soaks): Promise<boolean> {
      const objection = await promotions.objectionTo(target.job);
      const changed = (): void => {
        if (target.state === 'soaking') soaks();
        comment.update();
      };
      const obstacle = signal.aborted ? CANCELLED : objection;
      if (obstacle) skipTarget(target, obstacle);
      const isGreen = !obstacle && (await runTarget(fleet, target, changed));
      if (isGreen) promotions.markGreen(name);
      comment.update();
      return isGreen;
    },
    skip({ target }, cause): void {
      skipTarget(target, cause ? `${cause} is not green` : CANCELLED);
      comment.update();
    },
  });
}

/** A cluster that gave no plan is not asked again: it may take a minute or more to fail once more. */
async function statusesAfter(fleet: Fleet, targets: Target[]): Promise<TargetStatus[]> {
  const failureOfCluster = ({ plan, error }: Target): ErrorReport | undefined =>
    !plan && error?.code === 'cluster' ? error : undefined;
  const asked = targets.filter((target) => !failureOfCluster(target)).map(({ job }) => job);
  const statuses = await readStatuses(fleet, asked);
  return targets.flatMap((target) => {
    const { file, environment } = target.job;
    const failure = failureOfCluster(target);
    return failure ? unreadStatus({ file, environment }, failure) : (statuses[asked.indexOf(target.job)] ?? []);
  });
}

export async function apply(started: TargetJob): Promise<ErrorReport[]> {
  const step = await forCheckedOutCommit(started);
  let fleet: Fleet;
  let targets: Target[] = [];
  try {
    fleet = await beginFleet(step);
    const isAlone = fleet.jobs.length === 1;
    const override = step.inputs.overrideReason ? await beginOverride(step) : undefined;
    targets = fleet.jobs.map((job) => ({
      job: withOwnDigest(job, job.name, isAlone),
      name: job.name,
      state: 'waiting',
      override,
    }));
    await planAndGate(fleet, targets);
  } catch (thrown) {
    const error = failureOf(thrown, step.signal);
    setTargetsOutput(
      targets.map(({ job, plan, state }) => ({ job, plan, outcome: state === 'failed' ? state : 'skipped' })),
    );
    await commentOnFleetFailure(step, error);
    return [await publishError(error), ...failuresOf(targets)];
  }
  const comment = new RolloutComment(step, targets);
  await rollOut(fleet, targets, comment);
  const failures = await publishRollout(step, 'apply', targets);
  await comment.finish();
  if (!step.signal.aborted) await publishStatuses(await statusesAfter(fleet, targets));
  return failures;
}
