// Shows what an apply, rollback or destroy did.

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
import { reportFooter } from './footer.ts';
import { setAppliedOutput, setHeldOutput, setPlanOutputs, type View, writeSummary } from './outputs.ts';

const LONGEST_REASON = 1000;
const MOST_NAMED = 5;

/** The start of a report's footer, if the gates were overridden. */
export function overrideLead({ run, inputs }: TargetJob): string | undefined {
  const reason = inputs.overrideReason && shorten(inputs.overrideReason, LONGEST_REASON);
  return reason && inlineText(`Gates overridden by ${run.actor}: ${reason}`);
}

export function resultView(job: TargetJob, result: ResultDocument): View {
  return (limit) => resultMarkdown(result, { limit, ...reportFooter(job.run, overrideLead(job), result.plan.digest) });
}

export function logResult({ log }: TargetJob, result: ResultDocument): void {
  log.print(resultText(result, { color: true }));
  for (const { title, notices } of healthNoticesOf(result)) {
    const named = notices.map(({ object, reason }) => `${describeRef(object)} (${shorten(reason, LONGEST_REASON)})`);
    log.warn(oneLine(`${title}: ${enumerate(named, MOST_NAMED)}`));
  }
  for (const message of holdWarnings(result)) log.warn(oneLine(message));
}

export function failureIn({ command, outcome, error }: ResultDocument): ErrorReport | undefined {
  return outcome === 'succeeded' ? undefined : (error ?? { code: 'apply', message: `The ${command} ${outcome}.` });
}

/** Returns the step's failure, unless the run succeeded. */
export async function publishResult(job: TargetJob, result: ResultDocument): Promise<ErrorReport | undefined> {
  logResult(job, result);
  await setPlanOutputs(result.plan);
  setHeldOutput(heldManifests(result));
  setAppliedOutput(result.outcome === 'succeeded');
  await writeSummary(resultView(job, result));
  return failureIn(result);
}
