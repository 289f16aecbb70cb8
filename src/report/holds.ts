// What every view must say about rollbacks: which manifests stay held, and which rollback a run undoes.

import { enumerate } from '../base/enumerate.ts';
import { heldManifests, type Note, type PlanDocument, type ResultDocument } from '../contract/documents.ts';

export function isHoldWarning({ topic, severity }: Note): boolean {
  return topic === 'hold' && severity === 'warning';
}

export function holdWarnings(document: PlanDocument | ResultDocument): string[] {
  const plan = document.kind === 'plan' ? document : document.plan;
  const isRefused = document.kind === 'result' && document.outcome === 'refused';
  const undone = isRefused ? [] : plan.notes.filter(isHoldWarning).map(({ message }) => message);
  const held = heldManifests(document);
  if (held.length === 0) return undone;
  const meaning = 'A held manifest stays at an earlier revision until its source changes.';
  return [...undone, `Held after a rollback: ${enumerate(held, held.length)}. ${meaning}`];
}
