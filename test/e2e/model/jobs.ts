// Runs one job of the action, with its injected fault, and observes each of its targets.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Loose } from '../../support/api.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import type { StepResult } from '../../support/github/runner.ts';
import type { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { joinedKubeconfig } from '../fleet/fleet.ts';
import { partFor, rolloutReportIn } from './comments.ts';
import { type Fault, ruleOf, trafficOf } from './faults.ts';
import { environmentOf } from './fleet.ts';
import type { FleetRun, Observation, Request } from './observation.ts';
import type { Target } from './target.ts';

const IN_FLIGHT_MS = 1000;

export interface Stage {
  sandbox: Sandbox;
  github: GitHub;
  signal: AbortSignal;
}

export interface Job {
  /** What the step is asked. `parts` has the same in the terms of each of its targets. */
  request: Request;
  parts: { target: Target; request: Request }[];
  event: WorkflowEvent;
  /** The inputs that do not follow from the request. */
  inputs?: Record<string, string>;
  isRerun?: boolean;
}

/** `target` is the name of the one that has the fault. */
export type PlacedFault = Fault & { target: string };

export interface Run {
  green: boolean;
  log: string;
  errors: string;
  digest?: string;
  /** One for each part of the job. */
  observations: Observation[];
  fleet?: FleetRun;
}

export function inputsOf({ request, parts, inputs }: Job): Record<string, string> {
  const { command, image, only, revision, inFleet } = request;
  const { name } = parts[0].target;
  return {
    ...(inFleet ? { environments: '*' } : name && { environment: name }),
    ...(['rollback', 'destroy'].includes(command) && { command }),
    ...(image && { images: `app=${image}` }),
    ...(only && { only }),
    ...(revision && { revision: String(revision) }),
    ...inputs,
  };
}

/** Asks the engine, in the job's checkout, whether anything is left to do. */
async function unsettledAfter(
  { sandbox, github }: Stage,
  { request, event }: Job,
  { runnerTemp, outputs }: StepResult,
) {
  const cwd = join(runnerTemp, '..', 'checkout');
  const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: cwd, GITHUB_REPOSITORY: github.repository.fullName };
  const manifestsOf = async (...args: string[]): Promise<Loose[]> =>
    (await sandbox.succeed([...args, '--output=json'], { cwd, env })).json.manifests;
  const drifted = (await manifestsOf('state', 'drift')).filter(({ objects }) => objects.length > 0);
  const isKnown = request.only || outputs['has-changes'] === 'false';
  const planned = isKnown ? [] : await manifestsOf('plan', '--sync', '--prune', `--commit=${event.sha}`);
  const pending = planned.filter(({ status }) => !['unchanged', 'held'].includes(status));
  return { drifted: drifted.map(({ name }) => name), pending: pending.map(({ name }) => name) };
}

/** A kubeconfig for `all`, in which those that are `watched` are reached through their own proxies. */
export async function connect(sandbox: Sandbox, all: Target[], watched: Target[]) {
  const proxies = new Map(await Promise.all(watched.map(async (each) => [each.name, await each.proxy()] as const)));
  for (const proxy of proxies.values()) {
    proxy.clear();
    proxy.requests.length = 0;
  }
  const kubeconfigOf = (name: string) => (proxies.get(name) ?? sandbox).kubeconfig;
  if (!all[0].name) return { proxies, kubeconfig: kubeconfigOf('') };
  const contexts = all.map(({ name }) => [name, readFileSync(kubeconfigOf(name), 'utf8')]);
  sandbox.write({ kubeconfig: joinedKubeconfig(Object.fromEntries(contexts)) });
  return { proxies, kubeconfig: sandbox.path('kubeconfig') };
}

async function runWithFault({ sandbox, github, signal }: Stage, job: Job, fault?: PlacedFault) {
  const killed = new AbortController();
  const { command, inFleet } = job.request;
  const all = job.parts.map(({ target }) => target);
  // A proxy is costly, so it is used only for a fault, and where the order of writes or a soak is judged.
  const isTimed = command === 'apply' || (command === 'rollback' && inFleet);
  const watched = all.filter(({ name }) => name === fault?.target || (name && isTimed));
  const { proxies, kubeconfig } = await connect(sandbox, all, watched);
  const requestsTo = (name: string) => proxies.get(name)?.requests ?? [];
  const target = all.find(({ name }) => name === fault?.target);
  const restarted: string[] = [];
  const scene = target && {
    api: sandbox.api,
    namespace: target.place.namespace,
    requests: requestsTo(target.name),
    earlier: environmentOf(job.request.project, target.name)?.after.map(requestsTo) ?? [],
    kill: () => killed.abort(),
    restarted,
  };
  const rule = fault && scene && proxies.get(fault.target)?.add(ruleOf(fault, scene));
  const result = await runWarmAction(sandbox, github, job.event, {
    inputs: inputsOf(job),
    env: { KUBECONFIG: kubeconfig, TAZUNA_DESTROY_EXECUTABLE: 'true' },
    signal: AbortSignal.any([signal, killed.signal]),
  });
  // Writes that were on their way when the engine died still reach the server.
  if (killed.signal.aborted) await sleep(IN_FLIGHT_MS);
  const hits = fault?.kind === 'crash' ? restarted.length : rule?.hits;
  return { result, requestsTo, hit: hits ? fault : undefined };
}

/** A fleet's step starts each annotation with the names of the targets that it is about. */
function annotationsOf({ annotations }: StepResult, level: string, name = ''): string {
  const own = annotations.filter((each) => each.level === level && each.message.split(': ')[0].includes(name));
  return own.map(({ message }) => message).join('\n');
}

/** What the step said of a target, in the terms of a step that has no other. */
function verdictOn(name: string, result: StepResult, plan: Loose, { inFleet }: Request) {
  const { code, outputs } = result;
  const held: string[] = JSON.parse(outputs.held || '[]');
  const errors = annotationsOf(result, 'error', inFleet ? name : '');
  const warnings = annotationsOf(result, 'warning', inFleet ? name : '');
  // Such a run has deployed all that it should. It fails only to stop the followers.
  const isOnlyHeld = errors.includes(`${name} is not green: held after a rollback`);
  if (!inFleet) return { green: code === 0 || isOnlyHeld, plan, held, errors, warnings };
  const isOurs = ({ environment }: Loose) => environment === name;
  const entry = JSON.parse(outputs.targets || '[]').find(isOurs);
  const own = plan?.targets.find(isOurs)?.plan;
  const isHeld = (manifest: string) => own?.manifests.some((each) => each.name === manifest && each.status === 'held');
  const green = ['planned', 'succeeded'].includes(entry?.outcome) || isOnlyHeld;
  return { green, plan: own, held: held.filter(isHeld), errors, warnings, entry };
}

const commentsIn = ({ repository }: GitHub) =>
  repository.pullRequests.flatMap(({ number, comments }) => comments.map(({ id, body }) => ({ id, body, number })));

function fleetRunOf(job: Job, result: StepResult, before: string[], comments: ReturnType<typeof commentsIn>) {
  const reportsIn = (some: typeof comments) => some.flatMap(({ body }) => rolloutReportIn(body) ?? []);
  return {
    request: job.request,
    isRerun: job.isRerun,
    exitCode: result.code,
    errors: result.errors,
    applied: result.outputs.applied,
    listed: result.outputs.targets && JSON.parse(result.outputs.targets).map(({ environment }: Loose) => environment),
    summary: rolloutReportIn(result.summary),
    written: reportsIn(comments.filter(({ body }) => !before.includes(body))),
    onOwnPull: reportsIn(comments.filter(({ number }) => number === job.request.pull))[0],
  };
}

export async function observe(stage: Stage, job: Job, fault?: PlacedFault): Promise<Run> {
  const { github } = stage;
  const earlierComments = commentsIn(github).map(({ body }) => body);
  const { result, requestsTo, hit } = await runWithFault(stage, job, fault);
  const { code, log, outputs, summary, errors } = result;
  const planText = outputs['plan-file'] && readFileSync(outputs['plan-file'], 'utf8');
  const plan = planText ? JSON.parse(planText) : undefined;
  const comments = commentsIn(github);
  const published = JSON.stringify([log, outputs, summary, planText, github.repository.statuses, comments]);
  const body = comments.find(({ id }) => outputs['comment-url']?.endsWith(`-${id}`))?.body ?? '';
  const comment = job.request.command === 'plan' ? body.replace(/<!--.*?-->/gs, '') : '';

  const observePart = async ({ target, request }: Job['parts'][number]): Promise<Observation> => {
    const { name } = target;
    const verdict = verdictOn(name, result, plan, request);
    // The histories without environments pay for these two more runs of the engine.
    const asksEngine = verdict.green && request.command === 'apply' && !name;
    return {
      ...{ request, published, before: target.cluster, after: await target.read(), isRerun: job.isRerun, ...verdict },
      fault: hit?.kind === 'kill' || hit?.target === name ? hit.kind : undefined,
      traffic: name ? trafficOf(requestsTo(name)) : undefined,
      comment: request.inFleet ? partFor(comment, name) : comment,
      unsettled: asksEngine ? await unsettledAfter(stage, job, result) : undefined,
    };
  };
  const observations = await Promise.all(job.parts.map(observePart));
  const fleet = job.request.inFleet && { ...fleetRunOf(job, result, earlierComments, comments), observations };
  return { green: code === 0, log, errors, digest: outputs['plan-digest'], observations, fleet: fleet || undefined };
}
