// Runs a pull request's preview beside the fleet, and judges it. Its source names the namespace of a live target.

import type { PullRequest } from '../../support/github/repository.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { changesBetween, revisionsBetween } from './cluster.ts';
import { isWrite } from './faults.ts';
import { PREVIEW_HOST, previewEnvironmentOf } from './fleet.ts';
import { problemIf } from './invariants.ts';
import { connect, type Stage } from './jobs.ts';
import type { Project } from './project.ts';
import type { Target } from './target.ts';

export interface PreviewRun {
  namespace: string;
  isClosed: boolean;
  /** Whether the source has a rollout that fails. */
  isBroken: boolean;
  green: boolean;
  log: string;
  /** The path of each write. One that creates a namespace has that namespace's. */
  writes: string[];
  changedTargets: string[];
  /** Whether the namespace exists afterwards. */
  exists: boolean;
}

export const previewNamespace = (id: string, { number }: PullRequest) => `${id}-pr-${number}`;

/** `project` is the pull request's, as the preview sees it. */
export async function runPreview(stage: Stage, targets: Target[], pull: PullRequest, project: Project) {
  const { sandbox, github, signal } = stage;
  const { proxies, kubeconfig } = await connect(
    sandbox,
    targets,
    targets.filter(({ name }) => name === PREVIEW_HOST),
  );
  const event = github.repository.pullRequestEvent(pull, 'pull_request', 'reopened');
  const inputs = { command: 'preview', environment: previewEnvironmentOf(sandbox) };
  const { code, log } = await runWarmAction(sandbox, github, event, {
    inputs,
    env: { KUBECONFIG: kubeconfig },
    signal,
  });
  const namespace = previewNamespace(sandbox.id, pull);
  const changed = await Promise.all(
    targets.map(async (target) => {
      const [before, after] = [target.cluster, await target.read()];
      return changesBetween(before, after).length + revisionsBetween(before, after).length > 0 ? target.name : [];
    }),
  );
  const writes = (proxies.get(PREVIEW_HOST)?.requests ?? []).filter(isWrite);
  return {
    ...{ namespace, log, green: code === 0, isClosed: pull.state !== 'OPEN', changedTargets: changed.flat() },
    isBroken: project.items.some(({ broken }) => broken),
    writes: writes.map(({ path, body }) =>
      path.endsWith('/namespaces') ? `${path}/${JSON.parse(body).metadata.name}` : path,
    ),
    exists: Boolean(await sandbox.api.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace })),
  } satisfies PreviewRun;
}

export function previewViolationsOf(run: PreviewRun): string[] {
  const { namespace, isClosed, isBroken, green, writes, changedTargets, exists } = run;
  const problems = [
    ...writes.filter((path) => !`${path}/`.includes(`/namespaces/${namespace}/`)).map((path) => `it wrote ${path}`),
    ...changedTargets.map((name) => `it changed ${name}`),
    ...problemIf(!green && (isClosed || !isBroken), 'it failed for no cause'),
    ...problemIf(isClosed && exists, 'it is left after the close'),
    ...problemIf(!isClosed && green && !exists, 'it was not made'),
  ];
  return problems.map((problem) => `a preview keeps to its namespace: ${problem}`);
}
