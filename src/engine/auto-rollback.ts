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

/** The manifests that began and then failed, other than in pruning. A failed project test fails all that began. */
export function failedManifests({ manifests }: Plan, { failures, outcomes }: Execution): ManifestPlan[] {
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

/**
 * Nobody can confirm a loss of data here, so destructive deletions are dropped and any other destructive change throws.
 */
async function planRollback(session: Session, name: string, revision: number): Promise<Plan> {
  const desiredState = await desiredForRollback(session, name, revision);
  const context = planContextOf(session, desiredState, false);
  const manifests = await planRun(context, desiredState.desiredManifests, outsideOf(session, desiredState));
  const loss = manifests.flatMap(({ objects }) => objects).find(({ destructive }) => destructive);
  const advice = `Run \`tazuna rollback ${name} --allow-destructive\` to accept that.`;
  if (loss) throw new TazunaError('destructive', `${loss.destructive} ${advice}`);
  const withoutLosses = manifests.map((plan) => ({
    ...plan,
    deletions: plan.deletions.filter(({ destructive }) => !destructive),
  }));
  return finishPlan(session, desiredState, withoutLosses, { wait: true });
}

/** Rolls the failed manifests back, in reverse order. A failed first install has no revision to return to. */
export async function rollBackFailures(
  session: Session,
  failed: { plan: Plan; execution: Execution },
  run: (plan: Plan) => Promise<Execution>,
): Promise<ResultDocument['rollbacks']> {
  const rollbacks: ResultDocument['rollbacks'] = [];
  for (const { desired } of failedManifests(failed.plan, failed.execution).toReversed()) {
    const { name } = desired.manifest;
    const target = lastSuccessOf(session.store.records.get(name)?.revisions.slice(0, -1));
    if (!target || typeInfoOf(desired.manifest).providerValues === 'all' || session.runContext.signal.aborted) continue;
    session.runContext.log.info(`rolling ${name} back to revision ${target.number}`);
    const error = await planRollback(session, name, target.number)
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
