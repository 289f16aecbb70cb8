// How comments count a change. The engine deletes objects to rename a ConfigMap or to run a Job again, and the JSON
// documents say so. A reviewer loses nothing by either, so a comment calls them an update and a new run.

import type { ChangeDocument, PlanDocument, ResultDocument, StepDocument } from '../contract/documents.ts';
import { isSyncHook } from '../objects/helmfile-release.ts';
import { isJob, type ObjectRef, refId } from '../objects/object.ts';
import { countsText, unfinishedCounts } from './wording.ts';

export const SHOWN_ACTIONS = ['create', 'update', 'recreate', 'run again', 'delete', 'run'] as const;
export type ShownAction = (typeof SHOWN_ACTIONS)[number];

const PAST_TENSE: Record<ShownAction, string> = {
  create: 'created',
  update: 'updated',
  recreate: 'recreated',
  'run again': 'run again',
  delete: 'deleted',
  run: 'run',
};

/** Undefined for the old name of a renamed object, since the new name stands for both. */
export function shownActionOf(change: ChangeDocument): ShownAction | undefined {
  if (isSyncHook(change)) return 'run';
  if (change.destructive) return change.action;
  if (change.renamedTo) return undefined;
  if (change.renamedFrom) return 'update';
  return change.action === 'recreate' && isJob(change) ? 'run again' : change.action;
}

export function countShown(changes: ChangeDocument[], action: ShownAction): number {
  return changes.filter((change) => shownActionOf(change) === action).length;
}

/** `1 to update, 1 to run again`; empty when no object changes. */
export function shownPlanCounts({ manifests }: PlanDocument): string {
  const changes = manifests.flatMap((manifest) => manifest.changes);
  return countsText(SHOWN_ACTIONS.map((action) => [countShown(changes, action), `to ${action}`]));
}

/** Finds the planned change behind a step or a refused change. */
export function plannedChanges({
  manifests,
}: PlanDocument): (action: string, object: ObjectRef) => ChangeDocument | undefined {
  const changes = manifests.flatMap((manifest) => manifest.changes);
  const planned = new Map(changes.map((change) => [`${change.action} ${refId(change)}`, change]));
  return (action, object) => planned.get(`${action} ${refId(object)}`);
}

/** The steps that were done, without waits. */
export function shownSteps({ plan, steps }: ResultDocument): { step: StepDocument; action: ShownAction | 'test' }[] {
  const planned = plannedChanges(plan);
  return steps.flatMap((step) => {
    if (step.outcome !== 'done' || step.action === 'wait') return [];
    const change = planned(step.action, step.object);
    const action = change ? shownActionOf(change) : step.action;
    return action ? [{ step, action }] : [];
  });
}

/** `1 updated, 1 failed`; empty when nothing was written and nothing failed. */
export function shownResultCounts(result: ResultDocument): string {
  const done = shownSteps(result).filter(({ step }) => !step.incidental);
  const count = (action: ShownAction): number => done.filter((one) => one.action === action).length;
  const written = countsText(SHOWN_ACTIONS.map((action) => [count(action), PAST_TENSE[action]]));
  return [written, countsText(unfinishedCounts(result))].filter(Boolean).join(', ');
}
