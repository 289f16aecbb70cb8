import * as core from '@actions/core';
import type { DriftDocument } from '../../contract/documents.ts';
import { driftMarkdown } from '../../report/markdown/drift.ts';
import type { MarkdownOptions } from '../../report/markdown/fit.ts';
import { driftText } from '../../report/text/drift.ts';
import type { TargetJob } from '../engine/job.ts';
import { FLEET, markedPosts, markerOf, postAt } from '../github/marker.ts';
import { closeIssue, listOwnOpenIssues, POST_LIMIT, writeIssue } from '../github/posts.ts';
import { logText, warnOnFailure } from '../workflow/log.ts';
import { reportFooter } from './footer.ts';
import { writeSummary } from './outputs.ts';

const LONGEST_TITLE = 256;
const ADVICE = 'Undo the edits, or put them in a pull request. This issue closes when the drift is gone';

/** What a step found, on one target or on a fleet. */
interface DriftReport {
  /** For the issue's marker. */
  target: string;
  /** For the issue's title. */
  place: string;
  hasDrift: boolean;
  /** Set if a target could not be checked, so that no drift proves nothing. */
  isIncomplete?: boolean;
  markdown(options: MarkdownOptions): string;
}

async function syncIssue({ github, identity, run }: TargetJob, drift: DriftReport): Promise<void> {
  const address = { slot: identity.slot, step: identity.step, target: drift.target };
  // A fleet's marker does not name its clusters. Only the step tells apart two fleets with the same inputs.
  const issues = markedPosts(await listOwnOpenIssues(github), 'drift').filter(
    (issue) => drift.target !== FLEET || issue.address.step === identity.step,
  );
  const existing = postAt(issues, address);
  const marker = markerOf('drift', address, { format: 1 });
  const footer = reportFooter(run, drift.hasDrift ? ADVICE : undefined);
  const body = marker + drift.markdown({ limit: POST_LIMIT - marker.length, ...footer });
  if (drift.hasDrift) {
    const title = `Drift in ${drift.place}${identity.label && ` (${identity.label})`}`;
    core.setOutput('comment-url', await writeIssue(github, title.slice(0, LONGEST_TITLE), body, existing));
  } else if (existing) {
    await closeIssue(github, existing, body);
  }
}

/** Drift does not fail the step. Failing to open or update the issue that reports it does. */
export async function reportDrift(job: TargetJob, drift: DriftReport): Promise<void> {
  core.setOutput('has-changes', drift.hasDrift);
  await writeSummary((limit) => drift.markdown({ limit, ...reportFooter(job.run) }));
  if (!job.inputs.comment || job.run.pullRequest || (drift.isIncomplete && !drift.hasDrift)) return;
  const syncing = syncIssue(job, drift);
  await (drift.hasDrift ? syncing : warnOnFailure(syncing));
}

export async function publishDrift(job: TargetJob, document: DriftDocument): Promise<undefined> {
  const { target, hasDrift } = document;
  logText(driftText(document, { color: true }));
  if (hasDrift) core.warning('The cluster has drifted from what was last applied.');
  const markdown = (options: MarkdownOptions): string => driftMarkdown(document, options);
  await reportDrift(job, { target: target.id, place: target.context, hasDrift, markdown });
}
