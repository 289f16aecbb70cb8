import { traced } from '../base/tracing.ts';
import { refuseIfAny } from '../contract/notes.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { ownedOutside } from '../desired/ownership/other-manifests.ts';
import type { OperationGraph } from '../plan/order/operation-graph.ts';
import { orderOperations, type Pacing } from '../plan/order/ordering.ts';
import type { ManifestPlan, PlanContext } from '../plan/plan.ts';
import { type Outside, planRun } from '../plan/planner.ts';
import type { DiffOf } from '../plan/rejections.ts';
import { viewOfChange } from '../plan/review/change-view.ts';
import { type DescribedPlan, describePlan } from '../plan/review/plan-document.ts';
import { validGreenRecord } from './promotion/green-record.ts';
import type { Session } from './session/session.ts';

export interface Plan extends DescribedPlan, Pick<DesiredState, 'releasesInUse'> {
  manifests: ManifestPlan[];
  graph: OperationGraph;
}

export function planContextOf(
  { cluster, discovery, project }: Session,
  { options }: DesiredState,
  allowApproximate: boolean,
): PlanContext {
  const { sync, prune, forceAdoption } = options;
  const { stateNamespace: owner, protectedKinds } = project;
  const providedNamespace = project.preview?.namespace;
  return { cluster, discovery, owner, protectedKinds, providedNamespace, sync, prune, forceAdoption, allowApproximate };
}

export function outsideOf(session: Session, desiredState: DesiredState): Outside {
  const listed = [...ownedOutside(session, desiredState.desiredManifests).values()].flat();
  return { listed, rendered: desiredState.renderedOutside };
}

export async function finishPlan(
  session: Session,
  desiredState: DesiredState,
  manifests: ManifestPlan[],
  pacing: Pacing,
): Promise<Plan> {
  const ordering = orderOperations(manifests, { ...session, tests: desiredState.tests, ...pacing });
  refuseIfAny(ordering.problems);
  const { releasesInUse, notes, options } = desiredState;
  const { document, ...described } = await describePlan(session, manifests, ordering, notes);
  const record = session.project.stage && validGreenRecord(session);
  const green = record !== undefined && record.commit === options.commit && !document.hasChanges;
  const shown = session.project.stage ? { ...document, green } : document;
  return { manifests, graph: ordering.graph, releasesInUse, ...described, document: shown };
}

/** `willApply` is false for a plan that is only shown, and so may be approximate. */
export async function makePlan(
  session: Session,
  desiredState: DesiredState,
  { willApply, readAhead, ...pacing }: Pacing & Pick<PlanContext, 'readAhead'> & { willApply: boolean },
): Promise<Plan> {
  const diffOf: DiffOf = (object, desired) => viewOfChange(object, desired, session.runContext.redactor).diff;
  const context = { ...planContextOf(session, desiredState, !willApply), readAhead };
  return traced({ name: 'tazuna.MakePlan' }, async () => {
    const manifests = await planRun(context, desiredState.desiredManifests, outsideOf(session, desiredState), diffOf);
    return finishPlan(session, desiredState, manifests, pacing);
  });
}
