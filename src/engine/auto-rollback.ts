import type { Execution } from '../apply/executor.ts';
import { messageOf, TazunaError } from '../base/errors.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { ResultDocument } from '../contract/documents.ts';
import { desiredForRollback } from '../desired/desired-state.ts';
import { lastSuccessOf } from '../desired/history.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { planRun } from '../plan/planner.ts';
import { finishPlan, outsideOf, type Plan, planContextOf } from './planning.ts';
import { failureOf } from './result-document.ts';
import type { Session } from './session/session.ts';

/** The manifests whose own deploy failed. A failed test of the whole project is blamed on every one that deployed. */
function culpritsOf({ manifests }: Plan, { failures, outcomes }: Execution): ManifestPlan[] {
  const begun = new Set(
    [...outcomes].flatMap(([{ type, manifest }, { outcome }]) =>
      type === 'begin' && outcome === 'done' ? [manifest] : [],
    ),
  );
  const blamed = failures
    .map(({ operation }) => operation)
    .filter(({ type }) => type !== 'delete' && type !== 'settle');
  return manifests.filter((plan) => begun.has(plan) && blamed.some(({ manifest = plan }) => manifest === plan));
}

/** Nobody is there to confirm a loss, so what the failed revision added is left if deleting it would be destructive. */
async function planRescue(session: Session, name: string, revision: number): Promise<Plan> {
  const desiredState = await desiredForRollback(session, name, revision);
  const manifests = await planRun(
    planContextOf(session, desiredState, false),
    desiredState.desiredManifests,
    outsideOf(session, desiredState),
  );
  const loss = manifests.flatMap(({ objects }) => objects).find(({ destructive }) => destructive);
  if (loss)
    throw new TazunaError(
      'destructive',
      `${loss.destructive} Run \`tazuna rollback ${name} --allow-destructive\` to accept that.`,
    );
  const spared = manifests.map((plan) => ({
    ...plan,
    deletions: plan.deletions.filter(({ destructive }) => !destructive),
  }));
  return finishPlan(session, desiredState, spared, { wait: true });
}

/** Rolls back in reverse order. A failed first install has nothing to return to, and stays. */
export async function rollBackFailures(
  session: Session,
  failed: { plan: Plan; execution: Execution },
  run: (plan: Plan) => Promise<Execution>,
): Promise<ResultDocument['rollbacks']> {
  const rollbacks: ResultDocument['rollbacks'] = [];
  for (const { desired } of culpritsOf(failed.plan, failed.execution).toReversed()) {
    const { name } = desired.manifest;
    const target = lastSuccessOf(session.store.records.get(name)?.revisions.slice(0, -1));
    if (!target || typeInfoOf(desired.manifest).providerValues === 'all' || session.runContext.signal.aborted) continue;
    session.runContext.log.info(`rolling ${name} back to revision ${target.number}`);
    const error = await planRescue(session, name, target.number)
      .then(run)
      .then(failureOf, (thrown: unknown) => thrown);
    const details = error instanceof TazunaError ? (error.problems ?? []).map(({ message }) => message) : [];
    rollbacks.push({
      manifest: name,
      toRevision: target.number,
      error: error ? [messageOf(error), ...details].join('\n') : undefined,
    });
  }
  return rollbacks;
}
