// Shows what an apply, rollback or destroy did.

import * as core from '@actions/core';
import { enumerate } from '../../base/enumerate.ts';
import type { ErrorReport } from '../../base/errors.ts';
import { oneLine, shorten } from '../../base/printable.ts';
import { heldManifests, type ResultDocument } from '../../contract/documents.ts';
import { describeRef } from '../../objects/object.ts';
import { holdWarnings } from '../../report/holds.ts';
import { inlineText } from '../../report/markdown/markup.ts';
import { resultMarkdown } from '../../report/markdown/result.ts';
import { resultText } from '../../report/text/result.ts';
import { healthNoticesOf } from '../../report/wording.ts';
import type { TargetJob } from '../engine/job.ts';
import { logText } from '../workflow/log.ts';
import { reportFooter } from './footer.ts';
import { setAppliedOutput, setHeldOutput, setPlanOutputs, type View, writeSummary } from './outputs.ts';

const LONGEST_REASON = 1000;
const MOST_NAMED = 5;

export function resultView({ run, inputs }: TargetJob, result: ResultDocument): View {
  const reason = inputs.overrideReason && shorten(inputs.overrideReason, LONGEST_REASON);
  const lead = reason && inlineText(`Gates overridden by ${run.actor}: ${reason}`);
  return (limit) => resultMarkdown(result, { limit, ...reportFooter(run, lead, result.plan.digest) });
}

/** Returns the step's failure, unless the run succeeded. */
export async function publishResult(job: TargetJob, result: ResultDocument): Promise<ErrorReport | undefined> {
  const { command, outcome, plan, error } = result;
  await logText(resultText(result, { color: true }));
  for (const { title, notices } of healthNoticesOf(result)) {
    const named = notices.map(({ object, reason }) => `${describeRef(object)} (${shorten(reason, LONGEST_REASON)})`);
    core.warning(oneLine(`${title}: ${enumerate(named, MOST_NAMED)}`));
  }
  for (const message of holdWarnings(result)) core.warning(oneLine(message));
  await setPlanOutputs(plan);
  setHeldOutput(heldManifests(result));
  setAppliedOutput(outcome === 'succeeded');
  await writeSummary(resultView(job, result));
  return outcome === 'succeeded' ? undefined : (error ?? { code: 'apply', message: `The ${command} ${outcome}.` });
}
