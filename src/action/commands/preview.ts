// `command: preview`: brings one pull request's preview in line with it, or sweeps all previews.
import * as core from '@actions/core';
import { uniqBy } from 'es-toolkit';
import { TazunaError } from '../../base/errors.ts';
import { oneLine } from '../../base/printable.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { PreviewsDocument } from '../../contract/previews.ts';
import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { checkedOutCommit } from '../gates/checkout.ts';
import { dueOnDeploy, dueOnEvent, dueOnSweep, labelOf, wasKept, whyUnwanted } from '../gates/preview.ts';
import { ifFound } from '../github/client.ts';
import { type PullRequest, readPullRequest } from '../github/pull-requests.ts';
import { announceRemoval, type PreviewDeploy, type PreviewResult, type Removed } from '../publish/preview.ts';
import { shortSha, type WorkflowRun } from '../workflow/event.ts';
import { failureOf, warn } from '../workflow/log.ts';

type EventPullRequest = NonNullable<WorkflowRun['pullRequest']>;
type Outcome = Omit<PreviewResult, 'removed'>;

/** How often a run starts over because the pull request, or another run, has moved meanwhile. */
const MOST_ATTEMPTS = 4;

async function list(engine: Engine, name?: string): Promise<PreviewsDocument> {
  const listing = await engine.listPreviews(name);
  const { fileFault, context } = listing;
  if (fileFault)
    core.warning(oneLine(`Previews are looked for in context "${context}" without the file's settings: ${fileFault}.`));
  return listing;
}

async function remove(job: TargetJob, engine: Engine, due: Removed[]): Promise<Removed[]> {
  if (due.length === 0) return [];
  for (const one of due) await announceRemoval(job, one);
  const { previews } = await engine.removePreviews(due.map(({ entry }) => entry));
  return due.map((one) => ({
    ...one,
    // One that is no longer listed was removed by another run.
    entry: previews.find(({ namespace }) => namespace === one.entry.namespace) ?? { ...one.entry, status: 'removed' },
  }));
}

/** Asks GitHub about every preview before it removes any, so that a failure there removes nothing. */
async function sweep(job: TargetJob): Promise<PreviewResult> {
  const engine = await Engine.open(job);
  const { previews } = await list(engine);
  const due = [];
  for (const entry of previews) {
    const pull = await ifFound(readPullRequest(job.github, Number(entry.name.replace('pr-', ''))));
    if (!pull) core.warning(`GitHub knows no pull request for ${entry.namespace}, so only its ttl can remove it.`);
    const one = dueOnSweep(entry, pull);
    if (one) due.push({ ...one, pull });
  }
  const removed = await remove(job, engine, due);
  const staying = previews.length - removed.filter((one) => !wasKept(one)).length;
  return { removed, notice: `${staying} of ${previews.length} previews stay.` };
}

async function whyNotDeploy(
  { run }: TargetJob,
  { head }: EventPullRequest,
  pull: PullRequest,
): Promise<string | undefined> {
  if (pull.head !== head) return `the pull request has moved on to ${shortSha(pull.head)}`;
  if (run.pullRequest?.state !== 'open') return 'this run is for an earlier close of the pull request';
  const hasOtherCode = run.event === 'pull_request_target' && (await checkedOutCommit()) !== head;
  return hasOtherCode ? "pull_request_target has not checked out the pull request's commit" : undefined;
}

/** Adds to `removed` as it goes, since the deploy may throw afterwards. */
async function deploy(
  job: TargetJob,
  pull: PullRequest,
  listing: PreviewsDocument,
  removed: Removed[],
): Promise<ResultDocument> {
  const name = `pr-${pull.number}`;
  const engine = await Engine.openForRendering({ ...job, run: { ...job.run, commit: pull.head } });
  removed.push(...(await remove(job, engine, dueOnDeploy(listing))));
  const current = listing.previews.find(
    ({ namespace, status }) => namespace === listing.configured?.namespace && status === 'active',
  );
  return engine.apply({ preview: name, allowDestructive: true, ifDeployed: current?.commit ? [current.commit] : [] });
}

/** A run that cannot reach the cluster cannot know the label, so it tells an open pull request in any case. */
async function unlisted(job: TargetJob, event: EventPullRequest, thrown: unknown): Promise<Outcome> {
  const error = failureOf(thrown, job.signal);
  if (error.code === 'no-cluster' && event.restricted)
    return { notice: "Nothing is deployed, because Dependabot's runs get no secrets and so have no cluster." };
  const pull = await readPullRequest(job.github, event.number).catch(() => undefined);
  if (!pull?.open) throw thrown;
  return { deploy: { pull, commit: event.head, error } };
}

/**
 * The cluster is read before GitHub, and the engine deploys or removes only if the preview is still as it was read.
 * So of two runs, the one that asked GitHub later wins. Undefined if the run must look again.
 */
async function reconcileOnce(
  job: TargetJob,
  engine: Engine,
  event: EventPullRequest,
  removed: Removed[],
): Promise<Outcome | undefined> {
  let listing: PreviewsDocument;
  try {
    listing = await list(engine, `pr-${event.number}`);
  } catch (thrown) {
    return unlisted(job, event, thrown);
  }
  const pull = await readPullRequest(job.github, event.number);
  const due = dueOnEvent(listing, pull).map((one) => ({ ...one, pull }));
  const removals = await remove(job, engine, due);
  removed.push(...removals);
  if (removals.some(wasKept)) return undefined;
  const unwanted = whyUnwanted(pull, labelOf(listing));
  const reason = unwanted ?? (await whyNotDeploy(job, event, pull));
  const absent =
    unwanted && listing.configured && listing.previews.length === 0 ? { pull, reason: unwanted } : undefined;
  if (reason) return { absent, notice: `Nothing is deployed, because ${reason}.` };
  const deployed = await deployAndRecheck(job, pull, listing, removed);
  const isOutdated = deployed.error?.code === 'superseded' || whyUnwanted(deployed.pull, labelOf(listing));
  return isOutdated ? undefined : { deploy: deployed };
}

async function reconcile(job: TargetJob, event: EventPullRequest): Promise<PreviewResult> {
  const engine = await Engine.open(job);
  const removed: Removed[] = [];
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    const outcome = await reconcileOnce(job, engine, event, removed);
    // Of two removals of one namespace, only the later one says what became of it.
    if (outcome) return { ...outcome, removed: uniqBy(removed.toReversed(), ({ entry }) => entry.namespace) };
    core.info('The pull request or its preview has changed meanwhile. Looking again.');
  }
  throw new TazunaError('superseded', 'The pull request or its preview kept changing during this run.', {
    remedy: 'Run the newest job again.',
  });
}

/** Asks GitHub again afterwards, since the pull request may have closed during the deploy. */
async function deployAndRecheck(
  job: TargetJob,
  pull: PullRequest,
  listing: PreviewsDocument,
  removed: Removed[],
): Promise<PreviewDeploy> {
  const outcome = await deploy(job, pull, listing, removed).then(
    (result) => ({ result, error: result.error }),
    (thrown: unknown) => ({ error: failureOf(thrown, job.signal) }),
  );
  const now = await readPullRequest(job.github, pull.number).catch(warn);
  const { namespace, url } = listing.configured ?? {};
  return { pull: now ?? pull, commit: pull.head, namespace, url, ...outcome };
}

export function preview(job: TargetJob): Promise<PreviewResult> {
  if (!job.environment) {
    throw new TazunaError('usage', 'preview needs the environment input.', {
      remedy: 'Name the environment that has the preview block.',
    });
  }
  const { pullRequest } = job.run;
  return pullRequest ? reconcile(job, pullRequest) : sweep(job);
}
