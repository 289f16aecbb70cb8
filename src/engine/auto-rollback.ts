import type { Execution } from '../apply/executor.ts';
import { messageOf, TazunaError } from '../base/errors.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { ResultDocument } from '../contract/documents.ts';
import { desiredForRollback } from '../desired/desired-state.ts';
import type { RollbackTargets } from '../desired/ownership/moved-objects.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { planRun } from '../plan/planner.ts';
import { lastGoodOf } from '../state/lifecycle.ts';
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
    .filter(({ type, release }) => type !== 'delete' && type !== 'settle' && !release?.dropped);
  return manifests.filter((plan) => begun.has(plan) && blamed.some(({ manifest = plan }) => manifest === plan));
}

/**
 * Nobody can confirm a loss of data here, so destructive deletions are dropped and any other destructive change throws.
 */
async function planRollback(session: Session, name: string, targets: RollbackTargets): Promise<Plan> {
  const desiredState = await desiredForRollback(session, name, targets.get(name), { targets });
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

type RollbackTarget = NonNullable<ResultDocument['rollbackTargets']>[number];

/** The revision that each failed manifest can return to, in reverse order. A failed first install has none. */
export function rollbackTargetsOf({ store }: Session, plan: Plan, execution: Execution): RollbackTarget[] {
  return failedManifests(plan, execution)
    .toReversed()
    .flatMap(({ desired: { manifest } }) => {
      const target = lastGoodOf(store.records.get(manifest.name)?.revisions.slice(0, -1) ?? []);
      const canRollBack = target && typeInfoOf(manifest).providerValues !== 'all';
      return canRollBack ? [{ manifest: manifest.name, revision: target.number }] : [];
    });
}

/** The targets in whose helmfile an atomic release failed. They are rolled back even without `--auto-rollback`. */
export function atomicTargets(targets: RollbackTarget[], { failures }: Execution): RollbackTarget[] {
  const failed = failures.map(({ operation }) => operation).filter(({ release }) => release?.atomic);
  return targets.filter((target) => failed.some(({ manifest }) => manifest?.desired.manifest.name === target.manifest));
}

export async function rollBackFailures(
  session: Session,
  targets: RollbackTarget[],
  run: (plan: Plan) => Promise<Execution>,
): Promise<ResultDocument['rollbacks']> {
  const rollbacks: ResultDocument['rollbacks'] = [];
  const revisions = new Map(targets.map(({ manifest, revision }) => [manifest, revision]));
  for (const [name, revision] of revisions) {
    if (session.runContext.signal.aborted) break;
    session.runContext.log.info(`rolling ${name} back to revision ${revision}`);
    const error = await planRollback(session, name, revisions)
      .then(run)
      .then(failureOf, (thrown: unknown) => thrown);
    const details = error instanceof TazunaError ? (error.problems ?? []).map(({ message }) => message) : [];
    rollbacks.push({
      manifest: name,
      toRevision: revision,
      error: error ? [messageOf(error), ...details].join('\n') : undefined,
    });
  }
  return rollbacks;
}
