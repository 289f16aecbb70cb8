import type { PlanDocument } from '../contract/documents.ts';
import type { Goal } from '../desired/desired-state.ts';
import { inventoryOf } from '../desired/history.ts';
import type { DiffOf } from '../plan/changes/rejections.ts';
import type { OperationGraph } from '../plan/order/operation-graph.ts';
import { orderOperations, type Pacing } from '../plan/order/ordering.ts';
import type { ManifestPlan, PlanContext } from '../plan/plan.ts';
import { type Outside, planRun } from '../plan/planner.ts';
import { viewOfChange } from '../plan/review/change-view.ts';
import { type DescribedPlan, describePlan } from '../plan/review/plan-document.ts';
import type { Site } from './session/session.ts';

export interface Plan extends DescribedPlan {
  manifests: ManifestPlan[];
  graph: OperationGraph;
  document: PlanDocument;
}

export function planContextOf(
  { cluster, discovery, project }: Site,
  { options }: Goal,
  allowApproximate: boolean,
): PlanContext {
  const { sync, prune, forceAdoption } = options;
  const { stateNamespace: owner, protectedKinds } = project;
  return { cluster, discovery, owner, protectedKinds, sync, prune, forceAdoption, allowApproximate };
}

export function outsideOf(site: Site, goal: Goal): Outside {
  const inRun = new Set(goal.intents.map(({ manifest }) => manifest.name));
  const others = [...new Set([...site.store.records.keys(), ...site.tazuna.keys()])].filter((name) => !inRun.has(name));
  return { listed: others.flatMap((name) => inventoryOf(site, name)), rendered: goal.renderedOutside };
}

export function finishPlan(site: Site, goal: Goal, manifests: ManifestPlan[], pacing: Pacing): Plan {
  const graph = orderOperations(manifests, { ...site, tests: goal.tests, ...pacing });
  return { manifests, graph, ...describePlan(site, manifests, graph, goal.notes) };
}

/** `willApply` is false for a plan that is only shown, and so may be approximate. */
export async function makePlan(
  site: Site,
  goal: Goal,
  { willApply, ...pacing }: Pacing & { willApply: boolean },
): Promise<Plan> {
  const diffOf: DiffOf = (object, intent) => viewOfChange(object, intent, site.host.redactor).diff;
  const manifests = await planRun(planContextOf(site, goal, !willApply), goal.intents, outsideOf(site, goal), diffOf);
  return finishPlan(site, goal, manifests, pacing);
}
