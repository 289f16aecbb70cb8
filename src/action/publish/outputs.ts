// The step's outputs and job summary.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as core from '@actions/core';
import type { ErrorReport } from '../../base/errors.ts';
import { heldManifests, type PlanDocument } from '../../contract/documents.ts';
import { withoutSharedForms } from '../../contract/shared-fingerprints.ts';
import { errorMarkdown } from '../../report/markdown/error.ts';
import { planText } from '../../report/text/plan.ts';
import { logText, makeTempFolder, warnOnFailure } from '../workflow/log.ts';

/** The runner drops a summary of more than 1 MiB. These limits leave room for an error after a full report. */
const SUMMARY_BYTES = 1_000_000;
const ERROR_SUMMARY_BYTES = 40_000;
const MOST_BYTES_PER_UNIT = 3;

/** Renders Markdown of at most `limit` UTF-16 units. */
export type View = (limit: number) => string;

export async function writeSummary(view: View, bytes = SUMMARY_BYTES): Promise<void> {
  const whole = view(bytes);
  const text = Buffer.byteLength(whole) <= bytes ? whole : view(Math.floor(bytes / MOST_BYTES_PER_UNIT));
  await warnOnFailure(core.summary.addRaw(`${text}\n\n`).write());
}

export async function publishError(error: ErrorReport): Promise<ErrorReport> {
  await writeSummary((limit) => errorMarkdown(error, { limit, title: 'Tazuna failed' }), ERROR_SUMMARY_BYTES);
  return error;
}

export function setAppliedOutput(applied: boolean): void {
  core.setOutput('applied', applied);
}

export function setHeldOutput(names: string[]): void {
  core.setOutput('held', names);
}

export async function setPlanFileOutput(document: object): Promise<void> {
  const file = join(await makeTempFolder(), 'plan.json');
  await writeFile(file, `${JSON.stringify(document, null, 2)}\n`);
  core.setOutput('plan-file', file);
}

export async function setPlanOutputs(plan: PlanDocument): Promise<void> {
  await setPlanFileOutput(withoutSharedForms(plan));
  core.setOutput('has-changes', plan.hasChanges);
  core.setOutput('plan-digest', plan.digest);
  core.setOutput('summary', plan.summary);
  setHeldOutput(heldManifests(plan));
}

export async function logPlanAndSetOutputs(plan: PlanDocument): Promise<void> {
  logText(planText(plan, { color: true }));
  await setPlanOutputs(plan);
}
