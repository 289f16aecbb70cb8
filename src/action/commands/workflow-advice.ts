// Rewrites the engine's errors for someone who runs a workflow, and adds the command that recovers from each.
import type { ErrorReport } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import { inWorkflowTerms } from '../engine/workflow-terms.ts';
import type { GateRefusal, GateResult } from '../gates/evaluate.ts';
import { causesInChanges, UNKNOWN_CAUSE } from '../gates/refusal-causes.ts';
import { type RecoveryJob, rollbackCommand, withApplyCommand } from './recovery-command.ts';

/** The reader replaces this word with the reason for an override. */
const OVERRIDE = { 'override-reason': 'REASON' };

export function exceededLimits({ error }: ResultDocument): boolean {
  return error?.code === 'not-reviewed' || error?.code === 'destructive';
}

/** Adds the command that overrides the gates to an error whose remedy announces it. */
export function withOverrideCommand(error: ErrorReport, job: RecoveryJob): ErrorReport {
  return { ...error, remedy: withApplyCommand(error.remedy ?? '', job, OVERRIDE) };
}

function gateError({ recovery, ...refusal }: GateRefusal, result: ResultDocument, job: RecoveryJob): ErrorReport {
  const causes = causesInChanges(result.unreviewed, job.inputs.images);
  const message =
    causes.length > 0 ? [refusal.message.replace(` ${UNKNOWN_CAUSE}`, ''), ...causes].join(' ') : refusal.message;
  if (!recovery) return { ...refusal, message };
  const given = { 'plan-digest': result.plan.digest, ...(recovery === 'override' && OVERRIDE) };
  return { ...refusal, message, remedy: withApplyCommand(refusal.remedy ?? '', job, given) };
}

function digestError(error: ErrorReport, digest: string, given: string, job: RecoveryJob): ErrorReport {
  const { images, overrideReason } = job.inputs;
  const hint = images.length > 0 ? 'had other images' : 'had images, which this job lacks';
  const message =
    `The plan's digest is ${digest}, not ${given}. The cluster or the branch has changed since, or the job that gave ` +
    `the digest ${hint}, or was for another environment.`;
  const advice =
    "Give this job the same inputs as that one, or rerun that one. Or read the plan in this job's log, and apply it:";
  const remedy = withApplyCommand(advice, job, { 'plan-digest': digest, ...(overrideReason && OVERRIDE) });
  return { ...error, message, remedy };
}

/** A policy, a freeze or another check denied the plan. The digest limits the override to the plan that was read. */
function denialError(error: ErrorReport, digest: string, job: RecoveryJob): ErrorReport {
  const advice = `${error.remedy} This command does that, with your reason in place of REASON:`;
  return { ...error, remedy: withApplyCommand(advice, job, { 'plan-digest': digest, ...OVERRIDE }) };
}

/** Says how to go back after an apply that changed something and then failed. */
function withWayBack(error: ErrorReport, result: ResultDocument, job: RecoveryJob): ErrorReport {
  const { rollbackTargets = [], rollbacks, steps } = result;
  if (!steps.some(({ outcome, action }) => outcome === 'done' && action !== 'wait') && rollbackTargets.length === 0) {
    return error;
  }
  const restored = rollbacks.filter((rollback) => rollback.error === undefined).map(({ manifest }) => manifest);
  const commands = rollbackTargets
    .filter(({ manifest }) => !restored.includes(manifest))
    .map(({ manifest, revision }) => rollbackCommand(job, manifest, { revision: String(revision) }));
  const revert =
    restored.length > 0 ? 'The branch still has the change: fix it or revert it' : 'To go back, revert the change';
  const advice = `${revert} in a pull request.${commands.length > 0 ? ' Or roll back now:' : ''}`;
  return { ...error, remedy: [[error.remedy, advice].filter(Boolean).join(' '), ...commands].join('\n') };
}

function applyError(error: ErrorReport, result: ResultDocument, gates: GateResult, job: RecoveryJob): ErrorReport {
  const { refusal, limits } = gates;
  if (error.code === 'not-reviewed' && limits.digest) return digestError(error, result.plan.digest, limits.digest, job);
  if (refusal && exceededLimits(result)) return gateError(refusal, result, job);
  if (result.outcome !== 'refused') return withWayBack(inWorkflowTerms(error), result, job);
  if (error.code === result.plan.refusal?.code) return denialError(error, result.plan.digest, job);
  if (error.code !== 'superseded' && !exceededLimits(result)) return inWorkflowTerms(error);
  const remedy = job.inputs.overrideReason
    ? 'Running this job again would replace that commit. To keep it, start a new run from the branch.'
    : 'The cluster kept changing while the gates were evaluated. Run the job again.';
  return { ...error, remedy };
}

export function withApplyAdvice(result: ResultDocument, gates: GateResult, job: RecoveryJob): ResultDocument {
  return result.error ? { ...result, error: applyError(result.error, result, gates, job) } : result;
}

export function withRollbackAdvice(result: ResultDocument, manifest: string, job: RecoveryJob): ResultDocument {
  const { error } = result;
  if (error?.code !== 'destructive') return { ...result, error: error && inWorkflowTerms(error) };
  const command = rollbackCommand(job, manifest, { revision: job.inputs.revision, ...OVERRIDE });
  return {
    ...result,
    error: { ...error, remedy: `To allow that, run this with your reason in place of REASON:\n${command}` },
  };
}
