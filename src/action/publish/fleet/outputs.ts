// The outputs and the failures of a step with several targets.
import * as core from '@actions/core';
import { sumBy } from 'es-toolkit';
import { enumerate } from '../../../base/enumerate.ts';
import type { ErrorReport } from '../../../base/errors.ts';
import { groupBy } from '../../../base/group-by.ts';
import {
  CHANGE_ACTIONS,
  DOCUMENT_FORMAT,
  heldManifests,
  type PlanDocument,
  type ResultDocument,
} from '../../../contract/documents.ts';
import { withoutSharedForms } from '../../../contract/shared-fingerprints.ts';
import type { FleetJob } from '../../engine/job.ts';
import { fleetDigest } from '../../workflow/fleet-digest.ts';
import { setHeldOutput, setPlanFileOutput } from '../outputs.ts';

export interface TargetOutcome {
  job: FleetJob;
  outcome: 'planned' | 'succeeded' | 'failed' | 'refused' | 'skipped';
  plan?: PlanDocument;
  result?: ResultDocument;
  hasDrift?: boolean;
  error?: ErrorReport;
}

function placeOf({ inputs, environment }: FleetJob): { file: string; environment: string | null } {
  return { file: inputs.file, environment: environment ?? null };
}

export function setTargetsOutput(targets: TargetOutcome[]): void {
  const entries = targets.map(({ job, outcome, plan, hasDrift }) => ({
    ...placeOf(job),
    outcome,
    hasChanges: plan?.hasChanges ?? hasDrift ?? null,
    summary: plan?.summary ?? null,
    digest: plan?.digest ?? null,
  }));
  core.setOutput('targets', entries);
}

/** Undefined unless every target has a plan. */
export function digestOf(targets: TargetOutcome[]): string | undefined {
  const plans = targets.flatMap(({ job, plan }) => (plan ? [{ job, digest: plan.digest }] : []));
  return plans.length === targets.length ? fleetDigest(plans) : undefined;
}

export async function setFleetOutputs(targets: TargetOutcome[]): Promise<void> {
  setTargetsOutput(targets);
  const planned = targets.flatMap(({ job, plan, result }) => (plan ? [{ job, plan, result }] : []));
  if (planned.length === 0) return;
  const digest = digestOf(targets);
  const counts = [...CHANGE_ACTIONS, 'unchanged' as const].map((name) => [
    name,
    sumBy(planned, ({ plan }) => plan.summary[name]),
  ]);
  const plans = planned.map(({ job, plan }) => ({ ...placeOf(job), plan: withoutSharedForms(plan) }));
  await setPlanFileOutput({ formatVersion: DOCUMENT_FORMAT, kind: 'fleet-plan', digest, targets: plans });
  core.setOutput(
    'has-changes',
    planned.some(({ plan }) => plan.hasChanges),
  );
  if (digest) core.setOutput('plan-digest', digest);
  core.setOutput('summary', Object.fromEntries(counts));
  setHeldOutput([...new Set(planned.flatMap(({ plan, result }) => heldManifests(result ?? plan)))]);
}

/** Each error once, after the names of the targets that have it. The runner keeps only ten annotations. */
export function failuresOf(targets: Pick<TargetOutcome, 'job' | 'error'>[]): ErrorReport[] {
  const failed = targets.flatMap(({ job, error }) => (error ? [{ name: job.name, error }] : []));
  return [...groupBy(failed, ({ error }) => JSON.stringify(error)).values()].flatMap((alike) =>
    alike
      .slice(0, 1)
      .map(({ error }) => ({ ...error, message: `${enumerate(alike.map(({ name }) => name))}: ${error.message}` })),
  );
}
