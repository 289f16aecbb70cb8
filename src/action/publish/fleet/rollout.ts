// Shows a rollout or a rollback over several targets: in the log and the comment as it goes, and in the summary at its end.
import type { ErrorReport } from '../../../base/errors.ts';
import { oneLine } from '../../../base/printable.ts';
import type { ResultDocument } from '../../../contract/documents.ts';
import type { TargetStatus } from '../../../contract/fleet.ts';
import { fleetStatusMarkdown } from '../../../report/fleet-status.ts';
import { type Rollout, type RolloutRow, rolloutMarkdown, rowDetails } from '../../../report/markdown/rollout.ts';
import type { FleetJob, TargetJob } from '../../engine/job.ts';
import { logText } from '../../workflow/log.ts';
import { reportFooter } from '../footer.ts';
import type { ApplyProgress } from '../outcome-comment.ts';
import { setAppliedOutput, type View, writeSummary } from '../outputs.ts';
import { failureIn, logResult, overrideLead } from '../result.ts';
import { failuresOf, setFleetOutputs, type TargetOutcome } from './outputs.ts';

/** One target's part in a rollout. It changes as the rollout goes. */
export interface RolloutTarget extends RolloutRow, ApplyProgress {
  job: FleetJob;
  /** Set if a later commit was deployed there before this run came to it. */
  isStale?: boolean;
}

export const CANCELLED = 'the run was cancelled';

/** The summary has 1 MiB for both. */
const ROLLOUT_BYTES = 700_000;
const STATUS_BYTES = 300_000;

export function logStart({ name }: RolloutTarget): void {
  logText(oneLine(`${name} starts.`));
}

/** Records how the target ended, and prints its log. */
export function endTarget(target: RolloutTarget, ending: Partial<RolloutTarget> & Pick<RolloutTarget, 'state'>): void {
  Object.assign(target, ending);
  const { job, state, result } = target;
  if (result) logResult(job, result);
  const details = rowDetails(target);
  job.log.flush(details ? `${state}, ${details}` : state);
}

export function endingOf(result: ResultDocument): Pick<RolloutTarget, 'state' | 'plan' | 'result' | 'error'> {
  const state = result.outcome === 'cancelled' ? 'failed' : result.outcome;
  return { state, plan: result.plan, result, error: failureIn(result) };
}

export function skipTarget(target: RolloutTarget, remark: string): void {
  endTarget(target, { state: 'skipped', remark });
}

export function rolloutView(step: TargetJob, rollout: Rollout, lead = overrideLead(step)): View {
  return (limit) => rolloutMarkdown(rollout, { limit, ...reportFooter(step.run, lead) });
}

/** A target that a rollback leaves alone has succeeded without a result. */
function outcomeOf({ state, ...target }: RolloutTarget): TargetOutcome {
  if (state === 'failed' || state === 'refused') return { ...target, outcome: state };
  return { ...target, outcome: state === 'succeeded' && target.result ? state : 'skipped' };
}

/** Returns the step's failures. A target that was skipped fails the step, even if no other has failed. */
export async function publishRollout(
  step: TargetJob,
  command: Rollout['command'],
  targets: RolloutTarget[],
): Promise<ErrorReport[]> {
  await setFleetOutputs(targets.map(outcomeOf));
  setAppliedOutput(targets.every(({ state }) => state === 'succeeded'));
  await writeSummary(rolloutView(step, { command, rows: targets }), ROLLOUT_BYTES);
  const code = step.signal.aborted ? 'cancelled' : 'not-green';
  const skipped = targets
    .filter(({ state }) => state === 'skipped')
    .map(({ job, remark }) => ({ job, error: { code, message: `skipped, since ${remark}.` } as const }));
  return failuresOf([...targets, ...skipped]);
}

export function publishStatuses(targets: TargetStatus[]): Promise<void> {
  const overflowAdvice = '`tazuna status --environments` has the rest.';
  return writeSummary((limit) => fleetStatusMarkdown({ targets }, { limit, overflowAdvice }), STATUS_BYTES);
}
