import type { PlanDocument } from '../contract/documents.ts';
import { isFinding } from '../contract/findings.ts';

/** Whether a reviewer must see the plan. The server repeats its warnings in every plan, so they alone are no news. */
export function hasNews({ hasChanges, manifests, notes }: PlanDocument): boolean {
  const hasFindings = notes.some((note) => isFinding(note) && note.topic !== 'server-warning');
  return hasChanges || hasFindings || manifests.some(({ upgradeNews }) => upgradeNews);
}
