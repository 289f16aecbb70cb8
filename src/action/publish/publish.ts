// Shows what a command did. Only this folder writes comments, issues, statuses, deployments, summaries and outputs.
import { type ErrorReport, reportOf } from '../../base/errors.ts';
import type { CheckDocument, DriftDocument, PlanDocument, ResultDocument } from '../../contract/documents.ts';
import { checkMarkdown } from '../../report/markdown/check.ts';
import { configError } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { annotate } from '../workflow/log.ts';
import { publishDrift } from './drift.ts';
import { reportFooter } from './footer.ts';
import { type ApplyProgress, commentOnFailure, commentOnResult } from './outcome-comment.ts';
import { publishError, writeSummary } from './outputs.ts';
import { publishFailedPlan, publishPlan, publishPlanWithoutCluster } from './plan.ts';
import { publishResult } from './result.ts';

/** What a command did for one target. */
export type TargetResult = { job: TargetJob } & (
  | { kind: 'check'; document: CheckDocument }
  | { kind: 'drift'; document: DriftDocument }
  | { kind: 'plan'; document: PlanDocument }
  | { kind: 'plan-without-cluster'; notRendered?: string }
  | { kind: 'plan-failed'; error: ErrorReport }
  | { kind: 'result'; document: ResultDocument; progress?: ApplyProgress }
  | { kind: 'apply-failed'; error: ErrorReport; progress: ApplyProgress }
);

async function publishCheck(job: TargetJob, document: CheckDocument): Promise<ErrorReport | undefined> {
  await writeSummary((limit) => checkMarkdown(document, { limit, ...reportFooter(job.run) }));
  if (!document.ok) return reportOf(configError(job, document));
  annotate(document.problems);
  return undefined;
}

async function publishTarget(result: TargetResult): Promise<ErrorReport | undefined> {
  const { job } = result;
  switch (result.kind) {
    case 'check':
      return publishCheck(job, result.document);
    case 'drift':
      return publishDrift(job, result.document);
    case 'plan':
      return publishPlan(job, result.document);
    case 'plan-without-cluster':
      return publishPlanWithoutCluster(job, result.notRendered);
    case 'plan-failed':
      await publishFailedPlan(job, result.error);
      return publishError(result.error);
    case 'result': {
      const failure = await publishResult(job, result.document);
      if (result.progress) await commentOnResult(job, result.document, result.progress);
      return failure;
    }
    case 'apply-failed':
      await commentOnFailure(job, result.error, result.progress);
      return publishError(result.error);
  }
}

/** Returns the step's failure, if it has one. That is in the job summary already. */
export async function publish(result: TargetResult): Promise<ErrorReport[]> {
  const failure = await publishTarget(result);
  return failure ? [failure] : [];
}
