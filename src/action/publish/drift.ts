import * as core from '@actions/core';
import type { DriftDocument } from '../../contract/documents.ts';
import { driftMarkdown } from '../../report/markdown/drift.ts';
import { driftText } from '../../report/text/drift.ts';
import type { TargetJob } from '../engine/job.ts';
import { markedPosts, markerOf, postAt } from '../github/marker.ts';
import { closeIssue, listOwnOpenIssues, POST_LIMIT, writeIssue } from '../github/posts.ts';
import { logText, warnOnFailure } from '../workflow/log.ts';
import { reportFooter } from './footer.ts';
import { writeSummary } from './outputs.ts';

const LONGEST_TITLE = 256;
const ADVICE = 'Undo the edits, or put them in a pull request. This issue closes when the drift is gone';

async function syncIssue({ github, identity, run }: TargetJob, drift: DriftDocument): Promise<void> {
  const address = { slot: identity.slot, step: identity.step, target: drift.target.id };
  const existing = postAt(markedPosts(await listOwnOpenIssues(github), 'drift'), address);
  const marker = markerOf('drift', address, { format: 1 });
  const footer = reportFooter(run, drift.hasDrift ? ADVICE : undefined);
  const body = marker + driftMarkdown(drift, { limit: POST_LIMIT - marker.length, ...footer });
  if (drift.hasDrift) {
    const title = `Drift in ${drift.target.context}${identity.label && ` (${identity.label})`}`;
    core.setOutput('comment-url', await writeIssue(github, title.slice(0, LONGEST_TITLE), body, existing));
  } else if (existing) {
    await closeIssue(github, existing, body);
  }
}

/** Drift does not fail the step. Failing to open or update the issue that reports it does. */
export async function publishDrift(job: TargetJob, document: DriftDocument): Promise<undefined> {
  await logText(driftText(document, { color: true }));
  core.setOutput('has-changes', document.hasDrift);
  await writeSummary((limit) => driftMarkdown(document, { limit, ...reportFooter(job.run) }));
  if (document.hasDrift) core.warning('The cluster has drifted from what was last applied.');
  if (!job.inputs.comment || job.run.pullRequest) return;
  const syncing = syncIssue(job, document);
  await (document.hasDrift ? syncing : warnOnFailure(syncing));
}
