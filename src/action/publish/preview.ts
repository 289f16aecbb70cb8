// Shows what became of previews: one comment for each pull request, a transient deployment, the summary and the outputs.
import * as core from '@actions/core';
import { isEqual } from 'es-toolkit';
import * as z from 'zod';
import type { ErrorReport } from '../../base/errors.ts';
import { oneLine } from '../../base/printable.ts';
import { inlineText } from '../../report/markdown/markup.ts';
import {
  absenceMarkdown,
  endMarkdown,
  type PreviewOutcome,
  previewHealthOf,
  previewMarkdown,
  removalMarkdown,
} from '../../report/markdown/preview.ts';
import { planText } from '../../report/text/plan.ts';
import { resultText } from '../../report/text/result.ts';
import type { TargetJob } from '../engine/job.ts';
import { type Due, wasKept } from '../gates/preview.ts';
import { failedAs } from '../github/client.ts';
import { type MarkedPost, markedPosts, markerOf } from '../github/marker.ts';
import { listOwnComments, POST_LIMIT, type Post, writeComment } from '../github/posts.ts';
import { previewTask, retireDeployments } from '../github/preview-deployments.ts';
import type { PullRequest } from '../github/pull-requests.ts';
import { createDeployment, setDeploymentStatus } from '../github/statuses.ts';
import { shortHash } from '../workflow/identity.ts';
import { logText, warn, warnOnFailure } from '../workflow/log.ts';
import { setAppliedOutput, setPlanOutputs, type View, writeSummary } from './outputs.ts';

export interface PreviewDeploy extends PreviewOutcome {
  /** As it was when the deploy had ended. */
  pull: PullRequest;
}

/** `pull` is absent if there is no one to tell. */
export type Removed = Due & { pull?: PullRequest };

export interface PreviewResult {
  deploy?: PreviewDeploy;
  removed: Removed[];
  /** The pull request should have no preview, and has none. */
  absent?: { pull: PullRequest; reason: string };
  /** What the step did not do. */
  notice?: string;
}

/** A sweep's summary has a part for each preview. */
const REMOVAL_SUMMARY_BYTES = 4000;

const markerSchema = z.object({ file: z.string(), namespace: z.string().optional(), commit: z.string().optional() });
/** `commit` is absent once the comment says that the preview has ended. */
type Marker = z.infer<typeof markerSchema>;
type Comment = MarkedPost & { marker: Marker };

/** The same for the deploy, the close and the sweep, which may be different jobs. */
function slotOf({ environment, context, inputs }: TargetJob): string {
  return shortHash([environment, context ?? '', inputs.instance ?? 'null']);
}

/** Found by its namespace or by the file, since a pull request may rename either. */
function commentIn(job: TargetJob, comments: Post[], namespace?: string, byFile = true): Comment | undefined {
  const posts = markedPosts(comments, 'preview').flatMap((post) => {
    const marker = markerSchema.safeParse(post.data).data;
    return marker && post.address.slot === slotOf(job) ? { ...post, marker } : [];
  });
  const file = shortHash(job.inputs.file);
  return (
    posts.findLast(({ marker }) => namespace && marker.namespace === namespace) ??
    posts.findLast(({ marker }) => byFile && marker.file === file)
  );
}

async function comment(
  job: TargetJob,
  pull: PullRequest,
  data: Omit<Marker, 'file'>,
  view: View,
  existing?: MarkedPost,
): Promise<void> {
  if (!job.inputs.comment) return;
  const address = { slot: slotOf(job), step: job.identity.step };
  const marker = markerOf('preview', address, { format: 1, file: shortHash(job.inputs.file), ...data });
  core.setOutput(
    'comment-url',
    await writeComment(job.github, pull.number, marker + view(POST_LIMIT - marker.length), existing),
  );
}

function footerOf({ run }: TargetJob): { footer: string; overflowAdvice: string } {
  return {
    footer: `[run](${run.url})`,
    overflowAdvice: `The [run](${run.url}) has the rest, in its summary and its log.`,
  };
}

/** Previews record deployments unasked, so a job without the permission is warned only if it sets `deployment`. */
async function inDeployments(job: TargetJob, work: Promise<void>): Promise<void> {
  await work.catch((thrown: unknown) => {
    if (job.deployment || !failedAs('forbidden', thrown)) warn(thrown);
    else core.info("No deployment is recorded, because the job's permissions lack `deployments: write`.");
  });
}

async function recordDeployment(job: TargetJob, deploy: PreviewDeploy, namespace: string): Promise<void> {
  const { github, run, deployment, environment = '' } = job;
  const health = previewHealthOf(deploy);
  const id = await createDeployment(github, {
    sha: deploy.commit,
    environment: deployment ?? environment,
    task: previewTask(namespace),
    description: `Preview of #${deploy.pull.number} in ${namespace}`,
    transient: true,
  });
  const where = { deployment_id: id, log_url: run.url, environment_url: deploy.url };
  await setDeploymentStatus(github, where, {
    state: health === 'healthy' ? 'success' : 'failure',
    description: `Preview: ${health}`,
  });
  await retireDeployments(github, { namespace, before: id, logUrl: run.url }, 'A later deploy replaced it');
}

async function publishDeploy(job: TargetJob, deploy: PreviewDeploy): Promise<void> {
  const { pull, commit, namespace, url, result } = deploy;
  const health = previewHealthOf(deploy);
  if (result) {
    logText(planText(result.plan, { color: true, destructiveAllowed: true }));
    await setPlanOutputs(result.plan);
    logText(resultText(result, { color: true }));
    setAppliedOutput(result.outcome === 'succeeded');
  }
  if (health === 'not healthy') core.warning('The preview is deployed, but not healthy. The summary says why.');
  const view: View = (limit) => previewMarkdown(deploy, { limit, ...footerOf(job) });
  await writeSummary(view);
  const hasWritten = namespace !== undefined && health !== 'not deployed';
  if (hasWritten) {
    core.setOutput('preview-namespace', namespace);
    core.setOutput('preview-url', url ?? '');
  }
  const existing = commentIn(job, pull.ownComments, namespace);
  // The run for the newer commit has already reported.
  if (commit !== pull.head && existing?.marker.commit === pull.head) return;
  await warnOnFailure(
    comment(job, pull, { namespace: namespace ?? existing?.marker.namespace, commit }, view, existing),
  );
  if (hasWritten) await inDeployments(job, recordDeployment(job, deploy, namespace));
}

/**
 * Reads the comment again, because a removal can take minutes. It is `isOvertaken` if a deploy has written it since
 * `pull` was read, and must then be left alone.
 */
async function currentComment(
  job: TargetJob,
  { entry, pull }: Removed,
): Promise<{ existing?: Comment; isOvertaken: boolean }> {
  if (!pull || !job.inputs.comment) return { isOvertaken: false };
  const comments = (await listOwnComments(job.github, pull.number).catch(warn)) ?? pull.ownComments;
  const [before, existing] = [pull.ownComments, comments].map((all) =>
    commentIn(job, all, entry.namespace, !entry.stray),
  );
  return { existing, isOvertaken: existing?.marker.commit !== undefined && !isEqual(before, existing) };
}

function retireAll(job: TargetJob, namespace: string): Promise<void> {
  return inDeployments(
    job,
    retireDeployments(job.github, { namespace, logUrl: job.run.url }, 'The preview was removed'),
  );
}

/**
 * Call it before the removal. After a kill, no later run may find the namespace, and so know of this preview.
 * What it writes must therefore stay true if nothing follows.
 */
export async function announceRemoval(job: TargetJob, removed: Removed): Promise<void> {
  const { entry, reason, pull } = removed;
  const { existing, isOvertaken } = await currentComment(job, removed);
  if (isOvertaken) return;
  const view: View = (limit) => endMarkdown(entry, reason, { limit, ...footerOf(job) });
  if (pull && existing) await warnOnFailure(comment(job, pull, { namespace: entry.namespace }, view, existing));
  await retireAll(job, entry.namespace);
}

function failureOfRemoval(removed: Removed): ErrorReport | undefined {
  return wasKept(removed) ? undefined : removed.entry.error;
}

async function publishRemoval(job: TargetJob, removed: Removed): Promise<void> {
  const { entry, reason, pull } = removed;
  const { namespace, error, hookFailure } = entry;
  if (!error) core.info(oneLine(`Removed ${namespace}, because ${reason}.`));
  if (hookFailure) core.warning(oneLine(`The uninstall of ${namespace} failed: ${hookFailure}`));
  const view: View = (limit) => removalMarkdown(entry, reason, { limit, ...footerOf(job) });
  await writeSummary(view, REMOVAL_SUMMARY_BYTES);
  const { existing, isOvertaken } = await currentComment(job, removed);
  // A pull request that never heard of its preview, such as one made from a laptop, is told only of a failure.
  if (!pull || isOvertaken || !(existing || failureOfRemoval(removed))) return;
  // A preview that is still there keeps its commit, so that the run that finds it gone still says so.
  await warnOnFailure(comment(job, pull, { namespace, commit: error && entry.commit }, view, existing));
}

/** Corrects what a failed deploy, or a removal that was stuck, has left on the pull request. */
async function publishAbsence(job: TargetJob, { pull, reason }: NonNullable<PreviewResult['absent']>): Promise<void> {
  const existing = commentIn(job, pull.ownComments);
  if (existing?.marker.commit === undefined) return;
  const { namespace } = existing.marker;
  const view: View = (limit) => absenceMarkdown(reason, { limit, ...footerOf(job) });
  await warnOnFailure(comment(job, pull, { namespace }, view, existing));
  if (namespace) await retireAll(job, namespace);
}

/** Returns the step's failures. They are in the job summary already. */
export async function publishPreviews(
  job: TargetJob,
  { deploy, removed, absent, notice }: PreviewResult,
): Promise<ErrorReport[]> {
  for (const one of removed) await publishRemoval(job, one);
  if (absent) await publishAbsence(job, absent);
  if (deploy) await publishDeploy(job, deploy);
  if (notice) {
    core.info(oneLine(notice));
    await writeSummary(() => inlineText(notice));
  }
  return [deploy?.error, ...removed.map(failureOfRemoval)].filter((error) => error !== undefined);
}
