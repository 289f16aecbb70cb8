// What apply, rollback and destroy do: Session → DesiredState → Plan → checks → Execution → result document.

import { type Execution, execute } from '../apply/executor.ts';
import type { Provenance } from '../apply/recorder.ts';
import { ahead } from '../base/ahead.ts';
import { reportOf } from '../base/errors.ts';
import { DOCUMENT_FORMAT, type PlanDocument, type ResultDocument } from '../contract/documents.ts';
import type { Green } from '../contract/fleet.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { recordOrigins } from '../desired/ownership/shared-state.ts';
import type { Pacing } from '../plan/order/ordering.ts';
import { WarningCollector } from '../plan/server-warnings.ts';
import { isHeld } from '../state/lifecycle.ts';
import { peekAtLock } from '../state/lock.ts';
import { atomicTargets, rollBackFailures, rollbackTargetsOf } from './auto-rollback.ts';
import { checkSettingsOf, checksAfterSuccess } from './checks/changed-settings.ts';
import type { CheckOptions } from './checks/check.ts';
import { runChecks } from './checks/run-checks.ts';
import { warningsOfWrites } from './checks/server-warnings.ts';
import { healthOf } from './health-report.ts';
import { makePlan, type Plan } from './planning.ts';
import { projectAfterSuccess, projectAtStart } from './project-record.ts';
import { notGreen, revisionsAfterSuccess, validGreenRecord, whyNotWhole } from './promotion/green-record.ts';
import { type Judgement, Promotion, type PromotionRequest } from './promotion/promotion.ts';
import { type Caller, provenanceOf } from './provenance.ts';
import { failureOf, stepsOf } from './result-document.ts';
import type { Session } from './session/session.ts';
import { type Locked, underLock } from './under-lock.ts';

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

/** What was started as soon as the lock was taken. It holds only if the state turns out to be unchanged. */
interface HeadStart {
  plan: Promise<Plan>;
  blobs: Promise<string[]>;
}

type Applying = Locked & Partial<Pick<HeadStart, 'blobs'>>;

type Ending = Partial<
  Pick<
    ResultDocument,
    'steps' | 'unreviewed' | 'rollbacks' | 'rollbackTargets' | 'paused' | 'unhealthy' | 'held' | 'green'
  >
> &
  Pick<ResultDocument, 'outcome'> & { error?: unknown };

function runnerOf(
  { session, lockLost }: Locked,
  { timeoutMs }: DeployOptions,
  provenance: Provenance,
): (plan: Plan) => Promise<Execution> {
  const { runContext, store, tazuna, cluster, project } = session;
  const { stateNamespace, healthChecks } = project;
  const context = { ...runContext, cluster, store, lockLost, provenance, timeoutMs, stateNamespace, healthChecks };
  return ({ graph, releasesInUse }) =>
    execute(graph.operations, { ...context, tazuna, releasesInUse, listed: project.manifests });
}

function heldIn({ store }: Session, { document }: Plan): Pick<ResultDocument, 'held'> {
  const held = document.manifests.map(({ name }) => name).filter((name) => isHeld(store.records.get(name)));
  return held.length > 0 ? { held } : {};
}

/** Runs the plan and records it. After a failure, rolls back if the options ask for that. */
async function applyPlan(
  locked: Applying,
  plan: Plan,
  options: DeployOptions,
  provenance: Provenance,
): Promise<Ending> {
  const { session, lockLost } = locked;
  const { runContext, store, project } = session;
  const { signal } = runContext;
  const { commit } = options;
  const run = runnerOf(locked, options, provenance);
  const settings = options.command === 'apply' ? checkSettingsOf(project) : undefined;
  const exists = (name: string): boolean =>
    store.records.has(name) || project.manifests.some((each) => each.name === name);
  const recordSuccess = (): Promise<unknown> =>
    Promise.all([
      store.saveProject({
        ...projectAfterSuccess(store.project, plan, { commit, exists }),
        ...revisionsAfterSuccess(session, commit ? plan.document.manifests.map(({ name }) => name) : []),
        ...checksAfterSuccess(store, plan.document, settings),
      }),
      store.sweep({ mustSucceed: options.command === 'destroy', listed: locked.blobs }),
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
  return {
    outcome,
    steps,
    rollbacks,
    rollbackTargets,
    error,
    ...heldIn(session, plan),
    ...(await healthOf(session, plan.manifests, execution)),
  };
}

/** What a promotion needs from the run: the lock once more, and a way to roll back. */
function promotionOf(unlocked: Session, plan: Plan, options: DeployOptions, provenance: Provenance): PromotionRequest {
  const rollBack: PromotionRequest['rollBack'] = async (locked, targets) => {
    const rollbacks = await rollBackFailures(locked.session, targets, runnerOf(locked, options, provenance));
    return { rollbacks, ...heldIn(locked.session, plan) };
  };
  const { commit, wait, timeoutMs, autoRollback } = options;
  const relock: PromotionRequest['relock'] = (work) => underLock(unlocked, provenance, options, work);
  return { plan, commit, wait, timeoutMs, relock, ...(autoRollback && { rollBack }) };
}

/** `judge` is present if green is tracked. Call it once the lock is released. */
async function checkAndApply(
  { unlocked, session, lockLost, blobs }: Applying & { unlocked: Session },
  unchecked: Plan,
  options: DeployOptions,
  provenance: Provenance,
): Promise<{ plan: Plan; ending: Ending; judge?: () => Promise<Judgement> }> {
  const { refusal, ...plan } = await runChecks(unchecked, session, options);
  if (refusal) return { plan, ending: { outcome: 'refused', ...refusal } };
  const earlier = session.project.stage && validGreenRecord(session);
  const warnings = new WarningCollector(session.cluster);
  const writing = { session: { ...session, cluster: warnings.cluster }, lockLost, blobs };
  const ending = { ...(await applyPlan(writing, plan, options, provenance)), ...warningsOfWrites(warnings, plan) };
  if (ending.outcome !== 'succeeded' || !tracksGreen(session, options)) return { plan, ending };
  const promotion = new Promotion(unlocked, { ...promotionOf(unlocked, plan, options, provenance), earlier });
  return { plan, ending, judge: await promotion.begin({ session, lockLost }) };
}

function tracksGreen({ project }: Session, { command }: DeployOptions): boolean {
  return command === 'apply' && project.stage !== undefined;
}

/** Of a run that no promotion judged. It succeeded only if it had nothing to deploy. */
function unjudgedGreen(session: Session, { outcome }: Ending, { commit }: DeployOptions): Green {
  if (outcome !== 'succeeded') return notGreen('unfinished', 'the apply did not succeed');
  return whyNotWhole(session, commit) ?? { isGreen: true, soakedMs: 0 };
}

/** Throws if it fails before it has a plan. After that, the result says what happened. */
export async function deploy(unlocked: Session, options: DeployOptions): Promise<Deployed> {
  const started = Date.now();
  const planOptions = { willApply: true, wait: options.wait, atomic: options.atomic };
  const { previewNamespace } = unlocked;
  const peeked = peekAtLock(unlocked.cluster, unlocked.project.stateNamespace, previewNamespace !== undefined);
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
      ...(tracksGreen(unlocked, options) && { green: unjudgedGreen(unlocked, ending, options) }),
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
    const isEmpty = desiredState.desiredManifests.length + desiredState.tests.length === 0;
    if (isEmpty && (await unlocked.store.listBlobs()).length === 0) return resultOf(plan, { outcome: 'succeeded' });
  }

  if (options.command === 'apply') await previewNamespace?.claim({ ...options, commit: provenance.commit });
  // The server could check nothing in a preview's namespace before it was there.
  const reusable = !previewNamespace && firstPlan;

  let headStart: HeadStart | undefined;
  const whileReading = (session: Session): void => {
    const plan = reusable ? Promise.resolve(reusable) : makePlan(session, desiredState, planOptions);
    headStart = { plan: ahead(plan), blobs: ahead(session.store.listBlobs()) };
  };
  const locking = { timeoutMs: options.timeoutMs, peeked, whileReading };
  const { plan, ending, judge } = await underLock(unlocked, provenance, locking, async (locked) => {
    const { session, stateChanged, lockLost } = locked;
    if (stateChanged) {
      await Promise.allSettled([headStart?.plan]);
      headStart = undefined;
      desiredState = await options.desiredStateOf(session);
    }
    const unchecked = await (headStart?.plan ?? makePlan(session, desiredState, planOptions));
    return checkAndApply({ unlocked, session, lockLost, blobs: headStart?.blobs }, unchecked, options, {
      ...provenance,
      origins: desiredState.origins,
    });
  });
  if (!judge) return resultOf(plan, ending);
  const judgement = await judge();
  const failure = unlocked.runContext.signal.aborted ? 'cancelled' : 'failed';
  const outcome = judgement.error === undefined ? 'succeeded' : failure;
  // What was unhealthy when the apply ended has recovered since.
  const unhealthy = judgement.green.isGreen ? undefined : ending.unhealthy;
  return resultOf(plan, { ...ending, unhealthy, ...judgement, outcome });
}
