// Runs one job of the action, with its injected fault, and observes it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Loose } from '../../support/api.ts';
import type { Rule } from '../../support/fault-proxy.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import type { StepResult } from '../../support/github/runner.ts';
import type { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { type Cluster, readCluster } from './cluster.ts';
import type { Fault } from './generator.ts';
import type { Observation, Request } from './observation.ts';

const IN_FLIGHT_MS = 1000;

export interface Job {
  request: Request;
  event: WorkflowEvent;
  /** The inputs that do not follow from the request. */
  inputs?: Record<string, string>;
}

export function inputsOf({ request: { command, image, only, revision }, inputs }: Job): Record<string, string> {
  return {
    ...(['rollback', 'destroy'].includes(command) && { command }),
    ...(image && { images: `app=${image}` }),
    ...(only && { only }),
    ...(revision && { revision: String(revision) }),
    ...inputs,
  };
}

function ruleOf({ kind, after }: Fault, { namespace }: Sandbox, kill: () => void): Rule {
  if (kind === 'kill') {
    return {
      match: ({ write, path }) => write && !/leases|reviews/.test(path),
      skip: after,
      run: kill,
      fault: 'reset',
    };
  }
  const written = new Set<string>();
  const match = ({ write, path }) => {
    if (write && new RegExp(`/namespaces/${namespace}/\\w+/(?!sh\\.helm)`).test(path)) written.add(path);
    return write && [...written][after] === path;
  };
  return { match, fault: { status: 403 } };
}

/** Asks the engine, in the job's checkout, whether anything is left to do. */
async function unsettledAfter(sandbox: Sandbox, github: GitHub, { request, event }: Job, { runnerTemp }: StepResult) {
  const cwd = join(runnerTemp, '..', 'checkout');
  const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: cwd, GITHUB_REPOSITORY: github.repository.fullName };
  const manifestsOf = async (...args: string[]): Promise<Loose[]> =>
    (await sandbox.succeed([...args, '--output=json'], { cwd, env })).json.manifests;
  const drifted = (await manifestsOf('state', 'drift')).filter(({ objects }) => objects.length > 0);
  const planned = request.only ? [] : await manifestsOf('plan', '--sync', '--prune', `--commit=${event.sha}`);
  const pending = planned.filter(({ status }) => !['unchanged', 'held'].includes(status));
  return { drifted: drifted.map(({ name }) => name), pending: pending.map(({ name }) => name) };
}

async function runWithFault(sandbox: Sandbox, github: GitHub, job: Job, signal: AbortSignal, fault?: Fault) {
  const killed = new AbortController();
  const proxy = fault && (await sandbox.faultProxy());
  const rule = fault && proxy?.add(ruleOf(fault, sandbox, () => killed.abort()));
  const result = await runWarmAction(sandbox, github, job.event, {
    inputs: inputsOf(job),
    env: { KUBECONFIG: proxy?.kubeconfig ?? sandbox.kubeconfig, TAZUNA_DESTROY_EXECUTABLE: 'true' },
    signal: AbortSignal.any([signal, killed.signal]),
  });
  // Writes that were on their way when the engine died still reach the server.
  if (killed.signal.aborted) await sleep(IN_FLIGHT_MS);
  return { result, hit: rule?.hits ? fault?.kind : undefined };
}

export async function observe(
  { sandbox, github, signal }: { sandbox: Sandbox; github: GitHub; signal: AbortSignal },
  job: Job,
  before: Cluster,
  fault?: Fault,
): Promise<Observation & { log: string; digest?: string }> {
  const { request } = job;
  const { result, hit } = await runWithFault(sandbox, github, job, signal, fault);
  const { code, log, outputs, summary, errors, annotations } = result;
  const { pullRequests, statuses } = github.repository;
  const planText = outputs['plan-file'] && readFileSync(outputs['plan-file'], 'utf8');
  const comments = pullRequests.find(({ number }) => number === request.pull)?.comments ?? [];
  const comment = comments.find(({ body }) => body.startsWith('<!-- tazuna:plan '))?.body ?? '';
  const green = code === 0;
  return {
    ...{ request, before, green, errors, log, fault: hit, digest: outputs['plan-digest'] },
    after: await readCluster(sandbox),
    plan: planText ? JSON.parse(planText) : undefined,
    held: JSON.parse(outputs.held || '[]'),
    warnings: annotations.flatMap(({ level, message }) => (level === 'warning' ? message : [])).join('\n'),
    comment: comment.replace(/<!--.*?-->/gs, ''),
    published: JSON.stringify([log, outputs, summary, planText, statuses, pullRequests.map((pull) => pull.comments)]),
    unsettled: green && request.command === 'apply' ? await unsettledAfter(sandbox, github, job, result) : undefined,
  };
}
