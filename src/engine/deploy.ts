// The writing pipeline: goal, lock, plan, gates, execution, record.
import { isDeepStrictEqual } from 'node:util';
import { type Execution, execute } from '../apply/executor.ts';
import type { Provenance } from '../apply/recorder.ts';
import { reportOf } from '../base/errors.ts';
import { DOCUMENT_FORMAT, type PlanDocument, type ResultDocument } from '../contract/documents.ts';
import { fingerprintsOf } from '../contract/review.ts';
import type { Goal } from '../desired/desired-state.ts';
import { recordOrigins } from '../desired/ownership/shared-state.ts';
import type { Pacing } from '../plan/order/ordering.ts';
import { acquireLock } from '../state/lock.ts';
import { readState } from '../state/state.ts';
import { rollBackFailures } from './auto-rollback.ts';
import { type Gates, refusalOf } from './checks/gates.ts';
import { healthOf } from './health-report.ts';
import { makePlan, type Plan } from './planning.ts';
import { type Caller, lockHolderOf, provenanceOf } from './provenance.ts';
import { failureOf, stepsOf } from './result-document.ts';
import { refuseForeignState, type Site } from './session/session.ts';

export interface Deployment extends Gates, Caller, Pacing {
  command: ResultDocument['command'];
  goalOf(site: Site): Promise<Goal>;
  autoRollback: boolean;
  timeoutMs?: number;
  /** Called with the plan that is about to run. */
  announce(plan: PlanDocument): void;
}

export interface Deployed {
  result: ResultDocument;
  /** What stopped the run, if it did not succeed. */
  error?: unknown;
  stdout: string;
}

const DEFAULT_LOCK_WAIT_MS = 30 * 60_000;
/** A first plan is not made again if the lock came at once. */
const STILL_FRESH_MS = 1000;
/** Keeps the project's record far below the size of a Secret. */
const ACCEPTED_FINGERPRINTS = 20_000;

type Ending = Partial<Pick<ResultDocument, 'steps' | 'unreviewed' | 'rollbacks' | 'paused' | 'unhealthy'>> &
  Pick<ResultDocument, 'outcome'> & { error?: unknown };

/** Comes before the first change, so that an older commit cannot pass for current once this one is partly deployed. */
async function recordStart(
  { store }: Site,
  { document, manifests }: Plan,
  { commit, digest }: Deployment,
): Promise<void> {
  if (!document.hasChanges) return;
  const project = { ...store.project };
  if (digest === document.digest) {
    project.accepted = { digest, fingerprints: fingerprintsOf(document, ACCEPTED_FINGERPRINTS) };
  }
  for (const { status, intent } of manifests) {
    if (!commit || (status !== 'deploy' && status !== 'removed')) continue;
    project.unfinishedCommits = { ...project.unfinishedCommits, [intent.manifest.name]: commit };
  }
  if (!isDeepStrictEqual(project, store.project)) await store.saveProject(project);
}

async function recordSuccess({ store }: Site, { manifests }: Plan, commit: string | undefined): Promise<void> {
  const deployedCommits = { ...store.project.deployedCommits };
  const unfinishedCommits = { ...store.project.unfinishedCommits };
  for (const { status, intent } of manifests) {
    const { name } = intent.manifest;
    if (status === 'removed') delete deployedCommits[name];
    else if (commit) deployedCommits[name] = commit;
    if (status === 'removed' || commit) delete unfinishedCommits[name];
  }
  const project = { deployedCommits, ...(Object.keys(unfinishedCommits).length > 0 && { unfinishedCommits }) };
  await Promise.all([isDeepStrictEqual(project, store.project) || store.saveProject(project), store.sweep()]);
}

async function carryOut(
  site: Site,
  plan: Plan,
  deployment: Deployment,
  provenance: Provenance,
  lockLost: AbortSignal,
): Promise<Ending> {
  const { host, store, cluster, project } = site;
  const { log, signal, redactor } = host;
  const { document } = plan;
  await recordStart(site, plan, deployment);
  if (provenance.origins) await recordOrigins(site, provenance.origins);
  const { timeoutMs } = deployment;
  const context = {
    cluster,
    store,
    log,
    signal,
    lockLost,
    provenance,
    timeoutMs,
    stateNamespace: project.stateNamespace,
    healthChecks: project.healthChecks,
  };
  const run = ({ graph }: Plan): Promise<Execution> =>
    execute(graph.operations, { ...context, redact: (text) => redactor.text(text) });
  deployment.announce(document);
  const execution = await run(plan);
  const steps = stepsOf(plan.graph, execution);
  if (signal.aborted) return { outcome: lockLost.aborted ? 'failed' : 'cancelled', steps, error: signal.reason };
  const error =
    failureOf(execution) ?? (await recordSuccess(site, plan, deployment.commit).catch((thrown: unknown) => thrown));
  if (error === undefined) return { outcome: 'succeeded', steps, ...(await healthOf(site, plan.manifests, execution)) };
  const rollbacks = deployment.autoRollback ? await rollBackFailures(site, { plan, execution }, run) : [];
  return { outcome: 'failed', steps, rollbacks, error, ...(await healthOf(site, plan.manifests, execution)) };
}

/** The same site, with every request ended by `signal`. */
function stoppedBy(site: Site, signal: AbortSignal): Site {
  const cluster = site.cluster.withSignal(signal);
  return { ...site, cluster, store: site.store.withCluster(cluster), host: { ...site.host, signal } };
}

/** Throws if it fails before it has a plan; after that, the result says what happened. */
export async function deploy(unlocked: Site, deployment: Deployment): Promise<Deployed> {
  const { host, project } = unlocked;
  const started = Date.now();
  const planning = { willApply: true, wait: deployment.wait, atomic: deployment.atomic };
  // Rendering comes before the lock, so that a broken source writes nothing at all.
  let [goal, provenance] = await Promise.all([deployment.goalOf(unlocked), provenanceOf(unlocked, deployment)]);
  const conclude = ({ document }: Plan, { error, ...ending }: Ending): Deployed => ({
    result: {
      formatVersion: DOCUMENT_FORMAT,
      kind: 'result',
      command: deployment.command,
      plan: document,
      steps: [],
      unreviewed: [],
      rollbacks: [],
      ...ending,
      error: error === undefined ? undefined : reportOf(error),
      durationMs: Date.now() - started,
    },
    error,
    stdout: goal.stdout,
  });
  const refusal = (site: Site, plan: Plan): Deployed | undefined => {
    const refused = refusalOf(plan, deployment, site.store.project);
    return refused && conclude(plan, { outcome: 'refused', ...refused });
  };

  // Taking the first lock creates the state namespace, which a run that will be refused must not do.
  const early = unlocked.store.records.size === 0 ? await makePlan(unlocked, goal, planning) : undefined;
  const refusedEarly = early && refusal(unlocked, early);
  if (refusedEarly) return refusedEarly;
  if (early && goal.intents.length + goal.tests.length === 0) return conclude(early, { outcome: 'succeeded' });

  const asked = Date.now();
  const lock = await acquireLock(unlocked.cluster, project.stateNamespace, {
    holder: lockHolderOf(provenance),
    timeoutMs: deployment.timeoutMs ?? DEFAULT_LOCK_WAIT_MS,
    log: host.log,
    signal: host.signal,
  });
  try {
    const site = stoppedBy(
      { ...unlocked, ...(await readState(unlocked.cluster, project.stateNamespace)) },
      AbortSignal.any([host.signal, lock.lost]),
    );
    const moved = site.store.stamp !== unlocked.store.stamp;
    if (moved) {
      refuseForeignState(site);
      site.discovery = await site.cluster.discovery(true);
      goal = await deployment.goalOf(site);
    }
    const isFresh = !moved && Date.now() - asked < STILL_FRESH_MS;
    const plan = early && isFresh ? early : await makePlan(site, goal, planning);
    return (
      refusal(site, plan) ??
      conclude(plan, await carryOut(site, plan, deployment, { ...provenance, origins: goal.origins }, lock.lost))
    );
  } finally {
    await lock.release();
  }
}
