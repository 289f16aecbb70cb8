// The writing pipeline: goal, lock, plan, gates, execution, record.
import { isDeepStrictEqual } from 'node:util';
import { type Execution, execute } from '../apply/executor.ts';
import type { Provenance } from '../apply/recorder.ts';
import { reportOf } from '../base/errors.ts';
import { DOCUMENT_FORMAT, type PlanDocument, type ResultDocument } from '../contract/documents.ts';
import { fingerprintsOf } from '../contract/review.ts';
import type { DesiredState } from '../desired/desired-state.ts';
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
import { refuseForeignState, type Session } from './session/session.ts';

export interface DeployOptions extends Gates, Caller, Pacing {
  command: ResultDocument['command'];
  desiredStateOf(session: Session): Promise<DesiredState>;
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
  { store }: Session,
  { document, manifests }: Plan,
  { commit, digest }: DeployOptions,
): Promise<void> {
  if (!document.hasChanges) return;
  const project = { ...store.project };
  if (digest === document.digest) {
    project.accepted = { digest, fingerprints: fingerprintsOf(document, ACCEPTED_FINGERPRINTS) };
  }
  for (const { status, desired } of manifests) {
    if (!commit || (status !== 'deploy' && status !== 'removed')) continue;
    project.unfinishedCommits = { ...project.unfinishedCommits, [desired.manifest.name]: commit };
  }
  if (!isDeepStrictEqual(project, store.project)) await store.saveProject(project);
}

async function recordSuccess({ store }: Session, { manifests }: Plan, commit: string | undefined): Promise<void> {
  const deployedCommits = { ...store.project.deployedCommits };
  const unfinishedCommits = { ...store.project.unfinishedCommits };
  for (const { status, desired } of manifests) {
    const { name } = desired.manifest;
    if (status === 'removed') delete deployedCommits[name];
    else if (commit) deployedCommits[name] = commit;
    if (status === 'removed' || commit) delete unfinishedCommits[name];
  }
  const project = { deployedCommits, ...(Object.keys(unfinishedCommits).length > 0 && { unfinishedCommits }) };
  await Promise.all([isDeepStrictEqual(project, store.project) || store.saveProject(project), store.sweep()]);
}

async function carryOut(
  session: Session,
  plan: Plan,
  deployment: DeployOptions,
  provenance: Provenance,
  lockLost: AbortSignal,
): Promise<Ending> {
  const { runContext, store, cluster, project } = session;
  const { log, signal, redactor } = runContext;
  const { document } = plan;
  await recordStart(session, plan, deployment);
  if (provenance.origins) await recordOrigins(session, provenance.origins);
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
  const run = ({ graph, releasesInUse }: Plan): Promise<Execution> =>
    execute(graph.operations, { ...context, releasesInUse, redact: (text) => redactor.text(text) });
  deployment.announce(document);
  const execution = await run(plan);
  const steps = stepsOf(plan.graph, execution);
  if (signal.aborted) return { outcome: lockLost.aborted ? 'failed' : 'cancelled', steps, error: signal.reason };
  const error =
    failureOf(execution) ?? (await recordSuccess(session, plan, deployment.commit).catch((thrown: unknown) => thrown));
  if (error === undefined)
    return { outcome: 'succeeded', steps, ...(await healthOf(session, plan.manifests, execution)) };
  const rollbacks = deployment.autoRollback ? await rollBackFailures(session, { plan, execution }, run) : [];
  return { outcome: 'failed', steps, rollbacks, error, ...(await healthOf(session, plan.manifests, execution)) };
}

/** The same site, with every request ended by `signal`. */
function stoppedBy(session: Session, signal: AbortSignal): Session {
  const cluster = session.cluster.withSignal(signal);
  return {
    ...session,
    cluster,
    store: session.store.withCluster(cluster),
    runContext: { ...session.runContext, signal },
  };
}

/** Throws if it fails before it has a plan; after that, the result says what happened. */
export async function deploy(unlocked: Session, deployment: DeployOptions): Promise<Deployed> {
  const { runContext, project } = unlocked;
  const started = Date.now();
  const planning = { willApply: true, wait: deployment.wait, atomic: deployment.atomic };
  // Rendering comes before the lock, so that a broken source writes nothing at all.
  let [desiredState, provenance] = await Promise.all([
    deployment.desiredStateOf(unlocked),
    provenanceOf(unlocked, deployment),
  ]);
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
    stdout: desiredState.stdout,
  });
  const refusal = (session: Session, plan: Plan): Deployed | undefined => {
    const refused = refusalOf(plan, deployment, session.store.project);
    return refused && conclude(plan, { outcome: 'refused', ...refused });
  };

  // Taking the first lock creates the state namespace, which a run that will be refused must not do.
  const early = unlocked.store.records.size === 0 ? await makePlan(unlocked, desiredState, planning) : undefined;
  const refusedEarly = early && refusal(unlocked, early);
  if (refusedEarly) return refusedEarly;
  if (early && desiredState.desiredManifests.length + desiredState.tests.length === 0)
    return conclude(early, { outcome: 'succeeded' });

  const asked = Date.now();
  const lock = await acquireLock(unlocked.cluster, project.stateNamespace, {
    holder: lockHolderOf(provenance),
    timeoutMs: deployment.timeoutMs ?? DEFAULT_LOCK_WAIT_MS,
    log: runContext.log,
    signal: runContext.signal,
  });
  try {
    const session = stoppedBy(
      { ...unlocked, ...(await readState(unlocked.cluster, project.stateNamespace)) },
      AbortSignal.any([runContext.signal, lock.lost]),
    );
    const moved = session.store.stamp !== unlocked.store.stamp;
    if (moved) {
      refuseForeignState(session);
      session.discovery = await session.cluster.discovery(true);
      desiredState = await deployment.desiredStateOf(session);
    }
    const isFresh = !moved && Date.now() - asked < STILL_FRESH_MS;
    const plan = early && isFresh ? early : await makePlan(session, desiredState, planning);
    return (
      refusal(session, plan) ??
      conclude(
        plan,
        await carryOut(session, plan, deployment, { ...provenance, origins: desiredState.origins }, lock.lost),
      )
    );
  } finally {
    await lock.release();
  }
}
