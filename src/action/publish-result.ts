// Shows what an apply, rollback or destroy did.
import * as core from '@actions/core';
import type { ResultDocument } from '../model/documents.ts';
import { enumerate } from '../model/enumerate.ts';
import type { ErrorReport } from '../model/errors.ts';
import { describeRef } from '../model/object.ts';
import { healthNoticesOf } from '../report/health-notices.ts';
import { inlineText } from '../report/markdown/markup.ts';
import { resultMarkdown } from '../report/markdown/result.ts';
import { oneLine, shorten } from '../report/printable.ts';
import { resultText } from '../report/text/result.ts';
import { reportEnding } from './comments/framing.ts';
import type { Job } from './job.ts';
import { logText, setPlanOutputs, writeSummary } from './workflow-output.ts';

const LONGEST_REASON = 1000;
const MOST_NAMED = 5;

export function resultView({ run, inputs }: Job, result: ResultDocument): (limit: number) => string {
  const reason = inputs.overrideReason && shorten(inputs.overrideReason, LONGEST_REASON);
  const lead = reason && inlineText(`Gates overridden by ${run.actor}: ${reason}`);
  return (limit) => resultMarkdown(result, { limit, ...reportEnding(run, { lead, digest: result.plan.digest }) });
}

/** Returns the step's failure, if it is one. */
export async function publishResult(job: Job, result: ResultDocument): Promise<ErrorReport | undefined> {
  const { command, outcome, plan, error } = result;
  await logText(resultText(result, { color: true }));
  for (const { title, notices } of healthNoticesOf(result)) {
    const named = notices.map(({ object, reason }) => `${describeRef(object)} (${shorten(reason, LONGEST_REASON)})`);
    core.warning(oneLine(`${title}: ${enumerate(named, MOST_NAMED)}`));
  }
  await setPlanOutputs(plan, job.env);
  core.setOutput('applied', outcome === 'succeeded');
  await writeSummary(resultView(job, result));
  return outcome === 'succeeded' ? undefined : (error ?? { code: 'apply', message: `The ${command} ${outcome}.` });
}
