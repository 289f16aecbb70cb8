// Shows what an apply, rollback or destroy did.
import * as core from '@actions/core';
import type { ResultDocument } from '../model/documents.ts';
import type { ErrorReport } from '../model/errors.ts';
import { inlineText } from '../report/markdown/markup.ts';
import { resultMarkdown } from '../report/markdown/result.ts';
import { shorten } from '../report/printable.ts';
import { resultText } from '../report/text/result.ts';
import { reportEnding } from './comments/framing.ts';
import type { Job } from './job.ts';
import { logText, setPlanOutputs, writeSummary } from './workflow-output.ts';

const LONGEST_REASON = 1000;

export function resultView({ run, inputs }: Job, result: ResultDocument): (limit: number) => string {
  const reason = inputs.overrideReason && shorten(inputs.overrideReason, LONGEST_REASON);
  const lead = reason && inlineText(`Gates overridden by ${run.actor}: ${reason}`);
  return (limit) => resultMarkdown(result, { limit, ...reportEnding(run, { lead, digest: result.plan.digest }) });
}

/** Returns the step's failure, if it is one. */
export async function publishResult(job: Job, result: ResultDocument): Promise<ErrorReport | undefined> {
  const { command, outcome, plan, error } = result;
  await logText(resultText(result, { color: true }));
  await setPlanOutputs(plan, job.env);
  core.setOutput('applied', outcome === 'succeeded');
  await writeSummary(resultView(job, result));
  return outcome === 'succeeded' ? undefined : (error ?? { code: 'apply', message: `The ${command} ${outcome}.` });
}
