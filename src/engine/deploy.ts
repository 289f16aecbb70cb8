// What apply, rollback and destroy do: Session → DesiredState → Plan → checks → Execution → result document.

import { type Execution, execute } from '../apply/executor.ts';
import type { Provenance } from '../apply/recorder.ts';
import { reportOf } from '../base/errors.ts';
import { DOCUMENT_FORMAT, type PlanDocument, type ResultDocument } from '../contract/documents.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { recordOrigins } from '../desired/ownership/shared-state.ts';
import type { Pacing } from '../plan/order/ordering.ts';
import { WarningCollector } from '../plan/server-warnings.ts';
import { isHeld } from '../state/lifecycle.ts';
import { acquireLock } from '../state/lock.ts';
import { atomicTargets, rollBackFailures, rollbackTargetsOf } from './auto-rollback.ts';
import { checkSettingsOf, checksAfterSuccess } from './checks/changed-settings.ts';
import type { CheckOptions } from './checks/check.ts';
import { runChecks } from './checks/run-checks.ts';
import { warningsOfWrites } from './checks/server-warnings.ts';
import { healthOf } from './health-report.ts';
import { makePlan, type Plan } from './planning.ts';
import { projectAfterSuccess, projectAtStart } from './project-record.ts';
import { type Caller, lockHolderOf, provenanceOf } from './provenance.ts';
import { failureOf, stepsOf } from './result-document.ts';
import { reopenSession, type Session } from './session/session.ts';

export interface DeployOptions extends CheckOptions, Caller, Pacing {
  command: ResultDocument['command'];
  desiredStateOf(session: Session): Promise<DesiredState>;
  autoRollback?: boolean;
  timeoutMs?: number;
  /** Called with the plan that is about to run. */
  announce(plan: PlanDocument): void;
}

interface Deployed {
  result: ResultDocument;
  /** What stopped the run, if it did not succeed. */
  error?: unknown;
  stdout: string;
}

const DEFAULT_LOCK_WAIT_MS = 30 * 60_000;
/** A plan from before the lock is reused if the lock came within this time. */
const PLAN_REUSE_MS = 1000;

type Ending = Partial<
  Pick<ResultDocument, 'steps' | 'unreviewed' | 'rollbacks' | 'rollbackTargets' | 'paused' | 'unhealthy' | 'held'>
> &
  Pick<ResultDocument, 'outcome'> & { error?: unknown };

/** Runs the plan and records it. After a failure, rolls back if the options ask for that. */
async function applyPlan(
  session: Session,
  plan: Plan,
  options: DeployOptions,
  provenance: Provenance,
  lockLost: AbortSignal,
): Promise<Ending> {
  const { runContext, store, cluster, project } = session;
  const { signal } = runContext;
  const { stateNamespace, healthChecks } = project;
  const { timeoutMs, commit } = options;
  const context = { ...runContext, cluster, store, lockLost, provenance, timeoutMs, stateNamespace, healthChecks };
  const run = ({ graph, releasesInUse }: Plan): Promise<Execution> =>
    execute(graph.operations, { ...context, releasesInUse, listed: project.manifests });
  const settings = options.command === 'apply' ? checkSettingsOf(project) : undefined;
  const recordSuccess = (): Promise<unknown> =>
    Promise.all([
      store.saveProject({
        ...projectAfterSuccess(store.project, plan, commit),
        ...checksAfterSuccess(store, plan.document, settings),
      }),
      store.sweep({ mustSucceed: options.command === 'destroy' }),
    ]);

  await store.saveProject(projectAtStart(store.project, plan, options));
  if (provenance.origins) await recordOrigins(session, provenance.origins);
  options.announce(plan.document);
  const execution = await run(plan);
  const steps = stepsOf(plan.graph, execution);
  if (signal.aborted) return { outcome: lockLost.aborted ? 'failed' : 'cancelled', steps, error: signal.reason };
  let error = failureOf(execution);
  if (error === undefined) await recordSuccess().catch((thrown: unknown) => (error = thrown));
  const outcome = error === undefined ? 'succeeded' : 'failed';
  const targets = options.command === 'apply' ? rollbackTargetsOf(session, plan, execution) : [];
  const rollbacks = await rollBackFailures(
    session,
    options.autoRollback ? targets : atomicTargets(targets, execution),
    run,
  );
  const rollbackTargets = targets.length > 0 ? targets : undefined;
  const held = plan.document.manifests.map(({ name }) => name).filter((name) => isHeld(store.records.get(name)));
  return {
    outcome,
    steps,
    rollbacks,
    rollbackTargets,
    error,
    ...(held.length > 0 && { held }),
    ...(await healthOf(session, plan.manifests, execution)),
  };
}

/** Throws if it fails before it has a plan. After that, the result says what happened. */
export async function deploy(unlocked: Session, options: DeployOptions): Promise<Deployed> {
  const started = Date.now();
  const planOptions = { willApply: true, wait: options.wait, atomic: options.atomic };
  // Render before taking the lock, so that a broken source writes nothing at all.
  let [desiredState, provenance] = await Promise.all([
    options.desiredStateOf(unlocked),
    provenanceOf(unlocked, options),
  ]);
  const resultOf = ({ document }: Plan, { error, ...ending }: Ending): Deployed => ({
    result: {
      formatVersion: DOCUMENT_FORMAT,
      kind: 'result',
      command: options.command,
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

  // The first lock creates the state namespace. A first run that is refused or has nothing to do must not take it.
  const firstPlan = unlocked.store.records.size === 0 && (await makePlan(unlocked, desiredState, planOptions));
  if (firstPlan) {
    const { refusal, ...plan } = await runChecks(firstPlan, unlocked, options);
    if (refusal) return resultOf(plan, { outcome: 'refused', ...refusal });
    // A destroy that was killed after it removed the last record has left chunks to delete.
    if (desiredState.desiredManifests.length + desiredState.tests.length === 0 && !(await unlocked.store.hasBlobs()))
      return resultOf(plan, { outcome: 'succeeded' });
  }

  const lockRequested = Date.now();
  const lock = await acquireLock(unlocked.cluster, unlocked.project.stateNamespace, {
    holder: lockHolderOf(provenance),
    timeoutMs: options.timeoutMs ?? DEFAULT_LOCK_WAIT_MS,
    log: unlocked.runContext.log,
    signal: unlocked.runContext.signal,
  });
  try {
    const { session, stateChanged } = await reopenSession(unlocked, lock.lost);
    if (stateChanged) desiredState = await options.desiredStateOf(session);
    const canReuse = firstPlan && !stateChanged && Date.now() - lockRequested < PLAN_REUSE_MS;
    const unchecked = canReuse ? firstPlan : await makePlan(session, desiredState, planOptions);
    const { refusal, ...plan } = await runChecks(unchecked, session, options);
    if (refusal) return resultOf(plan, { outcome: 'refused', ...refusal });
    const { origins } = desiredState;
    const warnings = new WarningCollector(session.cluster);
    const writing = { ...session, cluster: warnings.cluster };
    const ending = await applyPlan(writing, plan, options, { ...provenance, origins }, lock.lost);
    return resultOf(plan, { ...ending, ...warningsOfWrites(warnings, plan) });
  } finally {
    await lock.release();
  }
}
